//! What a pipeline function declared, for the build step to wire up.

use std::panic::Location;

use samewise_core::described::Described;
use samewise_core::manifest::{InputKind, Node};
use samewise_core::span::Span;

/// The variable through which the generated graph reaches its host.
pub const HOST: &str = "__samewise_host";
/// The tag on each Hydro `scan` whose state the engine can checkpoint.
pub const NAMED_STATE: &str = "samewise";

/// The edges of a pipeline, its operators, and its author's mistakes.
#[derive(Default)]
pub struct Plan {
    pub inputs: Vec<InputPlan>,
    pub outputs: Vec<OutputPlan>,
    /// The outputs whose rows are changes to a view.
    pub views: Vec<String>,
    pub settings: Vec<SettingPlan>,
    pub effects: Vec<EffectPlan>,
    /// The embedded inputs that carry the arrival clock.
    pub clocks: Vec<String>,
    pub nodes: Vec<Node>,
    pub mistakes: Vec<Mistake>,
    pub dealings: Dealings,
    pub spreading: Spreading,
    /// How many embedded inputs and outputs there are.
    ports: usize,
}

pub struct InputPlan {
    pub name: String,
    pub port: String,
    pub kind: InputKind,
    pub event: syn::Type,
    pub idle_after: Option<Span>,
    pub on_members: bool,
}

pub struct OutputPlan {
    pub name: String,
    pub port: String,
    pub row: syn::Type,
}

pub struct SettingPlan {
    pub name: String,
    pub value: syn::Type,
    /// As JSON.
    pub default: String,
}

/// An effect, or the rulings of a decision, with its ports.
pub struct EffectPlan {
    pub name: String,
    pub kind: EffectKind,
    pub request: syn::Type,
    pub answer: syn::Type,
    pub requests: Option<String>,
    pub answers: Option<String>,
}

#[derive(PartialEq)]
pub enum EffectKind {
    Answered,
    BestEffort,
    Rulings,
}

impl EffectPlan {
    pub(crate) fn new<Q, A>(name: &str, kind: EffectKind) -> EffectPlan {
        let (request, answer) = (stageleft::quote_type::<Q>(), stageleft::quote_type::<A>());
        EffectPlan { name: name.to_owned(), kind, request, answer, requests: None, answers: None }
    }
}

/// The system that a pipeline is, and the contracts that it meets.
#[derive(Default)]
pub struct Dealings {
    /// The system's type, and its name among receivers.
    pub(crate) system: Option<(&'static str, String)>,
    /// The event types that it receives from others.
    pub(crate) foreign: Vec<(&'static str, Described)>,
    /// Those of its inputs, and of what it publishes.
    pub contracts: Vec<Described>,
}

/// How a pipeline uses its cluster.
#[derive(Default)]
pub struct Spreading {
    /// The types of the keys that it spreads by.
    pub keys: Vec<syn::Type>,
    /// Whether it has Hydro's own operators on the cluster, so that it cannot run as one process.
    pub needs_members: bool,
}

/// Something in the pipeline function that fails the build.
pub struct Mistake {
    pub message: String,
    pub at: &'static Location<'static>,
}

impl Plan {
    /// A fresh name for an embedded input or output. Hydro sorts them as text, so they are padded.
    pub(crate) fn port(&mut self) -> String {
        self.ports += 1;
        format!("port_{:04}", self.ports)
    }

    /// The effect that was last declared as `name`.
    pub(crate) fn effect(&mut self, name: &str) -> &mut EffectPlan {
        self.effects.iter_mut().rfind(|effect| effect.name == name).expect("it has been declared")
    }

    /// Whether an effect has the embedded input or output `port`.
    pub fn is_effect_port(&self, port: &syn::Ident) -> bool {
        self.effects.iter().flat_map(|effect| effect.requests.iter().chain(&effect.answers)).any(|ours| port == ours)
    }

    /// Adds a node, made by the user's line that led here.
    #[track_caller]
    pub(crate) fn node(&mut self, kind: &str, name: Option<&str>, reads: &[usize]) -> usize {
        if let Some(name) = name {
            self.check_name(kind, name);
        }
        let at = Location::caller();
        let (kind, name, file) = (kind.to_owned(), name.map(str::to_owned), at.file().to_owned());
        self.nodes.push(Node {
            kind,
            name,
            reads: reads.to_vec(),
            guarded: false,
            on_members: false,
            file,
            line: at.line(),
            column: at.column(),
        });
        self.nodes.len() - 1
    }

    /// `stem`, numbered if it is taken, for an operator that is named after what it reads.
    pub(crate) fn unused_name(&self, stem: &str) -> String {
        let mut names = std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}.{number}")));
        names.find(|name| self.nodes.iter().all(|node| node.name.as_ref() != Some(name))).expect("numbers never end")
    }

    #[track_caller]
    fn check_name(&mut self, kind: &str, name: &str) {
        let plain = !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || "_-.".contains(letter));
        self.require(plain, || format!("`{name}` cannot be a name: use letters, digits, `_`, `-` and `.`"));
        // An output may be named after the input or operator that feeds it.
        let clashes =
            |node: &&Node| node.name.as_deref() == Some(name) && (node.kind == "output") == (kind == "output");
        if let Some(Node { kind, file, line, .. }) = self.nodes.iter().find(clashes).cloned() {
            self.require(false, || {
                format!("the name `{name}` is taken by the `{kind}` at {file}:{line}: stored state goes by name, so pick another")
            });
        }
    }

    /// Fails the build at the user's line unless `holds`.
    #[track_caller]
    pub(crate) fn require(&mut self, holds: bool, message: impl FnOnce() -> String) {
        if !holds {
            self.mistakes.push(Mistake { message: message(), at: Location::caller() });
        }
    }
}

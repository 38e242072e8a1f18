//! What generated code calls to join Hydro's graph to the engine.

use std::cell::RefCell;
use std::pin::Pin;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use futures_core::Stream;
use futures_util::stream::poll_fn;
use samewise_core::contract::{Contract, Terms};
use samewise_core::deployment::Seat;
use samewise_core::effect::{Concluded, Effect, Frozen};
use samewise_core::host::Host;
use samewise_core::item::Item;
use samewise_core::manifest::InputKind;
use samewise_core::span::Span;
use samewise_core::stored::Stored;
use serde::Serialize;

use super::channels::Channels;
use super::interval::Interval;
use super::output::Output;
use crate::decode::Shape;
use crate::effects::Effects;
use crate::gate::{AnyGate, Decoder, Gate, Trial};
use crate::mailbox::{Mailbox, pull};

/// A pipeline, as the build step generated it.
pub struct Programs {
    /// All of it, in one process.
    pub alone: Program,
    /// If it can be spread: what runs on the process, and on each member.
    pub spread: Option<[Program; 2]>,
}

/// What one engine runs.
#[derive(Clone, Copy)]
pub struct Program {
    /// Its [`Manifest`](samewise_core::manifest::Manifest), as JSON.
    pub manifest: &'static str,
    /// Makes a fresh graph.
    pub wire: fn(&mut Wiring) -> Graph,
    /// Its place, if it is one part of a deployment.
    pub seat: Option<Seat>,
}

/// A graph. The first poll builds it, and each later one runs an epoch.
pub type Graph = Pin<Box<dyn Future<Output = ()>>>;

/// Hands control back to the engine until it polls the graph again.
pub async fn next_epoch() {
    let mut polled = false;
    std::future::poll_fn(|_| if std::mem::replace(&mut polled, true) { Poll::Ready(()) } else { Poll::Pending }).await;
}

/// The edges of a graph.
#[derive(Default)]
pub struct Wiring {
    pub(crate) host: Host,
    pub(crate) inputs: Vec<Input>,
    pub(crate) effects: Effects,
    pub(crate) channels: Channels,
    pub(super) outputs: Vec<Rc<RefCell<Output>>>,
    pub(super) settings: Vec<Setting>,
    pub(super) clocks: Vec<Mailbox<Item<()>>>,
    pub(super) intervals: Vec<Interval>,
}

pub(crate) struct Input {
    pub(crate) name: &'static str,
    pub(crate) kind: InputKind,
    pub(crate) terms: Terms,
    pub(crate) idle_after: Option<Span>,
    pub(crate) shape: fn() -> Shape,
    pub(crate) decoder: Decoder,
    pub(crate) trial: Trial,
    pub(crate) gate: Rc<RefCell<dyn AnyGate>>,
}

pub(super) struct Setting {
    pub(super) name: &'static str,
    pub(super) default: &'static str,
    /// Checks a value given as JSON, and writes it in the one way that its type does.
    pub(super) normalize: fn(&str) -> serde_json::Result<String>,
}

impl Wiring {
    /// The host that the graph's operators share.
    pub fn host(&self) -> Host {
        self.host.clone()
    }

    /// Adds an input.
    pub fn input<T: Contract>(
        &mut self,
        name: &'static str,
        kind: InputKind,
        idle_after: Option<Span>,
    ) -> impl Stream<Item = Item<T>> + Unpin + use<T> {
        let gate = Rc::new(RefCell::new(Gate::<T>::new(name, kind)));
        let (terms, shape, decoder) = (T::TERMS, Shape::of::<T>, Decoder::of::<T>(name));
        self.inputs.push(Input {
            name,
            kind,
            terms,
            idle_after,
            shape,
            decoder,
            trial: Trial::of::<T>(),
            gate: gate.clone(),
        });
        let host = self.host();
        poll_fn(move |_| gate.borrow_mut().release(|event| host.sets_aside_event(name, event)))
    }

    /// Adds a reader of the arrival clock.
    pub fn clock(&mut self) -> impl Stream<Item = Item<()>> + Unpin + use<> {
        let marks = Mailbox::default();
        self.clocks.push(marks.clone());
        pull(move || marks.take())
    }

    /// Adds one of Hydro's `source_interval`s.
    pub fn interval(&mut self, delay: Option<Duration>, period: Duration) -> impl Stream<Item = ()> + Unpin + use<> {
        let ticks = Mailbox::default();
        self.intervals.push(Interval::new(delay.unwrap_or_default().into(), period.into(), ticks.clone()));
        pull(move || ticks.take())
    }

    /// Adds a setting, whose default is given as JSON.
    pub fn setting<S: Stored>(&mut self, name: &'static str, default: &'static str) {
        let normalize = |json: &str| serde_json::to_string(&serde_json::from_str::<S>(json)?);
        self.settings.push(Setting { name, default, normalize });
    }

    /// Adds an effect.
    pub fn effect<Q: Effect<Answer = A>, A: Stored>(&mut self, name: &'static str, best_effort: bool) {
        self.effects.declare::<Q, A>(name, best_effort);
    }

    /// Says what the cases of `name` are about, and what answers them.
    pub fn rulings<Q: Stored, A: Stored>(&mut self, name: &'static str) {
        self.effects.declare_cases::<Q, A>(name);
    }

    /// Adds the answers of an effect or a decision.
    pub fn answers(&mut self, name: &'static str) -> impl Stream<Item = Item<Concluded>> + Unpin + use<> {
        self.effects.answers(name)
    }

    /// Takes the requests of an effect that has been added.
    pub fn requests(&mut self, name: &'static str) -> impl FnMut(Item<Frozen>) + use<> {
        self.effects.requests(name)
    }

    /// Adds an output.
    pub fn output<T: Serialize>(&mut self, name: &'static str) -> impl FnMut(Item<T>) + use<T> {
        let output = Rc::new(RefCell::new(Output::new(name, self.host())));
        self.outputs.push(output.clone());
        self.outputs.sort_by_key(|output| output.borrow().name);
        move |item| {
            if let Item::Event(stamp, row) = item {
                output.borrow_mut().write(stamp, &row);
            }
        }
    }
}

//! An app: a pipeline, and the connectors that it can be run with.

use anyhow::{Context, Result};
use samewise_core::deployment::Seat;
use samewise_core::effect::Effect;
use samewise_core::stored::Stored;

use crate::calls::{Handler, Handlers};
use crate::connect::{Connectors, Sink, Source, SourceRequest};
use crate::engine::{Program, Programs};
use crate::recovery::Migration;

/// The [`App`] for the pipeline that `build.rs` generated. With several, name one: `app!(billing)`.
#[macro_export]
macro_rules! app {
    () => {
        $crate::app!(pipeline)
    };
    ($name:ident) => {
        $crate::App::new(include!(concat!(env!("OUT_DIR"), "/", stringify!($name), ".rs")))
    };
}

/// A pipeline with its command line. Make it with [`app!`](crate::app).
pub struct App {
    /// What runs here: the whole pipeline, until the app takes a seat in a deployment.
    pub(crate) program: Program,
    spread: Option<[Program; 2]>,
    pub(crate) connectors: Connectors,
    pub(crate) handlers: Handlers,
    pub(crate) migrations: Vec<Migration>,
}

impl App {
    #[doc(hidden)]
    pub fn new(Programs { alone: program, spread }: Programs) -> App {
        App { program, spread, connectors: Connectors::default(), handlers: Handlers::default(), migrations: vec![] }
    }

    /// Adds a connector for `--input NAME=scheme://…`. `open` returns one source for each partition.
    pub fn source(
        mut self,
        scheme: &'static str,
        open: impl Fn(&SourceRequest<'_>) -> Result<Vec<Box<dyn Source>>> + 'static,
    ) -> App {
        self.connectors.sources.insert(scheme, Box::new(open));
        self
    }

    /// Adds a connector for `--output NAME=scheme://…`. `open` gets the URI.
    pub fn sink(mut self, scheme: &'static str, open: impl Fn(&str) -> Result<Box<dyn Sink>> + 'static) -> App {
        self.connectors.sinks.insert(scheme, Box::new(open));
        self
    }

    /// Gives the effect `name` its handler. Only `run` ever calls it.
    pub fn effect<Q: Effect>(mut self, name: &'static str, handler: Handler<Q>) -> App {
        self.handlers.add(name, handler);
        self
    }

    /// Like [`App::effect`], for a handler that is made from the URI in `run --effect NAME=URI`.
    pub fn effect_at<Q: Effect>(
        mut self,
        name: &'static str,
        open: impl Fn(&str) -> Result<Handler<Q>> + 'static,
    ) -> App {
        self.handlers.add_at(name, open);
        self
    }

    /// Tells `upgrade` how to bring the state of `operator` from an older build to this one.
    ///
    /// It is used only if that state does not fit as it is, and then converts each value in it that has exactly the
    /// shape of `Old`, which should be a struct or an enum.
    pub fn migrate<Old: Stored, New: Stored>(
        mut self,
        operator: &'static str,
        convert: impl Fn(Old) -> New + 'static,
    ) -> App {
        self.migrations.push(Migration::new(operator, convert));
        self
    }

    /// What runs at `seat` of a deployment.
    pub(crate) fn program_at(&self, seat: Seat) -> Result<Program> {
        let spread = self.spread.context("this pipeline has no `spread`, so it cannot use members")?;
        Ok(Program { seat: Some(seat), ..spread[seat.index.min(1)] })
    }

    pub(crate) fn take_seat(&mut self, seat: Seat) -> Result<()> {
        self.program = self.program_at(seat)?;
        if seat.member().is_some() {
            self.handlers = Handlers::default();
        }
        Ok(())
    }
}

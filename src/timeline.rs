//! Timelines, and how operators are attached to them.

use std::marker::PhantomData;
use std::panic::Location;

use hydro_lang::prelude::{Process, Stream, Unbounded, q};
use samewise_core::item::{Item, Side};
use samewise_core::slot::Operator;
use samewise_core::span::Span;
use serde::Serialize;

use crate::clock::{Clock, EventTime, SameClock};
use crate::located::Located;
use crate::pipeline::Pipeline;
use crate::plan::OutputPlan;
use crate::staged::Staged;

/// Events in an order that does not depend on how they arrived, on the clock `C`.
///
/// It is a totally ordered, exactly-once Hydro stream with progress marks between the events. Because the order is
/// fixed at the inputs, no operator on it needs a proof that it commutes. Clone it to use it twice.
#[must_use = "a timeline does nothing until it reaches an output"]
pub struct Timeline<'a, T, C = EventTime> {
    pub(crate) pipeline: Pipeline<'a>,
    pub(crate) items: Located<'a, Item<T>>,
    pub(crate) node: usize,
    clock: PhantomData<C>,
}

impl<T: Clone, C> Clone for Timeline<'_, T, C> {
    fn clone(&self) -> Self {
        Timeline { pipeline: self.pipeline.clone(), items: self.items.clone(), node: self.node, clock: PhantomData }
    }
}

impl<'a, T, C: Clock> Timeline<'a, T, C> {
    /// Writes each event as a row of `run --output NAME=…`: a JSON object with an `_id` and the event's fields. An
    /// event that is not a struct or a map goes in the field `value`.
    #[track_caller]
    pub fn output(self, name: &str)
    where
        T: Serialize,
    {
        let (pipeline, node) = (self.pipeline.clone(), self.node);
        let items = self.on_process("output");
        let mut plan = pipeline.plan();
        plan.emit::<T>(node);
        plan.node("output", Some(name), &[node]);
        let port = plan.port();
        items.embedded_output(&port);
        plan.outputs.push(OutputPlan { name: name.to_owned(), port, row: stageleft::quote_type::<T>() });
    }

    /// The events as a plain Hydro stream, in the same order.
    #[track_caller]
    pub fn into_stream(self) -> Stream<T, Process<'a>, Unbounded> {
        self.pipeline.plan().node("into_stream", None, &[self.node]);
        self.on_process("into_stream").filter_map(q!(|item| item.into_value()))
    }

    /// Its stream, for `method`, which runs only on the process.
    #[track_caller]
    pub(crate) fn on_process(self, method: &str) -> Stream<Item<T>, Process<'a>, Unbounded> {
        self.require_process(method);
        match self.items {
            Located::Process(items) => items,
            Located::Members(_) => self.pipeline.nothing(),
        }
    }

    #[track_caller]
    pub(crate) fn require_process(&self, method: &str) {
        self.pipeline.plan().require(!self.items.is_on_members(), || {
            format!("`{method}` runs on the process, and this timeline is on the members: `.gather(\"name\")` it first")
        });
    }

    pub(crate) fn new(pipeline: &Pipeline<'a>, items: Located<'a, Item<T>>, node: usize) -> Self {
        pipeline.plan().nodes[node].on_members = items.is_on_members();
        Timeline { pipeline: pipeline.clone(), items, node, clock: PhantomData }
    }

    pub(crate) fn on_same_clock<Same: Clock>(self) -> Timeline<'a, T, Same>
    where
        C: SameClock<Same>,
    {
        Timeline::new(&self.pipeline, self.items, self.node)
    }

    /// Notes that the step which made this timeline took a guard.
    #[track_caller]
    pub(crate) fn guarded(self) -> Self {
        let kind = self.pipeline.plan().nodes[self.node].kind.clone();
        // Each member has a clock and a seed of its own, so its readings would depend on how many members there are.
        if kind != "input" {
            self.require_process(&kind);
        }
        self.pipeline.plan().nodes[self.node].guarded = true;
        self
    }

    /// Fails the build unless `span` is longer than zero.
    #[track_caller]
    pub(crate) fn positive(&self, what: &str, span: Span) -> Staged<Span> {
        self.pipeline.plan().require(span > Span::ZERO, || format!("{what} must be longer than zero, not {span}"));
        span.into()
    }

    /// Adds a step without state. `step` gets the items, and the step's kind and place for messages.
    #[track_caller]
    pub(crate) fn stateless<U>(
        self,
        kind: &str,
        name: Option<&str>,
        step: impl FnOnce(Located<'a, Item<T>>, &str) -> Located<'a, Item<U>>,
    ) -> Timeline<'a, U, C> {
        let node = self.pipeline.plan().node(kind, name, &[self.node]);
        let at = Location::caller();
        Timeline::new(&self.pipeline, step(self.items, &format!("{kind} at {}:{}", at.file(), at.line())), node)
    }

    /// Adds a named operator whose state is an `S`.
    #[track_caller]
    pub(crate) fn stateful<S, Logic: 'a>(self, kind: &str, name: &str, logic: Staged<Logic>) -> Timeline<'a, S::Out, C>
    where
        S: Operator<Item<T>, Logic>,
    {
        let node = self.pipeline.plan().node(kind, Some(name), &[self.node]);
        let made =
            Timeline::new(&self.pipeline, self.items.scan::<S, _>(self.pipeline.named::<_, C>(name, logic)), node);
        self.pipeline.plan().require_whole_keys(node);
        made
    }

    /// Adds a named operator that also reads `other`. Unless it takes a guard, it must give the same events however
    /// the two interleave.
    #[track_caller]
    pub(crate) fn stateful_with<S, R, Logic: 'a, Out: Clock>(
        self,
        other: Timeline<'a, R, Out>,
        kind: &str,
        name: &str,
        logic: Staged<Logic>,
    ) -> Timeline<'a, S::Out, Out>
    where
        S: Operator<Side<T, R>, Logic>,
    {
        let node = self.pipeline.plan().node(kind, Some(name), &[self.node, other.node]);
        let (left, right) =
            (self.items.map(q!(|item| Side::Left(item))), other.items.map(q!(|item| Side::Right(item))));
        let Some(both) = left.interleave(right) else {
            let mistake = format!("`{kind}` reads the process and the members at once: `gather` or `spread` one side");
            return self.pipeline.mistaken(node, mistake);
        };
        Timeline::new(&self.pipeline, both.scan::<S, _>(self.pipeline.named::<_, Out>(name, logic)), node)
    }
}

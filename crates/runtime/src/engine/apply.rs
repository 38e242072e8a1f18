//! Applies epochs to a graph.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::{Context, Waker};

use anyhow::Result;
use samewise_core::case::Place;
use samewise_core::id::{EventId, Namespace};
use samewise_core::item::Item;
use samewise_core::manifest::{InputKind, Manifest};
use samewise_core::span::Span;
use samewise_core::time::Timestamp;

use super::wiring::{Graph, Input, Program, Wiring};
use crate::epoch::{Epoch, Outcome, Start, Step};
use crate::names::unknown;

/// A pipeline's graph and all its state.
pub(crate) struct Engine {
    pub(crate) program: Program,
    pub(crate) manifest: Manifest,
    pub(crate) wiring: Wiring,
    graph: Graph,
    /// The last epoch that was applied.
    pub(crate) seq: u64,
    /// Whether the arrival clock has ended.
    pub(super) closed: bool,
}

impl Engine {
    pub(crate) fn new(program: Program) -> Result<Engine> {
        let mut wiring = Wiring::default();
        wiring.channels.seat = program.seat;
        let graph = (program.wire)(&mut wiring);
        let mut engine =
            Engine { program, manifest: serde_json::from_str(program.manifest)?, wiring, graph, seq: 0, closed: false };
        engine.run_graph(None)?;
        Ok(engine)
    }

    /// Its number, if it is a member of a cluster.
    pub(crate) fn member(&self) -> Option<usize> {
        self.program.seat?.member()
    }

    pub(crate) fn inputs(&self) -> &[Input] {
        &self.wiring.inputs
    }

    pub(crate) fn input(&self, name: &str) -> Result<&Input> {
        let inputs = self.inputs();
        inputs
            .iter()
            .find(|input| input.name == name)
            .ok_or_else(|| unknown("input", name, inputs.iter().map(|input| input.name)))
    }

    pub(crate) fn output_names(&self) -> Vec<&'static str> {
        self.wiring.outputs.iter().map(|output| output.borrow().name).collect()
    }

    pub(crate) fn check_output(&self, name: &str) -> Result<()> {
        let names = self.output_names();
        if names.contains(&name) { Ok(()) } else { Err(unknown("output", name, names)) }
    }

    /// The clock of the last epoch.
    pub(crate) fn clock(&self) -> Timestamp {
        self.wiring.host.facts().arrival
    }

    /// Makes `epoch` the one that follows the last. It arrives `now`, unless the machine's clock has gone back.
    pub(crate) fn as_next(&self, epoch: Epoch, now: Timestamp) -> Epoch {
        Epoch { seq: self.seq + 1, clock: now.max(self.clock() + Span::TICK), ..epoch }
    }

    pub(crate) fn apply(&mut self, epoch: &mut Epoch) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        self.seq = epoch.seq;
        self.wiring.host.facts().arrival = epoch.clock;
        self.wiring.host.facts().is_after_final = self.closed;
        self.take_step(epoch, &mut outcome)?;
        self.wiring.effects.take_step(epoch, &self.wiring.host, &mut outcome)?;
        self.wiring.effects.advance(epoch.clock + Span::TICK, self.closed, matches!(epoch.step, Step::Close));
        self.advance_arrival_time(epoch);
        self.run_graph(Some(epoch))?;
        while self.wiring.channels.deliver_own()? {
            self.run_graph(Some(epoch))?;
        }
        outcome.sent = self.wiring.channels.take_sent()?;
        if let Some(member) = self.member() {
            // So far the cases are the gates', whose ids follow from places that every member's journal has.
            outcome.cases.iter_mut().for_each(|case| case.id = Namespace::new("member").child(case.id, member as u64));
        }
        self.wiring.effects.take_requests(&self.wiring.host, epoch.clock, &mut outcome);

        for mut case in self.wiring.host.take_cases() {
            case.place = case.event.and_then(|event| self.place_of(event));
            outcome.cases.push(case);
        }
        self.wiring.effects.note_reviews(&outcome.cases, epoch.clock);
        for output in &self.wiring.outputs {
            outcome.pieces.extend(output.borrow_mut().take()?);
        }
        Ok(outcome)
    }

    fn take_step(&mut self, epoch: &mut Epoch, outcome: &mut Outcome) -> Result<()> {
        let on_event_time = || self.inputs().iter().filter(|input| input.kind != InputKind::Arrivals);
        match &epoch.step {
            Step::Start(start) => self.start(start)?,
            Step::Records { input, partition, .. } => {
                let decoded = epoch.decoded.take().expect("a feed decodes its records");
                self.input(input)?.gate.borrow_mut().admit(*partition, decoded, epoch.seq, epoch.clock, outcome);
            }
            Step::Received { from, .. } => {
                let given = epoch.decoded.take().and_then(|bytes| bytes.downcast::<Vec<u8>>().ok());
                self.wiring
                    .channels
                    .deliver(*from, &given.map_or_else(|| epoch.input.unpack(), |bytes| Ok(*bytes))?)?;
            }
            Step::Advance { input, partition, to } => {
                self.input(input)?.gate.borrow_mut().advance(Some(*partition), *to, outcome);
            }
            Step::Through(time) => {
                on_event_time().for_each(|input| input.gate.borrow_mut().advance(None, *time, outcome))
            }
            Step::Final => {
                self.inputs().iter().for_each(|input| input.gate.borrow_mut().settle(outcome));
                let now = self.event_time();
                on_event_time().for_each(|input| input.gate.borrow_mut().end(now));
            }
            Step::Rest => self.inputs().iter().for_each(|input| input.gate.borrow_mut().settle(outcome)),
            Step::Wake | Step::Close | Step::Upgrade(_) => {}
            Step::Attempts { .. } | Step::Replies { .. } | Step::Ruling(_) | Step::Pause(_) => {}
        }
        Ok(())
    }

    fn start(&self, start: &Start) -> Result<()> {
        for input in self.inputs() {
            let mut gate = input.gate.borrow_mut();
            gate.open(start.sources.get(input.name).map_or(&[], Vec::as_slice));
            // A member that has no share of an input must not hold the others back.
            if self.member().is_some() && start.deployment.is_some() && gate.progress().partitions.is_empty() {
                gate.end(Timestamp::MIN);
            }
        }
        let mut facts = self.wiring.host.facts();
        facts.as_of = start.as_of;
        facts.seed = start.seed.unwrap_or(facts.seed);
        drop(facts);
        self.add_settings(&start.settings, start.event_time);
        // A setting that is newer than the journal has its default.
        self.add_settings(&self.changed_settings(&[])?, None);
        Ok(())
    }

    /// The latest time that any event has, or that has been declared. Reference data does not count: it may run far
    /// ahead of the events.
    pub(crate) fn event_time(&self) -> Timestamp {
        let events = self.inputs().iter().filter(|input| input.kind == InputKind::Events);
        events.map(|input| input.gate.borrow().progress().latest()).max().unwrap_or(Timestamp::MIN)
    }

    fn advance_arrival_time(&mut self, epoch: &Epoch) {
        // The first tick waits for the run's first data, which it would otherwise always miss.
        if !matches!(epoch.step, Step::Start(_)) {
            let last_chance = matches!(epoch.step, Step::Rest);
            self.wiring.intervals.iter_mut().for_each(|interval| interval.advance(epoch.clock, last_chance));
        }
        if self.closed {
            return;
        }
        self.closed = matches!(epoch.step, Step::Close);
        let next = epoch.clock + Span::TICK;
        for clock in &self.wiring.clocks {
            clock.put(if self.closed { Item::End } else { Item::Mark(next) });
        }
        for input in self.inputs().iter().filter(|input| input.kind == InputKind::Arrivals) {
            let mut gate = input.gate.borrow_mut();
            if self.closed { gate.end(epoch.clock) } else { gate.advance(None, next, &mut Outcome::default()) }
        }
    }

    /// When the graph next has something to do though nothing arrives.
    pub(crate) fn next_wake(&self) -> Option<Timestamp> {
        let states = self.wiring.host.states();
        let timers = states.iter().filter(|named| named.on_arrival && !self.closed);
        let ticks = self.wiring.intervals.iter().map(|interval| interval.due.unwrap_or(Timestamp::MIN));
        timers.filter_map(|named| named.state.pending().next_due).chain(ticks).min()
    }

    fn run_graph(&mut self, epoch: Option<&Epoch>) -> Result<()> {
        let run = AssertUnwindSafe(|| self.graph.as_mut().poll(&mut Context::from_waker(Waker::noop())));
        catch_unwind(run).map(drop).map_err(|_| self.panicked(epoch))
    }

    /// The record that `event` is, if it is one and its id is still remembered.
    pub(crate) fn place_of(&self, event: EventId) -> Option<Place> {
        self.inputs().iter().find_map(|input| input.gate.borrow().place_of(event))
    }
}

//! Replays up to a row, and keeps what operators and gates did on the way.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use bstr::ByteSlice;
use samewise_core::case::{CaseKind, Place};
use samewise_core::host::CausalLink;
use samewise_core::id::EventId;
use samewise_core::manifest::InputKind;
use samewise_core::time::Timestamp;

use super::goal::Goal;
use crate::engine::{self, Engine, Feed, Outlet};
use crate::epoch::{Epoch, Outcome, Step};
use crate::recovery::Playback;

/// What an epoch costs to replay beyond its records, in bytes of input.
const EPOCH_BYTES: u64 = 1 << 10;

pub(super) fn cost(epoch: &Epoch) -> u64 {
    epoch.input.unpacked_size().unwrap_or(0) + EPOCH_BYTES
}

/// Which events are traced in which epochs.
pub(super) struct Scope {
    /// After this epoch, all are.
    pub(super) all_after: u64,
    /// Up to there, only these.
    pub(super) wanted: HashSet<EventId>,
}

impl Scope {
    fn traces(&self, epoch: u64) -> bool {
        epoch > self.all_after || !self.wanted.is_empty()
    }

    fn keeps(&self, epoch: u64, event: EventId) -> bool {
        epoch > self.all_after || self.wanted.contains(&event)
    }
}

/// A record that was delivered.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub(super) event: EventId,
    pub(super) place: Place,
    /// Its own time, or that of its arrival if that is its input's clock.
    pub(super) time: Timestamp,
    /// Its input's index.
    pub(super) input: usize,
}

/// Records that a gate did not let through.
#[derive(Default)]
pub(super) struct Dropped {
    /// Each with the event that it repeats.
    pub(super) duplicates: BTreeMap<Place, EventId>,
    /// Each with the record whose id it reuses, if that is why.
    pub(super) set_aside: BTreeMap<Place, Option<Place>>,
}

impl Dropped {
    pub(super) fn note(&mut self, outcome: &Outcome, keeps: impl Fn(EventId) -> bool) {
        self.duplicates.extend(outcome.duplicates.iter().filter(|(_, event)| keeps(*event)).copied());
        let at_gates = outcome.cases.iter().filter(|case| case.event.is_none());
        self.set_aside.extend(
            at_gates.filter_map(|case| Some((case.place?, case.earlier.filter(|_| case.kind == CaseKind::Conflict)))),
        );
    }
}

#[derive(Default)]
pub(super) struct Trace {
    /// In the order in which they were made, each with its epoch.
    pub(super) links: Vec<(CausalLink, u64)>,
    /// Each link's event and index, sorted.
    index: Vec<(EventId, usize)>,
    /// Sorted by event, then place.
    arrivals: Vec<Arrival>,
    pub(super) dropped: Dropped,
    /// Whether the replay gave the row, or the messages, as the journal has them.
    pub(super) reproduced: bool,
}

impl Trace {
    pub(super) fn record(
        engine: &mut Engine,
        playback: &mut Playback,
        scope: &Scope,
        goal: &Goal<'_>,
    ) -> Result<Trace> {
        let mut feed = Traced { playback, scope, last: goal.epoch(), arrivals: vec![] };
        let mut outlet = Tracer { scope, goal, trace: Trace::default() };
        engine::drive(engine, &mut feed, &mut outlet)?;
        engine.wiring.host.trace(false);
        let mut trace = Trace { arrivals: feed.arrivals, ..outlet.trace };
        trace.index = trace.links.iter().map(|(link, _)| link.event).zip(0..).collect();
        trace.index.sort_unstable();
        trace.arrivals.sort_unstable_by_key(|arrival| (arrival.event, arrival.place));
        Ok(trace)
    }

    /// The indices of the links of `event`, in order.
    pub(super) fn links_of(&self, event: EventId) -> impl DoubleEndedIterator<Item = usize> {
        let [start, end] = [0, usize::MAX].map(|bound| self.index.partition_point(|entry| *entry < (event, bound)));
        self.index[start..end].iter().map(|(_, at)| *at)
    }

    /// The last record that was accepted as `event`, up to `epoch`.
    pub(super) fn arrival_of(&self, event: EventId, epoch: u64) -> Option<Arrival> {
        let rest = &self.arrivals[self.arrivals.partition_point(|arrival| arrival.event < event)..];
        let Dropped { duplicates, set_aside } = &self.dropped;
        rest.iter()
            .take_while(|arrival| arrival.event == event && arrival.place.epoch() <= epoch)
            .filter(|arrival| !duplicates.contains_key(&arrival.place) && !set_aside.contains_key(&arrival.place))
            .last()
            .copied()
    }
}

struct Traced<'a> {
    playback: &'a mut Playback,
    scope: &'a Scope,
    last: u64,
    arrivals: Vec<Arrival>,
}

impl Feed for Traced<'_> {
    fn next(&mut self, engine: &Engine) -> Result<Option<Epoch>> {
        let next = if engine.seq < self.last { self.playback.next(engine)? } else { None };
        let Some(epoch) = next else { return Ok(None) };
        let traces = self.scope.traces(epoch.seq);
        engine.wiring.host.trace(traces);
        if let (true, Step::Records { input: name, .. }, Some(decoded)) = (traces, &epoch.step, &epoch.decoded) {
            let (input, index) = (engine.input(name)?, engine.inputs().iter().position(|input| input.name == name));
            let on_arrival = input.kind == InputKind::Arrivals;
            let events = input.gate.borrow().identify(decoded);
            let kept = events.into_iter().filter(|(_, event, _)| self.scope.keeps(epoch.seq, *event));
            self.arrivals.extend(kept.map(|(record, event, time)| Arrival {
                event,
                place: Place::new(epoch.seq, record),
                time: if on_arrival { epoch.clock } else { time },
                input: index.expect("it was just found"),
            }));
        }
        Ok(Some(epoch))
    }
}

struct Tracer<'a> {
    scope: &'a Scope,
    goal: &'a Goal<'a>,
    trace: Trace,
}

impl Outlet for Tracer<'_> {
    fn take(&mut self, engine: &Engine, epoch: Epoch, outcome: Outcome) -> Result<()> {
        if self.scope.traces(epoch.seq) {
            let keeps = |event| self.scope.keeps(epoch.seq, event);
            let links = engine.wiring.host.take_links().into_iter().filter(|link| keeps(link.event));
            self.trace.links.extend(links.map(|link| (link, epoch.seq)));
            self.trace.dropped.note(&outcome, keeps);
        }
        if epoch.seq == self.goal.epoch() {
            self.trace.reproduced = match self.goal {
                Goal::Row(row) => {
                    outcome.pieces.iter().any(|piece| piece.output == row.output && piece.text.contains_str(&row.text))
                }
                Goal::Sent(..) => epoch.recorded == Some(outcome.digest()),
            };
        }
        Ok(())
    }
}

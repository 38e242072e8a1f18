//! Which source a live run reads next, and when it moves time on for one that gives nothing.

use std::time::{Duration, Instant};

use samewise_core::manifest::InputKind;
use samewise_core::time::Timestamp;

use super::LiveFeed;
use crate::cluster::{Peers, Reach};
use crate::engine::Engine;
use crate::epoch::Step;

/// With more events than this waiting in memory, only the source that holds them back is read.
const MOST_WAITING: usize = 1_000_000;
/// With more than this waiting for a source that has ended, `--final` or `--through` is applied to it early.
const WORTH_RELEASING: usize = 50_000;
/// With more than this waiting anywhere in a deployment, only the part that is furthest behind reads on.
const WORTH_AWAITING: usize = 100_000;

/// A partition on event time, and how far it is complete.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Standing {
    frontier: Timestamp,
    /// Reference data goes first: it is small, and events wait for it.
    is_events: bool,
    input: usize,
    partition: usize,
}

impl LiveFeed {
    fn reader_of(&self, standing: &Standing) -> Option<usize> {
        self.readers.iter().position(|reader| (reader.input, reader.partition) == (standing.input, standing.partition))
    }

    /// The reader with the least progress, after that progress.
    fn slowest(&self, standings: &[Standing]) -> Option<(Timestamp, usize)> {
        standings.iter().find_map(|standing| Some((standing.frontier, self.reader_of(standing)?)))
    }

    /// Tells the other parts of its deployment how far its sources have come, and gives how far theirs have.
    pub(super) fn compare_with_peers(&mut self, engine: &Engine, standings: &[Standing]) -> Reach {
        let (slowest, furthest) = (self.slowest(standings).map(|(frontier, _)| frontier), furthest(standings));
        let compare = |peers: &mut Peers| {
            peers.compare(
                engine,
                Reach { waiting: engine.waiting(), slowest, furthest, latest: Some(engine.event_time()) },
            )
        };
        self.peers.as_mut().map(compare).unwrap_or_default()
    }

    /// The readers to take records from. Preferring the one with the least progress keeps few events waiting.
    pub(super) fn wanted_readers(&self, engine: &Engine, standings: &[Standing], others: Reach) -> Vec<usize> {
        let waiting = engine.waiting().max(others.waiting);
        let is_ahead = |own: Timestamp| waiting > WORTH_AWAITING && others.slowest.is_some_and(|theirs| theirs < own);
        let slowest = self.slowest(standings).filter(|(frontier, _)| !is_ahead(*frontier));
        let is_wanted = |index: &usize| {
            let reader = &self.readers[*index];
            engine.inputs()[reader.input].kind == InputKind::Arrivals
                || slowest.is_some_and(|(_, slowest)| {
                    *index == slowest || (waiting <= MOST_WAITING && (self.readers[slowest].is_live || reader.is_live))
                })
        };
        (0..self.readers.len()).filter(is_wanted).collect()
    }

    /// If many events wait, deals with the partitions that have no more to give, yet are behind all that are read.
    pub(super) fn release_from_ended(&mut self, engine: &Engine, standings: &[Standing], others: Reach) {
        let waiting = engine.waiting().max(others.waiting);
        let reached = self.slowest(standings).map(|(frontier, _)| frontier).into_iter().chain(others.slowest).min();
        let Some(reached) = reached.filter(|_| waiting > WORTH_RELEASING) else { return };
        let promised = if self.ending.is_final { Some(Timestamp::MAX) } else { self.ending.through };
        // Never past what the other sources have reached, so that time does not outrun the data.
        let to = promised.unwrap_or(Timestamp::MIN).min(reached);
        let behind =
            standings.iter().filter(|standing| standing.frontier < reached && self.reader_of(standing).is_none());
        for standing in behind.collect::<Vec<_>>() {
            let input = &engine.inputs()[standing.input];
            if standing.frontier < to {
                self.planned.push_back(Step::Advance {
                    input: input.name.to_owned(),
                    partition: standing.partition,
                    to,
                });
            } else if waiting > MOST_WAITING {
                let source = input.gate.borrow().progress().partitions[standing.partition].source.clone();
                return self.rest(Some(format!(
                    "over {MOST_WAITING} events wait for `{}`, whose source {source} has ended. Run again with its \
                     later records, or declare it complete with --through or --final",
                    input.name
                )));
            }
        }
    }

    /// Moves time on for each live source that its input's idle rule counts as silent.
    pub(super) fn plan_idle_advances(&mut self, engine: &Engine, standings: &[Standing], others: Reach) {
        for reader in self.readers.iter_mut().filter(|reader| reader.is_live) {
            let input = &engine.inputs()[reader.input];
            let Some(limit) = input.idle_after.map(Duration::from) else { continue };
            let Some(silence) = reader.hearing.silence(limit).filter(|_| reader.epochs.is_empty()) else { continue };
            if reader.last_advanced.elapsed() < limit.min(Duration::from_secs(1)) {
                continue;
            }
            reader.last_advanced = Instant::now();
            let own = input
                .gate
                .borrow()
                .reached(reader.partition)
                .map(|reached| reached + silence.into() - input.terms.late);
            let frontier = input.gate.borrow().progress().partitions[reader.partition].frontier;
            if let Some(to) = furthest(standings).max(others.furthest).max(own).filter(|to| *to > frontier) {
                self.planned.push_back(Step::Advance { input: input.name.to_owned(), partition: reader.partition, to });
            }
        }
    }
}

/// The most progress of any partition of events.
fn furthest(standings: &[Standing]) -> Option<Timestamp> {
    standings.iter().rfind(|standing| standing.is_events).map(|standing| standing.frontier)
}

/// Every partition on event time, least progress first.
pub(super) fn standings(engine: &Engine) -> Vec<Standing> {
    let mut standings = vec![];
    for (index, input) in engine.inputs().iter().enumerate().filter(|(_, input)| input.kind != InputKind::Arrivals) {
        let is_events = input.kind == InputKind::Events;
        let gate = input.gate.borrow();
        let partitions = gate.progress().partitions.iter().enumerate();
        standings.extend(partitions.map(|(partition, own)| Standing {
            frontier: own.frontier,
            is_events,
            input: index,
            partition,
        }));
    }
    standings.sort_unstable();
    standings
}

//! Chooses each epoch of a live run. Every choice is journaled, so none of this runs on replay.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use crossbeam_channel::{Select, TryRecvError};
use samewise_core::time::Timestamp;

use super::pace::{Standing, standings};
use super::{Liaison, Reader};
use crate::clock::now;
use crate::cluster::{Peers, Reach};
use crate::engine::{Engine, Feed};
use crate::epoch::{Epoch, Start, Step};

/// How long a stop request or an idle rule can go unnoticed.
const PATIENCE: Duration = Duration::from_millis(20);

/// What to declare when every source has ended.
#[derive(Clone, Copy)]
pub(crate) struct Ending {
    pub(crate) through: Option<Timestamp>,
    pub(crate) is_final: bool,
}

/// One of the things that are done, in turn, once the sources have ended.
enum Errand {
    Through(Timestamp),
    Final,
    Close,
    /// Declares the inputs complete up to the latest event of any part of the deployment.
    CatchUp,
    /// Waits until no effect, and no other part, has more to do.
    AwaitQuiet,
}

impl Ending {
    fn errands(self, has_peers: bool) -> VecDeque<Errand> {
        let mut errands = VecDeque::new();
        if has_peers {
            // This only judges the first events of a partition, which may move time on for the others. Nothing is
            // closed until all parts have read all that they were given.
            errands.extend([Errand::Through(Timestamp::MIN), Errand::AwaitQuiet]);
        }
        errands.extend(self.through.map(Errand::Through));
        if self.is_final {
            errands.extend(has_peers.then_some(Errand::CatchUp));
            errands.extend([Errand::Final, Errand::AwaitQuiet, Errand::Close]);
        }
        errands.push_back(Errand::AwaitQuiet);
        errands
    }
}

pub(crate) struct LiveFeed {
    /// The sources that have not ended.
    pub(super) readers: Vec<Reader>,
    liaison: Liaison,
    /// The other parts of its deployment.
    pub(crate) peers: Option<Peers>,
    pub(super) ending: Ending,
    /// What `ending` has yet to do.
    errands: VecDeque<Errand>,
    stop: Arc<AtomicBool>,
    /// Steps that come before any more records.
    pub(super) planned: VecDeque<Step>,
    resting: bool,
    /// Why the run ended with input left unread.
    pub(crate) unfinished: Option<String>,
    /// Whether it ended because there was no more to do.
    pub(crate) is_complete: bool,
}

impl Feed for LiveFeed {
    fn next(&mut self, engine: &Engine) -> Result<Option<Epoch>> {
        let epoch = loop {
            let is_told = self.stop.load(Ordering::Relaxed);
            let is_cut_off = self.peers.as_ref().is_some_and(|peers| peers.lost().is_some());
            let is_stopping =
                is_told || is_cut_off || self.peers.as_ref().is_some_and(|peers| peers.stopped().is_some());
            if let Some(step) = self.planned.pop_front() {
                break Epoch::new(step);
            } else if self.resting || self.liaison.has_stopped {
                return Ok(None);
            } else if let Some(epoch) = self.liaison.next(engine, is_stopping) {
                break epoch;
            } else if is_stopping && self.liaison.is_busy(engine, true) {
                if let Some(epoch) = self.wait(engine, &[], true)? {
                    break epoch;
                }
            } else if is_cut_off {
                // It does not rest, as the run goes on when the deployer has started it again.
                return Ok(None);
            } else if is_stopping {
                let is_early = is_told && !self.is_live();
                self.rest(is_early.then(|| "it was told to stop; the same command goes on from here".to_owned()));
            } else if self.readers.is_empty() {
                if let Some(epoch) = self.wind_up(engine)? {
                    break epoch;
                }
            } else if let Some(epoch) = self.poll(engine)? {
                break epoch;
            }
        };
        // They may have waited their turn, or come from a ruling.
        if let Step::Records { input, partition, .. } = &epoch.step {
            let is_fed =
                |reader: &&Reader| (engine.inputs()[reader.input].name, reader.partition) == (input, *partition);
            self.readers.iter().filter(is_fed).for_each(|reader| reader.hearing.heard());
        }
        Ok(Some(engine.as_next(epoch, now())))
    }
}

impl LiveFeed {
    pub(crate) fn new(
        start: Start,
        readers: Vec<Reader>,
        liaison: Liaison,
        peers: Option<Peers>,
        ending: Ending,
        stop: Arc<AtomicBool>,
    ) -> LiveFeed {
        let errands = ending.errands(peers.is_some());
        LiveFeed {
            readers,
            liaison,
            peers,
            ending,
            errands,
            stop,
            planned: [Step::Start(start)].into(),
            resting: false,
            unfinished: None,
            is_complete: false,
        }
    }

    pub(super) fn rest(&mut self, unfinished: Option<String>) {
        self.planned.push_back(Step::Rest);
        (self.resting, self.unfinished) = (true, unfinished);
    }

    /// Whether it has come to rest with no input left unread.
    pub(crate) fn has_ended_well(&self) -> bool {
        self.resting && self.unfinished.is_none() && (self.is_complete || self.is_live())
    }

    /// Whether a source may never end.
    fn is_live(&self) -> bool {
        self.readers.iter().any(|reader| reader.is_live) || self.peers.as_ref().is_some_and(|peers| peers.is_live)
    }

    /// Does the next errand, or waits a short while for its turn.
    fn wind_up(&mut self, engine: &Engine) -> Result<Option<Epoch>> {
        let standings = standings(engine);
        let others = self.compare_with_peers(engine, &standings);
        let step = match self.errands.pop_front() {
            Some(Errand::Through(time)) => Step::Through(time),
            Some(Errand::CatchUp) => Step::Through(others.latest.unwrap_or(Timestamp::MIN)),
            Some(Errand::Final) => Step::Final,
            Some(Errand::Close) => Step::Close,
            Some(Errand::AwaitQuiet) => return self.await_quiet(engine, &standings, others),
            None => {
                (self.resting, self.is_complete) = (true, true);
                Step::Rest
            }
        };
        Ok(Some(Epoch::new(step)))
    }

    fn await_quiet(&mut self, engine: &Engine, standings: &[Standing], others: Reach) -> Result<Option<Epoch>> {
        let is_busy = self.liaison.is_busy(engine, false);
        if !is_busy && self.peers.as_mut().is_none_or(Peers::all_are_idle) {
            return Ok(None);
        }
        self.errands.push_front(Errand::AwaitQuiet);
        let is_blocked = !is_busy && !self.is_live() && self.peers.as_ref().is_some_and(Peers::has_parcels);
        match engine.wiring.effects.backlog().filter(|_| is_blocked) {
            Some((why, _)) => self.rest(Some(why)),
            None => self.release_from_ended(engine, standings, others),
        }
        if self.planned.is_empty() { self.wait(engine, &[], false) } else { Ok(None) }
    }

    /// Waits a short while for records, and plans what is due meanwhile.
    fn poll(&mut self, engine: &Engine) -> Result<Option<Epoch>> {
        let standings = standings(engine);
        let others = self.compare_with_peers(engine, &standings);
        if let Some((why, will_pass)) = engine.wiring.effects.backlog() {
            if will_pass || self.is_live() {
                return self.wait(engine, &[], false);
            }
            self.rest(Some(why));
            return Ok(None);
        }
        self.plan_idle_advances(engine, &standings, others);
        self.release_from_ended(engine, &standings, others);
        let is_congested = self.peers.as_ref().is_some_and(Peers::is_congested);
        let wanted = if is_congested { vec![] } else { self.wanted_readers(engine, &standings, others) };
        if !self.planned.is_empty() {
            return Ok(None);
        }
        self.wait(engine, &wanted, false)
    }

    /// Waits a short while for one of the `wanted` readers, a reply, a timer or an attempt's turn.
    fn wait(&mut self, engine: &Engine, wanted: &[usize], is_stopping: bool) -> Result<Option<Epoch>> {
        let attempt = engine.wiring.effects.next_attempt().filter(|_| !is_stopping);
        let wake = engine.next_wake().into_iter().chain(attempt).min().map(|due| Duration::from(due - now()));
        let mut select = Select::new();
        for index in wanted {
            select.recv(&self.readers[*index].epochs);
        }
        self.liaison.listen(&mut select);
        let takes_parcels = self.peers.is_some() && !is_stopping && engine.wiring.effects.backlog().is_none();
        self.peers.iter().for_each(|peers| peers.listen(&mut select, takes_parcels));
        let Ok(ready) = select.ready_timeout(wake.map_or(PATIENCE, |wake| wake.min(PATIENCE))) else {
            return Ok(wake_if_due(engine));
        };
        let Some(&index) = wanted.get(ready) else {
            let parcel = self.peers.as_mut().map_or(Ok(None), |peers| peers.next(takes_parcels))?;
            // News from the others may never leave a silence long enough for the timeout above.
            return Ok(parcel.or_else(|| self.peers.as_ref().and_then(|_| wake_if_due(engine))));
        };
        let epoch = match self.readers[index].epochs.try_recv() {
            Ok(epoch) => epoch,
            Err(TryRecvError::Empty) => return Ok(None),
            Err(TryRecvError::Disconnected) => {
                self.readers.remove(index);
                return Ok(None);
            }
        };
        epoch.wait().map(Some)
    }
}

fn wake_if_due(engine: &Engine) -> Option<Epoch> {
    engine.next_wake().filter(|due| *due <= now()).map(|_| Epoch::new(Step::Wake))
}

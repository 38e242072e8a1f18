//! The other parts of a deployment, as a live run sees them: what they send, when to slow down for them, and when all
//! are done.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use crossbeam_channel::Select;
use samewise_core::deployment::Seat;
use samewise_core::time::Timestamp;

use super::Launch;
use super::greeting::{self, Greeting};
use super::link::{Frame, LostLink, PeerLinks, Switchboard};
use super::status::{Reach, Status, Totals};
use crate::engine::Engine;
use crate::epoch::Epoch;
use crate::journal::{Commit, Journal};

/// Sources are paused while any part has yet to acknowledge more than this.
const WINDOW_BYTES: u64 = 8 << 20;
/// Or the messages of this many epochs: a few marks can hold back many events.
const WINDOW_EPOCHS: usize = 128;
const GLANCE: Duration = Duration::from_millis(20);

pub(crate) struct Peers {
    links: PeerLinks,
    /// The id of each part's state folder.
    pub(crate) ids: Vec<String>,
    /// Whether any part has a source that may never end.
    pub(crate) is_live: bool,
    /// The latest time of an event at any part, when the run began.
    pub(crate) event_time: Timestamp,
    /// For each seat: the engine's count of bytes sent when the run began, and the journal's.
    first_sent: Vec<(u64, u64)>,
    /// Where each epoch's messages end that it has not acknowledged.
    unacknowledged: Vec<VecDeque<u64>>,
    sent: Vec<u64>,
    received: Vec<u64>,
}

impl Launch {
    /// Opens the state folder `dir`, which the last run may be about to let go of: its deployer may have just died.
    pub(crate) fn open_journal(&self, dir: &Path, stop: &AtomicBool) -> Result<Journal> {
        let deadline = Instant::now() + Duration::from_secs(self.assignment.patience);
        while Journal::is_locked(dir) && Instant::now() < deadline && !stop.load(Ordering::Relaxed) {
            std::thread::sleep(GLANCE);
        }
        // The run that a partition has cut off from the deployer ends when it hears that its session has.
        let is_awaited = self.assignment.is_restart && Journal::is_locked(dir);
        ensure!(!is_awaited, LostLink("the run before still has the state folder".into()));
        let journal = Journal::write(dir)?;
        self.assignment.seat.iter().try_for_each(|seat| greeting::check_seat(&journal.head, *seat))?;
        Ok(journal)
    }

    /// Waits until every part has recovered, and sends again what they have not stored.
    pub(crate) fn meet(
        self,
        journal: &Journal,
        engine: &Engine,
        is_live: bool,
        stop: &AtomicBool,
    ) -> Result<Option<Peers>> {
        let Some(links) = self.links else { return Ok(None) };
        let (seat, board) = (links.seat, &links.board);
        let told =
            seat.all().map(|other| Greeting::new(journal, engine, other, is_live)).collect::<Result<Vec<_>>>()?;
        board.heard().greetings[seat.index] = Some(told[seat.index].clone());
        told.iter().enumerate().for_each(|(to, greeting)| board.send(to, Frame::Greeting(greeting.clone())));
        let heard = loop {
            let heard = board.heard();
            if let Some(greetings) = heard.greetings.iter().cloned().collect::<Option<Vec<_>>>() {
                greeting::check(seat, &told, &greetings, &heard.builds)?;
                break greetings;
            }
            heard.lost.clone().map_or(Ok(()), Err)?;
            drop(heard);
            ensure!(!stop.load(Ordering::Relaxed), LostLink("it was told to stop before all had started".into()));
            _ = links.news.recv_timeout(GLANCE);
        };
        let received: Vec<_> = told.iter().map(|greeting| greeting.received).collect();
        board.told.send_modify(|told| told.stored.clone_from(&received));
        for (to, greeting) in heard.iter().enumerate() {
            journal.outbox(to, greeting.received)?.into_iter().for_each(|parcel| board.send(to, Frame::Parcel(parcel)));
        }
        let sent = journal.head.deployment.as_ref().map_or(vec![0; heard.len()], |own| own.sent.clone());
        Ok(Some(Peers {
            is_live: heard.iter().any(|greeting| greeting.is_live),
            event_time: heard.iter().map(|greeting| greeting.event_time).fold(Timestamp::MIN, Timestamp::max),
            ids: heard.into_iter().map(|greeting| greeting.id).collect(),
            first_sent: engine.wiring.channels.sent.iter().copied().zip(sent.clone()).collect(),
            unacknowledged: sent.iter().map(|end| VecDeque::from([*end])).collect(),
            sent,
            received,
            links,
        }))
    }
}

impl Peers {
    pub(crate) fn seat(&self) -> Seat {
        self.links.seat
    }

    pub(crate) fn courier(&self) -> Courier {
        Courier(self.links.board.clone())
    }

    /// Makes `select` ready at news from another part and, if the engine `takes_parcels`, at those.
    pub(crate) fn listen<'a>(&'a self, select: &mut Select<'a>, takes_parcels: bool) {
        select.recv(&self.links.news);
        if takes_parcels {
            select.recv(&self.links.parcels);
        }
    }

    pub(crate) fn has_parcels(&self) -> bool {
        !self.links.parcels.is_empty()
    }

    /// The epoch for the next parcel, if one has come and the engine `takes_parcels`.
    pub(crate) fn next(&mut self, takes_parcels: bool) -> Result<Option<Epoch>> {
        _ = self.links.news.try_recv();
        let arrived = takes_parcels.then(|| self.links.parcels.try_recv().ok()).flatten();
        let Some((from, parcel, _room)) = arrived else { return Ok(None) };
        let sender = self.seat().at(from);
        let damaged = || LostLink(format!("a parcel from {sender} was damaged on its way"));
        ensure!((parcel.to, parcel.start) == (self.seat().index, self.received[from]), damaged());
        self.received[from] = parcel.end;
        Ok(Some(parcel.open(from).map_err(|_| damaged())?))
    }

    /// Tells the others of the epochs so far, and of its own sources. Returns what they have told of theirs.
    pub(crate) fn compare(&mut self, engine: &Engine, own: Reach) -> Reach {
        for (to, (counted, stored)) in self.first_sent.iter().enumerate() {
            let sent = stored + engine.wiring.channels.sent[to] - counted;
            if std::mem::replace(&mut self.sent[to], sent) < sent {
                self.unacknowledged[to].push_back(sent);
            }
        }
        let heard = self.links.board.heard();
        for (ends, acknowledged) in self.unacknowledged.iter_mut().zip(&heard.acknowledged) {
            while ends.pop_front_if(|end| *end <= *acknowledged).is_some() {}
        }
        self.tell(|status| status.reach = own);
        let others = Reach::of_all(&heard.statuses);
        Reach { latest: others.latest.max(own.latest), ..others }
    }

    /// Whether another part is too far behind for more to be read. Parcels are always taken, so this passes.
    pub(crate) fn is_congested(&self) -> bool {
        let heard = self.links.board.heard();
        let mut bytes = self.sent.iter().zip(&heard.acknowledged).map(|(sent, stored)| sent.saturating_sub(*stored));
        bytes.any(|bytes| bytes > WINDOW_BYTES) || self.unacknowledged.iter().any(|ends| ends.len() > WINDOW_EPOCHS)
    }

    /// Says that this part has nothing to do. Returns true, once a round, if none has and nothing is under way.
    ///
    /// Only a parcel gives an idle part work. So if each has taken from each just what that one had sent when it was
    /// last idle, none can have been woken since.
    pub(crate) fn all_are_idle(&mut self) -> bool {
        self.tell(|status| status.idle = Some((self.sent.clone(), self.received.clone())));
        let own = self.links.board.told.borrow().status.clone();
        let heard = self.links.board.heard();
        let status = |index: usize| if index == self.seat().index { &own } else { &heard.statuses[index] };
        let counts =
            (0..self.ids.len()).map(|index| status(index).idle.as_ref().filter(|_| status(index).round == own.round));
        let all_arrived = counts.collect::<Option<Vec<_>>>().is_some_and(|counts| {
            let mut senders = counts.iter().enumerate();
            senders
                .all(|(from, (sent, _))| counts.iter().zip(sent).all(|((_, received), sent)| received[from] == *sent))
        });
        let is_over = all_arrived || heard.statuses.iter().any(|other| other.round > own.round);
        if is_over {
            // A part that learns of the round's end from this must also learn the time that all have reached.
            let latest = Reach::of_all(&heard.statuses).latest.max(own.reach.latest);
            self.tell(|status| (status.round, status.idle, status.settled_at) = (own.round + 1, None, latest));
        }
        is_over
    }

    pub(crate) fn lost(&self) -> Option<LostLink> {
        self.links.board.heard().lost.clone()
    }

    /// Another part that has stopped before all were done.
    pub(crate) fn stopped(&self) -> Option<LostLink> {
        let heard = self.links.board.heard();
        let index = heard.statuses.iter().position(|status| status.left.is_some_and(|totals| !totals.is_complete))?;
        Some(LostLink(format!("{} has stopped", self.seat().at(index))))
    }

    /// Says its last word, and waits for the others'.
    pub(crate) fn leave(self, totals: Totals) -> Vec<Totals> {
        self.tell(|status| status.left = Some(totals));
        let PeerLinks { board, parcels, thread, .. } = self.links;
        drop(parcels);
        _ = thread.join();
        board.heard().statuses.iter().filter_map(|status| status.left).collect()
    }

    fn tell(&self, change: impl FnOnce(&mut Status)) {
        self.links.board.told.send_if_modified(|told| {
            let before = told.status.clone();
            change(&mut told.status);
            told.status != before
        });
    }
}

/// The committer's way to the other parts.
pub(crate) struct Courier(Switchboard);

impl Courier {
    /// Stores `commits`, and only then sends their messages and acknowledges their parcels.
    pub(crate) fn commit(&self, journal: &mut Journal, commits: &[Commit]) -> Result<()> {
        let acknowledged = self.0.heard().acknowledged.clone();
        for parcel in journal.commit_and_pack(commits, &acknowledged)? {
            self.0.send(parcel.to, Frame::Parcel(parcel));
        }
        if let Some(own) = &journal.head.deployment {
            self.0
                .told
                .send_if_modified(|told| std::mem::replace(&mut told.stored, own.received.clone()) != own.received);
        }
        Ok(())
    }
}

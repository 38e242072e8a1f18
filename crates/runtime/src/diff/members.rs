//! Runs this build over the members' journals too, so that the process gets the messages that this build would send.
//!
//! Each part keeps its own epochs. Where one took a parcel, its sender is first played as far as it then was, and what
//! it has sent by now takes the parcel's place.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};

use anyhow::{Context, Result, ensure};
use samewise_core::case::Case;
use samewise_core::deployment::Seat;

use crate::engine::{Engine, Feed};
use crate::epoch::{Epoch, Messages, Step};
use crate::journal::Journal;
use crate::recovery::Playback;
use crate::{App, cluster};

/// Messages, each batch after its sender's epoch.
type UnderWay = VecDeque<(u64, Vec<u8>)>;

/// None, unless the journal is that of a deployment's process.
#[derive(Default)]
pub(super) struct Members {
    members: Vec<Member>,
    /// By sender and receiver.
    post: BTreeMap<(usize, usize), UnderWay>,
    /// Whether every message in the journals has arrived.
    is_settled: bool,
    /// The cases that the members have raised, until they are taken.
    pub(super) cases: Vec<Case>,
}

struct Member {
    engine: Engine,
    playback: Playback,
    journal: Journal,
}

impl Members {
    /// The members beside the `process`, whose comparison begins after the epoch `first`.
    pub(super) fn beside(app: &App, process: &Journal, first: u64) -> Result<Members> {
        let Some(own) = &process.head.deployment else { return Ok(Members::default()) };
        ensure!(own.seat.member().is_none(), "a member has no rows to compare: give the folder above this one");
        let mut members = vec![];
        for seat in own.seat.all().skip(1) {
            let (journal, engine) = (cluster::journal_beside(process, seat)?, Engine::new(app.program_at(seat)?)?);
            ensure!(
                first == 0 && journal.head.pruned == 0,
                "a deployment is compared over its whole history, as its parts' checkpoints are not of one moment. \
                 Use a backup from before the prune, and no --since-upgrade"
            );
            members.push(Member { playback: Playback::new(&journal, &engine)?, engine, journal });
        }
        let heads = [process].into_iter().chain(members.iter().map(|member| &member.journal));
        let links: Vec<_> = heads.flat_map(|journal| &journal.head.deployment).collect();
        let is_settled =
            links.iter().all(|from| links.iter().all(|to| from.sent[to.seat.index] == to.received[from.seat.index]));
        Ok(Members { members, is_settled, ..Members::default() })
    }

    /// Takes what the seat `from` has sent by the end of its `epoch`.
    pub(super) fn post(&mut self, from: usize, epoch: u64, sent: Vec<Messages>) {
        for Messages { to, bytes } in sent {
            self.post.entry((from, to)).or_default().push_back((epoch, bytes));
        }
    }

    /// Each member's journal, and the epoch that it was played to.
    pub(super) fn finish(&mut self) -> Vec<(Journal, u64)> {
        self.members.drain(..).map(|member| (member.journal, member.engine.seq)).collect()
    }

    /// If the seat `to` takes a parcel in `epoch`, replaces its messages.
    fn replace_parcel(&mut self, to: usize, epoch: &mut Epoch) -> Result<()> {
        let Step::Received { from, epoch: sent_in, .. } = epoch.step else { return Ok(()) };
        self.play(from, sent_in)?;
        let queue = self.post.entry((from, to)).or_default();
        let due: Vec<_> = std::iter::from_fn(|| Some(queue.pop_front_if(|(epoch, _)| *epoch <= sent_in)?.1)).collect();
        epoch.decoded = Some(Box::new(due.concat()));
        Ok(())
    }

    /// Plays a member on to the epoch `last`. The process is always far enough, as nothing arrives before it is sent.
    fn play(&mut self, index: usize, last: u64) -> Result<()> {
        while let Some(Member { engine, playback, journal }) = index.checked_sub(1).map(|at| &mut self.members[at])
            && engine.seq < last
        {
            let older = || format!("{} is older than the other parts' folders", journal.dir.display());
            let epoch = playback.next(engine)?.with_context(older)?;
            self.apply(index, epoch)?;
        }
        Ok(())
    }

    fn apply(&mut self, index: usize, mut epoch: Epoch) -> Result<()> {
        self.replace_parcel(index, &mut epoch)?;
        let outcome = self.members[index - 1].engine.apply(&mut epoch)?;
        self.cases.extend(outcome.cases);
        self.post(index, epoch.seq, outcome.sent);
        Ok(())
    }

    /// After the process's last epoch, delivers what this build has sent where the journals have no parcel. Gives an
    /// epoch when some of it is for the `process`.
    fn settle(&mut self, process: &Engine) -> Result<Option<Epoch>> {
        if !self.is_settled {
            return Ok(None);
        }
        for index in 1..=self.members.len() {
            self.play(index, self.members[index - 1].journal.head.epochs)?;
        }
        while let Some(&(from, to)) = self.post.iter().find_map(|(link, queue)| queue.front().map(|_| link)) {
            let engine = if to == Seat::PROCESS { process } else { &self.members[to - 1].engine };
            let sent_in = self.post[&(from, to)].back().map_or(0, |(epoch, _)| *epoch);
            let step = Step::Received { from, end: 0, epoch: sent_in };
            let epoch = Epoch { seq: engine.seq + 1, clock: engine.clock(), ..Epoch::new(step) };
            if to == Seat::PROCESS {
                return Ok(Some(epoch));
            }
            self.apply(to, epoch)?;
        }
        Ok(None)
    }
}

/// The feed of the process, with what the members now send it.
pub(super) struct WithMembers<'a, F>(pub(super) F, pub(super) &'a RefCell<Members>);

impl<F: Feed> Feed for WithMembers<'_, F> {
    fn next(&mut self, engine: &Engine) -> Result<Option<Epoch>> {
        let mut members = self.1.borrow_mut();
        let mut epoch = self.0.next(engine)?.map_or_else(|| members.settle(engine), |epoch| Ok(Some(epoch)))?;
        epoch.iter_mut().try_for_each(|epoch| members.replace_parcel(Seat::PROCESS, epoch))?;
        Ok(epoch)
    }
}

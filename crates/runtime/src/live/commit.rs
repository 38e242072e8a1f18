//! The thread that commits epochs in groups, while the engine works on the next ones, and only then delivers them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use crossbeam_channel::{Receiver, Sender, bounded};

use crate::calls::Callers;
use crate::cluster::Courier;
use crate::connect::{Rows, TrackedSink};
use crate::epoch::{Step, acknowledge};
use crate::journal::{Commit, Head, Journal};

/// How many epochs may wait to be committed, and how many go in one transaction. Beyond it the engine waits, so a
/// slow disk or sink slows the sources down.
const GROUP: usize = 32;
/// How long a bulk load gathers epochs for one transaction. Nobody waits on those, and each sync costs time.
const BULK_LINGER: Duration = Duration::from_millis(50);

pub(crate) struct Committer {
    commits: Option<Sender<Commit>>,
    thread: Option<JoinHandle<Result<Head>>>,
}

impl Committer {
    /// `is_bulk` says that no source is live, so that throughput matters and latency does not. A failure sets
    /// `stop`, so that a run with nothing to commit notices it too.
    pub(crate) fn start(
        journal: Journal,
        deliveries: Vec<TrackedSink>,
        callers: Callers,
        courier: Option<Courier>,
        is_bulk: bool,
        stop: Arc<AtomicBool>,
    ) -> Committer {
        let (commits, queue) = bounded(GROUP);
        let linger = if is_bulk && callers.is_empty() && courier.is_none() { BULK_LINGER } else { Duration::ZERO };
        let thread = std::thread::spawn(move || {
            commit_all(journal, deliveries, &callers, courier.as_ref(), &queue, linger)
                .inspect_err(|_| stop.store(true, Ordering::Relaxed))
        });
        Committer { commits: Some(commits), thread: Some(thread) }
    }

    pub(super) fn submit(&mut self, commit: Commit) -> Result<()> {
        let is_sent = self.commits.as_ref().is_some_and(|commits| commits.send(commit).is_ok());
        if is_sent { Ok(()) } else { self.finish().map(drop) }
    }

    /// Waits until all that was submitted is stored and delivered.
    pub(crate) fn finish(&mut self) -> Result<Head> {
        self.commits = None;
        let thread = self.thread.take().ok_or_else(|| anyhow!("the journal has failed"))?;
        thread.join().unwrap_or_else(|_| Err(anyhow!("a sink panicked")))
    }
}

fn commit_all(
    mut journal: Journal,
    mut deliveries: Vec<TrackedSink>,
    callers: &Callers,
    courier: Option<&Courier>,
    queue: &Receiver<Commit>,
    linger: Duration,
) -> Result<Head> {
    deliveries.iter_mut().try_for_each(|delivery| delivery.catch_up(&journal))?;
    let mut has_rested = false;
    while let Ok(first) = queue.recv() {
        let deadline = Instant::now() + linger;
        let more = std::iter::from_fn(|| queue.recv_deadline(deadline).ok());
        let mut group: Vec<_> = std::iter::once(first).chain(more).take(GROUP).collect();
        match courier {
            Some(courier) => courier.commit(&mut journal, &group)?,
            None => journal.commit(&group)?,
        }
        has_rested = group.iter().any(|commit| matches!(commit.epoch.step, Step::Rest));
        callers.call(group.iter_mut().flat_map(|commit| commit.outcome.calls.drain(..)));
        for delivery in &mut deliveries {
            let pieces = group.iter().flat_map(|commit| &commit.outcome.pieces);
            let texts: Vec<_> =
                pieces.filter(|piece| piece.output == delivery.output).map(|piece| &piece.text[..]).collect();
            delivery.offer(Rows { start: delivery.held, text: &texts.concat() })?;
        }
        group.iter_mut().for_each(|commit| acknowledge(&mut commit.epoch, &commit.outcome));
    }
    deliveries.iter_mut().try_for_each(TrackedSink::flush)?;
    // All the sinks of one output have come equally far.
    journal.note_end(&deliveries.iter().map(|delivery| (&*delivery.output, delivery.held)).collect(), has_rested)?;
    Ok(journal.head)
}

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
use crate::epoch::acknowledge;
use crate::journal::{Commit, Head, Journal};

/// How many epochs may wait to be committed, and how many go in one transaction. Beyond it the engine waits, so a
/// slow disk or sink slows the sources down.
const GROUP: usize = 32;
/// How long a bulk load gathers epochs for one transaction. Nobody waits on those, and each sync costs time.
const BULK_LINGER: Duration = Duration::from_millis(50);
/// A bulk load writes about so much at a time, which is still in the cache when the sink reads it.
const BULK_WRITE_BYTES: usize = 1 << 20;
/// One epoch may give any number of rows. Beyond this, the memory for them is given back.
const KEPT_BYTES: usize = 16 << 20;

/// What the thread gives back when all is stored and delivered.
type Delivered = (Journal, Vec<TrackedSink>);

pub(crate) struct Committer {
    commits: Option<Sender<Commit>>,
    thread: Option<JoinHandle<Result<Delivered>>>,
}

impl Committer {
    /// `is_bulk` says that no source is live, so that throughput matters and latency does not. A failure sets
    /// `stop`, so that a run with nothing to commit notices it too.
    pub(crate) fn start(
        journal: Journal,
        sinks: Vec<TrackedSink>,
        callers: Callers,
        courier: Option<Courier>,
        is_bulk: bool,
        stop: Arc<AtomicBool>,
    ) -> Committer {
        let (commits, queue) = bounded(GROUP);
        let linger = if is_bulk && callers.is_empty() && courier.is_none() { BULK_LINGER } else { Duration::ZERO };
        let thread = std::thread::spawn(move || {
            commit_all(journal, sinks, &callers, courier.as_ref(), &queue, linger)
                .inspect_err(|_| stop.store(true, Ordering::Relaxed))
        });
        Committer { commits: Some(commits), thread: Some(thread) }
    }

    pub(super) fn submit(&mut self, commit: Commit) -> Result<()> {
        let is_sent = self.commits.as_ref().is_some_and(|commits| commits.send(commit).is_ok());
        if is_sent { Ok(()) } else { self.finish(false).map(drop) }
    }

    /// Waits until all that was submitted is stored and delivered. `will_report` says that the run's exit status
    /// accounts for the cases so far, so that the next one's need not.
    pub(crate) fn finish(&mut self, will_report: bool) -> Result<Head> {
        self.commits = None;
        let thread = self.thread.take().ok_or_else(|| anyhow!("the journal has failed"))?;
        let (mut journal, sinks) = thread.join().map_err(|_| anyhow!("a sink panicked"))??;
        // All the sinks of one output have come equally far.
        journal.note_end(&sinks.iter().map(|sink| (&*sink.output, sink.held)).collect(), will_report)?;
        Ok(journal.head)
    }
}

fn commit_all(
    mut journal: Journal,
    mut sinks: Vec<TrackedSink>,
    callers: &Callers,
    courier: Option<&Courier>,
    queue: &Receiver<Commit>,
    linger: Duration,
) -> Result<Delivered> {
    sinks.iter_mut().try_for_each(|sink| sink.catch_up(&journal))?;
    let mut text = vec![];
    while let Ok(first) = queue.recv() {
        let deadline = Instant::now() + linger;
        let more = std::iter::from_fn(|| queue.recv_deadline(deadline).ok());
        let mut group: Vec<_> = std::iter::once(first).chain(more).take(GROUP).collect();
        match courier {
            Some(courier) => courier.commit(&mut journal, &group)?,
            None => journal.commit(&group)?,
        }
        callers.call(group.iter_mut().flat_map(|commit| commit.outcome.calls.drain(..)));
        let most_bytes = if linger.is_zero() { usize::MAX } else { BULK_WRITE_BYTES };
        sinks.iter_mut().try_for_each(|sink| deliver(sink, &group, most_bytes, &mut text))?;
        group.iter_mut().for_each(|commit| acknowledge(&mut commit.epoch, &commit.outcome));
    }
    sinks.iter_mut().try_for_each(TrackedSink::flush)?;
    Ok((journal, sinks))
}

/// Gives `sink` its rows of `group`, joined in `text`. That is kept, since fresh memory costs more than the copy does.
fn deliver(sink: &mut TrackedSink, group: &[Commit], most_bytes: usize, text: &mut Vec<u8>) -> Result<()> {
    let output = sink.output.clone();
    let mut pieces = group.iter().flat_map(|commit| &commit.outcome.pieces).filter(|piece| piece.output == output);
    loop {
        text.clear();
        while text.len() < most_bytes
            && let Some(piece) = pieces.next()
        {
            text.extend_from_slice(&piece.text);
        }
        if text.is_empty() {
            text.shrink_to(KEPT_BYTES);
            return Ok(());
        }
        sink.offer(Rows { start: sink.held, text })?;
    }
}

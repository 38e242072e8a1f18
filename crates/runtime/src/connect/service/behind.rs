//! Lets a server store one batch of rows while the journal commits the next.

use std::thread::JoinHandle;

use anyhow::{Context, Result, anyhow};
use crossbeam_channel::{Sender, bounded};

use crate::connect::link::run_follows;
use crate::connect::{History, Rows, Sink};

/// How many batches may wait for the one that is being written. With none, each side would often wait for the other.
const BATCHES_AHEAD: usize = 1;

/// Writes on a thread of its own, whose failure a later call gives. A run that follows its sources waits for each
/// write instead, as its senders are told that their rows are delivered.
pub(crate) struct WriteBehind<S> {
    idle: Option<S>,
    writer: Option<Writer<S>>,
}

struct Writer<S> {
    batches: Sender<(u64, Vec<u8>)>,
    thread: JoinHandle<Result<S>>,
}

impl<S: Sink + 'static> Writer<S> {
    fn start(mut sink: S) -> Self {
        let (batches, queue) = bounded::<(u64, Vec<u8>)>(BATCHES_AHEAD);
        let write_all =
            move || queue.iter().try_for_each(|(start, text)| sink.write(Rows { start, text: &text })).map(|()| sink);
        Writer { batches, thread: std::thread::spawn(write_all) }
    }
}

impl<S: Sink + 'static> WriteBehind<S> {
    pub(crate) fn boxed(sink: S) -> Box<dyn Sink> {
        Box::new(WriteBehind { idle: Some(sink), writer: None })
    }

    fn settled(&mut self) -> Result<&mut S> {
        if let Some(Writer { batches, thread }) = self.writer.take() {
            drop(batches);
            self.idle = Some(thread.join().map_err(|_| anyhow!("the sink panicked"))??);
        }
        self.idle.as_mut().context("an earlier write has failed")
    }
}

impl<S: Sink + 'static> Sink for WriteBehind<S> {
    fn resume(&mut self, history: &History<'_>) -> Result<u64> {
        self.settled()?.resume(history)
    }

    fn write(&mut self, rows: Rows<'_>) -> Result<()> {
        if run_follows() {
            return self.settled()?.write(rows);
        }
        self.writer = self.writer.take().or_else(|| self.idle.take().map(Writer::start));
        let is_taken = |writer: &Writer<S>| writer.batches.send((rows.start, rows.text.to_vec())).is_ok();
        // A writer ends early only by failing.
        if self.writer.as_ref().is_some_and(is_taken) { Ok(()) } else { self.settled().map(drop) }
    }

    fn flush(&mut self) -> Result<()> {
        self.settled()?.flush()
    }
}

//! Lets a server store one batch of rows while the journal commits the next.

use std::thread::JoinHandle;

use anyhow::{Context, Result, anyhow};
use crossbeam_channel::{Sender, bounded};

use crate::connect::link::run_follows;
use crate::connect::{History, Rows, Sink};

/// How many writes may wait while the server is busy. With few, each side would often wait for the other.
const WRITES_AHEAD: usize = 8;
/// Writes that have waited are joined, up to about this size, since each is a transaction.
const BATCH_BYTES: usize = 8 << 20;

/// Writes on a thread of its own, whose failure a later call gives. A run that follows its sources waits for each
/// write instead, as its senders are told that their rows are delivered.
pub(crate) struct WriteBehind<S> {
    idle: Option<S>,
    writer: Option<Writer<S>>,
}

struct Writer<S> {
    writes: Sender<(u64, Vec<u8>)>,
    thread: JoinHandle<Result<S>>,
}

impl<S: Sink + 'static> Writer<S> {
    fn start(mut sink: S) -> Self {
        let (writes, queue) = bounded::<(u64, Vec<u8>)>(WRITES_AHEAD);
        let write_all = move || {
            let mut batch = vec![];
            for (start, text) in &queue {
                text.clone_into(&mut batch);
                while batch.len() < BATCH_BYTES
                    && let Ok((_, more)) = queue.try_recv()
                {
                    batch.extend_from_slice(&more);
                }
                sink.write(Rows { start, text: &batch })?;
            }
            Ok(sink)
        };
        Writer { writes, thread: std::thread::spawn(write_all) }
    }
}

impl<S: Sink + 'static> WriteBehind<S> {
    pub(crate) fn boxed(sink: S) -> Box<dyn Sink> {
        Box::new(WriteBehind { idle: Some(sink), writer: None })
    }

    fn settled(&mut self) -> Result<&mut S> {
        if let Some(Writer { writes, thread }) = self.writer.take() {
            drop(writes);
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
        let is_taken = |writer: &Writer<S>| writer.writes.send((rows.start, rows.text.to_vec())).is_ok();
        // A writer ends early only by failing.
        if self.writer.as_ref().is_some_and(is_taken) { Ok(()) } else { self.settled().map(drop) }
    }

    fn flush(&mut self) -> Result<()> {
        self.settled()?.flush()
    }
}

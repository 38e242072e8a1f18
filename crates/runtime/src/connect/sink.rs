//! What a sink is, and how each row gets to it once.

use anyhow::{Context, Result, ensure};

use crate::journal::Journal;

/// How much a sink that is behind gets at once. An epoch may have given one row, and each write may be a transaction.
const CATCH_UP_BYTES: usize = 4 << 20;

/// Where an output's rows go. It gets only rows that are committed.
///
/// A position is a count of bytes in the output's JSON Lines text. A sink that keeps its position together with its
/// rows gets each row once.
pub trait Sink: Send {
    /// The position up to which it already holds the output. It must refuse rows that came from elsewhere.
    fn resume(&mut self, history: &History<'_>) -> Result<u64>;

    /// Adds the rows that come next.
    fn write(&mut self, rows: Rows<'_>) -> Result<()>;

    /// Makes all that was written durable. Called when a run ends.
    fn flush(&mut self) -> Result<()>;
}

/// Consecutive rows of an output.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    /// The position of the first byte.
    pub start: u64,
    /// JSON Lines. They are whole, unless the sink resumed inside one.
    pub text: &'a [u8],
}

/// What a state folder has emitted to one output.
pub struct History<'a> {
    journal: &'a Journal,
    output: &'a str,
}

impl History<'_> {
    /// Tells this state folder from others.
    pub fn state_id(&self) -> &str {
        &self.journal.head.id
    }

    /// The output's name.
    pub fn output(&self) -> &str {
        self.output
    }

    /// The position of the first row that has not been pruned.
    pub fn start(&self) -> u64 {
        self.journal.head.outputs.get(self.output).map_or(0, |extent| extent.kept_from)
    }

    fn pruned(&self) -> String {
        let (output, start) = (self.output, self.start());
        format!(
            "the sink of `{output}` lacks rows that have been pruned. Give the sink that has them, or begin a new file \
             with FILE?from={start}"
        )
    }

    /// The position after the last row.
    pub fn end(&self) -> u64 {
        self.journal.head.outputs.get(self.output).map_or(0, |extent| extent.bytes)
    }

    /// Some of the text just before `position`, which is over 0 and at most [`History::end`].
    pub fn text_before(&self, position: u64) -> Result<Vec<u8>> {
        ensure!(position > self.start(), self.pruned());
        let (start, _, mut piece) = self.journal.output_at(self.output, position - 1)?;
        piece.text.truncate((position - start) as usize);
        Ok(piece.text)
    }
}

/// A sink, and how far it has come.
pub(crate) struct TrackedSink {
    pub(crate) output: String,
    sink: Box<dyn Sink>,
    /// The position up to which the sink holds the output.
    pub(crate) held: u64,
}

impl TrackedSink {
    pub(crate) fn resume(output: &str, mut sink: Box<dyn Sink>, journal: &Journal) -> Result<TrackedSink> {
        let history = History { journal, output };
        let held = sink.resume(&history).with_context(|| format!("cannot use the sink of `{output}`"))?;
        ensure!(
            held <= history.end(),
            "the sink of `{output}` holds rows that this state folder has not emitted. If the folder is new, give \
             another sink, or move the old rows away; if it is a backup, or damage has cost it its last \
             commits, it is older than the sink: move the rows away, and run with --restored"
        );
        ensure!(held >= history.start(), history.pruned());
        Ok(TrackedSink { output: output.to_owned(), sink, held })
    }

    /// Writes what the journal has and the sink has not.
    pub(crate) fn catch_up(&mut self, journal: &Journal) -> Result<()> {
        self.catch_up_to(journal, History { journal, output: &self.output }.end())
    }

    /// Like [`TrackedSink::catch_up`], up to `end`, which is where an epoch's rows end.
    pub(crate) fn catch_up_to(&mut self, journal: &Journal, end: u64) -> Result<()> {
        while self.held < end {
            let (start, _, mut piece) = journal.output_at(&self.output, self.held)?;
            while piece.text.len() < CATCH_UP_BYTES && start + (piece.text.len() as u64) < end {
                let (.., next) = journal.output_at(&self.output, start + piece.text.len() as u64)?;
                piece.text.extend_from_slice(&next.text);
            }
            self.offer(Rows { start, text: &piece.text })?;
        }
        Ok(())
    }

    /// Writes the part of `rows` that the sink does not hold yet.
    pub(crate) fn offer(&mut self, rows: Rows<'_>) -> Result<()> {
        let known = self.held.checked_sub(rows.start).expect("rows are offered in order");
        if let Some(text @ [_, ..]) = rows.text.get(known as usize..) {
            self.sink.write(Rows { start: self.held, text }).with_context(|| self.cannot_write())?;
            self.held += text.len() as u64;
        }
        Ok(())
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        self.sink.flush().with_context(|| self.cannot_write())
    }

    fn cannot_write(&self) -> String {
        format!(
            "cannot write the output `{}`; its rows are safe in the journal, and the next run delivers them",
            self.output
        )
    }
}

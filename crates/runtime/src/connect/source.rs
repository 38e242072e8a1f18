//! What a source is.

use anyhow::Result;

use crate::decode::{Format, Shape};
use crate::epoch::{Cursor, Origin, Receipt};

/// One partition of an input: records in an order of their own, which can be taken up again after a restart.
///
/// Opening a source should fail on what can be told at once, such as a missing file: nothing is written until every
/// source is open. Each is then read on a thread of its own.
pub trait Source: Send {
    /// Names it in reports and in the journal, so it must hold no secret.
    fn name(&self) -> String;

    /// Moves to where earlier runs left off, given the last committed cursor under each key of this input.
    fn resume(&mut self, cursors: &[Cursor]) -> Result<()>;

    /// Waits for the next records. Gives `None` when there will be no more.
    fn next(&mut self) -> Result<Option<Chunk>>;

    /// What to call once the chunk that `next` last gave is committed and, under `--follow`, its rows are delivered,
    /// for a source that acknowledges. Since its sender learns of each bad record, such a chunk may be mostly bad.
    fn receipt(&mut self) -> Option<Receipt> {
        None
    }

    /// Whether `next` may wait for the outside world. Other sources are not held up for one that may.
    fn is_live(&self) -> bool;

    /// Roughly how many bytes are left, for the progress bar.
    fn remaining(&self) -> Option<u64> {
        None
    }
}

/// What an `--input` asks for.
#[non_exhaustive]
pub struct SourceRequest<'a> {
    /// As it was given.
    pub uri: &'a str,
    /// The fields of the input's events.
    pub shape: Shape,
    /// Whether this is reference data, which may be in any order within one chunk.
    pub is_reference: bool,
    /// Whether to wait for more at the end, as `--follow` asks.
    pub follow: bool,
}

/// Whole records, as they were received. One chunk is one epoch: about 256 KiB is best when there is that much.
pub struct Chunk {
    /// The records.
    pub bytes: Vec<u8>,
    /// How to read them.
    pub format: Format,
    /// Where the first of them was.
    pub origin: Origin,
    /// Where the source stands after them. It is committed together with them.
    pub cursor: Option<Cursor>,
}

//! What an epoch gave.

use samewise_core::case::{Case, Place};
use samewise_core::id::EventId;
use samewise_core::time::Timestamp;
use xxhash_rust::xxh3::Xxh3;

use super::Attempt;

/// What an epoch gave.
#[derive(Default)]
pub(crate) struct Outcome {
    /// In order of output name. Outputs with no new rows have none.
    pub(crate) pieces: Vec<Piece>,
    pub(crate) cases: Vec<Case>,
    /// What the graph sent to other parts of its deployment.
    pub(crate) sent: Vec<Messages>,
    /// How many records the epoch had.
    pub(crate) records: usize,
    /// Whether its events get their verdict later, being the first of their partition.
    pub(crate) is_held: bool,
    /// The records that were dropped as duplicates, with the event that each repeats.
    pub(crate) duplicates: Vec<(Place, EventId)>,
    /// The requests that the pipeline made, in order of effect name.
    pub(crate) requests: Vec<Requested>,
    /// What a live run is to call once the epoch is committed.
    pub(crate) calls: Vec<Outgoing>,
    /// The effect and the time of a request that is older than the state folder, if no `--effects-from` was given.
    pub(crate) unchosen_old_request: Option<(&'static str, Timestamp)>,
}

/// The rows that one epoch added to one output, as JSON Lines.
pub(crate) struct Piece {
    pub(crate) output: String,
    pub(crate) rows: u64,
    pub(crate) text: Vec<u8>,
}

/// Messages for one receiver are cut into batches of about this size, each of which is an epoch there.
pub(crate) const BATCH_BYTES: usize = 256 << 10;

/// Whole messages, each after four bytes for its channel and four for its length. Part of the stored format.
pub(crate) struct Messages {
    /// The index of the seat that they are for.
    pub(crate) to: usize,
    pub(crate) bytes: Vec<u8>,
}

/// A request that an epoch made.
pub(crate) struct Requested {
    pub(crate) id: EventId,
    pub(crate) content: u64,
}

/// A call to make, once its epoch is committed.
pub(crate) struct Outgoing {
    pub(crate) effect: &'static str,
    pub(crate) attempt: Attempt,
    pub(crate) key: String,
    pub(crate) body: String,
    pub(crate) deadline: Timestamp,
}

impl Outcome {
    /// A hash of what must not change on replay. The wording of reasons may.
    pub(crate) fn digest(&self) -> u64 {
        let mut hasher = Xxh3::new();
        for piece in &self.pieces {
            hasher.update(piece.output.as_bytes());
            hasher.update(&piece.text);
        }
        for Messages { to, bytes } in &self.sent {
            hasher.update(&(*to as u64).to_le_bytes());
            hasher.update(bytes);
        }
        for Requested { id, content } in &self.requests {
            hasher.update([id.0[0], id.0[1], *content].map(u64::to_le_bytes).as_flattened());
        }
        let mut cases: Vec<_> = self.cases.iter().map(|case| format!("{} {}", case.id, case.kind)).collect();
        cases.sort_unstable();
        cases.iter().for_each(|case| hasher.update(case.as_bytes()));
        hasher.digest()
    }
}

//! What goes into the engine and what comes out. The engine, the journal and the connectors meet in these types.

mod effect_steps;
mod origin;
mod outcome;
mod packed;
mod receipt;
mod records;
mod reply;
mod step;

use std::any::Any;

use samewise_core::time::Timestamp;

pub(crate) use self::effect_steps::{Attempt, EffectsFrom, Judgement, Pause, Purpose, Replied, Ruling};
pub use self::origin::{Cursor, Origin};
pub(crate) use self::outcome::{BATCH_BYTES, Messages, Outcome, Outgoing, Piece, Requested};
pub(crate) use self::packed::Packed;
pub(crate) use self::receipt::acknowledge;
pub use self::receipt::{Receipt, Verdict};
pub(crate) use self::records::{Record, Records};
pub use self::reply::Reply;
pub(crate) use self::step::{Start, Step, Upgrade};

/// An epoch's input in the form that the engine takes: for records, a batch of their input's event type.
pub(crate) type Decoded = Box<dyn Any + Send>;

/// One run of the graph, and all that it may depend on beyond the epochs before.
pub(crate) struct Epoch {
    /// Counts from 1.
    pub(crate) seq: u64,
    /// When it arrived: later than the epoch before, whatever the machine's clock did.
    pub(crate) clock: Timestamp,
    pub(crate) step: Step,
    /// The bytes of [`Step::Records`] or [`Step::Received`].
    pub(crate) input: Packed,
    /// Those records, until the engine takes them.
    pub(crate) decoded: Option<Decoded>,
    /// For a live epoch, where its source stands after it.
    pub(crate) cursor: Option<Cursor>,
    /// For a live epoch, whom to tell once it is committed.
    pub(crate) receipt: Option<Receipt>,
    /// For an epoch from the journal, the [digest](Outcome::digest) that it had.
    pub(crate) recorded: Option<u64>,
}

impl Epoch {
    /// An epoch with no records, which has yet to be given its place.
    pub(crate) fn new(step: Step) -> Epoch {
        let (clock, input) = (Timestamp::MIN, Packed::default());
        Epoch { seq: 0, clock, step, input, decoded: None, cursor: None, receipt: None, recorded: None }
    }
}

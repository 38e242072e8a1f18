//! The journal: a SQLite database in the state folder. `docs/format.md` specifies it.

mod backup;
mod builds;
mod finder;
mod history;
mod open;
mod outbox;
mod prune;
mod read;
mod rulings;
mod sealed;
mod write;

pub(crate) use self::builds::{Era, Stretch};
pub(crate) use self::finder::RecordFinder;
pub(crate) use self::history::Emitted;
pub(crate) use self::open::{Journal, replace_privately};
pub(crate) use self::outbox::{Membership, Parcel};
pub(crate) use self::prune::Pruned;
pub(crate) use self::rulings::{Filed, Ruled};
pub(crate) use self::write::{Checkpoint, Commit, Head};

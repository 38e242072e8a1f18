//! What one journal is asked to account for.

use samewise_core::id::EventId;

use super::EmittedRow;

pub(super) enum Goal<'a> {
    Row(&'a EmittedRow),
    /// Events that another part of the deployment got from this one, which had sent them by the end of an epoch.
    Sent(u64, Vec<Crossing>),
}

/// An event on its way between two parts of a deployment.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Crossing {
    pub(super) event: EventId,
    /// The operator that moved it.
    pub(super) exchange: &'static str,
    pub(super) is_reference: bool,
}

impl Goal<'_> {
    pub(super) fn epoch(&self) -> u64 {
        match self {
            Goal::Row(row) => row.epoch,
            Goal::Sent(epoch, _) => *epoch,
        }
    }
}

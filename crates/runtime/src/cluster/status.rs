//! What each part of a deployment keeps telling the others.

use samewise_core::time::Timestamp;
use serde::{Deserialize, Serialize};

/// Where one part stands.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Status {
    pub(super) reach: Reach,
    /// How many times the whole deployment has come to rest in this run.
    pub(super) round: u32,
    /// The latest time of an event at any part, when the last round ended.
    pub(super) settled_at: Option<Timestamp>,
    /// What it had sent to and taken from each seat, when in this round it last had nothing to do.
    pub(super) idle: Option<(Vec<u64>, Vec<u64>)>,
    /// Its last word.
    pub(super) left: Option<Totals>,
}

/// How far the sources of one part, or of several, have come.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reach {
    /// The most events that one part holds in memory.
    pub(crate) waiting: usize,
    /// The least progress of a source that is being read, and the most of any source of events.
    pub(crate) slowest: Option<Timestamp>,
    pub(crate) furthest: Option<Timestamp>,
    /// The latest time of an event.
    pub(crate) latest: Option<Timestamp>,
}

impl Reach {
    pub(super) fn of_all(statuses: &[Status]) -> Reach {
        let reaches = || statuses.iter().map(|status| status.reach);
        Reach {
            waiting: reaches().map(|reach| reach.waiting).max().unwrap_or(0),
            slowest: reaches().filter_map(|reach| reach.slowest).min(),
            furthest: reaches().filter_map(|reach| reach.furthest).max(),
            latest: statuses.iter().filter_map(|status| status.reach.latest.max(status.settled_at)).max(),
        }
    }
}

/// What one part's run came to.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Totals {
    /// Whether it went on until no part had anything more to do.
    pub(crate) is_complete: bool,
    pub(crate) read: u64,
    pub(crate) duplicates: u64,
    pub(crate) set_aside: u64,
    pub(crate) open: usize,
    pub(crate) waiting: usize,
}

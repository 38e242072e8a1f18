//! What happens in an epoch.

use std::collections::BTreeMap;

use samewise_core::deployment::Seat;
use samewise_core::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Attempt, EffectsFrom, Origin, Pause, Replied, Ruling};
use crate::decode::Format;

/// What happens in an epoch. Its JSON form is part of the stored format.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Step {
    /// A run begins.
    Start(Start),
    /// Records arrive.
    Records { input: String, partition: usize, origin: Origin, format: Format },
    /// Messages arrive from the seat `from`: those up to its byte `end`, the last of which it made in its `epoch`.
    Received { from: usize, end: u64, epoch: u64 },
    /// One partition is taken as complete before a time.
    Advance { input: String, partition: usize, to: Timestamp },
    /// Every input on event time is declared complete before a time.
    Through(Timestamp),
    /// Calls are about to leave.
    Attempts { effect: String, attempts: Vec<Attempt> },
    /// Calls have ended.
    Replies { effect: String, replies: Vec<Replied> },
    /// A person rules on a case.
    Ruling(Ruling),
    /// A person pauses or resumes an effect.
    Pause(Pause),
    /// Another build takes over.
    Upgrade(Upgrade),
    /// Only the clock moves.
    Wake,
    /// Event time ends for good.
    Final,
    /// Arrival time ends for good.
    Close,
    /// A run ends.
    Rest,
}

/// What a run was started with.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Start {
    /// The build's fingerprint.
    pub(crate) build: String,
    /// The release of the time zone data in that build.
    pub(crate) zone_data: Option<String>,
    /// For each input, the source of each partition.
    pub(crate) sources: BTreeMap<String, Vec<String>>,
    pub(crate) as_of: Option<Timestamp>,
    /// Absent if it stays as it was.
    pub(crate) seed: Option<u64>,
    /// The settings that get a new version, as JSON.
    pub(crate) settings: BTreeMap<String, String>,
    /// Absent if it stays as it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) effects_from: Option<EffectsFrom>,
    /// Whether the state folder is an old copy, so that the world may have seen more than it has.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) restored: bool,
    /// In a deployment: its seat, and the id of every seat's state folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) deployment: Option<(Seat, Vec<String>)>,
    /// In a deployment: the latest time of an event at any part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) event_time: Option<Timestamp>,
}

/// A hand-over.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Upgrade {
    /// The new build's fingerprint.
    pub(crate) build: String,
    /// What was done to the state, in words.
    pub(crate) notes: Vec<String>,
}

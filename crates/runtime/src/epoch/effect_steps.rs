//! What the journal holds of effects and rulings. All of it is part of the stored format.

use std::str::FromStr;

use samewise_core::effect::Signature;
use samewise_core::id::EventId;
use samewise_core::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::Reply;

/// One call about a request. It names the request's content too, so that it never counts for another request that
/// other code makes of the same event.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Attempt {
    pub(crate) request: EventId,
    pub(crate) content: u64,
    pub(crate) purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Purpose {
    Send,
    LookUp,
}

/// What an attempt gave. The answer is JSON; a look-up that finds nothing is done, with none.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Replied {
    pub(crate) attempt: Attempt,
    pub(crate) reply: Reply<Option<String>>,
}

/// What a person decided.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Ruling {
    /// The case or, for [`Judgement::SetAside`], the event.
    pub(crate) id: EventId,
    /// The case's number in the journal.
    pub(crate) case: Option<u64>,
    #[serde(rename = "verdict")]
    pub(crate) judgement: Judgement,
    pub(crate) signature: Signature,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Judgement {
    /// This, as JSON, is the answer.
    Answer(String),
    /// The request was not applied, and is to be sent again.
    Resend,
    Dismiss,
    /// The epoch before holds the record that takes the reject's place.
    Resubmit,
    /// The event, on which the pipeline panics, is not to go on.
    SetAside,
}

/// Stops an effect's attempts, or lets them go on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Pause {
    pub(crate) effect: String,
    pub(crate) paused: bool,
    pub(crate) signature: Signature,
}

/// How old a thing may be for its request to be sent.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum EffectsFrom {
    /// From the state folder's first run.
    Start,
    Time(Timestamp),
}

impl FromStr for EffectsFrom {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "start" => Ok(EffectsFrom::Start),
            time => time.parse().map(EffectsFrom::Time).map_err(|error| format!("{error}; or write `start`")),
        }
    }
}

//! What came of a call.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// What a handler knows after an attempt. It is journaled, so its texts must hold no secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply<A> {
    /// The receiver did it, and said this.
    Done(A),
    /// The receiver did not do it, and will not.
    Refused(String),
    /// It is certain that this attempt was not applied and never will be, so another is safe.
    NotDone {
        /// Why.
        reason: String,
        /// How long the receiver asked to be left alone.
        retry_after: Option<Duration>,
    },
    /// It may have been applied. This is the right reply whenever none of the others is certain.
    Unknown(String),
}

impl<A> Reply<A> {
    /// A [`Reply::NotDone`] that asks for no particular wait.
    pub fn not_done(reason: impl Into<String>) -> Self {
        Reply::NotDone { reason: reason.into(), retry_after: None }
    }

    /// Goes on from the answer of [`Reply::Done`], and keeps any other reply.
    pub fn and_then<B>(self, next: impl FnOnce(A) -> Reply<B>) -> Reply<B> {
        match self {
            Reply::Done(answer) => next(answer),
            Reply::Refused(reason) => Reply::Refused(reason),
            Reply::NotDone { reason, retry_after } => Reply::NotDone { reason, retry_after },
            Reply::Unknown(reason) => Reply::Unknown(reason),
        }
    }
}

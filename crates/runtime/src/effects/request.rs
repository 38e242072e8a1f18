//! One request, and what follows from each reply. `docs/effects.md` has the same rules as a table.

use samewise_core::effect::{Answer, Frozen, Policy};
use samewise_core::id::EventId;
use samewise_core::span::Span;
use samewise_core::time::Timestamp;
use serde::{Deserialize, Serialize};

use crate::epoch::{Attempt, Purpose, Reply};

/// A request that is not concluded. Part of the stored format.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Request {
    pub(super) id: EventId,
    /// The event that it was made of.
    pub(super) event: EventId,
    pub(super) frozen: Frozen,
    /// A hash of its body and key.
    pub(super) content: u64,
    pub(super) made: Timestamp,
    pub(super) stage: Stage,
    pub(super) tries: Tries,
    /// How often it has gone to a person.
    pub(super) reviews: u64,
    /// What happened to it so far, in words.
    pub(super) history: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Stage {
    /// An earlier request with the same `order_by` is not concluded.
    Behind,
    Due(Purpose, Timestamp),
    UnderWay(Purpose),
    InReview,
}

/// The attempts since the request was made, or since a person had it sent again.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Tries {
    pub(super) sends: u32,
    look_ups: u32,
    first_sent: Option<Timestamp>,
    /// Whether one of them may have been applied, or may yet be.
    in_doubt: bool,
}

/// What to do with a request.
pub(super) enum Next {
    Call(Purpose, Timestamp),
    Review(String),
    Conclude(Answer<String>),
}

impl Request {
    pub(super) fn new(id: EventId, event: EventId, frozen: Frozen, made: Timestamp) -> Request {
        let key = xxhash_rust::xxh3::xxh3_64(frozen.key.as_deref().unwrap_or_default().as_bytes());
        let content = xxhash_rust::xxh3::xxh3_64_with_seed(frozen.body.as_bytes(), key);
        let (stage, tries) = (Stage::Behind, Tries::default());
        Request { id, event, frozen, content, made, stage, tries, reviews: 0, history: vec![] }
    }

    pub(super) fn key(&self) -> String {
        self.frozen.key.clone().unwrap_or_else(|| self.id.to_string())
    }

    pub(super) fn attempt(&self, purpose: Purpose) -> Attempt {
        Attempt { request: self.id, content: self.content, purpose }
    }

    /// The last moment at which a call may leave. A send must end while the receiver still knows the key of any
    /// attempt in doubt.
    pub(super) fn deadline(&self, purpose: Purpose, policy: &Policy) -> Timestamp {
        match self.tries.first_sent.filter(|_| self.tries.in_doubt && purpose == Purpose::Send) {
            Some(first) => first + policy.deduplicates_for - policy.timeout,
            None => Timestamp::MAX,
        }
    }

    pub(super) fn begin(&mut self, purpose: Purpose, now: Timestamp) {
        let tries = &mut self.tries;
        match purpose {
            Purpose::Send => {
                (tries.sends, tries.look_ups) = (tries.sends + 1, 0);
                tries.first_sent.get_or_insert(now);
            }
            Purpose::LookUp => tries.look_ups += 1,
        }
    }

    pub(super) fn hear(
        &mut self,
        purpose: Purpose,
        reply: &Reply<Option<String>>,
        now: Timestamp,
        policy: &Policy,
    ) -> Next {
        let (what, asked_wait) = match reply {
            Reply::Done(Some(answer)) => return Next::Conclude(Answer::Done(answer.clone())),
            Reply::Done(None) => ("not found".to_owned(), None),
            Reply::Refused(reason) => (format!("refused: {reason}"), None),
            Reply::NotDone { reason, retry_after } => (format!("not done: {reason}"), *retry_after),
            Reply::Unknown(reason) => (format!("unknown: {reason}"), None),
        };
        self.history.push(format!("{now} {} {what}", if purpose == Purpose::Send { "send" } else { "look-up" }));
        let asked_wait = asked_wait.map_or(Span::ZERO, Span::from);
        let may_retry = |tries: u32| tries < policy.attempts && asked_wait <= policy.longest_wait;
        let then = now + self.backoff(policy).max(asked_wait);

        match (purpose, reply) {
            (Purpose::Send, Reply::Refused(reason)) if !self.tries.in_doubt => {
                Next::Conclude(Answer::Refused(reason.clone()))
            }
            (Purpose::Send, Reply::Refused(_)) => {
                Next::Review("a repeat was refused, which does not tell what came of the attempt in doubt".to_owned())
            }
            (Purpose::Send, Reply::NotDone { reason, .. }) if !self.tries.in_doubt => match may_retry(self.tries.sends)
            {
                true => Next::Call(Purpose::Send, then),
                false => Next::Conclude(Answer::GaveUp(reason.clone())),
            },
            (Purpose::Send, Reply::Unknown(_)) if policy.has_look_up => {
                self.tries.in_doubt = true;
                Next::Call(Purpose::LookUp, then)
            }
            (Purpose::LookUp, Reply::NotDone { .. } | Reply::Unknown(_)) if may_retry(self.tries.look_ups) => {
                Next::Call(Purpose::LookUp, then)
            }
            // Even "not found" leaves the doubt: the attempt may still be on its way.
            _ => {
                self.tries.in_doubt = true;
                if policy.deduplicates_for == Span::ZERO {
                    Next::Review("it may have been applied, and the receiver does not deduplicate".to_owned())
                } else if may_retry(self.tries.sends) {
                    self.expired(then, policy).unwrap_or(Next::Call(Purpose::Send, then))
                } else {
                    Next::Review("it may have been applied, and its attempts have run out".to_owned())
                }
            }
        }
    }

    /// The review that it needs, if it is too late to send it at `time`.
    pub(super) fn expired(&self, time: Timestamp, policy: &Policy) -> Option<Next> {
        (time > self.deadline(Purpose::Send, policy)).then(|| {
            let kept = policy.deduplicates_for;
            Next::Review(format!("it may have been applied, and the receiver remembers its key for only {kept}"))
        })
    }

    fn backoff(&self, policy: &Policy) -> Span {
        let doublings = self.tries.sends.max(self.tries.look_ups).saturating_sub(1).min(62);
        let wait = policy.backoff.as_micros().saturating_mul(1 << doublings).min(policy.longest_wait.as_micros());
        Span::micros(wait - wait / 1024 * (self.id.0[0] % 256) as i64)
    }
}

//! Moves one effect's requests on, by the attempts, replies and rulings of one epoch.

use samewise_core::case::{Case, CaseKind};
use samewise_core::effect::{Answer, Answered, Signature};
use samewise_core::host::Host;
use samewise_core::id::{EventId, Namespace};
use samewise_core::time::Timestamp;
use serde::Serialize;
use serde_json::value::RawValue;

use super::desk::Desk;
use super::ports::{Declared, Ports};
use super::request::{Next, Request, Stage, Tries};
use crate::epoch::{Attempt, Outgoing, Purpose, Reply};

/// Beyond this many outstanding requests, a best-effort effect gives new ones up, and any other holds the sources back.
pub(super) const MOST_OUTSTANDING: usize = 100_000;

/// One effect during one epoch.
pub(super) struct Turn<'a> {
    pub(super) name: &'static str,
    pub(super) declared: &'a Declared,
    pub(super) desk: &'a mut Desk,
    pub(super) ports: &'a Ports,
    pub(super) host: &'a Host,
    pub(super) now: Timestamp,
    pub(super) has_answered: &'a mut bool,
}

/// What a person is shown of a request.
#[derive(Serialize)]
struct Evidence<'a> {
    key: String,
    request: &'a RawValue,
    history: &'a [String],
}

pub(super) fn request_id(effect: &str, event: EventId) -> EventId {
    Namespace::new(effect).child(event, 0)
}

impl Turn<'_> {
    pub(super) fn admit(&mut self, request: Request, is_old: bool) {
        self.desk.counts.requested += 1;
        let is_repeat = self.desk.get(request.id).is_some();
        if is_old {
            self.desk.withheld.push(request);
        } else if self.declared.best_effort && (is_repeat || self.desk.backlog() >= MOST_OUTSTANDING) {
            self.desk.counts.gave_up += 1;
        } else if is_repeat {
            let reason = "another request that was made of the same event is still outstanding".to_owned();
            self.host.raise(case(self.name, &request, CaseKind::Conflict, reason));
        } else {
            self.desk.add(request);
        }
    }

    pub(super) fn answer_withheld(&mut self) {
        for request in std::mem::take(&mut self.desk.withheld) {
            self.answer(request, Answer::Withheld, None);
        }
    }

    /// Treats a request that is yet to be sent as one that was sent at `time`, with no reply.
    pub(super) fn presume_sent(&mut self, id: EventId, time: Timestamp) {
        let Some(request) = self.desk.get(id).filter(|request| request.stage != Stage::InReview) else { return };
        request.begin(Purpose::Send, time);
        let attempt = request.attempt(Purpose::Send);
        self.hear(attempt, &Reply::Unknown("it may have been sent after the backup was made".to_owned()));
    }

    pub(super) fn doubt_all_under_way(&mut self) {
        let under_way = self.desk.requests().filter_map(|request| match request.stage {
            Stage::UnderWay(purpose) => Some(request.attempt(purpose)),
            _ => None,
        });
        let reply = Reply::Unknown("the run ended before a reply was journaled".to_owned());
        under_way.collect::<Vec<_>>().into_iter().for_each(|attempt| self.hear(attempt, &reply));
    }

    fn subject(&mut self, attempt: Attempt) -> Option<&mut Request> {
        self.desk
            .get(attempt.request)
            .filter(|found| found.content == attempt.content && found.stage != Stage::InReview)
    }

    pub(super) fn begin(&mut self, attempt: Attempt) -> Option<Outgoing> {
        let (now, policy, purpose) = (self.now, &self.declared.policy, attempt.purpose);
        // The key may have expired during a pause, or while no run was live.
        if let Some(review) = self.subject(attempt)?.expired(now, policy).filter(|_| purpose == Purpose::Send) {
            self.proceed(attempt.request, review);
            return None;
        }
        self.desk.count_attempt(now, policy);
        let request = self.desk.move_to(attempt.request, Stage::UnderWay(purpose));
        request.begin(purpose, now);
        let (key, body, deadline) = (request.key(), request.frozen.body.clone(), request.deadline(purpose, policy));
        Some(Outgoing { effect: self.name, attempt, key, body, deadline })
    }

    pub(super) fn hear(&mut self, attempt: Attempt, reply: &Reply<Option<String>>) {
        let (now, policy, fits) = (self.now, &self.declared.policy, self.ports.types[self.name].answer);
        let best_effort = self.declared.best_effort;
        let Some(request) = self.subject(attempt) else { return };
        let mut next = request.hear(attempt.purpose, reply, now, policy);
        if let (Next::Conclude(Answer::Done(json)), false) = (&next, best_effort)
            && let Err(error) = fits(json)
        {
            request.history.push(format!("{now} answered {json}"));
            next = Next::Review(format!("the receiver's answer cannot be read: {error}"));
        }
        self.proceed(attempt.request, next);
    }

    fn proceed(&mut self, id: EventId, next: Next) {
        match next {
            Next::Call(purpose, time) => _ = self.desk.move_to(id, Stage::Due(purpose, time)),
            Next::Review(reason) if self.declared.best_effort => {
                self.proceed(id, Next::Conclude(Answer::GaveUp(reason)))
            }
            Next::Review(reason) => {
                let request = self.desk.move_to(id, Stage::InReview);
                request.reviews += 1;
                self.host.raise(case(self.name, request, CaseKind::Undecidable, reason));
            }
            Next::Conclude(answer) => {
                let request = self.desk.remove(id, self.now);
                self.answer(request, answer, None);
            }
        }
    }

    /// Concludes a request with `answer` or, with none, starts its attempts afresh.
    pub(super) fn rule(&mut self, id: EventId, answer: Option<Answer<String>>, signature: &Signature) {
        if self.desk.get(id).is_none() {
            return;
        }
        if let Some(answer) = answer {
            let request = self.desk.remove(id, self.now);
            return self.answer(request, answer, Some(signature.clone()));
        }
        let request = self.desk.move_to(id, Stage::Due(Purpose::Send, self.now));
        request.tries = Tries::default();
        request.history.push(format!("{} resend ruled by {}: {}", self.now, signature.by, signature.reason));
    }

    fn answer(&mut self, request: Request, answer: Answer<String>, ruling: Option<Signature>) {
        self.desk.count(&answer);
        let concluded = Answered { request: request.frozen.body, answer, ruling };
        *self.has_answered |=
            self.ports.deliver(self.host, self.now, self.name, request.event, concluded, &request.history);
    }
}

fn case(effect: &str, request: &Request, kind: CaseKind, reason: String) -> Case {
    let body = serde_json::from_str(&request.frozen.body).expect("a request is JSON");
    let evidence = serde_json::to_string(&Evidence { key: request.key(), request: body, history: &request.history });
    let (id, at) = (Namespace::new(effect).child(request.id, request.reviews), effect.to_owned());
    Case { id, kind, at, reason, event: Some(request.event), evidence: evidence.ok(), place: None, earlier: None }
}

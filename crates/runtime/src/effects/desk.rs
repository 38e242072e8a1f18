//! The outstanding requests of one effect, and whose turn it is.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use samewise_core::effect::{Answer, Policy};
use samewise_core::id::EventId;
use samewise_core::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::request::{Request, Stage};
use crate::epoch::{Attempt, Purpose};
use crate::summary::{EffectCounts, EffectSummary};

/// Part of the stored format.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Desk {
    /// By number, which is the order in which they were made.
    requests: BTreeMap<u64, Request>,
    /// Requests that will not be sent, and are answered so in the next epoch.
    pub(super) withheld: Vec<Request>,
    pub(super) paused: bool,
    pub(super) counts: EffectCounts,
    /// When the last attempts began, as many as the rate allows.
    recent: VecDeque<Timestamp>,
    #[serde(skip)]
    index: Index,
}

/// What follows from the requests.
#[derive(Default)]
struct Index {
    numbers: HashMap<EventId, u64>,
    /// The requests that share each `order_by`.
    lanes: HashMap<String, BTreeSet<u64>>,
    due: BTreeSet<(Timestamp, u64)>,
    under_way: usize,
    in_review: usize,
}

impl Index {
    fn add(&mut self, number: u64, request: &Request) {
        self.numbers.insert(request.id, number);
        if let Some(lane) = &request.frozen.order_by {
            self.lanes.entry(lane.clone()).or_default().insert(number);
        }
        self.enter(number, request.stage);
    }

    fn enter(&mut self, number: u64, stage: Stage) {
        match stage {
            Stage::Behind => {}
            Stage::Due(_, time) => _ = self.due.insert((time, number)),
            Stage::UnderWay(_) => self.under_way += 1,
            Stage::InReview => self.in_review += 1,
        }
    }

    fn leave(&mut self, number: u64, stage: Stage) {
        match stage {
            Stage::Behind => {}
            Stage::Due(_, time) => _ = self.due.remove(&(time, number)),
            Stage::UnderWay(_) => self.under_way -= 1,
            Stage::InReview => self.in_review -= 1,
        }
    }
}

impl Desk {
    /// Call this after loading it.
    pub(super) fn reindex(&mut self) {
        self.requests.iter().for_each(|(number, request)| self.index.add(*number, request));
    }

    pub(super) fn requests(&self) -> impl ExactSizeIterator<Item = &Request> {
        self.requests.values()
    }

    pub(super) fn under_way(&self) -> usize {
        self.index.under_way
    }

    /// How many requests do not wait for a person.
    pub(super) fn backlog(&self) -> usize {
        self.requests.len() - self.index.in_review
    }

    pub(super) fn get(&mut self, id: EventId) -> Option<&mut Request> {
        self.requests.get_mut(self.index.numbers.get(&id)?)
    }

    pub(super) fn add(&mut self, mut request: Request) {
        if request.frozen.order_by.as_ref().is_none_or(|lane| !self.index.lanes.contains_key(lane)) {
            request.stage = Stage::Due(Purpose::Send, request.made);
        }
        let number = self.requests.last_key_value().map_or(0, |(last, _)| last + 1);
        self.index.add(number, &request);
        self.requests.insert(number, request);
    }

    pub(super) fn move_to(&mut self, id: EventId, stage: Stage) -> &mut Request {
        let number = self.index.numbers[&id];
        let request = self.requests.get_mut(&number).expect("the index follows the requests");
        self.index.leave(number, std::mem::replace(&mut request.stage, stage));
        self.index.enter(number, stage);
        request
    }

    /// Takes a request off the desk, and lets the one behind it go.
    pub(super) fn remove(&mut self, id: EventId, now: Timestamp) -> Request {
        let number = self.index.numbers.remove(&id).expect("the request is outstanding");
        let request = self.requests.remove(&number).expect("the index follows the requests");
        self.index.leave(number, request.stage);
        if let Some(name) = &request.frozen.order_by {
            let lane = self.index.lanes.get_mut(name).expect("the index follows the requests");
            lane.remove(&number);
            match lane.first().map(|next| &self.requests[next]) {
                Some(next) if next.stage == Stage::Behind => _ = self.move_to(next.id, Stage::Due(Purpose::Send, now)),
                Some(_) => {}
                None => _ = self.index.lanes.remove(name),
            }
        }
        request
    }

    pub(super) fn count_attempt(&mut self, now: Timestamp, policy: &Policy) {
        self.counts.attempts += 1;
        self.recent.push_back(now);
        let kept = policy.rate.map_or(0, |(count, _)| count as usize);
        self.recent.drain(..self.recent.len().saturating_sub(kept));
    }

    pub(super) fn count(&mut self, answer: &Answer<String>) {
        *match answer {
            Answer::Done(_) => &mut self.counts.done,
            Answer::Refused(_) => &mut self.counts.refused,
            Answer::GaveUp(_) => &mut self.counts.gave_up,
            Answer::Withheld => &mut self.counts.withheld,
            Answer::Dismissed => &mut self.counts.dismissed,
        } += 1;
    }

    /// The attempts that can start without another answer coming first, each with the earliest time for it.
    pub(super) fn upcoming(&self, policy: &Policy) -> impl Iterator<Item = (Timestamp, Attempt)> {
        let (count, span) = policy.rate.map_or((usize::MAX, None), |(count, span)| (count as usize, Some(span)));
        let room = if self.paused { 0 } else { (policy.concurrency as usize).saturating_sub(self.index.under_way) };
        self.index.due.iter().take(room.min(count)).enumerate().map(move |(ahead, (due, number))| {
            let request = &self.requests[number];
            let Stage::Due(purpose, _) = request.stage else { unreachable!("the index follows the requests") };
            // The attempt that must have left the rate's window before this one enters it.
            let displaced = (self.recent.len() + ahead).checked_sub(count).map(|at| self.recent[at]);
            let free = displaced.zip(span).map_or(Timestamp::MIN, |(began, span)| began + span);
            (free.max(*due), request.attempt(purpose))
        })
    }

    pub(super) fn summary(&self, name: &str, best_effort: bool) -> EffectSummary {
        EffectSummary {
            name: name.to_owned(),
            counts: self.counts,
            outstanding: self.requests.len(),
            in_review: self.index.in_review,
            oldest: self.requests().next().map(|request| request.made),
            paused: self.paused,
            best_effort,
        }
    }
}

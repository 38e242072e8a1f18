//! A named operator's way to the host.

use std::rc::Rc;

use crate::case::{Case, CaseKind};
use crate::decision::{Decision, Outcome};
use crate::host::{Cause, Host};
use crate::id::{EventId, Namespace};
use crate::item::Stamp;
use crate::order::{Criterion, Lane, Order, Seating};
use crate::stored::Key;
use crate::time::Timestamp;

/// Where an operator stands in a running graph.
pub struct Site {
    pub(crate) host: Host,
    pub(crate) name: &'static str,
    pub(crate) ids: Namespace,
    pub(crate) on_arrival: bool,
    /// Absent in a process.
    pub(crate) lane: Option<Rc<Lane>>,
}

impl Site {
    pub(crate) fn new(host: Host, name: &'static str, on_arrival: bool) -> Site {
        Site { lane: host.0.seating.lane_of(name), host, name, ids: Namespace::new(name), on_arrival }
    }

    /// Records, while tracing, that `cause` went into `event`.
    #[inline]
    pub(crate) fn link(&self, event: EventId, cause: impl FnOnce() -> Cause) {
        self.host.link(event, self.name, cause);
    }

    /// The id of a new event, such as a window's result, that `identity` tells from this operator's others.
    pub(crate) fn begin(&self, identity: &impl serde::Serialize) -> EventId {
        let id = self.ids.id_of(identity);
        self.link(id, || Cause::Begun);
        id
    }

    /// The id of the window that `first` opens. After `--final`, a late answer or ruling opens a window that may have
    /// been emitted already, so the new one goes by that event too.
    pub(crate) fn begin_window(&self, identity: &impl serde::Serialize, first: EventId) -> EventId {
        let is_late = self.on_arrival && self.host.facts().is_after_final;
        if is_late { self.begin(&(identity, first)) } else { self.begin(identity) }
    }

    /// Runs a user's closure on `event`.
    #[inline(always)]
    pub(crate) fn run<R>(&self, event: EventId, work: impl FnOnce() -> R) -> R {
        self.host.blaming(self.name, event, work)
    }

    /// Sets `event` aside, or hands it to a person.
    pub(crate) fn raise(&self, event: EventId, kind: CaseKind, reason: String, evidence: String) {
        let (id, at) = (self.ids.child(event, 0), self.name.to_owned());
        let (event, evidence) = (Some(event), Some(evidence));
        let case = Case { id, kind, at, reason, event, evidence, place: None, earlier: None };
        self.host.raise(case);
    }

    /// Records a decision on the event that has `stamp`, and returns what goes on.
    pub(crate) fn settle<T>(&self, stamp: Stamp, decision: Decision<T>) -> Option<(Stamp, T)> {
        let Decision { branch, reason, outcome, .. } = decision;
        self.link(stamp.id, || Cause::Decision(branch, reason.to_string()));
        match outcome {
            Outcome::Emit(value) => Some((Stamp { branch: Some(self.host.facts().branch(branch)), ..stamp }, value)),
            Outcome::Skip => None,
            Outcome::Raise(kind, evidence) => {
                self.raise(stamp.id, kind, format!("{branch}: {reason}"), evidence);
                None
            }
        }
    }
}

/// The [orders](crate::order) of events. In a process these keep nothing.
impl Site {
    pub(crate) fn seating(&self) -> &Seating {
        &self.host.0.seating
    }

    /// Keeps the order of an event at `time`, and gives its ticket.
    #[inline]
    pub(crate) fn ticket(&self, time: Timestamp, order: impl FnOnce() -> Order) -> u32 {
        self.lane.as_ref().map_or(0, |lane| lane.keep(time, order()))
    }

    pub(crate) fn order_of(&self, stamp: Stamp) -> Order {
        self.lane.as_ref().and_then(|lane| lane.order_of(stamp.ticket)).unwrap_or_default()
    }

    /// The stamp of a result that goes by its `key` among those of its time.
    #[inline]
    pub(crate) fn by_key<K: Key>(&self, stamp: Stamp, key: &K) -> Stamp {
        Stamp { ticket: self.ticket(stamp.time, || self.seating().order_by_key(key)), ..stamp }
    }

    /// The stamp of an event that goes by `numbers` first, and then as it did. Keys go before any number.
    #[inline]
    pub(crate) fn by_numbers(&self, stamp: Stamp, numbers: &[i64]) -> Stamp {
        let order = || Order(numbers.iter().copied().map(Criterion::Number).chain(self.order_of(stamp).0).collect());
        Stamp { ticket: self.ticket(stamp.time, order), ..stamp }
    }
}

//! The meeting point of a running graph and the engine that drives it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::case::Case;
use crate::deployment::Seat;
use crate::id::EventId;
use crate::item::Branch;
use crate::order::Seating;
use crate::state::{Registered, State};
use crate::stored::Key;
use crate::time::Timestamp;

/// What operators read of the journal beside their events, and what they leave for the engine. The engine touches it
/// only between epochs.
#[derive(Clone, Default)]
pub struct Host(pub(crate) Rc<Shared>);

#[derive(Default)]
pub(crate) struct Shared {
    pub(crate) facts: RefCell<Facts>,
    pub(crate) cases: RefCell<Vec<Case>>,
    pub(crate) tracing: Cell<bool>,
    pub(crate) links: RefCell<Vec<CausalLink>>,
    pub(crate) seating: Seating,
    blamed: Cell<Option<(&'static str, EventId)>>,
    states: RefCell<Vec<Registered>>,
}

/// The journaled values that guarded operators read, and the names of branches. Checkpoints hold all of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Facts {
    /// When the current epoch arrived. It rises with every epoch.
    pub arrival: Timestamp,
    /// The time that the run was told to use in place of the clock.
    pub as_of: Option<Timestamp>,
    /// What random draws are keyed by.
    pub seed: u64,
    /// Every version of every setting, oldest first.
    pub settings: Vec<SettingVersion>,
    /// Whether an earlier epoch has ended arrival time. The engine sets it before each epoch.
    #[serde(skip)]
    pub is_after_final: bool,
    branches: Vec<String>,
    #[serde(default)]
    pub(crate) ruled_out: Vec<RuledOut>,
}

/// An event that must not go on. Part of the stored format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RuledOut {
    pub(crate) event: EventId,
    /// Taken when the case is raised, as the event may be waiting in several places.
    pub(crate) reason: Option<String>,
}

/// A value that a setting was given.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SettingVersion {
    /// The setting.
    pub name: String,
    /// The value, as JSON.
    pub value: String,
    /// The event time from which it is in force.
    pub from_event_time: Timestamp,
    /// The arrival time from which it is in force.
    pub from_arrival: Timestamp,
}

/// One thing that went into an event, recorded only while [tracing](Host::trace).
#[derive(Clone, Debug)]
pub struct CausalLink {
    /// The event.
    pub event: EventId,
    /// The operator that saw it.
    pub at: &'static str,
    /// What went into it.
    pub cause: Cause,
}

/// What can go into an event.
#[derive(Clone, Debug)]
pub enum Cause {
    /// The event came into being here, so all that went into it follows.
    Begun,
    /// Another event.
    Event(EventId),
    /// A version of reference data.
    Reference(EventId),
    /// A decision's branch and reason.
    Decision(&'static str, String),
    /// A guarded reading: what was read (`clock`, `draw`, `setting`, `attempt`, `answer`, `ruling`), and its value.
    Reading(&'static str, String),
    /// The event left for another part of the deployment here.
    Sent,
    /// The event came from another part of the deployment, in this epoch's parcel.
    Received,
}

impl Host {
    /// A host with no engine behind it, for Hydro's simulator.
    pub fn detached() -> &'static Host {
        Box::leak(Box::default())
    }

    pub(crate) fn register<S: State>(&self, name: &'static str, on_arrival: bool, state: Rc<RefCell<S>>) {
        self.0.states.borrow_mut().push(Registered { name, on_arrival, is_bookkeeping: S::IS_BOOKKEEPING, state });
    }

    /// The state of every named operator.
    pub fn states(&self) -> std::cell::Ref<'_, Vec<Registered>> {
        self.0.states.borrow()
    }

    /// Makes this a part of a deployment. Each of the members' `lanes` is a name for its state, and its operators.
    pub fn take_seat(&self, seat: Seat, lanes: &[(&'static str, &[&'static str])]) {
        self.0.seating.seat.set(seat);
        for (name, operators) in lanes.iter().filter(|_| seat.member().is_some()) {
            self.register(name, false, self.0.seating.add_lane(operators).orders.clone());
        }
    }

    /// Its place in its deployment. With none, it is a process that has no members.
    #[inline]
    pub fn seat(&self) -> Seat {
        self.0.seating.seat.get()
    }

    /// Lets windows and timers with keys of the type `K` be put in order.
    pub fn know_key<K: Key>(&self) {
        self.0.seating.know_key::<K>();
    }

    /// The journaled values, for the engine to read and set.
    pub fn facts(&self) -> std::cell::RefMut<'_, Facts> {
        self.0.facts.borrow_mut()
    }

    /// Adds a case to those of the current epoch.
    pub fn raise(&self, case: Case) {
        self.0.cases.borrow_mut().push(case);
    }

    /// Takes the cases that operators have raised.
    pub fn take_cases(&self) -> Vec<Case> {
        self.0.cases.take()
    }

    /// Starts or stops recording what goes into each event.
    pub fn trace(&self, on: bool) {
        self.0.tracing.set(on);
    }

    /// Takes what has been recorded while tracing.
    pub fn take_links(&self) -> Vec<CausalLink> {
        self.0.links.take()
    }

    /// Records, while tracing, that `cause` went into `event` at the operator `at`.
    #[inline]
    pub fn link(&self, event: EventId, at: &'static str, cause: impl FnOnce() -> Cause) {
        if self.0.tracing.get() {
            self.0.links.borrow_mut().push(CausalLink { event, at, cause: cause() });
        }
    }

    /// Runs a user's closure so that, if it panics, [`Host::blamed`] names the operator and the event.
    #[inline(always)]
    pub(crate) fn blaming<R>(&self, operator: &'static str, event: EventId, work: impl FnOnce() -> R) -> R {
        struct OnUnwind<'a>(&'a Shared, &'static str, EventId);

        impl Drop for OnUnwind<'_> {
            fn drop(&mut self) {
                self.0.blamed.set(Some((self.1, self.2)));
            }
        }

        let on_unwind = OnUnwind(&self.0, operator, event);
        let result = work();
        std::mem::forget(on_unwind);
        result
    }

    /// The operator and the event of the last panic.
    pub fn blamed(&self) -> Option<(&'static str, EventId)> {
        self.0.blamed.get()
    }
}

impl Facts {
    pub(crate) fn branch(&mut self, name: &str) -> Branch {
        let known = self.branches.iter().position(|branch| branch == name);
        let index = known.unwrap_or_else(|| {
            self.branches.push(name.to_owned());
            self.branches.len() - 1
        });
        Branch(index.try_into().expect("a pipeline has at most 65,536 names of branches"))
    }

    /// The name of `branch`.
    pub fn branch_name(&self, branch: Branch) -> &str {
        &self.branches[branch.0 as usize]
    }
}

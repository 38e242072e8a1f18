//! Where each event on a member would stand in one process, among those of its time and rank.
//!
//! A member sees only some of a timeline, so it cannot tell that from its own stream. It keeps an [`Order`] for each
//! event, which goes along when the event is sent on. Stamps hold only a ticket for it, so that they stay small and
//! plain. In a process, none of this runs.

use std::any::TypeId;
use std::cell::{Cell, RefCell};
use std::cmp::Ordering;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::deployment::Seat;
use crate::host::Host;
use crate::item::Stamp;
use crate::operators::route::ROUTE;
use crate::site::Site;
use crate::slot::{Pending, State};
use crate::stored::{self, Key};
use crate::time::Timestamp;

/// Ends the name of the state in which a member keeps them.
pub const LANE: &str = " lane";

/// What an event goes by, the weightiest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Order(pub(crate) Vec<Criterion>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Criterion {
    /// The key of a window or a timer, after the index of its type.
    #[serde(rename = "k")]
    Key(usize, ByteBuf),
    /// An occurrence id.
    #[serde(rename = "i")]
    Id(ByteBuf),
    #[serde(rename = "n")]
    Number(i64),
}

type CompareKeys = fn(&[u8], &[u8]) -> Option<Ordering>;

/// What a host knows of its deployment.
#[derive(Default)]
pub(crate) struct Seating {
    seat: Cell<Seat>,
    key_types: RefCell<Vec<(TypeId, CompareKeys)>>,
    /// By the name of each operator on this member.
    lanes: RefCell<BTreeMap<&'static str, Rc<Lane>>>,
}

/// Operators that hand events to each other with no exchange between them, and so share tickets.
pub(crate) struct Lane {
    /// How far each way out of it has come.
    routes: RefCell<BTreeMap<&'static str, Timestamp>>,
    orders: Rc<RefCell<Orders>>,
}

/// The orders of the events that may yet leave, each with its event's time.
#[derive(Default, Serialize, Deserialize)]
struct Orders {
    first_ticket: u32,
    kept: VecDeque<(Timestamp, Order)>,
}

impl State for Orders {
    fn pending(&self) -> Pending {
        Pending::default()
    }
}

impl Host {
    /// Makes this a part of a deployment. Each of the members' `lanes` is a name for its state, and its operators.
    pub fn take_seat(&self, seat: Seat, lanes: &[(&'static str, &[&'static str])]) {
        self.0.seating.seat.set(seat);
        for (name, operators) in lanes.iter().filter(|_| seat.member().is_some()) {
            let routes = operators.iter().filter(|name| name.ends_with(ROUTE)).map(|route| (*route, Timestamp::MIN));
            let lane = Rc::new(Lane { routes: RefCell::new(routes.collect()), orders: Rc::default() });
            self.register(name, false, lane.orders.clone());
            self.0.seating.lanes.borrow_mut().extend(operators.iter().map(|name| (*name, lane.clone())));
        }
    }

    pub(crate) fn lane_of(&self, operator: &str) -> Option<Rc<Lane>> {
        self.0.seating.lanes.borrow().get(operator).cloned()
    }

    /// Lets windows and timers with keys of the type `K` be put in order.
    pub fn know_key<K: Key>(&self) {
        let compare: CompareKeys = |a, b| Some(stored::load::<K>(a).ok()?.cmp(&stored::load(b).ok()?));
        self.0.seating.key_types.borrow_mut().push((TypeId::of::<K>(), compare));
    }

    /// Its place in its deployment. With none, it is a process that has no members.
    #[inline]
    pub fn seat(&self) -> Seat {
        self.0.seating.seat.get()
    }

    pub(crate) fn compare(&self, a: &Order, b: &Order) -> Ordering {
        let mut criteria = a.0.iter().zip(&b.0).map(|(a, b)| match (a, b) {
            (Criterion::Key(kind, own), Criterion::Key(other_kind, other)) if kind == other_kind => {
                let key_types = self.0.seating.key_types.borrow();
                key_types.get(*kind).and_then(|(_, compare)| compare(own, other)).unwrap_or_else(|| own.cmp(other))
            }
            _ => a.cmp(b),
        });
        criteria.find(|ordering| ordering.is_ne()).unwrap_or(a.0.len().cmp(&b.0.len()))
    }
}

impl Site {
    /// On a member, keeps the order of an event at `time`, and gives its ticket.
    #[inline]
    pub(crate) fn ticket(&self, time: Timestamp, order: impl FnOnce() -> Order) -> u32 {
        let Some(lane) = &self.lane else { return 0 };
        let order = order();
        let mut orders = lane.orders.borrow_mut();
        let ticket = orders.first_ticket.wrapping_add(orders.kept.len() as u32);
        orders.kept.push_back((time, order));
        ticket
    }

    pub(crate) fn order_of(&self, stamp: Stamp) -> Order {
        let Some(orders) = self.lane.as_ref().map(|lane| lane.orders.borrow()) else { return Order::default() };
        let kept = orders.kept.get(stamp.ticket.wrapping_sub(orders.first_ticket) as usize);
        kept.map(|(_, order)| order.clone()).unwrap_or_default()
    }

    /// Notes that no event before `time` will leave by this route, and drops the orders that no route needs.
    pub(crate) fn route_reached(&self, time: Timestamp) {
        let Some(lane) = &self.lane else { return };
        let (mut routes, mut orders) = (lane.routes.borrow_mut(), lane.orders.borrow_mut());
        routes.insert(self.name, time);
        let reached = routes.values().copied().min().unwrap_or(time);
        while orders.kept.pop_front_if(|(time, _)| *time < reached).is_some() {
            orders.first_ticket = orders.first_ticket.wrapping_add(1);
        }
    }

    /// The stamp of a result that goes by its `key` among those of its time.
    #[inline]
    pub(crate) fn by_key<K: Key>(&self, stamp: Stamp, key: &K) -> Stamp {
        let ticket = self.ticket(stamp.time, || {
            let key_types = self.host.0.seating.key_types.borrow();
            let kind = key_types.iter().position(|(known, _)| *known == TypeId::of::<K>()).unwrap_or(usize::MAX);
            Order(vec![Criterion::Key(kind, stored::save(key).expect("a key must serialize").into())])
        });
        Stamp { ticket, ..stamp }
    }

    /// The stamp of an event that goes by `numbers` first, and then as it did. Keys go before any number.
    #[inline]
    pub(crate) fn by_numbers(&self, stamp: Stamp, numbers: &[i64]) -> Stamp {
        let ticket = self.ticket(stamp.time, || {
            Order(numbers.iter().copied().map(Criterion::Number).chain(self.order_of(stamp).0).collect())
        });
        Stamp { ticket, ..stamp }
    }
}

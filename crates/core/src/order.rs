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
use crate::state::{Pending, State};
use crate::stored::{self, Key};
use crate::time::Timestamp;

/// Ends the name of an exchange's sending end. No name of a user's has a space.
pub const ROUTE: &str = " route";
/// Ends the name of the state in which a member keeps its orders.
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
    pub(crate) seat: Cell<Seat>,
    key_types: RefCell<Vec<(TypeId, CompareKeys)>>,
    /// By the name of each operator on this member.
    lanes: RefCell<BTreeMap<&'static str, Rc<Lane>>>,
}

/// Operators that hand events to each other with no exchange between them, and so share tickets.
pub(crate) struct Lane {
    /// How far each way out of it has come.
    routes: RefCell<BTreeMap<&'static str, Timestamp>>,
    pub(crate) orders: Rc<RefCell<Orders>>,
}

/// The orders of the events that may yet leave, each with its event's time.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Orders {
    first_ticket: u32,
    kept: VecDeque<(Timestamp, Order)>,
}

impl State for Orders {
    const IS_BOOKKEEPING: bool = true;

    fn pending(&self) -> Pending {
        Pending::default()
    }
}

impl Seating {
    pub(crate) fn add_lane(&self, operators: &[&'static str]) -> Rc<Lane> {
        let routes = operators.iter().filter(|name| name.ends_with(ROUTE)).map(|route| (*route, Timestamp::MIN));
        let lane = Rc::new(Lane { routes: RefCell::new(routes.collect()), orders: Rc::default() });
        self.lanes.borrow_mut().extend(operators.iter().map(|name| (*name, lane.clone())));
        lane
    }

    pub(crate) fn lane_of(&self, operator: &str) -> Option<Rc<Lane>> {
        self.lanes.borrow().get(operator).cloned()
    }

    pub(crate) fn know_key<K: Key>(&self) {
        let compare: CompareKeys = |a, b| Some(stored::load::<K>(a).ok()?.cmp(&stored::load(b).ok()?));
        self.key_types.borrow_mut().push((TypeId::of::<K>(), compare));
    }

    pub(crate) fn order_by_key<K: Key>(&self, key: &K) -> Order {
        let kind = self.key_types.borrow().iter().position(|(known, _)| *known == TypeId::of::<K>());
        let key = stored::save(key).expect("a key must serialize");
        Order(vec![Criterion::Key(kind.unwrap_or(usize::MAX), key.into())])
    }

    pub(crate) fn compare(&self, a: &Order, b: &Order) -> Ordering {
        let mut criteria = a.0.iter().zip(&b.0).map(|(a, b)| match (a, b) {
            (Criterion::Key(kind, own), Criterion::Key(other_kind, other)) if kind == other_kind => {
                let key_types = self.key_types.borrow();
                key_types.get(*kind).and_then(|(_, compare)| compare(own, other)).unwrap_or_else(|| own.cmp(other))
            }
            _ => a.cmp(b),
        });
        criteria.find(|ordering| ordering.is_ne()).unwrap_or(a.0.len().cmp(&b.0.len()))
    }
}

impl Lane {
    /// Keeps the order of an event at `time`, and gives its ticket.
    pub(crate) fn keep(&self, time: Timestamp, order: Order) -> u32 {
        let mut orders = self.orders.borrow_mut();
        let ticket = orders.first_ticket.wrapping_add(orders.kept.len() as u32);
        orders.kept.push_back((time, order));
        ticket
    }

    pub(crate) fn order_of(&self, ticket: u32) -> Option<Order> {
        let orders = self.orders.borrow();
        orders.kept.get(ticket.wrapping_sub(orders.first_ticket) as usize).map(|(_, order)| order.clone())
    }

    /// Notes that no event before `time` will leave by `route`, and drops the orders that no route needs.
    pub(crate) fn route_reached(&self, route: &'static str, time: Timestamp) {
        let (mut routes, mut orders) = (self.routes.borrow_mut(), self.orders.borrow_mut());
        routes.insert(route, time);
        let reached = routes.values().copied().min().unwrap_or(time);
        while orders.kept.pop_front_if(|(time, _)| *time < reached).is_some() {
            orders.first_ticket = orders.first_ticket.wrapping_add(1);
        }
    }
}

//! The sending end of an exchange: chooses where each event goes, and tells every receiver of progress.

use std::hash::Hasher;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::contract::Contract;
use crate::host::Cause;
use crate::id::{EventId, OccurrenceId};
use crate::item::{Item, Stamp};
use crate::order::{Criterion, Order};
use crate::site::Site;
use crate::slot::{Emitted, Operator};
use crate::state::{Pending, State};
use crate::stored::Key;
use crate::time::Timestamp;

/// An item on its way between the process and a member, or between two members. Part of the stored format.
#[derive(Clone, Serialize, Deserialize)]
pub enum Posted<T> {
    /// An event.
    #[serde(rename = "e")]
    Event(Envelope, T),
    /// A mark, in microseconds.
    #[serde(rename = "m")]
    Mark(i64),
    /// The end.
    #[serde(rename = "z")]
    End,
}

/// A stamp that any host can read: its time in microseconds, rank, id, branch and order.
#[derive(Clone, Serialize, Deserialize)]
pub struct Envelope(pub(super) i64, pub(super) i64, pub(super) [u64; 2], pub(super) Option<String>, pub(super) Order);

/// Sends each event to the member that has its key.
#[derive(Clone, Copy)]
pub struct ByKey;

/// Sends each event of an input to the member that has its id.
#[derive(Clone, Copy)]
pub struct ById;

/// Sends each event to every member.
#[derive(Clone, Copy)]
pub struct ToAll;

/// Sends each event to the process.
#[derive(Clone, Copy)]
pub struct ToProcess;

/// What tells apart the events that share a time and an order, as those of a process and the children of one event do.
#[derive(Serialize, Deserialize)]
#[serde(bound = "K: Key")]
pub struct Route<K = ()> {
    last: (Timestamp, i64, Order),
    in_a_row: i64,
    witness: Option<Witness<K>>,
}

/// A key with its hash. Only `Hash` agrees with `Eq` for every type, but it may change with the code or the compiler,
/// which would part keys from their state. Such a build cannot load this.
#[derive(Serialize, Deserialize)]
#[serde(bound = "K: Key", try_from = "(K, u64)")]
struct Witness<K>(K, u64);

impl<K: Key> TryFrom<(K, u64)> for Witness<K> {
    type Error = &'static str;

    fn try_from((key, hash): (K, u64)) -> Result<Self, Self::Error> {
        let moved = "this build hashes its keys in another way, and so would look for them on other members";
        (hash_of(&key) == hash).then_some(Witness(key, hash)).ok_or(moved)
    }
}

fn hash_of(key: &impl Key) -> u64 {
    struct Bytes(Vec<u8>);

    impl Hasher for Bytes {
        fn write(&mut self, bytes: &[u8]) {
            self.0.extend_from_slice(bytes);
        }

        fn finish(&self) -> u64 {
            xxh3_64(&self.0)
        }
    }

    let mut bytes = Bytes(Vec::with_capacity(64));
    key.hash(&mut bytes);
    bytes.finish()
}

impl<K> Default for Route<K> {
    fn default() -> Self {
        Route { last: (Timestamp::MIN, 0, Order::default()), in_a_row: 0, witness: None }
    }
}

impl<K: Key> State for Route<K> {
    const IS_BOOKKEEPING: bool = true;

    fn pending(&self) -> Pending {
        Pending::default()
    }
}

/// A message after the number of its receiver.
pub type Addressed<T> = (u32, Posted<T>);

fn post<T>(out: &mut Emitted<Addressed<T>>, receiver: u64, message: Posted<T>) {
    out.event(Stamp::due(Timestamp::MIN, EventId::default()), (receiver as u32, message));
}

/// Posts progress to each of `receivers`, and hands an event back.
fn post_progress<T>(site: &Site, item: Item<T>, receivers: u64, out: &mut Emitted<Addressed<T>>) -> Option<(Stamp, T)> {
    let time = item.time();
    if let Item::Event(stamp, value) = item {
        site.link(stamp.id, || Cause::Sent);
        return Some((stamp, value));
    }
    if let Some(lane) = &site.lane {
        lane.route_reached(site.name, time.unwrap_or(Timestamp::MAX));
    }
    for receiver in 0..receivers {
        post(out, receiver, time.map_or(Posted::End, |time| Posted::Mark(time.as_micros())));
    }
    None
}

fn members(site: &Site) -> u64 {
    site.host.seat().members as u64
}

impl<K> Route<K> {
    fn envelope(&mut self, site: &Site, stamp: Stamp) -> Envelope {
        let mut order = site.order_of(stamp);
        if (self.last.0, self.last.1, &self.last.2) == (stamp.time, stamp.rank, &order) {
            self.in_a_row += 1;
        } else {
            (self.last, self.in_a_row) = ((stamp.time, stamp.rank, order.clone()), 0);
        }
        order.0.push(Criterion::Number(self.in_a_row));
        let branch = stamp.branch.map(|branch| site.host.facts().branch_name(branch).to_owned());
        Envelope(stamp.time.as_micros(), stamp.rank, stamp.id.0, branch, order)
    }
}

impl<K: Key, T> Operator<Item<(K, T)>, ByKey> for Route<K> {
    type Out = Addressed<(K, T)>;

    fn step(&mut self, site: &Site, item: Item<(K, T)>, _: &ByKey, out: &mut Emitted<Self::Out>) {
        let Some((stamp, (key, value))) = post_progress(site, item, members(site), out) else { return };
        let hash = site.run(stamp.id, || hash_of(&key));
        self.witness.get_or_insert_with(|| Witness(key.clone(), hash));
        post(out, hash % members(site), Posted::Event(self.envelope(site, stamp), (key, value)));
    }
}

impl<T: Contract> Operator<Item<T>, ById> for Route {
    type Out = Addressed<T>;

    fn step(&mut self, site: &Site, item: Item<T>, _: &ById, out: &mut Emitted<Self::Out>) {
        let Some((stamp, event)) = post_progress(site, item, members(site), out) else { return };
        let mut id = vec![];
        event.id().write(&mut id);
        let envelope =
            Envelope(stamp.time.as_micros(), stamp.rank, stamp.id.0, None, Order(vec![Criterion::Id(id.into())]));
        post(out, stamp.id.0[0] % members(site), Posted::Event(envelope, event));
    }
}

impl<T: Clone> Operator<Item<T>, ToAll> for Route {
    type Out = Addressed<T>;

    fn step(&mut self, site: &Site, item: Item<T>, _: &ToAll, out: &mut Emitted<Self::Out>) {
        let Some((stamp, value)) = post_progress(site, item, members(site), out) else { return };
        let message = Posted::Event(self.envelope(site, stamp), value);
        (0..members(site)).for_each(|member| post(out, member, message.clone()));
    }
}

impl<T> Operator<Item<T>, ToProcess> for Route {
    type Out = Addressed<T>;

    fn step(&mut self, site: &Site, item: Item<T>, _: &ToProcess, out: &mut Emitted<Self::Out>) {
        if let Some((stamp, value)) = post_progress(site, item, 1, out) {
            post(out, 0, Posted::Event(self.envelope(site, stamp), value));
        }
    }
}

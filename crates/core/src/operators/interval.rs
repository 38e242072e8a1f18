//! Pairs events of one key that are near each other in time. It reads both sides already merged.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::host::Cause;
use crate::id::EventId;
use crate::item::{Item, Stamp};
use crate::shapes::Either;
use crate::site::Site;
use crate::slot::{Emitted, Operator};
use crate::span::Span;
use crate::state::{Pending, State};
use crate::stored::{Key, KeyMap, Stored};
use crate::time::Timestamp;

/// The events of each side that may still find a partner.
#[derive(Serialize, Deserialize)]
#[serde(bound = "K: Key, L: Stored, R: Stored")]
pub struct IntervalJoin<K, L, R> {
    left: Recent<K, L>,
    right: Recent<K, R>,
}

/// How long before and how long after a left event its partners may be, and whether one with none is emitted.
pub type Reach = (Span, Span, bool);

#[derive(Serialize, Deserialize)]
#[serde(bound = "K: Key, T: Stored")]
struct Recent<K, T> {
    by_key: KeyMap<K, VecDeque<Held<T>>>,
    /// For each event, oldest first, the first time that is out of its reach.
    expiries: VecDeque<(Timestamp, K)>,
}

#[derive(Serialize, Deserialize)]
struct Held<T> {
    stamp: Stamp,
    value: T,
    is_paired: bool,
}

impl<K: Key, T> Recent<K, T> {
    fn new() -> Self {
        Recent { by_key: KeyMap::default(), expiries: VecDeque::new() }
    }

    fn hold(&mut self, key: K, reach: Span, held: Held<T>) {
        self.expiries.push_back((held.stamp.time + reach + Span::TICK, key.clone()));
        self.by_key.entry(key).or_insert_with(|| VecDeque::with_capacity(1)).push_back(held);
    }

    fn expire_one(&mut self, now: Timestamp) -> Option<(Timestamp, Held<T>)> {
        let (due, key) = self.expiries.pop_front_if(|(due, _)| *due <= now)?;
        let index = self.by_key.get_index_of(&key).expect("each expiry has its event");
        let held = self.by_key[index].pop_front()?;
        if self.by_key[index].is_empty() {
            self.by_key.swap_remove_index(index);
        }
        Some((due, held))
    }
}

impl<K: Key, L, R> Default for IntervalJoin<K, L, R> {
    fn default() -> Self {
        IntervalJoin { left: Recent::new(), right: Recent::new() }
    }
}

impl<K: Key, L: Stored, R: Stored> State for IntervalJoin<K, L, R> {
    fn pending(&self) -> Pending {
        Pending {
            open: self.left.expiries.len() + self.right.expiries.len(),
            keys: self.left.by_key.len() + self.right.by_key.len(),
            next_due: self.left.expiries.front().map(|(due, _)| *due),
            ..Pending::default()
        }
    }
}

fn made_of(site: &Site, left: EventId, right: Option<EventId>) -> EventId {
    let id = site.begin(&(left.0, right.map(|right| right.0)));
    [left].into_iter().chain(right).for_each(|part| site.link(id, || Cause::Event(part)));
    id
}

impl<K: Key, L: Stored + Clone, R: Stored + Clone> Operator<Item<Either<(K, L), (K, R)>>, Reach>
    for IntervalJoin<K, L, R>
{
    type Out = (L, Option<R>);

    #[inline]
    fn step(&mut self, site: &Site, item: Item<Either<(K, L), (K, R)>>, reach: &Reach, out: &mut Emitted<Self::Out>) {
        let (before, after, keeps_unpaired) = *reach;
        let now = item.time().unwrap_or(Timestamp::MAX);
        while self.right.expire_one(now).is_some() {}
        while let Some((due, Held { stamp, value, is_paired })) = self.left.expire_one(now) {
            if keeps_unpaired && !is_paired {
                let id = made_of(site, stamp.id, None);
                out.event(Stamp { time: due, rank: i64::MIN, id, ..stamp }, (value, None));
            }
        }
        let Some((stamp, event)) = out.pass_progress(item) else { return };
        // Whatever is still held is within reach, so the work is that of the pairs.
        let mut pair = |left: &mut Held<L>, right: &Held<R>| {
            left.is_paired = true;
            let (id, branch) = (made_of(site, left.stamp.id, Some(right.stamp.id)), left.stamp.branch);
            out.event(Stamp { id, branch, ..stamp }, (left.value.clone(), Some(right.value.clone())));
        };
        match event {
            Either::Left((key, value)) => {
                let mut left = Held { stamp, value, is_paired: false };
                self.right.by_key.get(&key).into_iter().flatten().for_each(|right| pair(&mut left, right));
                if keeps_unpaired && !left.is_paired {
                    // If it goes on alone, it does so before the pairs of that time, and in the order that it has now.
                    let alone = Stamp { time: stamp.time + after + Span::TICK, ..stamp };
                    left.stamp.ticket = site.by_numbers(alone, &[-1, stamp.rank]).ticket;
                }
                self.left.hold(key, after, left);
            }
            Either::Right((key, value)) => {
                let right = Held { stamp, value, is_paired: false };
                self.left.by_key.get_mut(&key).into_iter().flatten().for_each(|left| pair(left, &right));
                self.right.hold(key, before, right);
            }
        }
    }
}

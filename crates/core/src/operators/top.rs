//! The best few of the events that share a time, as the results of one window do.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::item::{Item, Stamp};
use crate::shapes::Ranked;
use crate::site::Site;
use crate::slot::{Emitted, Operator};
use crate::state::{Pending, State};
use crate::stored::{Key, Stored};
use crate::time::Timestamp;

/// The best events of each key so far at `time`.
#[derive(Serialize, Deserialize)]
#[serde(bound = "K: Key, S: Key, T: Stored")]
pub struct Top<K, S, T> {
    time: Timestamp,
    /// How many events have had this time. Of two with one score, the earlier wins.
    count: u64,
    best: BTreeMap<K, Board<S, T>>,
}

type Board<S, T> = BTreeMap<(Reverse<S>, u64), (Stamp, T)>;

impl<K, S, T> Default for Top<K, S, T> {
    fn default() -> Self {
        Top { time: Timestamp::MIN, count: 0, best: BTreeMap::new() }
    }
}

impl<K: Key, S: Key, T: Stored> State for Top<K, S, T> {
    fn pending(&self) -> Pending {
        let open = self.best.len();
        Pending { open, keys: open, next_due: (open > 0).then_some(self.time), ..Pending::default() }
    }
}

impl<K: Key, S: Key, T: Stored, F: Fn(&T) -> S> Operator<Item<(K, T)>, (usize, F)> for Top<K, S, T> {
    type Out = Ranked<T>;

    #[inline]
    fn step(&mut self, site: &Site, item: Item<(K, T)>, (size, score): &(usize, F), out: &mut Emitted<Ranked<T>>) {
        if item.time().is_none_or(|now| now > self.time) {
            self.count = 0;
            for (key, board) in std::mem::take(&mut self.best) {
                for (rank, (stamp, value)) in (1..).zip(board.into_values()) {
                    out.event(site.by_key(Stamp { rank: i64::MIN, ..stamp }, &key), Ranked { rank, value });
                }
            }
        }
        let Some((stamp, (key, value))) = out.pass_progress(item) else { return };
        let score = site.run(stamp.id, || score(&value));
        (self.time, self.count) = (stamp.time, self.count + 1);
        let board = self.best.entry(key).or_default();
        board.insert((Reverse(score), self.count), (stamp, value));
        if board.len() > *size {
            board.pop_last();
        }
    }
}

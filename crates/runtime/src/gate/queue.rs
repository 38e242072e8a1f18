//! Accepted events that wait for stragglers: sorted batches, merged as time moves on.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use samewise_core::case::Place;
use samewise_core::item::Stamp;
use samewise_core::time::Timestamp;
use slab::Slab;

use super::batch::Batch;
use super::order::{self, SortKey};
use super::prefetch::prefetch;
use super::slots::Slots;

/// How many events ahead are fetched into the cache.
const AHEAD: usize = 12;

pub(super) struct Queue<T> {
    runs: Slab<Sorted<T>>,
    /// The runs that have events which are not yet due, by the time of the first.
    waiting: BinaryHeap<Reverse<(Timestamp, usize)>>,
    /// Events in their final order, and how many of them have been let through.
    due: Vec<SortKey>,
    passed: usize,
    /// The runs that have no events beyond those in `due`.
    spent: Vec<usize>,
    len: usize,
}

/// A batch, and how much of its order has fallen due.
struct Sorted<T> {
    /// Its events have moved to `events`.
    batch: Batch<T>,
    events: Slots<T>,
    next: usize,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Queue { runs: Slab::new(), waiting: BinaryHeap::new(), due: vec![], passed: 0, spent: vec![], len: 0 }
    }
}

impl<T> Queue<T> {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Adds the events of `batch` at the indices that are `accepted`. None may be before an event that is due.
    pub(super) fn push(&mut self, mut batch: Batch<T>, accepted: &[bool]) {
        let (run, mut kept) = (self.runs.vacant_key(), 0);
        // Unlike `retain`, this has no branch to guess.
        for at in 0..batch.order.len() {
            let key = batch.order[at];
            batch.order[kept] = SortKey { batch: run as u32, ..key };
            kept += usize::from(accepted[key.index as usize]);
        }
        batch.order.truncate(kept);
        self.len += kept;
        if let Some(first) = batch.order.first() {
            self.waiting.push(Reverse((first.time, run)));
            self.runs.insert(Sorted { events: Slots::new(std::mem::take(&mut batch.events)), batch, next: 0 });
        }
    }

    /// The first event in canonical order, for the caller to take, if its time is `ready`.
    #[inline(always)]
    pub(super) fn pop(&mut self, ready: impl Fn(Timestamp) -> bool) -> Option<(Stamp, &mut Slots<T>, usize)> {
        if self.passed == self.due.len() {
            self.merge_due(ready);
        }
        let SortKey { time, rank, index, batch, .. } = *self.due.get(self.passed)?;
        if let Some(ahead) = self.due.get(self.passed + AHEAD) {
            let run = &self.runs[ahead.batch as usize];
            prefetch(run.events.get(ahead.index as usize));
            prefetch(&run.batch.seen[ahead.index as usize]);
        }
        self.passed += 1;
        self.len -= 1;
        let (run, index) = (&mut self.runs[batch as usize], index as usize);
        Some((Stamp::new(time, rank, run.batch.seen[index].id()), &mut run.events, index))
    }

    #[inline(never)]
    fn merge_due(&mut self, ready: impl Fn(Timestamp) -> bool) {
        self.spent.drain(..).for_each(|run| drop(self.runs.remove(run)));
        self.due.clear();
        self.passed = 0;
        while let Some(&Reverse((_, place))) = self.waiting.peek().filter(|Reverse((first, _))| ready(*first)) {
            self.waiting.pop();
            let run = &mut self.runs[place];
            let rest = &run.batch.order[run.next..];
            let (due, later) = rest.split_at(rest.partition_point(|key| ready(key.time)));
            self.due.extend_from_slice(due);
            run.next += due.len();
            match later.first() {
                Some(first) => self.waiting.push(Reverse((first.time, place))),
                None => self.spent.push(place),
            }
        }
        order::merge(&mut self.due, |key| self.runs[key.batch as usize].batch.id(key.index));
    }

    pub(super) fn events(&self) -> impl Iterator<Item = (Place, &T)> {
        let waiting = self.runs.iter().flat_map(|(_, run)| &run.batch.order[run.next..]);
        self.due[self.passed..].iter().chain(waiting).map(|key| {
            let (run, index) = (&self.runs[key.batch as usize], key.index as usize);
            (run.batch.seen[index].place(), run.events.get(index))
        })
    }
}

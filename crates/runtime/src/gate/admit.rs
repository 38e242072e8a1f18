//! Gives each record its verdict: accepted, a duplicate, or set aside.

use std::collections::{BTreeMap, VecDeque};
use std::task::Poll;

use samewise_core::case::{Case, CaseKind, Place};
use samewise_core::contract::Contract;
use samewise_core::id::{EventId, Namespace};
use samewise_core::item::{Item, Stamp};
use samewise_core::manifest::InputKind;
use samewise_core::span::Span;
use samewise_core::stored::{self, Misfit};
use samewise_core::time::Timestamp;
use serde::{Deserialize, Serialize};
use serde_bytes::{ByteBuf, Bytes};

use super::anchor::Unanchored;
use super::batch::Batch;
use super::memory::{IdMemory, Seen};
use super::progress::Progress;
use super::queue::Queue;
use crate::epoch::{Decoded, Outcome};
use crate::summary::InputCounts;

/// A [`Gate`] of any event type.
pub(crate) trait AnyGate {
    /// Names the sources of its partitions.
    fn open(&mut self, sources: &[String]);
    fn admit(&mut self, partition: usize, records: Decoded, epoch: u64, clock: Timestamp, outcome: &mut Outcome);
    /// Takes one partition, or all, as complete before `to`.
    fn advance(&mut self, partition: Option<usize>, to: Timestamp, outcome: &mut Outcome);
    /// Gives a verdict on the first events of partitions that have not yet shown when they are.
    fn settle(&mut self, outcome: &mut Outcome);
    /// Lets everything through, and stops time at `now`.
    fn end(&mut self, now: Timestamp);
    fn progress(&self) -> &Progress;
    /// The time that `partition` has reached, even if it is not trusted yet.
    fn reached(&self, partition: usize) -> Option<Timestamp>;
    fn counts(&self) -> InputCounts;
    fn waiting(&self) -> usize;
    fn place_of(&self, event: EventId) -> Option<Place>;
    /// The index, id and time of each event among `records`.
    fn identify(&self, records: &Decoded) -> Vec<(usize, EventId, Timestamp)>;
    fn save(&mut self) -> Result<Vec<u8>, Misfit>;
    fn load(&mut self, bytes: &[u8]) -> Result<(), Misfit>;
}

pub(crate) struct Gate<T> {
    name: &'static str,
    kind: InputKind,
    ids: Namespace,
    progress: Progress,
    counts: InputCounts,
    ended: bool,
    memory: IdMemory,
    unanchored: BTreeMap<usize, Unanchored<T>>,
    queue: Queue<T>,
    /// What follows the queue's ready events: events on arrival time, and the end.
    ready: VecDeque<Item<T>>,
    marked: Timestamp,
}

/// A gate in a checkpoint. Part of the stored format.
#[derive(Serialize, Deserialize)]
struct Saved<Event, Held, Ids> {
    progress: Progress,
    counts: InputCounts,
    ended: bool,
    unanchored: Held,
    queue: Vec<(Place, Event)>,
    /// Last, as it is large and would be copied again if more followed.
    memory: Ids,
}

impl<T: Contract> Gate<T> {
    pub(crate) fn new(name: &'static str, kind: InputKind) -> Self {
        Gate {
            name,
            kind,
            ids: Namespace::new(name),
            progress: Progress::default(),
            counts: InputCounts::default(),
            ended: false,
            memory: IdMemory::default(),
            unanchored: BTreeMap::new(),
            queue: Queue::default(),
            ready: VecDeque::new(),
            marked: Timestamp::MIN,
        }
    }

    /// The next item for the graph, other than an event that `is_dropped`. This has the form that Hydro takes, since
    /// each change of form copies the event.
    #[inline(always)]
    pub(crate) fn release(&mut self, is_dropped: impl Fn(EventId) -> bool) -> Poll<Option<Item<T>>> {
        let (frontier, ended) = (self.progress.frontier, self.ended);
        while let Some((stamp, events, index)) = self.queue.pop(|time| time < frontier || ended) {
            if !is_dropped(stamp.id) {
                return Poll::Ready(Some(Item::Event(stamp, events.take(index))));
            }
        }
        self.release_after_queue(is_dropped)
    }

    #[inline(never)]
    fn release_after_queue(&mut self, is_dropped: impl Fn(EventId) -> bool) -> Poll<Option<Item<T>>> {
        while let Some(item) = self.ready.pop_front_if(|item| !matches!(item, Item::End)) {
            if !matches!(&item, Item::Event(stamp, _) if is_dropped(stamp.id)) {
                return Poll::Ready(Some(item));
            }
        }
        let frontier = self.progress.frontier;
        let mark = (std::mem::replace(&mut self.marked, frontier) < frontier).then_some(Item::Mark(frontier));
        mark.or_else(|| self.ready.pop_front()).map_or(Poll::Pending, |item| Poll::Ready(Some(item)))
    }

    /// Ids before this time are forgotten.
    #[inline]
    fn horizon(&self) -> Timestamp {
        self.progress.frontier - T::TERMS.remember_ids
    }

    fn case(&self, place: Place, kind: CaseKind, reason: String, earlier: Option<Place>) -> Case {
        let (id, at) = (self.ids.id_of(&("case", place)), self.name.to_owned());
        Case { id, kind, at, reason, event: None, evidence: None, place: Some(place), earlier }
    }

    /// Whether the event goes on. If not, it is counted as a duplicate or set aside.
    #[inline(always)]
    fn accepts(&mut self, partition: usize, seen: Seen, anchor: Option<Timestamp>, outcome: &mut Outcome) -> bool {
        let horizon = self.horizon();
        let (refusal, earlier) = match self.memory.find(seen.id(), horizon) {
            Some(first) if first.content == seen.content => {
                self.counts.duplicates += 1;
                outcome.duplicates.push((seen.place(), seen.id()));
                return false;
            }
            Some(first) => {
                (Err((CaseKind::Conflict, "its id was used before, with other content".into())), Some(first.place()))
            }
            None if self.ended => (Err((CaseKind::Late, "it came after --final had closed the input".into())), None),
            None if self.kind == InputKind::Arrivals => (Ok(()), None),
            None => (self.progress.accept(partition, seen.time(), anchor, &T::TERMS), None),
        };
        match refusal {
            Ok(()) => self.memory.insert(seen),
            Err((kind, reason)) => {
                outcome.cases.push(self.case(seen.place(), kind, reason, earlier));
                return false;
            }
        }
        true
    }

    fn enqueue(&mut self, partition: usize, batch: Batch<T>, anchor: Option<Timestamp>, outcome: &mut Outcome) {
        self.memory.make_room(batch.seen.len(), self.horizon());
        let mut accepted = vec![false; batch.events.len()];
        let mut turns: Vec<usize> = (0..batch.events.len()).collect();
        if self.kind == InputKind::Reference {
            // Reference data may be in any order. Of two records with one id and time, the first in the file stands.
            turns.sort_by_key(|index| batch.seen[*index].time());
        }
        for (turn, &index) in turns.iter().enumerate() {
            turns.get(turn + IdMemory::AHEAD).inspect(|ahead| self.memory.prefetch(batch.seen[**ahead].id()));
            accepted[index] = self.accepts(partition, batch.seen[index], anchor, outcome);
        }
        self.queue.push(batch, &accepted);
    }

    fn pass_in_arrival_order(&mut self, batch: Batch<T>, clock: Timestamp, outcome: &mut Outcome) {
        self.memory.make_room(batch.seen.len(), self.horizon());
        for (seen, event) in batch.seen.iter().zip(batch.events) {
            if self.accepts(0, Seen::new(seen.id(), seen.content, clock, seen.place()), None, outcome) {
                self.ready.push_back(Item::Event(Stamp::new(clock, 0, seen.id()), event));
            }
        }
    }

    fn hold_until_anchored(&mut self, partition: usize, batch: Batch<T>, outcome: &mut Outcome) {
        let held = self.unanchored.entry(partition).or_default();
        let anchor = batch.seen.iter().find_map(|seen| held.note(seen.time(), T::TERMS.ahead));
        outcome.is_held = anchor.is_none();
        if anchor.is_some() && held.events.is_empty() {
            self.unanchored.remove(&partition);
            return self.enqueue(partition, batch, anchor, outcome);
        }
        held.events.extend(batch.seen.iter().map(Seen::place).zip(batch.events));
        if anchor.is_some() {
            self.anchor(partition, anchor, outcome);
        }
    }

    /// Judges a partition's held events against `anchor`, or else against the earliest of them.
    fn anchor(&mut self, partition: usize, anchor: Option<Timestamp>, outcome: &mut Outcome) {
        if let Some(held) = self.unanchored.remove(&partition) {
            let anchor = anchor.or(held.earliest());
            self.enqueue(partition, Batch::of_events(self.ids, held.events), anchor, outcome);
        }
    }
}

impl<T: Contract> AnyGate for Gate<T> {
    fn open(&mut self, sources: &[String]) {
        self.progress.open(sources);
    }

    fn admit(&mut self, partition: usize, records: Decoded, epoch: u64, clock: Timestamp, outcome: &mut Outcome) {
        let mut batch = *records.downcast::<Batch<T>>().expect("an input decodes to its own type");
        outcome.records = batch.events.len() + batch.faults.len();
        self.counts.read += outcome.records as u64;
        for (index, kind, reason) in batch.faults.drain(..) {
            outcome.cases.push(self.case(Place::new(epoch, index), kind, reason, None));
        }
        for seen in &mut batch.seen {
            *seen = Seen::new(seen.id(), seen.content, seen.time(), Place::new(epoch, seen.place().index()));
        }
        let is_new = || self.progress.partitions[partition].newest.is_none();
        match self.kind {
            InputKind::Arrivals => self.pass_in_arrival_order(batch, clock, outcome),
            InputKind::Events if is_new() && T::TERMS.ahead != Span::FOREVER => {
                self.hold_until_anchored(partition, batch, outcome);
            }
            InputKind::Events | InputKind::Reference => self.enqueue(partition, batch, None, outcome),
        }
    }

    fn advance(&mut self, partition: Option<usize>, to: Timestamp, outcome: &mut Outcome) {
        match partition {
            Some(partition) => self.anchor(partition, None, outcome),
            None => self.settle(outcome),
        }
        if !self.ended {
            self.progress.advance(partition, to);
        }
    }

    fn settle(&mut self, outcome: &mut Outcome) {
        while let Some(partition) = self.unanchored.keys().next().copied() {
            self.anchor(partition, None, outcome);
        }
    }

    fn end(&mut self, now: Timestamp) {
        if !std::mem::replace(&mut self.ended, true) {
            self.progress.advance(None, now);
            self.ready.push_back(Item::End);
        }
    }

    fn progress(&self) -> &Progress {
        &self.progress
    }

    fn reached(&self, partition: usize) -> Option<Timestamp> {
        self.progress.partitions[partition].newest.or_else(|| self.unanchored.get(&partition)?.earliest())
    }

    fn counts(&self) -> InputCounts {
        self.counts
    }

    fn waiting(&self) -> usize {
        self.queue.len() + self.unanchored.values().map(|held| held.events.len()).sum::<usize>()
    }

    fn place_of(&self, event: EventId) -> Option<Place> {
        self.memory.find(event, self.horizon()).or_else(|| self.memory.find(event, Timestamp::MIN)).map(Seen::place)
    }

    fn identify(&self, records: &Decoded) -> Vec<(usize, EventId, Timestamp)> {
        let batch = records.downcast_ref::<Batch<T>>().expect("an input decodes to its own type");
        batch.seen.iter().map(|seen| (seen.place().index(), seen.id(), seen.time())).collect()
    }

    fn save(&mut self) -> Result<Vec<u8>, Misfit> {
        let horizon = self.horizon();
        stored::save(&Saved {
            progress: self.progress.clone(),
            counts: self.counts,
            ended: self.ended,
            memory: Bytes::new(self.memory.save(horizon)),
            unanchored: &self.unanchored,
            queue: self.queue.events().collect(),
        })
    }

    fn load(&mut self, bytes: &[u8]) -> Result<(), Misfit> {
        let Saved { progress, counts, ended, memory, unanchored, queue } = stored::load::<Saved<T, _, ByteBuf>>(bytes)?;
        self.marked = progress.frontier;
        (self.progress, self.counts, self.ended, self.unanchored) = (progress, counts, ended, unanchored);
        self.memory = IdMemory::load(&memory);
        let all = vec![true; queue.len()];
        self.queue.push(Batch::of_events(self.ids, queue), &all);
        Ok(())
    }
}

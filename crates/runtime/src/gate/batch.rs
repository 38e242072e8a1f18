//! An epoch's records, decoded, hashed and sorted. This is pure and most of the cost, so workers do it in parallel.

use std::panic::{AssertUnwindSafe, catch_unwind};

use samewise_core::case::{CaseKind, Place};
use samewise_core::content;
use samewise_core::contract::Contract;
use samewise_core::id::{EventId, Namespace, OccurrenceId};

use super::memory::Seen;
use super::order::{self, SortKey};
use super::prefetch::claim_ahead;
use crate::decode::{self, Format};
use crate::epoch::Decoded;

/// How much of a chunk is looked at to guess its number of records.
const SAMPLE_BYTES: usize = 32 << 10;

const PANICKED: &str = "the code that reads it panicked";

/// Decodes the records of one input.
#[derive(Clone, Copy)]
pub(crate) struct Decoder {
    ids: Namespace,
    decode: fn(Namespace, &Format, &[u8]) -> Decoded,
}

impl Decoder {
    pub(crate) fn of<T: Contract>(input: &str) -> Decoder {
        Decoder {
            ids: Namespace::new(input),
            decode: |ids, format, bytes| Box::new(Batch::<T>::decode(ids, format, bytes)),
        }
    }

    pub(crate) fn decode(&self, format: &Format, bytes: &[u8]) -> Decoded {
        (self.decode)(self.ids, format, bytes)
    }
}

/// Events in the order of their arrival, with an index in canonical order.
pub(super) struct Batch<T> {
    pub(super) events: Vec<T>,
    /// One for each event. Until the batch is admitted, a place holds only the record's index.
    pub(super) seen: Vec<Seen>,
    pub(super) order: Vec<SortKey>,
    /// The events' occurrence ids, end to end, and where each ends.
    id_bytes: Vec<u8>,
    id_ends: Vec<usize>,
    /// The records that are not events, by index.
    pub(super) faults: Vec<Fault>,
}

type Fault = (usize, CaseKind, String);

impl<T> Batch<T> {
    /// The occurrence id of the event at `index`.
    #[inline]
    pub(super) fn id(&self, index: u32) -> &[u8] {
        let index = index as usize;
        &self.id_bytes[index.checked_sub(1).map_or(0, |before| self.id_ends[before])..self.id_ends[index]]
    }

    /// Hashes the ids and sorts the keys.
    fn finished(mut self, ids: Namespace) -> Self {
        self.id_bytes.extend_from_slice(&[0; 16]);
        let (mut keys, mut start) = (std::mem::take(&mut self.order), 0);
        for ((key, seen), &end) in keys.iter_mut().zip(&mut self.seen).zip(&self.id_ends) {
            let first = u128::from_be_bytes(*self.id_bytes[start..].first_chunk().expect("padded above"));
            let prefix = first & !u128::MAX.unbounded_shr(8 * (end - start).min(16) as u32);
            key.id_prefix = [(prefix >> 64) as u64, prefix as u64];
            *seen = Seen::new(ids.id(&self.id_bytes[start..end]), seen.content, seen.time(), seen.place());
            start = end;
        }
        let order = order::sorted(keys, |key| self.id(key.index));
        Batch { order, ..self }
    }
}

impl<T: Contract> Batch<T> {
    /// A batch in which none of `events` has been indexed.
    fn new(events: Vec<T>) -> Self {
        let count = events.len();
        Batch {
            events,
            seen: Vec::with_capacity(count),
            order: Vec::with_capacity(count),
            id_bytes: Vec::with_capacity(16 * count + 32),
            id_ends: Vec::with_capacity(count),
            faults: vec![],
        }
    }

    /// A batch of events that were decoded before.
    pub(super) fn of_events(ids: Namespace, events: Vec<(Place, T)>) -> Self {
        let (places, events): (Vec<_>, _) = events.into_iter().unzip();
        let mut batch = Batch::new(events);
        for (at, place) in places.into_iter().enumerate() {
            batch.index(at, place).expect("the event was encoded before");
        }
        batch.finished(ids)
    }

    /// Each step is a pass of its own, as reading what was just written would stall the processor.
    fn decode(ids: Namespace, format: &Format, bytes: &[u8]) -> Self {
        let (events, unread) = read_all::<T>(format, bytes);
        let mut batch = Batch::new(events);
        let mut unread_records = unread.iter().map(|(record, ..)| *record).peekable();
        let mut records = (0..).filter(|record| unread_records.next_if_eq(record).is_none());
        let (mut at, mut record, mut invalid) = (0, 0, vec![]);
        loop {
            let index_rest = AssertUnwindSafe(|| {
                while let Some(event) = batch.events.get(at) {
                    record = records.next().expect("numbers do not end");
                    event.validate()?;
                    batch.index(at, Place::new(0, record))?;
                    at += 1;
                }
                Ok(())
            });
            let Err(reason) = catch_unwind(index_rest).unwrap_or_else(|_| Err(PANICKED.to_owned())) else { break };
            batch.faults.push((record, CaseKind::Invalid, reason));
            batch.id_bytes.truncate(batch.id_ends.last().copied().unwrap_or(0));
            invalid.push(at);
            at += 1;
        }
        if !invalid.is_empty() {
            let mut places = 0..;
            batch.events.retain(|_| places.next().is_some_and(|at| invalid.binary_search(&at).is_err()));
        }
        batch.faults.extend(unread);
        batch.faults.sort_by_key(|(record, ..)| *record);
        batch.finished(ids)
    }

    /// Hashes the content of the event `at` and gives it the next sort key.
    #[inline(always)]
    fn index(&mut self, at: usize, place: Place) -> Result<(), String> {
        let event = &self.events[at];
        claim_ahead(&self.order);
        claim_ahead(&self.seen);
        claim_ahead(&self.id_bytes);
        claim_ahead(&self.id_ends);
        let (time, rank) = (event.time(), event.tie_break());
        event.id().write(&mut self.id_bytes);
        // The decoded event is hashed, not its bytes, so that a repeat in another format is still a duplicate.
        let content = content::hash(event)?;
        self.order.push(SortKey { time, rank, id_prefix: [0; 2], index: self.seen.len() as u32, batch: 0 });
        self.seen.push(Seen::new(EventId::default(), content, time, place));
        self.id_ends.push(self.id_bytes.len());
        Ok(())
    }
}

fn read_all<T: Contract>(format: &Format, bytes: &[u8]) -> (Vec<T>, Vec<Fault>) {
    let sample = &bytes[..bytes.len().min(SAMPLE_BYTES)];
    let lines = (memchr::memchr_iter(b'\n', sample).count() + 1) * bytes.len() / sample.len().max(1);
    let (mut events, mut faults) = (Vec::with_capacity((lines + lines / 8).min(bytes.len() / 16) + 1), vec![]);
    let mut records = decode::Upcasting::<T>::new(format, bytes);
    loop {
        let (kind, reason) = match catch_unwind(AssertUnwindSafe(|| read_until_fault(&mut records, &mut events))) {
            Ok(None) => return (events, faults),
            Ok(Some(reason)) => (CaseKind::Malformed, reason),
            Err(_) => (CaseKind::Invalid, PANICKED.to_owned()),
        };
        faults.push((events.len() + faults.len(), kind, reason));
    }
}

#[inline(never)]
fn read_until_fault<T: Contract>(records: &mut decode::Upcasting<'_, T>, events: &mut Vec<T>) -> Option<String> {
    loop {
        claim_ahead(events);
        if let Err(reason) = records.read(events)? {
            return Some(reason);
        }
    }
}

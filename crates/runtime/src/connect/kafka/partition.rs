//! Turns a partition's messages into chunks. Offsets have gaps: compaction, aborted transactions and their markers.

use std::collections::VecDeque;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::connect::Chunk;
use crate::connect::service::{CHUNK_BYTES, CHUNK_ROOM, push_record};
use crate::decode::Format;
use crate::epoch::{Cursor, Origin};

/// A gap is filled with blank lines, so that a record's line is its offset. A wider one starts a new chunk.
const WIDEST_GAP: i64 = 1024;

/// Part of the stored format.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Position {
    /// Every offset before this one is dealt with.
    pub(super) next: i64,
    /// The last message's offset and hash, by which a topic that was made anew is told from the one that was read.
    pub(super) last: Option<(i64, u64)>,
}

pub(super) struct Partition {
    pub(super) name: String,
    pub(super) key: String,
    pub(super) position: Position,
    pub(super) ready: VecDeque<Chunk>,
    bytes: Vec<u8>,
    /// Where the last message is in `bytes`. It is hashed only if it stays the last.
    last_start: usize,
    first_offset: i64,
}

impl Partition {
    pub(super) fn new(name: String, key: String) -> Partition {
        let (position, ready) = (Position::default(), VecDeque::new());
        Partition { name, key, position, ready, bytes: vec![], last_start: 0, first_offset: 0 }
    }

    pub(super) fn has_gathered(&self) -> bool {
        !self.bytes.is_empty()
    }

    pub(super) fn take(&mut self, offset: i64, message: &[u8]) -> Result<()> {
        if offset < self.position.next {
            let mut record = vec![];
            push_record(&mut record, message);
            ensure!(
                self.position.last == Some((offset, xxh3_64(&record))),
                "offset {offset} holds another message than when it was read, so the topic was truncated or made \
                 anew. Copy what is still to be read into a topic of another name, and give that"
            );
            return Ok(());
        }
        let gap = offset - self.position.next;
        if gap > WIDEST_GAP || self.bytes.len() >= CHUNK_BYTES {
            self.cut();
            self.bytes.reserve_exact(CHUNK_ROOM);
        }
        match self.has_gathered() {
            true => self.bytes.extend(std::iter::repeat_n(b'\n', gap as usize)),
            false => self.first_offset = offset,
        }
        (self.last_start, self.position.next) = (self.bytes.len(), offset + 1);
        push_record(&mut self.bytes, message);
        Ok(())
    }

    /// Makes a chunk of what has been gathered.
    pub(super) fn cut(&mut self) {
        if self.has_gathered() {
            self.position.last = Some((self.position.next - 1, xxh3_64(&self.bytes[self.last_start..])));
            self.push_chunk();
        }
    }

    /// Notes that there are no more messages before `end`, so that deleting those offsets will not look like a loss.
    pub(super) fn pass_to(&mut self, end: i64) {
        self.cut();
        if end > self.position.next {
            (self.position.next, self.first_offset) = (end, end);
            // It goes with the last chunk, if that has not left yet.
            if let Some(last) = self.ready.pop_back() {
                (self.bytes, self.first_offset) = (last.bytes, last.origin.line as i64);
            }
            self.push_chunk();
        }
    }

    pub(super) fn push_chunk(&mut self) {
        let position = serde_json::to_value(self.position).expect("a position is JSON");
        self.ready.push_back(Chunk {
            bytes: std::mem::take(&mut self.bytes),
            format: Format::JsonLines,
            origin: Origin { source: self.name.clone(), line: self.first_offset as u64, offset: 0 },
            cursor: Some(Cursor { key: self.key.clone(), position }),
        });
    }
}

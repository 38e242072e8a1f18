//! The records that a simulation delivers.

use std::collections::HashSet;

use anyhow::Result;
use samewise_core::contract::Terms;
use samewise_core::id::EventId;
use samewise_core::manifest::InputKind;
use samewise_core::time::Timestamp;

use crate::connect::Chunk;
use crate::decode::Format;
use crate::engine::Input;

/// Valid records with distinct ids.
#[derive(Default)]
pub(crate) struct Sample {
    pub(super) partitions: Vec<Partition>,
    pub(super) records: Vec<SampledRecord>,
    ids: HashSet<EventId>,
    /// How many records were repeats, or broke their contract.
    pub(super) left_out: usize,
}

pub(super) struct Partition {
    pub(super) input: &'static str,
    /// Its number among those of its input.
    pub(super) number: usize,
    pub(super) kind: InputKind,
    pub(super) terms: Terms,
}

pub(super) struct SampledRecord {
    pub(super) partition: usize,
    pub(super) time: Timestamp,
    pub(super) format: std::rc::Rc<Format>,
    pub(super) bytes: Vec<u8>,
}

impl Sample {
    /// Adds a partition of `input`, with the first `most` records of `chunks`. Returns whether it had more.
    pub(crate) fn add(
        &mut self,
        input: &Input,
        chunks: impl Iterator<Item = Result<Chunk>>,
        most: usize,
    ) -> Result<bool> {
        let number = self.partitions.iter().filter(|partition| partition.input == input.name).count();
        self.partitions.push(Partition { input: input.name, number, kind: input.kind, terms: input.terms });
        let (partition, mut room) = (self.partitions.len() - 1, most);
        for chunk in chunks {
            let Chunk { bytes, format, .. } = chunk?;
            let (spans, format) = (format.records(&bytes), std::rc::Rc::new(format));
            let events = input.gate.borrow().identify(&input.decoder.decode(&format, &bytes));
            let (taken, before) = (spans.len().min(room), self.records.len());
            for (index, id, time) in events.into_iter().take_while(|(index, ..)| *index < taken) {
                if self.ids.insert(id) {
                    let bytes = bytes[spans[index].clone()].to_vec();
                    self.records.push(SampledRecord { partition, time, format: format.clone(), bytes });
                }
            }
            self.left_out += taken - (self.records.len() - before);
            room -= taken;
            if taken < spans.len() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn partition_of(&self, record: usize) -> &Partition {
        &self.partitions[self.records[record].partition]
    }

    /// Whether two records can arrive in one epoch.
    pub(super) fn go_together(&self, one: usize, other: usize) -> bool {
        let (one, other) = (&self.records[one], &self.records[other]);
        one.partition == other.partition && one.format == other.format
    }
}

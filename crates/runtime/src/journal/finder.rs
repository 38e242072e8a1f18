//! Finds a record in the journal.

use anyhow::Result;
use samewise_core::case::Place;

use super::Journal;
use crate::epoch::{Record, Records};

/// Looks records up by their place. It keeps the last few epochs unpacked, as places come in clusters.
pub(crate) struct RecordFinder<'a> {
    journal: &'a Journal,
    recent: Vec<Records>,
}

impl<'a> RecordFinder<'a> {
    const KEPT: usize = 8;

    pub(crate) fn new(journal: &'a Journal) -> Self {
        RecordFinder { journal, recent: vec![] }
    }

    /// Like [`RecordFinder::find`], but a record that has been pruned is `None`.
    pub(crate) fn find_kept(&mut self, place: Place) -> Result<Option<Record>> {
        let is_kept = place.epoch() > self.journal.head.pruned
            || self.journal.row("SELECT 1 FROM epochs WHERE seq = ?", [place.epoch()], |_| Ok(()))?.is_some();
        is_kept.then(|| self.find(place)).transpose()
    }

    pub(crate) fn find(&mut self, place: Place) -> Result<Record> {
        let records = match self.recent.iter().position(|records| records.seq == place.epoch()) {
            Some(at) => self.recent.remove(at),
            None => Records::of(&self.journal.epoch(place.epoch())?)?,
        };
        self.recent.truncate(Self::KEPT - 1);
        self.recent.insert(0, records);
        self.recent[0].get(place.index())
    }
}

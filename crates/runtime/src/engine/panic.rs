//! What is said when the pipeline panics.

use std::fmt;

use anyhow::anyhow;
use samewise_core::case::Place;
use samewise_core::id::EventId;

use super::Engine;
use crate::epoch::{Epoch, Record, Records};

/// A panic in a user's closure.
#[derive(Debug, thiserror::Error)]
pub(crate) struct Panicked {
    operator: &'static str,
    pub(crate) event: EventId,
    pub(crate) place: Option<Place>,
    /// Known at first only if it is in the epoch that failed, which the journal never gets.
    pub(crate) record: Option<String>,
}

impl Engine {
    pub(super) fn panicked(&self, epoch: Option<&Epoch>) -> anyhow::Error {
        let Some((operator, event)) = self.wiring.host.blamed() else {
            return anyhow!("the pipeline panicked; nothing of this epoch was stored");
        };
        let place = self.place_of(event);
        let here = epoch.zip(place).filter(|(epoch, place)| place.epoch() == epoch.seq);
        let record = here.and_then(|(epoch, place)| Records::of(epoch).ok()?.get(place.index()).ok());
        Panicked { operator, event, place, record: record.as_ref().map(Record::to_string) }.into()
    }
}

impl fmt::Display for Panicked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` panicked on the event {}; nothing of this epoch was stored", self.operator, self.event)?;
        self.record.iter().try_for_each(|record| write!(f, "\n  record  {record}"))
    }
}

//! Keeps the latest event of each period.

use serde::{Deserialize, Serialize};

use crate::item::{Item, Stamp};
use crate::site::Site;
use crate::slot::{Emitted, Operator};
use crate::span::Span;
use crate::state::{Pending, State};
use crate::stored::Stored;
use crate::time::Timestamp;

/// The latest event of the current period, stamped with the period's end.
#[derive(Serialize, Deserialize)]
pub struct Sample<T> {
    latest: Option<(Stamp, T)>,
}

impl<T> Default for Sample<T> {
    fn default() -> Self {
        Sample { latest: None }
    }
}

impl<T: Stored> State for Sample<T> {
    fn pending(&self) -> Pending {
        let next_due = self.latest.as_ref().map(|(stamp, _)| stamp.time);
        Pending { open: next_due.iter().len(), next_due, ..Pending::default() }
    }
}

impl<T: Stored> Operator<Item<T>, Span> for Sample<T> {
    type Out = T;

    fn step(&mut self, _: &Site, item: Item<T>, period: &Span, out: &mut Emitted<T>) {
        let now = item.time().unwrap_or(Timestamp::MAX);
        if let Some((stamp, value)) = self.latest.take_if(|(stamp, _)| stamp.time <= now) {
            out.event(stamp, value);
        }
        if let Some((stamp, value)) = out.pass_progress(item) {
            self.latest =
                Some((Stamp { branch: stamp.branch, ..Stamp::due(now.floor(*period) + *period, stamp.id) }, value));
        }
    }
}

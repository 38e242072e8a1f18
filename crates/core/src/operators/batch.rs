//! Gathers events until there are enough, or the first has waited long enough.

use serde::{Deserialize, Serialize};

use crate::host::Cause;
use crate::item::{Item, Stamp};
use crate::site::Site;
use crate::slot::{Emitted, Operator};
use crate::span::Span;
use crate::state::{Pending, State};
use crate::stored::Stored;
use crate::time::Timestamp;

/// The open batch, stamped with the time at which it falls due.
#[derive(Serialize, Deserialize)]
pub struct Batch<T> {
    open: Option<(Stamp, Vec<T>)>,
}

impl<T> Default for Batch<T> {
    fn default() -> Self {
        Batch { open: None }
    }
}

impl<T: Stored> State for Batch<T> {
    fn pending(&self) -> Pending {
        let next_due = self.open.as_ref().map(|(stamp, _)| stamp.time);
        Pending { open: next_due.iter().len(), next_due, ..Pending::default() }
    }
}

impl<T: Stored> Operator<Item<T>, (usize, Span)> for Batch<T> {
    type Out = Vec<T>;

    fn step(&mut self, site: &Site, item: Item<T>, (size, wait): &(usize, Span), out: &mut Emitted<Vec<T>>) {
        let now = item.time().unwrap_or(Timestamp::MAX);
        if let Some((stamp, batch)) = self.open.take_if(|(stamp, _)| stamp.time <= now) {
            out.event(stamp, batch);
        }
        let Some((event, value)) = out.pass_progress(item) else { return };
        let (stamp, batch) = self.open.get_or_insert_with(|| (Stamp::due(now + *wait, site.begin(&event.id)), vec![]));
        site.link(stamp.id, || Cause::Event(event.id));
        batch.push(value);
        if let Some((stamp, batch)) = self.open.take_if(|(_, batch)| batch.len() >= *size) {
            out.event(Stamp { time: now, rank: event.rank, ..stamp }, batch);
        }
    }
}

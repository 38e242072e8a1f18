//! Windows that lie back to back: of one size, or by the calendar.

use serde::{Deserialize, Serialize};

use super::window::Window;
use crate::host::Cause;
use crate::id::EventId;
use crate::item::{Item, Stamp};
use crate::site::Site;
use crate::slot::{Emitted, Operator};
use crate::span::Span;
use crate::state::{Pending, State};
use crate::stored::{Key, KeyMap, Stored};
use crate::time::Timestamp;
use crate::zone::{Period, Zone};

/// The open window of each key. Events come in order, so all share one start and end.
#[derive(Serialize, Deserialize)]
#[serde(bound = "K: Key, A: Stored")]
pub struct Tumbling<K, A> {
    pub(super) start: Timestamp,
    pub(super) end: Timestamp,
    open: KeyMap<K, (EventId, A)>,
}

impl<K, A> Default for Tumbling<K, A> {
    fn default() -> Self {
        Tumbling::between(Timestamp::MIN, Timestamp::MIN)
    }
}

impl<K: Key, A: Stored> State for Tumbling<K, A> {
    fn pending(&self) -> Pending {
        let open = self.open.len();
        Pending { open, keys: open, next_due: (open > 0).then_some(self.end), ..Pending::default() }
    }
}

/// Divides time into windows.
pub trait Grid {
    /// The start and the end of the window that holds `time`.
    fn bounds(&self, time: Timestamp) -> (Timestamp, Timestamp);
}

impl Grid for Span {
    fn bounds(&self, time: Timestamp) -> (Timestamp, Timestamp) {
        let start = time.floor(*self);
        (start, start + *self)
    }
}

/// The periods of a zone, by its name.
impl Grid for (Period, &str) {
    fn bounds(&self, time: Timestamp) -> (Timestamp, Timestamp) {
        Zone::named(self.1).expect("the build checked the name").bounds(self.0, time)
    }
}

impl<K, A> Tumbling<K, A> {
    pub(super) fn between(start: Timestamp, end: Timestamp) -> Self {
        Tumbling { start, end, open: KeyMap::default() }
    }
}

impl<K: Key, A: Default> Tumbling<K, A> {
    pub(super) fn close(&mut self, site: &Site, out: &mut Emitted<Window<K, A>>) {
        let (start, end) = (self.start, self.end);
        // Taken rather than drained: the table of one crowded window would slow every later one.
        for (key, (id, value)) in std::mem::take(&mut self.open).sorted_unstable_by(|a, _, b, _| a.cmp(b)) {
            out.event(site.by_key(Stamp::due(end, id), &key), Window { key, start, end, value });
        }
    }

    #[inline]
    pub(super) fn add<T>(&mut self, site: &Site, stamp: Stamp, (key, value): (K, T), add: &impl Fn(&mut A, T)) {
        let (id, total) = self
            .open
            .entry(key)
            .or_insert_with_key(|key| (site.begin_window(&(key, self.start), stamp.id), A::default()));
        site.link(*id, || Cause::Event(stamp.id));
        site.run(stamp.id, || add(total, value));
    }
}

impl<K: Key, T, A: Stored + Default, G: Grid, Add: Fn(&mut A, T)> Operator<Item<(K, T)>, (G, Add)> for Tumbling<K, A> {
    type Out = Window<K, A>;

    #[inline]
    fn step(&mut self, site: &Site, item: Item<(K, T)>, (grid, add): &(G, Add), out: &mut Emitted<Self::Out>) {
        if item.time().is_none_or(|time| time >= self.end) && !self.open.is_empty() {
            let keys = self.open.len();
            self.close(site, out);
            self.open.reserve(keys);
        }
        let Some((stamp, event)) = out.pass_progress(item) else { return };
        if self.open.is_empty() {
            (self.start, self.end) = grid.bounds(stamp.time);
        }
        self.add(site, stamp, event, add);
    }
}

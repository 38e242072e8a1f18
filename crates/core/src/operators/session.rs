//! Windows that close after a quiet spell.

use std::collections::BTreeSet;

use indexmap::map::Entry;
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

/// The open session of each key.
#[derive(Serialize, Deserialize)]
#[serde(bound = "K: Key, A: Stored")]
pub struct Sessions<K, A> {
    open: KeyMap<K, Session<A>>,
    /// One entry for each session, no later than its end. It is moved when it falls due, not on every event.
    due: BTreeSet<(Timestamp, K)>,
    /// No later than the first entry of `due`, so that most events need not look there.
    next_due: Timestamp,
}

#[derive(Serialize, Deserialize)]
struct Session<A> {
    id: EventId,
    start: Timestamp,
    end: Timestamp,
    value: A,
}

impl<K, A> Default for Sessions<K, A> {
    fn default() -> Self {
        Sessions { open: KeyMap::default(), due: BTreeSet::new(), next_due: Timestamp::MAX }
    }
}

impl<K: Key, A: Stored> State for Sessions<K, A> {
    fn pending(&self) -> Pending {
        let open = self.open.len();
        Pending { open, keys: open, next_due: (open > 0).then_some(self.next_due), ..Pending::default() }
    }
}

impl<K: Key, A: Default> Sessions<K, A> {
    #[inline]
    pub(super) fn close_until(&mut self, now: Timestamp, mut closed: impl FnMut(Stamp, Window<K, A>)) {
        if now < self.next_due {
            return;
        }
        while self.due.first().is_some_and(|(due, _)| *due <= now) {
            let (due, key) = self.due.pop_first().expect("there is a first entry");
            let index = self.open.get_index_of(&key).expect("each entry has its session");
            if self.open[index].end > due {
                self.due.insert((self.open[index].end, key));
            } else if let Some((_, Session { id, start, end, value })) = self.open.swap_remove_index(index) {
                closed(Stamp::due(end, id), Window { key, start, end, value });
            }
        }
        self.next_due = self.due.first().map_or(Timestamp::MAX, |(due, _)| *due);
    }

    /// Opens the session of `key`, or keeps it open, until `gap` after `now`.
    #[inline]
    pub(super) fn extend(&mut self, site: &Site, key: K, now: Timestamp, gap: Span) -> (EventId, &mut A) {
        let end = now + gap;
        let session = match self.open.entry(key) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let id = site.begin(&(entry.key(), now));
                self.due.insert((end, entry.key().clone()));
                self.next_due = self.next_due.min(end);
                entry.insert(Session { id, start: now, end, value: A::default() })
            }
        };
        session.end = session.end.max(end);
        (session.id, &mut session.value)
    }
}

impl<K: Key, T, A: Stored + Default, Add: Fn(&mut A, T)> Operator<Item<(K, T)>, (Span, Add)> for Sessions<K, A> {
    type Out = Window<K, A>;

    #[inline]
    fn step(&mut self, site: &Site, item: Item<(K, T)>, (gap, add): &(Span, Add), out: &mut Emitted<Self::Out>) {
        self.close_until(item.time().unwrap_or(Timestamp::MAX), |stamp, window| {
            out.event(site.by_key(stamp, &window.key), window)
        });
        let Some((stamp, (key, value))) = out.pass_progress(item) else { return };
        let (id, total) = self.extend(site, key, stamp.time, *gap);
        site.link(id, || Cause::Event(stamp.id));
        site.run(stamp.id, || add(total, value));
    }
}

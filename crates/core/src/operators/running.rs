//! A value per key that is passed on as it changes, and dropped after a quiet spell.

use serde::{Deserialize, Serialize};

use super::session::Sessions;
use crate::host::Cause;
use crate::item::Item;
use crate::shapes::Entry;
use crate::site::Site;
use crate::slot::{Emitted, Operator};
use crate::span::Span;
use crate::state::{Pending, State};
use crate::stored::{Key, Stored};
use crate::time::Timestamp;

/// Each key's total so far: a session that gives nothing when it closes.
#[derive(Serialize, Deserialize)]
#[serde(bound = "K: Key, A: Stored")]
pub struct Running<K, A>(Sessions<K, A>);

impl<K, A> Default for Running<K, A> {
    fn default() -> Self {
        Running(Sessions::default())
    }
}

impl<K: Key, A: Stored> State for Running<K, A> {
    fn pending(&self) -> Pending {
        Pending { keys: self.0.pending().keys, ..Pending::default() }
    }
}

impl<K: Key, A: Default> Running<K, A> {
    #[inline]
    fn update<T, U>(
        &mut self,
        site: &Site,
        (item, keep): (Item<(K, T)>, Span),
        out: &mut Emitted<Entry<K, U>>,
        update: impl FnOnce(&mut A, T) -> Option<U>,
    ) {
        // On the arrival clock, answers and rulings still come after the end, and must find their key.
        if let Some(now) = item.time().or((!site.on_arrival).then_some(Timestamp::MAX)) {
            self.0.close_until(now, |_, _| {});
        }
        let Some((stamp, (key, event))) = out.pass_progress(item) else { return };
        let (so_far, held) = self.0.extend(site, key.clone(), stamp.time, keep);
        site.link(so_far, || Cause::Event(stamp.id));
        site.link(stamp.id, || Cause::Event(so_far));
        if let Some(value) = site.run(stamp.id, || update(held, event)) {
            out.event(stamp, Entry { key, value });
        }
    }
}

impl<K: Key, T, A: Stored + Default + Clone, Add: Fn(&mut A, T)> Operator<Item<(K, T)>, (Span, Add)> for Running<K, A> {
    type Out = Entry<K, A>;

    #[inline]
    fn step(&mut self, site: &Site, item: Item<(K, T)>, (keep, add): &(Span, Add), out: &mut Emitted<Self::Out>) {
        self.update(site, (item, *keep), out, |total, event| {
            add(total, event);
            Some(total.clone())
        });
    }
}

/// Each key's highest version so far.
#[derive(Serialize, Deserialize)]
#[serde(bound = "K: Key, V: Key")]
pub struct Latest<K, V>(Running<K, Option<[V; 1]>>);

impl<K, V> Default for Latest<K, V> {
    fn default() -> Self {
        Latest(Running::default())
    }
}

impl<K: Key, V: Key> State for Latest<K, V> {
    fn pending(&self) -> Pending {
        self.0.pending()
    }
}

impl<K: Key, T, V: Key, F: Fn(&T) -> V> Operator<Item<(K, T)>, (Span, F)> for Latest<K, V> {
    type Out = Entry<K, T>;

    #[inline]
    fn step(&mut self, site: &Site, item: Item<(K, T)>, (keep, version): &(Span, F), out: &mut Emitted<Self::Out>) {
        self.0.update(site, (item, *keep), out, |highest, event| {
            // In an array, since a checkpoint cannot tell `Some(None)` from `None`.
            let version = Some([version(&event)]);
            (version > *highest).then(|| {
                *highest = version;
                event
            })
        });
    }
}

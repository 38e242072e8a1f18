//! Decides on events with a view at hand. It reads the view's changes and the events already merged.

use serde::{Deserialize, Serialize};

use crate::decision::Decision;
use crate::host::Cause;
use crate::id::EventId;
use crate::item::Item;
use crate::shapes::{Either, Entry};
use crate::site::Site;
use crate::slot::{Emitted, Operator};
use crate::state::{Pending, State};
use crate::stored::{Key, KeyMap, Stored};

/// The view as it stands, with the change that gave each key its value.
#[derive(Serialize, Deserialize)]
#[serde(bound = "K: Key, P: Stored")]
pub struct DecideWithView<K, P> {
    view: KeyMap<K, (EventId, P)>,
}

type Input<K, P, T> = Item<Either<Entry<K, Option<P>>, (K, T)>>;

impl<K, P> Default for DecideWithView<K, P> {
    fn default() -> Self {
        DecideWithView { view: KeyMap::default() }
    }
}

impl<K: Key, P: Stored> State for DecideWithView<K, P> {
    fn pending(&self) -> Pending {
        Pending { keys: self.view.len(), ..Pending::default() }
    }
}

impl<K: Key, P: Stored + Default, T, U, F: Fn(T, &P) -> Decision<U>> Operator<Input<K, P, T>, F>
    for DecideWithView<K, P>
{
    type Out = U;

    #[inline]
    fn step(&mut self, site: &Site, item: Input<K, P, T>, decide: &F, out: &mut Emitted<U>) {
        let Some((stamp, event)) = out.pass_progress(item) else { return };
        match event {
            Either::Left(Entry { key, value: Some(value) }) => _ = self.view.insert(key, (stamp.id, value)),
            Either::Left(Entry { key, value: None }) => _ = self.view.swap_remove(&key),
            Either::Right((key, event)) => {
                let decision = site.run(stamp.id, || match self.view.get(&key) {
                    Some((change, value)) => {
                        site.link(stamp.id, || Cause::Reference(*change));
                        decide(event, value)
                    }
                    None => decide(event, &P::default()),
                });
                if let Some((stamp, value)) = site.settle(stamp, decision) {
                    out.event(stamp, value);
                }
            }
        }
    }
}

//! Decisions with state per key.

use serde::{Deserialize, Serialize};

use crate::decision::Decision;
use crate::item::Item;
use crate::site::Site;
use crate::slot::{Emitted, Operator};
use crate::state::{Pending, State};
use crate::stored::{Key, KeyMap, Stored};

/// The state of each key.
#[derive(Serialize, Deserialize)]
#[serde(bound = "K: Key, S: Stored")]
pub struct Decide<K, S> {
    states: KeyMap<K, S>,
}

impl<K, S> Default for Decide<K, S> {
    fn default() -> Self {
        Decide { states: KeyMap::default() }
    }
}

impl<K: Key, S: Stored> State for Decide<K, S> {
    fn pending(&self) -> Pending {
        Pending { keys: self.states.len(), ..Pending::default() }
    }
}

impl<K: Key, T, S: Stored + Default, U, F: Fn(&mut S, T) -> Decision<U>> Operator<Item<(K, T)>, F> for Decide<K, S> {
    type Out = U;

    #[inline]
    fn step(&mut self, site: &Site, item: Item<(K, T)>, decide: &F, out: &mut Emitted<U>) {
        let Some((stamp, (key, value))) = out.pass_progress(item) else { return };
        let entry = self.states.entry(key);
        let index = entry.index();
        let decision = site.run(stamp.id, || decide(entry.or_default(), value));
        if decision.forgets {
            self.states.swap_remove_index(index);
        }
        if let Some((stamp, value)) = site.settle(stamp, decision) {
            out.event(stamp, value);
        }
    }
}

//! Windows of one size that overlap.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::tumbling::Tumbling;
use super::window::Window;
use crate::item::Item;
use crate::site::Site;
use crate::slot::{Emitted, Operator};
use crate::span::Span;
use crate::state::{Pending, State};
use crate::stored::{Key, Stored};

/// The windows that hold the last event, oldest first.
#[derive(Serialize, Deserialize)]
#[serde(bound = "K: Key, A: Stored")]
pub struct Sliding<K, A> {
    windows: VecDeque<Tumbling<K, A>>,
}

impl<K, A> Default for Sliding<K, A> {
    fn default() -> Self {
        Sliding { windows: VecDeque::new() }
    }
}

impl<K: Key, A: Stored> State for Sliding<K, A> {
    /// This takes a step for each window that an event is in, as every event does.
    fn pending(&self) -> Pending {
        // The oldest window has every key that a later one has.
        let oldest = self.windows.front().map(State::pending).unwrap_or_default();
        Pending { open: self.windows.iter().map(|window| window.pending().open).sum(), ..oldest }
    }
}

impl<K: Key, T: Clone, A: Stored + Default, Add: Fn(&mut A, T)> Operator<Item<(K, T)>, ((Span, Span), Add)>
    for Sliding<K, A>
{
    type Out = Window<K, A>;

    #[inline]
    fn step(&mut self, site: &Site, item: Item<(K, T)>, logic: &((Span, Span), Add), out: &mut Emitted<Self::Out>) {
        let ((size, step), add) = logic;
        while let Some(mut window) = self.windows.pop_front_if(|window| item.time().is_none_or(|now| now >= window.end))
        {
            window.close(site, out);
        }
        let Some((stamp, (key, value))) = out.pass_progress(item) else { return };
        let first = || (stamp.time - *size).floor(*step);
        let mut last = self.windows.back().map_or_else(first, |window| window.start);
        while stamp.time - last >= *step {
            last = last + *step;
            self.windows.push_back(Tumbling::between(last, last + *size));
        }
        for window in &mut self.windows {
            window.add(site, stamp, (key.clone(), value.clone()), add);
        }
    }
}

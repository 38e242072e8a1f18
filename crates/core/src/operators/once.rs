//! Finds the duplicates and conflicts among events that different members have read.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::case::CaseKind;
use crate::content;
use crate::contract::Contract;
use crate::decision::evidence_of;
use crate::item::Item;
use crate::site::Site;
use crate::slot::{Emitted, Operator};
use crate::state::{Pending, State};
use crate::stored::KeyMap;
use crate::time::Timestamp;

/// The ids that fall to this member, for as long as their contract has them remembered.
#[derive(Default, Serialize, Deserialize)]
pub struct Once {
    contents: KeyMap<[u64; 2], u64>,
    /// Oldest first, each after its time in microseconds.
    ages: VecDeque<(i64, [u64; 2])>,
}

impl State for Once {
    fn pending(&self) -> Pending {
        Pending { keys: self.ages.len(), ..Pending::default() }
    }
}

impl<T: Contract> Operator<Item<T>, ()> for Once {
    type Out = T;

    fn step(&mut self, site: &Site, item: Item<T>, (): &(), out: &mut Emitted<T>) {
        let horizon = item.time().unwrap_or(Timestamp::MIN) - T::TERMS.late - T::TERMS.remember_ids;
        while let Some((_, id)) = self.ages.pop_front_if(|(time, _)| *time < horizon.as_micros()) {
            self.contents.swap_remove(&id);
        }
        let Some((stamp, event)) = out.pass_progress(item) else { return };
        let content = content::hash(&event).expect("the gate has hashed it");
        match self.contents.get(&stamp.id.0) {
            Some(first) if *first == content => {}
            Some(_) => {
                let reason = "another member has read its id, with other content".to_owned();
                site.raise(stamp.id, CaseKind::Conflict, reason, evidence_of(&event));
            }
            None => {
                self.contents.insert(stamp.id.0, content);
                self.ages.push_back((stamp.time.as_micros(), stamp.id.0));
                out.event(stamp, event);
            }
        }
    }
}

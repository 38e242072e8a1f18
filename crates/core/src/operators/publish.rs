//! Holds a system's own facts to their contract.

use serde::{Deserialize, Serialize};

use crate::case::CaseKind;
use crate::contract::Contract;
use crate::decision::evidence_of;
use crate::item::Item;
use crate::site::Site;
use crate::slot::{Emitted, Operator};
use crate::state::{Pending, State};

/// Sets aside the facts that their receivers would.
#[derive(Default, Serialize, Deserialize)]
pub struct Publish {}

impl State for Publish {
    fn pending(&self) -> Pending {
        Pending::default()
    }
}

impl<T: Contract> Operator<Item<T>, ()> for Publish {
    type Out = T;

    fn step(&mut self, site: &Site, item: Item<T>, (): &(), out: &mut Emitted<T>) {
        let Some((stamp, fact)) = out.pass_progress(item) else { return };
        match site.run(stamp.id, || fact.validate()) {
            Ok(()) => out.event(stamp, fact),
            Err(reason) => site.raise(stamp.id, CaseKind::Invalid, reason, evidence_of(&fact)),
        }
    }
}

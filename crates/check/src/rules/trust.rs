//! What is excused at a point of the walk, because of how it was reached.

use super::known::{CHECKPOINT, IN_ORDER, Known};
use super::{NameFacts, Owner};
use crate::PROBE_CRATE;
use crate::code::{Item, Name};
use crate::hazard::{Hazard, Hazards};

/// Trust passes down from caller to callee, and ends where the user's code begins.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Trust {
    excused: Hazards,
    /// Whether this is the engine or a logger at its own work, which is excused everything.
    internal: bool,
    order: TableOrder,
}

/// What becomes of the order in which a hash table is walked.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
enum TableOrder {
    #[default]
    Unknown,
    /// It becomes the order of a stream.
    Promised,
    /// It goes into a checkpoint, and is lost when the table is loaded again.
    Forgotten,
}

impl Trust {
    pub(super) fn excuses(self, hazard: Hazard) -> bool {
        match (hazard, self.order) {
            (Hazard::HashOrder, TableOrder::Promised) if self.internal => false,
            (Hazard::HashOrder, TableOrder::Forgotten) => true,
            _ => self.internal || self.excused.contains(hazard),
        }
    }

    pub(super) fn is_internal(self) -> bool {
        self.internal
    }

    /// The trust at a site in `item` that belongs to `owner`.
    pub(super) fn at(self, item: &Item, owner: Owner) -> Trust {
        match owner {
            Owner::User => self.users(),
            Owner::Engine => self.engines(),
            Owner::Library if item.name.krate() == PROBE_CRATE => self.revoked(),
            Owner::Library | Owner::Plumbing => self,
        }
    }

    /// The trust inside the item `name`, when it is reached with this trust.
    pub(super) fn inside(self, name: &Name, facts: NameFacts) -> Trust {
        // A function that is called through one of these shims was handed over by someone else.
        let handed_over = || name.is_in("core::ops::function");
        let trust = match facts.owner {
            Owner::User => return self.users(),
            Owner::Engine => return self.engines(),
            _ if facts.known == Known::Logging => return Trust::default().engines(),
            _ if name.of_trait == CHECKPOINT && name.last() == "save" => Trust::ordered(TableOrder::Forgotten),
            Owner::Library if name.is_in(IN_ORDER) => Trust::ordered(TableOrder::Promised),
            // Each line of the probe has an owner of its own.
            Owner::Library if name.krate() == PROBE_CRATE => self,
            Owner::Library if self.internal => self.revoked(),
            Owner::Plumbing if self.internal && handed_over() => self.revoked(),
            Owner::Library | Owner::Plumbing => self,
        };
        let seed: &[Hazard] = if facts.looks_up_by_hash { &[Hazard::HashSeed] } else { &[] };
        let trusted = if let Known::Trusted(hazards) = facts.known { hazards } else { &[] };
        Trust { excused: trust.excused.with(seed).with(trusted), ..trust }
    }

    fn ordered(order: TableOrder) -> Trust {
        Trust { order, ..Trust::default() }
    }

    fn revoked(self) -> Trust {
        Trust::ordered(self.order)
    }

    fn engines(self) -> Trust {
        Trust { internal: true, ..self.revoked() }
    }

    /// The user's code is held to its order anyway. Dropping the promise spares walking that code twice.
    fn users(self) -> Trust {
        if self.order == TableOrder::Promised { Trust::default() } else { self.revoked() }
    }
}

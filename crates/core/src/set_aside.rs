//! Events that a person has ruled out because the pipeline panics on them. Each is dropped where it next appears.

use crate::case::{Case, CaseKind};
use crate::host::{Host, RuledOut};
use crate::id::{EventId, Namespace};
use crate::item::Item;

impl Host {
    /// Sets `event` aside from now on.
    pub fn rule_out(&self, event: EventId, reason: String) {
        self.facts().ruled_out.push(RuledOut { event, reason: Some(reason) });
    }

    #[inline]
    pub(crate) fn has_ruled_out(&self) -> bool {
        !self.0.facts.borrow().ruled_out.is_empty()
    }

    /// Whether `item` is an event that has been ruled out, which the caller must then drop.
    #[inline]
    pub(crate) fn sets_aside<T>(&self, at: &str, item: &Item<T>) -> bool {
        matches!(item, Item::Event(stamp, _) if self.sets_aside_event(at, stamp.id))
    }

    /// Whether `event` has been ruled out, so that the caller must drop it.
    #[inline]
    pub fn sets_aside_event(&self, at: &str, event: EventId) -> bool {
        self.has_ruled_out() && self.raise_if_ruled_out(at, event)
    }

    #[cold]
    fn raise_if_ruled_out(&self, at: &str, event: EventId) -> bool {
        let mut facts = self.facts();
        let Some(ruled) = facts.ruled_out.iter_mut().find(|ruled| ruled.event == event) else { return false };
        if let Some(reason) = ruled.reason.take() {
            let (id, kind, at) = (Namespace::new("ruled out").child(event, 0), CaseKind::RuledOut, at.to_owned());
            self.raise(Case { id, kind, at, reason, event: Some(event), evidence: None, place: None, earlier: None });
        }
        true
    }
}

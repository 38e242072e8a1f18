//! What the effects have to do next.

use samewise_core::time::Timestamp;

use super::Effects;
use super::turn::MOST_OUTSTANDING;
use crate::epoch::Step;

impl Effects {
    /// When an attempt can next start, though no reply comes.
    pub(crate) fn next_attempt(&self) -> Option<Timestamp> {
        self.desks()
            .filter_map(|(_, declared, desk)| desk.upcoming(&declared.policy).next().map(|(time, _)| time))
            .min()
    }

    /// The attempts of one effect that can start `now`.
    pub(crate) fn due_attempts(&self, now: Timestamp) -> Option<Step> {
        self.desks().find_map(|(name, declared, desk)| {
            let due = desk.upcoming(&declared.policy).take_while(|(time, _)| *time <= now);
            let attempts: Vec<_> = due.map(|(_, attempt)| attempt).collect();
            (!attempts.is_empty()).then(|| Step::Attempts { effect: name.to_owned(), attempts })
        })
    }

    /// Whether a request waits for any next epoch, to be answered as withheld.
    pub(crate) fn has_withheld(&self) -> bool {
        self.desks().any(|(_, _, desk)| !desk.withheld.is_empty())
    }

    /// Whether an effect that is `best_effort`, or is not, has a call under way or, unless `is_stopping`, to make.
    pub(crate) fn has_work(&self, best_effort: bool, is_stopping: bool) -> bool {
        let mut desks = self.desks().filter(|(_, declared, _)| declared.best_effort == best_effort);
        desks.any(|(_, declared, desk)| {
            desk.under_way() > 0 || (!is_stopping && desk.upcoming(&declared.policy).next().is_some())
        })
    }

    /// Why no more records should be read for now, and whether that will pass without a person.
    pub(crate) fn backlog(&self) -> Option<(String, bool)> {
        let (name, ..) =
            self.desks().find(|(_, declared, desk)| !declared.best_effort && desk.backlog() >= MOST_OUTSTANDING)?;
        let why = format!("over {MOST_OUTSTANDING} requests of `{name}` wait for `resume` or for a ruling");
        Some((why, self.has_work(false, false)))
    }
}

//! What is kept of effects and reviews between epochs, and what can be read from it.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use samewise_core::id::EventId;
use samewise_core::stored::KeyMap;
use samewise_core::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::Effects;
use super::desk::Desk;
use super::ports::Declared;
use super::request::Request;
use super::reviews::Review;
use crate::epoch::EffectsFrom;
use crate::summary::EffectSummary;

/// What a checkpoint holds of effects and reviews. Part of the stored format.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Ledger {
    pub(super) desks: BTreeMap<String, Desk>,
    /// The cases that wait for a person, oldest first.
    pub(super) reviews: KeyMap<EventId, Review>,
    /// The clock of the state folder's first epoch.
    pub(super) began: Option<Timestamp>,
    pub(super) from: Option<EffectsFrom>,
    /// The clock of the last epoch.
    pub(super) reached: Timestamp,
    /// After a restore, the time of which the state folder knows nothing: any request may have been sent in it.
    pub(super) gap: Option<Range<Timestamp>>,
}

/// A request that is not concluded.
pub(crate) struct Unanswered<'a> {
    pub(crate) effect: &'static str,
    pub(crate) id: EventId,
    /// As JSON.
    pub(crate) body: &'a str,
    pub(crate) made: Timestamp,
    pub(crate) was_attempted: bool,
}

impl Effects {
    /// Takes the place of a fresh ledger. Desks go by name.
    pub(crate) fn restore(&mut self, mut saved: Ledger) -> Result<()> {
        for (name, mut desk) in std::mem::take(&mut saved.desks) {
            let mut requests = desk.requests().chain(&desk.withheld);
            if !self.ports.effects.contains_key(&*name) {
                ensure!(
                    requests.next().is_none(),
                    "the effect `{name}` has outstanding requests, and is not in this build"
                );
                continue;
            }
            let fits = requests.try_for_each(|request| (self.ports.types[&*name].request)(&request.frozen.body));
            fits.with_context(|| format!("an outstanding request of `{name}` does not fit"))?;
            drop(requests);
            desk.reindex();
            self.ledger.desks.insert(name, desk);
        }
        self.ledger = Ledger { desks: std::mem::take(&mut self.ledger.desks), ..saved };
        Ok(())
    }

    pub(super) fn desks(&self) -> impl Iterator<Item = (&'static str, &Declared, &Desk)> {
        self.declared().map(|(name, declared)| (name, declared, &self.ledger.desks[name]))
    }

    pub(crate) fn declared(&self) -> impl Iterator<Item = (&'static str, &Declared)> {
        self.ports.effects.iter().map(|(name, declared)| (*name, declared))
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        self.ports.effects.keys().copied()
    }

    /// The requests that have no answer. After other code has been run over a journal, they include each one that it
    /// makes and the recorded code did not.
    pub(crate) fn unanswered(&self) -> impl Iterator<Item = Unanswered<'_>> {
        self.desks().flat_map(|(effect, _, desk)| {
            desk.requests().map(move |Request { id, frozen, made, tries, history, .. }| Unanswered {
                effect,
                id: *id,
                body: &frozen.body,
                made: *made,
                was_attempted: tries.sends > 0 || !history.is_empty(),
            })
        })
    }

    pub(crate) fn summaries(&self) -> Vec<EffectSummary> {
        self.desks().map(|(name, declared, desk)| desk.summary(name, declared.best_effort)).collect()
    }
}

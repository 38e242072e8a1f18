//! The requests that this build makes and the recorded one did not. Nothing is sent, so they have no answer.

use std::collections::BTreeSet;

use anyhow::Result;
use samewise_core::time::Timestamp;

use super::cells::Likeness;
use super::comparison::Comparison;
use super::tally::Counts;
use super::{DiffSummary, Listing};
use crate::engine::Engine;
use crate::epoch::{Epoch, Outcome};
use crate::summary::EffectSummary;

/// The clocks of the epochs that made requests and departed from the journal. The requests of any other epoch are
/// as recorded, even if they have not been answered yet.
#[derive(Default)]
pub(super) struct Departures(BTreeSet<Timestamp>);

impl Departures {
    pub(super) fn note(&mut self, epoch: &Epoch, outcome: &Outcome) {
        if !outcome.requests.is_empty() && epoch.recorded != Some(outcome.digest()) {
            self.0.insert(epoch.clock);
        }
    }

    /// Lists the new requests as added rows. The journal has only hashes of the old ones, so those are just counted.
    pub(super) fn list(
        &self,
        engine: &Engine,
        recorded: &[EffectSummary],
        listing: &mut Listing,
        summary: &mut DiffSummary,
    ) -> Result<()> {
        let made = engine.wiring.effects.summaries();
        let names: BTreeSet<_> = recorded.iter().chain(&made).map(|effect| &*effect.name).collect();
        for name in names {
            let mut comparison = Comparison::new(listing);
            let output = comparison.output(&format!("(requests of {name})"), Likeness::Exact);
            let mut open = 0;
            for request in engine.wiring.effects.unanswered().filter(|request| request.effect == name) {
                if request.was_attempted || !self.0.contains(&request.made) {
                    open += 1;
                } else {
                    let row = format!("{{\"_id\":\"{}\",\"request\":{}}}", request.id, request.body);
                    comparison.add(output, &row)?;
                }
            }
            let requested = |effects: &[EffectSummary]| {
                effects.iter().find(|effect| effect.name == name).map_or(0, |effect| effect.counts.requested)
            };
            let mut tally = comparison.finish()?.remove(0);
            let (before, after, unanswered) = (requested(recorded), requested(&made), tally.all.added);
            // Requests that are withheld as too old have their answer, so they are in the counts alone.
            let added = unanswered.max(after.saturating_sub(before));
            tally.all = Counts { before, after, added, removed: before + added - after, changed: 0 };
            if unanswered > 0 {
                summary.notes.push(format!(
                    "New or changed requests of {name}, which have no recorded answer: {unanswered}. Nothing was sent, \
                     so the rows that would follow from their answers are missing."
                ));
            }
            if open > 0 {
                summary.notes.push(format!("Requests of {name} that are as recorded, and still open: {open}"));
            }
            summary.same &= tally.all.differences() == 0;
            summary.outputs.push(tally);
        }
        Ok(())
    }
}

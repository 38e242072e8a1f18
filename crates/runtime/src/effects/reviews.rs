//! The cases that wait for a person, and what their rulings do.

use anyhow::{Context, Result, bail};
use samewise_core::case::{Case, CaseKind};
use samewise_core::effect::{Answer, Answered};
use samewise_core::host::Host;
use samewise_core::id::EventId;
use samewise_core::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::Effects;
use super::turn::request_id;
use crate::epoch::{Judgement, Ruling};

/// Part of the stored format.
#[derive(Serialize, Deserialize)]
pub(super) struct Review {
    at: String,
    event: EventId,
    evidence: String,
    since: Timestamp,
}

impl Effects {
    /// Keeps those of an epoch's cases that wait for a person.
    pub(crate) fn note_reviews(&mut self, cases: &[Case], now: Timestamp) {
        for case in cases.iter().filter(|case| case.kind == CaseKind::Undecidable) {
            let (event, evidence) = (case.event.unwrap_or_default(), case.evidence.clone().unwrap_or_default());
            self.ledger.reviews.insert(case.id, Review { at: case.at.clone(), event, evidence, since: now });
        }
    }

    pub(super) fn rule(&mut self, ruling: &Ruling, host: &Host, now: Timestamp) -> Result<()> {
        let Ruling { id, judgement, signature, .. } = ruling;
        let answer = match judgement {
            Judgement::SetAside => {
                host.rule_out(*id, format!("set aside by {}: {}", signature.by, signature.reason));
                return Ok(());
            }
            Judgement::Answer(json) => Some(Answer::Done(json.clone())),
            Judgement::Dismiss => Some(Answer::Dismissed),
            Judgement::Resend | Judgement::Resubmit => None,
        };
        let Some(Review { at, event, evidence, .. }) = self.ledger.reviews.shift_remove(id) else { return Ok(()) };
        if self.ports.types.contains_key(&*at) {
            self.check_judgement(&at, &evidence, judgement)
                .with_context(|| format!("the ruling on {id} does not fit"))?;
        }
        if let Some(mut turn) = self.turn(&at, host, now) {
            turn.rule(request_id(&at, event), answer, signature);
        } else if let Some(answer) = answer {
            let concluded = Answered { request: evidence, answer, ruling: Some(signature.clone()) };
            self.has_answered |= self.ports.deliver(host, now, &at, event, concluded, &[]);
        }
        Ok(())
    }

    /// Refuses a judgement that a case in review, raised by `at`, cannot take.
    pub(crate) fn check_judgement(&self, at: &str, evidence: &str, judgement: &Judgement) -> Result<()> {
        let (types, is_effect) = (self.ports.types.get(at), self.ports.effects.contains_key(at));
        if let Some(types) = types.filter(|_| !is_effect) {
            (types.request)(evidence)
                .with_context(|| format!("the evidence is not what `p.rulings` of `{at}` reads"))?;
        }
        match (judgement, types) {
            (Judgement::Answer(json), Some(types)) => {
                (types.answer)(json).with_context(|| format!("{json} is not an answer that `{at}` can take"))
            }
            (Judgement::Answer(_), None) => {
                bail!("the pipeline does not read the rulings of `{at}`, so --dismiss the case, or add `p.rulings`")
            }
            (Judgement::Resend, _) if !is_effect => bail!("`{at}` is not an effect, so give --answer or --dismiss"),
            (Judgement::Resubmit, _) => bail!("this case is in review, not a reject, so it has no record to resubmit"),
            _ => Ok(()),
        }
    }

    pub(crate) fn in_review(&self) -> usize {
        self.ledger.reviews.len()
    }

    pub(crate) fn oldest_review(&self) -> Option<Timestamp> {
        self.ledger.reviews.first().map(|(_, review)| review.since)
    }
}

//! Tells whoever sent records what became of them, once that is durable.

use samewise_core::case::{CaseKind, Place};
use samewise_core::id::EventId;
use serde::Serialize;

use super::{Epoch, Outcome, Step};

/// Takes the verdict on each record of a chunk, in order. It runs on the thread that commits, so it must be quick. If
/// the run ends before the chunk is committed, it is dropped uncalled.
pub type Receipt = Box<dyn FnOnce(Vec<Verdict>) + Send>;

/// What an input did with a record. Whichever it is, the record is in the journal.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// It is an event of the pipeline.
    Accepted,
    /// An event with its id and content came before.
    Duplicate,
    /// It is among a partition's first events, and is judged once a second time shows roughly when it is.
    Held,
    /// It did not go on.
    SetAside {
        /// The id under which `rejects` lists it.
        case: EventId,
        /// What sort of case it is.
        kind: CaseKind,
        /// Why, in words.
        reason: String,
    },
}

/// Calls the receipt of an epoch that is stored, if it has one.
pub(crate) fn acknowledge(epoch: &mut Epoch, outcome: &Outcome) {
    let (Some(receipt), Step::Records { input, .. }) = (epoch.receipt.take(), &epoch.step) else { return };
    let mut verdicts = vec![if outcome.is_held { Verdict::Held } else { Verdict::Accepted }; outcome.records];
    let is_here = |place: &Place| place.epoch() == epoch.seq;
    for (place, _) in outcome.duplicates.iter().filter(|(place, _)| is_here(place)) {
        verdicts[place.index()] = Verdict::Duplicate;
    }
    for case in outcome.cases.iter().filter(|case| case.at == *input) {
        if let Some(place) = case.place.filter(is_here) {
            verdicts[place.index()] = Verdict::SetAside { case: case.id, kind: case.kind, reason: case.reason.clone() };
        }
    }
    receipt(verdicts);
}

//! Where a run stands, in figures. The journal keeps the latest, so that `status` needs no engine.

use samewise_core::manifest::InputKind;
use samewise_core::time::Timestamp;
use serde::{Deserialize, Serialize};

/// The engine's state in figures. Part of the stored format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Summary {
    pub(crate) inputs: Vec<InputSummary>,
    pub(crate) operators: Vec<OperatorSummary>,
    pub(crate) effects: Vec<EffectSummary>,
    /// How many cases wait for a person, and since when the oldest has.
    pub(crate) in_review: usize,
    pub(crate) oldest_review: Option<Timestamp>,
    /// Whether `--final` has ended time.
    pub(crate) closed: bool,
    /// The Hydro operators that keep the pipeline from being checkpointed.
    pub(crate) hidden_state: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct InputSummary {
    pub(crate) name: String,
    pub(crate) kind: InputKind,
    #[serde(flatten)]
    pub(crate) counts: InputCounts,
    /// Events that wait for stragglers.
    pub(crate) waiting: usize,
    /// Every event before this time has been handled.
    pub(crate) complete_until: Option<Timestamp>,
    /// The source of the partition with the least progress.
    pub(crate) slowest_source: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct OperatorSummary {
    pub(crate) name: String,
    /// Windows and timers.
    pub(crate) open: usize,
    /// Events that wait for another timeline.
    pub(crate) waiting: usize,
    pub(crate) keys: usize,
}

/// How many records an input has had.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct InputCounts {
    pub(crate) read: u64,
    pub(crate) duplicates: u64,
}

/// What an effect has done so far.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct EffectCounts {
    pub(crate) requested: u64,
    pub(crate) attempts: u64,
    pub(crate) done: u64,
    pub(crate) refused: u64,
    /// For a best-effort effect, this includes those in doubt and those that found its backlog full.
    pub(crate) gave_up: u64,
    pub(crate) withheld: u64,
    pub(crate) dismissed: u64,
}

/// An effect in figures. Part of the stored format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct EffectSummary {
    pub(crate) name: String,
    #[serde(flatten)]
    pub(crate) counts: EffectCounts,
    /// Requests that are not concluded, with those in review.
    pub(crate) outstanding: usize,
    pub(crate) in_review: usize,
    /// When the oldest of those was made.
    pub(crate) oldest: Option<Timestamp>,
    pub(crate) paused: bool,
    pub(crate) best_effort: bool,
}

impl Summary {
    pub(crate) fn open(&self) -> usize {
        self.operators.iter().map(|operator| operator.open).sum()
    }

    pub(crate) fn waiting(&self) -> usize {
        let at_inputs: usize = self.inputs.iter().map(|input| input.waiting).sum();
        at_inputs + self.operators.iter().map(|operator| operator.waiting).sum::<usize>()
    }

    /// The input that holds event time back, if anything waits for it.
    pub(crate) fn held_back_by(&self) -> Option<&InputSummary> {
        let on_event_time = self.inputs.iter().filter(|input| input.kind != InputKind::Arrivals);
        on_event_time
            .min_by_key(|input| input.complete_until)
            .filter(|_| !self.closed && self.open() + self.waiting() > 0)
    }
}

impl std::fmt::Display for EffectSummary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let EffectCounts { done, refused, gave_up, withheld, dismissed, .. } = self.counts;
        write!(f, "`{}`: {} done", self.name, indicatif::HumanCount(done))?;
        let others = [
            (refused, "refused"),
            (gave_up, "given up"),
            (withheld, "withheld as too old"),
            (dismissed, "dismissed"),
            (self.in_review as u64, "in review"),
            ((self.outstanding - self.in_review) as u64, "waiting"),
        ];
        for (count, what) in others.into_iter().filter(|(count, _)| *count > 0) {
            write!(f, ", {} {what}", indicatif::HumanCount(count))?;
        }
        f.write_str(if self.paused { "; paused until `resume`" } else { "" })
    }
}

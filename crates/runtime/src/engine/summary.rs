//! Where a run stands.

use samewise_core::manifest::InputKind;
use samewise_core::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Engine, Input};
use crate::effects::EffectSummary;
use crate::gate::Counts;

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
    pub(crate) counts: Counts,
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

impl Engine {
    pub(crate) fn summary(&self) -> Summary {
        let is_read_here =
            |input: &&Input| self.member().is_none() || !input.gate.borrow().progress().partitions.is_empty();
        let inputs = self.inputs().iter().filter(is_read_here).map(|input| {
            let gate = input.gate.borrow();
            let progress = gate.progress();
            InputSummary {
                name: input.name.to_owned(),
                kind: input.kind,
                counts: gate.counts(),
                waiting: gate.waiting(),
                complete_until: Some(progress.frontier).filter(|time| *time > Timestamp::MIN),
                slowest_source: progress
                    .partitions
                    .iter()
                    .min_by_key(|part| part.frontier)
                    .map(|part| part.source.clone()),
            }
        });
        let states = self.wiring.host.states();
        let operators = states.iter().filter(|named| !named.is_bookkeeping).map(|named| {
            let pending = named.state.pending();
            OperatorSummary {
                name: named.name.to_owned(),
                open: pending.open,
                waiting: pending.waiting,
                keys: pending.keys,
            }
        });
        let hidden_state = self.manifest.hidden_state.clone();
        Summary {
            inputs: inputs.collect(),
            operators: operators.collect(),
            effects: self.wiring.effects.summaries(),
            in_review: self.wiring.effects.in_review(),
            oldest_review: self.wiring.effects.oldest_review(),
            closed: self.closed,
            hidden_state,
        }
    }

    /// How many events are held in memory until time moves on.
    pub(crate) fn waiting(&self) -> usize {
        let at_inputs: usize = self.inputs().iter().map(|input| input.gate.borrow().waiting()).sum();
        at_inputs + self.wiring.host.states().iter().map(|named| named.state.pending().waiting).sum::<usize>()
    }
}

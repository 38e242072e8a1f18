//! Counts what the engine holds.

use samewise_core::time::Timestamp;

use super::{Engine, Input};
use crate::summary::{InputSummary, OperatorSummary, Summary};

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

//! What the gate would make of records, for a source that must know before it gives them.

use samewise_core::case::{Case, CaseKind};
use samewise_core::contract::Contract;
use samewise_core::manifest::InputKind;
use samewise_core::time::Timestamp;

use super::batch::Batch;
use super::{AnyGate, Decoder, Gate};
use crate::decode::Format;
use crate::epoch::Outcome;

/// For each record of a chunk, its event's time or the reason that it is no event.
type Times = Vec<Result<Timestamp, String>>;

/// Tries the records of one input, to no effect.
#[derive(Clone, Copy)]
pub(crate) struct Trial {
    pub(crate) times: fn(&Format, &[u8]) -> Times,
    /// A new gate for the input of this name, which leads nowhere.
    pub(crate) gate: fn(&'static str) -> Box<dyn TrialGate>,
}

pub(crate) trait TrialGate: AnyGate {
    /// Drops the events that it would let through.
    fn drain(&mut self);
}

impl<T: Contract> TrialGate for Gate<T> {
    fn drain(&mut self) {
        while self.release(|_| true).is_ready() {}
    }
}

impl Trial {
    pub(crate) fn of<T: Contract>() -> Trial {
        Trial { times: times::<T>, gate: |name| Box::new(Gate::<T>::new(name, InputKind::Events)) }
    }

    /// The cases of `outcome` that come of the records' order.
    pub(crate) fn out_of_order(outcome: &Outcome) -> impl Iterator<Item = &Case> {
        outcome.cases.iter().filter(|case| matches!(case.kind, CaseKind::Late | CaseKind::Ahead))
    }
}

fn times<T: Contract>(format: &Format, bytes: &[u8]) -> Times {
    let batch = Decoder::of::<T>("").decode(format, bytes).downcast::<Batch<T>>().expect("it decodes to its own type");
    let mut times = vec![Ok(Timestamp::MIN); batch.seen.len() + batch.faults.len()];
    batch.seen.iter().for_each(|seen| times[seen.place().index()] = Ok(seen.time()));
    batch.faults.iter().for_each(|(index, _, reason)| times[*index] = Err(reason.clone()));
    times
}

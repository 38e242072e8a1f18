//! Where requests leave the graph, and where answers and rulings enter it.

use std::any::TypeId;
use std::collections::BTreeMap;

use futures_core::Stream;
use samewise_core::effect::{self, Answer, Concluded, Effect, Frozen, Policy, Signature};
use samewise_core::host::Host;
use samewise_core::id::{EventId, Namespace};
use samewise_core::item::{Item, Stamp};
use samewise_core::stored::Stored;
use samewise_core::time::Timestamp;

use super::Effects;
use crate::mailbox::{Mailbox, pull};

/// Everything is by the name of the effect or the decision.
#[derive(Default)]
pub(super) struct Ports {
    pub(super) effects: BTreeMap<&'static str, Declared>,
    pub(super) types: BTreeMap<&'static str, Types>,
    pub(super) answers: BTreeMap<&'static str, Mailbox<Item<Concluded>>>,
}

/// An effect of the pipeline.
pub(crate) struct Declared {
    pub(crate) policy: Policy,
    pub(super) best_effort: bool,
    pub(crate) request_type: (TypeId, &'static str),
    pub(super) requests: Mailbox<(EventId, Frozen)>,
}

/// Checks that JSON fits the types of a timeline of answers.
pub(super) struct Types {
    pub(super) request: fn(&str) -> serde_json::Result<()>,
    pub(super) answer: fn(&str) -> serde_json::Result<()>,
}

impl Ports {
    /// Hands the graph what came of the event `asked`, and says whether it reads that.
    pub(super) fn deliver(
        &self,
        host: &Host,
        now: Timestamp,
        name: &str,
        asked: EventId,
        concluded: Concluded,
        history: &[String],
    ) -> bool {
        let Some((name, answers)) = self.answers.get_key_value(name) else { return false };
        let id = Namespace::new(name).child(asked, u64::MAX);
        host.link_answer(id, name, asked, || {
            let answer = match &concluded.answer {
                Answer::Done(json) => format!("done: {json}"),
                Answer::Refused(reason) => format!("refused: {reason}"),
                Answer::GaveUp(reason) => format!("gave up: {reason}"),
                Answer::Withheld => "withheld".to_owned(),
                Answer::Dismissed => "dismissed".to_owned(),
            };
            let ruling =
                concluded.ruling.iter().map(|Signature { by, reason }| ("ruling", format!("by {by}: {reason}")));
            history.iter().map(|line| ("attempt", line.clone())).chain([("answer", answer)]).chain(ruling).collect()
        });
        answers.put(Item::Event(Stamp::new(now, 0, id), concluded));
        true
    }
}

impl Effects {
    /// Adds an effect.
    pub(crate) fn declare<Q: Effect<Answer = A>, A: Stored>(&mut self, name: &'static str, best_effort: bool) {
        let (request_type, requests) = ((TypeId::of::<Q>(), std::any::type_name::<Q>()), Mailbox::default());
        self.ports.effects.insert(name, Declared { policy: Q::POLICY, best_effort, request_type, requests });
        self.ledger.desks.insert(name.to_owned(), Default::default());
        self.declare_cases::<Q, A>(name);
    }

    /// Says what the cases of `name` are about, and what answers them.
    pub(crate) fn declare_cases<Q: Stored, A: Stored>(&mut self, name: &'static str) {
        let types = Types {
            request: |json| serde_json::from_str::<Q>(json).map(drop),
            answer: |json| effect::read_answer::<A>(json).map(drop),
        };
        self.ports.types.insert(name, types);
    }

    /// Adds the answers of an effect or a decision.
    pub(crate) fn answers(&mut self, name: &'static str) -> impl Stream<Item = Item<Concluded>> + Unpin + use<> {
        let answers = self.ports.answers.entry(name).or_default().clone();
        pull(move || answers.take())
    }

    /// Takes the requests of an effect that has been added.
    pub(crate) fn requests(&mut self, name: &'static str) -> impl FnMut(Item<Frozen>) + use<> {
        let requests = self.ports.effects[name].requests.clone();
        move |item| {
            if let Item::Event(stamp, frozen) = item {
                requests.put((stamp.id, frozen));
            }
        }
    }
}

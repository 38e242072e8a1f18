//! Who may emit a fact, and who may read it.

use std::any::type_name;
use std::collections::BTreeSet;
use std::marker::PhantomData;

use samewise_core::contract::Contract;
use samewise_core::described::Described;
use samewise_core::operators::publish::Publish;

use crate::clock::Clock;
use crate::pipeline::Pipeline;
use crate::plan::Plan;
use crate::timeline::Timeline;

/// Proof that this pipeline is the system `S`, and so may [`publish`](Timeline::publish) what `S` owns.
pub struct System<S>(PhantomData<S>);

/// Holds when a system is the owner of a fact.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot publish a fact that `{Owner}` owns",
    label = "this pipeline is `{Self}`",
    note = "only the `Owner` in its contract may state a fact: publish a request to `{Owner}`, or a fact of your own"
)]
pub trait Owns<Owner> {}

#[diagnostic::do_not_recommend]
impl<S> Owns<S> for S {}

/// The kinds of node that can make an event of any type. The others pass events on as they are, or wrap them.
const MAKERS: [&str; 8] = ["map", "filter_map", "flat_map", "decide", "policy", "machine", "join_as_of", "stream"];

impl Pipeline<'_> {
    /// Says that this pipeline is the system `S`, which contracts list among their receivers as `name`. Call it once,
    /// before anything else.
    ///
    /// The build then fails if the pipeline reads an event that is not meant for it, or outputs one that it received
    /// from another owner. A pipeline that does not call this owns nothing: it may output the events that it receives
    /// as they are, but not make or change one.
    #[track_caller]
    pub fn system<S>(&self, name: &str) -> System<S> {
        let mut plan = self.plan();
        let is_first = plan.dealings.system.is_none() && plan.nodes.is_empty();
        plan.require(is_first, || "a pipeline is one system: call `system` once, before its inputs".to_owned());
        plan.dealings.system = Some((type_name::<S>(), name.to_owned()));
        System(PhantomData)
    }
}

impl<T: Contract, C: Clock> Timeline<'_, T, C> {
    /// Writes the events to the output `name` as facts of this system, which must be their contract's `Owner`. The
    /// `contracts` command lists them, and one that fails [`Contract::validate`] is set aside.
    #[track_caller]
    pub fn publish<S: Owns<T::Owner>>(self, _me: &System<S>, name: &str) {
        self.pipeline.plan().meet(Described::new::<T>(name, true));
        self.stateful::<Publish, _>("publish", &format!("{name}.publish"), ().into()).output(name);
    }
}

impl Plan {
    /// Notes the contract of the input `name`.
    #[track_caller]
    pub(crate) fn receive<T: Contract>(&mut self, name: &str) {
        let contract = Described::new::<T>(name, false);
        let system = self.dealings.system.clone();
        if system.as_ref().is_none_or(|(me, _)| *me != type_name::<T::Owner>()) {
            if let Some((_, me)) = system {
                self.require(contract.receivers.contains(&me), || {
                    format!("`{me}` is not among the `receivers` of `{}`: have its owner add it", contract.event)
                });
            }
            self.dealings.foreign.push((type_name::<T>(), contract.clone()));
        }
        self.meet(contract);
    }

    /// Refuses an output of `T`, which reads `node`, if another system owns it.
    #[track_caller]
    pub(crate) fn emit<T>(&mut self, node: usize) {
        let foreign = self.dealings.foreign.iter().find(|(event, _)| *event == type_name::<T>());
        let Some((_, Described { owner, event, .. })) = foreign else { return };
        let refusal = format!("only `{owner}` may emit `{event}`: output a type of this system's own");
        match self.dealings.system {
            Some(_) => self.require(false, || refusal),
            None => {
                let claim = format!("if this pipeline is `{owner}`, begin it with `p.system::<{owner}>(\"name\")`");
                self.require(!self.may_make_events(node), || format!("{refusal}, or, {claim}"));
            }
        }
    }

    /// Whether `last`, or a node that leads to it, can make events.
    fn may_make_events(&self, last: usize) -> bool {
        let mut leads_to_last = BTreeSet::from([last]);
        // Each node comes after those that it reads, so none is seen twice.
        while let Some(node) = leads_to_last.pop_last().map(|index| &self.nodes[index]) {
            if MAKERS.contains(&&*node.kind) {
                return true;
            }
            leads_to_last.extend(&node.reads);
        }
        false
    }

    #[track_caller]
    fn meet(&mut self, contract: Described) {
        for part in contract.omissions() {
            self.require(false, || format!("the contract of `{}` lacks {part}", contract.event));
        }
        self.dealings.contracts.push(contract);
    }
}

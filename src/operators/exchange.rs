//! Moves timelines between the process and the members of its cluster. In an app that is not deployed with members,
//! every timeline stays on the process, and these do nothing.

use hydro_lang::location::MemberId;
use hydro_lang::prelude::{Cluster, NonDet, Stream, TCP, Unbounded, q};
use samewise_core::contract::Contract;
use samewise_core::deployment::Members;
use samewise_core::item::Item;
use samewise_core::manifest::InputKind;
use samewise_core::operators::collect::{Collect, Senders};
use samewise_core::operators::once::Once;
use samewise_core::operators::route::{Addressed, ById, ByKey, Posted, Route, ToAll, ToProcess};
use samewise_core::order::ROUTE;
use samewise_core::slot::Operator;
use samewise_core::stored::{Key, Stored};

use crate::clock::{Clock, EventTime};
use crate::keyed::KeyedTimeline;
use crate::located::Located;
use crate::pipeline::Pipeline;
use crate::staged::Staged;
use crate::timeline::Timeline;

impl<'a, K: Key, T: Stored> KeyedTimeline<'a, K, T> {
    /// Sends each event to the member that has its key. What follows runs on the members, up to a
    /// [`gather`](Timeline::gather), and gives what it would in one process.
    ///
    /// ```
    /// # tour::example! {
    /// by_shop(sales())
    ///     .spread("shops")
    ///     .tumbling("whole_days", 1.days(), q!(|sum: &mut i64, sale| *sum += sale.cents))
    ///     .gather("totals")
    ///     .map(q!(|day| (day.key, day.value)))
    /// => [["east", 1200], ["west", 500]]
    /// # }
    /// ```
    #[track_caller]
    pub fn spread(self, name: &str) -> Self {
        let Some(cluster) = self.entries.pipeline.members() else { return self };
        self.entries.pipeline.plan().spreading.keys.push(stageleft::quote_type::<K>());
        KeyedTimeline { entries: self.entries.send_to::<Route<K>, ByKey>(&cluster, "spread", name) }
    }
}

impl<'a, T: Stored> Timeline<'a, T> {
    /// Brings the members' events to the process, in the order that they would have there. Outputs, effects and
    /// guarded operators are on the process.
    #[track_caller]
    pub fn gather(self, name: &str) -> Self {
        if self.pipeline.members().is_none() {
            return self;
        }
        let (pipeline, senders) = (self.pipeline.clone(), self.senders());
        let node = pipeline.plan().node("gather", Some(name), &[self.node]);
        let Located::Members(posted) = self.route::<Route, ToProcess>(name) else {
            return pipeline
                .mistaken(node, format!("there is nothing to gather at `{name}`: `spread` the timeline first"));
        };
        let received = posted
            .map(q!(|(_, message)| message))
            .send(pipeline.process(), TCP.fail_stop().embedded().name(name))
            .entries_partially_ordered(crate::nondet!(/** `Collect` goes by each member's own order and marks */))
            .map(q!(|(from, message)| (from.get_raw_id(), message)));
        pipeline.collect(name, node, Located::Process(received), senders)
    }
}

impl<'a, T: Stored, C: Clock> Timeline<'a, T, C> {
    /// Sends each event of the process to every member.
    #[track_caller]
    pub(crate) fn broadcast(self, name: &str) -> Self
    where
        T: Clone,
    {
        let cluster = self.pipeline.members().expect("a timeline is on them");
        let mut plan = self.pipeline.plan();
        plan.require(!self.items.is_on_members(), || "reference data must be on the process: `gather` it".to_owned());
        let name = plan.unused_name(name);
        drop(plan);
        self.send_to::<Route, ToAll>(&cluster, "broadcast", &name)
    }

    #[track_caller]
    fn send_to<R, Rule: 'a>(self, cluster: &Cluster<'a, Members>, kind: &str, name: &str) -> Self
    where
        R: Operator<Item<T>, Rule, Out = Addressed<T>>,
    {
        let (pipeline, senders) = (self.pipeline.clone(), self.senders());
        let node = pipeline.plan().node(kind, Some(name), &[self.node]);
        let via = TCP.fail_stop().embedded().name(name);
        let addressed = self.route::<R, Rule>(name).map(q!(|(to, message)| (MemberId::from_raw_id(to), message)));
        let received: Stream<_, _, Unbounded> = match addressed {
            Located::Process(posted) => posted.demux(cluster, via).map(q!(|message| (0, message))),
            Located::Members(posted) => posted
                .demux(cluster, via)
                .entries_partially_ordered(crate::nondet!(/** `Collect` goes by each member's own order and marks */))
                .map(q!(|(from, message)| (from.get_raw_id(), message))),
        };
        pipeline.collect(name, node, Located::Members(received), senders)
    }

    fn senders(&self) -> Senders {
        match self.items {
            Located::Process(_) => Senders::Process,
            Located::Members(_) if self.pipeline.plan().holds_what_is_due(self.node) => Senders::Members,
            Located::Members(_) => Senders::PromptMembers,
        }
    }

    /// `Rule` is a unit struct.
    fn route<R, Rule: 'a>(self, name: &str) -> Located<'a, Addressed<T>>
    where
        R: Operator<Item<T>, Rule, Out = Addressed<T>>,
    {
        let (name, rule) = (format!("{name}{ROUTE}"), stageleft::quote_type::<Rule>());
        let named = self.pipeline.named::<Rule, EventTime>(&name, Staged::new(syn::parse_quote!(#rule)));
        self.items.scan::<R, _>(named).filter_map(q!(|item| item.into_value()))
    }
}

impl<'a> Pipeline<'a> {
    /// Like [`Pipeline::input`], but the members read the sources, each its share, and the timeline is on them.
    ///
    /// # Non-determinism
    /// As for [`Pipeline::input`].
    #[track_caller]
    pub fn input_on_members<T: Contract>(&self, name: &str, guard: NonDet) -> Timeline<'a, T> {
        let Some(cluster) = self.members() else { return self.input(name, guard) };
        let read: Timeline<'a, T> = self.declare_input("input", name, InputKind::Events, Some(&cluster));
        // Copies of one event may be read by different members, so they must meet before they can be told apart.
        let by_id = read.send_to::<Route, ById>(&cluster, "spread_by_id", &format!("{name}.by_id"));
        by_id.stateful::<Once, _>("once", &format!("{name}.once"), ().into())
    }

    /// The Hydro cluster of the members, for Hydro's own `send`, `demux` and `broadcast`. What arrives is journaled at
    /// its receiver. A pipeline that calls this runs only when it is deployed with members.
    ///
    /// # Panics
    /// In a [simulated](Pipeline::simulated) pipeline.
    pub fn cluster(&self) -> Cluster<'a, Members> {
        self.plan().spreading.needs_members = true;
        self.members().expect("a simulated pipeline has no cluster")
    }

    fn collect<T: Stored, C: Clock>(
        &self,
        name: &str,
        node: usize,
        received: Located<'a, (u32, Posted<T>)>,
        senders: Senders,
    ) -> Timeline<'a, T, C> {
        let senders = quote::format_ident!("{}", format!("{senders:?}"));
        let senders =
            Staged::<Senders>::new(syn::parse_quote!(samewise::core_types::operators::collect::Senders::#senders));
        Timeline::new(self, received.scan::<Collect<T>, _>(self.named::<_, EventTime>(name, senders)), node)
    }
}

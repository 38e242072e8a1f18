//! A Hydro stream on the process or on the members. Timelines hide which, so that each operator is written once.

use hydro_lang::location::Location;
use hydro_lang::prelude::{Cluster, NonDet, Process, Stream, Unbounded, q};
use samewise_core::deployment::Members;
use samewise_core::host::Host;
use samewise_core::item::Item;
use samewise_core::slot::Operator;

use crate::plan::NAMED_STATE;
use crate::staged::{Quoted, Staged};

pub(crate) enum Located<'a, T> {
    Process(Stream<T, Process<'a>, Unbounded>),
    Members(Stream<T, Cluster<'a, Members>, Unbounded>),
}

impl<T: Clone> Clone for Located<'_, T> {
    fn clone(&self) -> Self {
        match self {
            Located::Process(stream) => Located::Process(stream.clone()),
            Located::Members(stream) => Located::Members(stream.clone()),
        }
    }
}

/// What makes a named operator.
pub(crate) struct Named<'a, 'n, Logic> {
    pub(crate) host: Staged<&'a Host>,
    pub(crate) name: &'n str,
    pub(crate) on_arrival: bool,
    pub(crate) logic: Staged<Logic>,
}

impl<'a, T> Located<'a, T> {
    pub(crate) fn is_on_members(&self) -> bool {
        matches!(self, Located::Members(_))
    }

    pub(crate) fn map<U, F: Fn(T) -> U + 'a>(self, step: impl Quoted<'a, F, ()>) -> Located<'a, U> {
        let step = Staged::by_value(step);
        match self {
            Located::Process(stream) => Located::Process(stream.map::<_, _, _, _, false>(q!(step))),
            Located::Members(stream) => Located::Members(stream.map::<_, _, _, _, false>(q!(step))),
        }
    }

    pub(crate) fn filter_map<U, F: Fn(T) -> Option<U> + 'a>(self, step: impl Quoted<'a, F, ()>) -> Located<'a, U> {
        let step = Staged::by_value(step);
        match self {
            Located::Process(stream) => Located::Process(stream.filter_map::<_, _, _, _, false>(q!(step))),
            Located::Members(stream) => Located::Members(stream.filter_map::<_, _, _, _, false>(q!(step))),
        }
    }

    pub(crate) fn flat_map_ordered<I, F>(self, step: impl Quoted<'a, F, ()>) -> Located<'a, I::Item>
    where
        I: IntoIterator,
        F: Fn(T) -> I + 'a,
    {
        let step = Staged::by_value(step);
        match self {
            Located::Process(stream) => Located::Process(stream.flat_map_ordered::<_, _, _, _, _, false>(q!(step))),
            Located::Members(stream) => Located::Members(stream.flat_map_ordered::<_, _, _, _, _, false>(q!(step))),
        }
    }

    /// The elements of both, for an operator that gives the same however they interleave, or else takes a guard. None
    /// if they are apart.
    pub(crate) fn interleave(self, other: Self) -> Option<Self> {
        let guard: NonDet =
            crate::nondet!(/** merges and joins go by each side's own times and marks, and `on_arrival` is guarded */);
        match (self, other) {
            (Located::Process(own), Located::Process(other)) => {
                Some(Located::Process(
                    own.merge_ordered(other, crate::nondet!(/** no unguarded operator sees the interleaving */ guard)),
                ))
            }
            (Located::Members(own), Located::Members(other)) => {
                Some(Located::Members(
                    own.merge_ordered(other, crate::nondet!(/** no unguarded operator sees the interleaving */ guard)),
                ))
            }
            _ => None,
        }
    }

    pub(crate) fn scan<S: Operator<T, Logic>, Logic: 'a>(
        self,
        named: Named<'a, '_, Logic>,
    ) -> Located<'a, Item<S::Out>> {
        match self {
            Located::Process(stream) => Located::Process(named.scan::<S, _, _>(stream)),
            Located::Members(stream) => Located::Members(named.scan::<S, _, _>(stream)),
        }
    }
}

impl<'a, Logic: 'a> Named<'a, '_, Logic> {
    /// Runs `input` through a Hydro `scan` whose state the engine can checkpoint.
    pub(crate) fn scan<S: Operator<In, Logic>, In, L: Location<'a>>(
        self,
        input: Stream<In, L, Unbounded>,
    ) -> Stream<Item<S::Out>, L, Unbounded> {
        let Named { host, name, on_arrival, logic } = self;
        input
            .scan::<samewise_core::slot::Slot<S, S::Out>, _, _, _>(
                q!(move || host.slot(name, on_arrival)),
                q!(move |slot, item| Some(slot.step(item, &logic))),
            )
            .ir_node_named(NAMED_STATE)
            .flatten_ordered()
    }
}

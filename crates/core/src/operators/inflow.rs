//! The rule for marks and ends where several timelines become one.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::item::Item;
use crate::slot::Emitted;
use crate::time::Timestamp;

/// One of those timelines: its events that wait for the others, and how far it has come.
#[derive(Serialize, Deserialize)]
pub(super) struct Inflow<E> {
    pub(super) events: VecDeque<E>,
    pub(super) mark: Timestamp,
    pub(super) ended: bool,
}

impl<E> Inflow<E> {
    pub(super) fn new() -> Self {
        Inflow { events: VecDeque::new(), mark: Timestamp::MIN, ended: false }
    }
}

/// Passes on what all `inflows` have reached beyond `passed_on`. Before that, `release` must emit the events that are
/// before the time that it is given or, with none, all of them.
#[inline]
pub(super) fn advance<E, T>(
    inflows: &mut [Inflow<E>],
    passed_on: &mut Timestamp,
    out: &mut Emitted<T>,
    release: impl Fn(&mut [Inflow<E>], Option<Timestamp>, &mut Emitted<T>),
) {
    // One that has ended holds nothing back, so time stops at the latest mark whichever ends first.
    let open = inflows.iter().filter(|inflow| !inflow.ended).map(|inflow| inflow.mark).min();
    let complete = open.or_else(|| inflows.iter().map(|inflow| inflow.mark).max()).unwrap_or(Timestamp::MIN);
    if complete > *passed_on {
        release(inflows, Some(complete), out);
        *passed_on = complete;
        out.push(Item::Mark(complete));
    }
    if open.is_none() {
        release(inflows, None, out);
        out.push(Item::End);
    }
}

//! Two timelines as one, in order of (time, tie-break, side).

use serde::{Deserialize, Serialize};

use super::inflow::{self, Inflow};
use crate::host::Cause;
use crate::item::{Item, Side, Stamp};
use crate::site::Site;
use crate::slot::{Emitted, Operator};
use crate::state::{Pending, State};
use crate::stored::Stored;
use crate::time::Timestamp;

/// The events that wait for both sides to be complete beyond their time.
#[derive(Serialize, Deserialize)]
#[serde(bound = "T: Stored")]
pub struct Merge<T> {
    sides: [Inflow<(Stamp, T)>; 2],
    passed_on: Timestamp,
}

impl<T> Default for Merge<T> {
    fn default() -> Self {
        Merge { sides: [Inflow::new(), Inflow::new()], passed_on: Timestamp::MIN }
    }
}

impl<T: Stored> State for Merge<T> {
    fn pending(&self) -> Pending {
        Pending { waiting: self.sides.iter().map(|side| side.events.len()).sum(), ..Pending::default() }
    }
}

fn release<T>(site: &Site, sides: &mut [Inflow<(Stamp, T)>], before: Option<Timestamp>, out: &mut Emitted<T>) {
    let head = |sides: &[Inflow<(Stamp, T)>], side: usize| {
        sides[side].events.front().map(|(stamp, _)| (stamp.time, stamp.rank, side))
    };
    while let Some((time, _, side)) = head(sides, 0).into_iter().chain(head(sides, 1)).min()
        && before.is_none_or(|before| time < before)
    {
        let (stamp, value) = sides[side].events.pop_front().expect("it has a head");
        // One event may come by both sides.
        let id = site.ids.child(stamp.id, side as u64);
        site.link(id, || Cause::Begun);
        site.link(id, || Cause::Event(stamp.id));
        out.event(site.by_numbers(Stamp { id, ..stamp }, &[side as i64]), value);
    }
}

impl<T: Stored> Operator<Side<T, T>, ()> for Merge<T> {
    type Out = T;

    #[inline]
    fn step(&mut self, site: &Site, item: Side<T, T>, (): &(), out: &mut Emitted<T>) {
        let (side, item) = match item {
            Side::Left(item) => (&mut self.sides[0], item),
            Side::Right(item) => (&mut self.sides[1], item),
        };
        match item {
            Item::Event(stamp, value) => return side.events.push_back((stamp, value)),
            Item::Mark(time) => side.mark = time,
            Item::End => side.ended = true,
        }
        inflow::advance(&mut self.sides, &mut self.passed_on, out, |sides, before, out| {
            release(site, sides, before, out)
        });
    }
}

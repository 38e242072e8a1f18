//! Puts events on the arrival clock.

use serde::{Deserialize, Serialize};

use crate::host::Cause;
use crate::id::EventId;
use crate::item::{Item, Side, Stamp};
use crate::site::Site;
use crate::slot::{Emitted, Operator};
use crate::state::{Pending, State};
use crate::time::Timestamp;

/// Gives each event on the left the time of its epoch, and takes progress from the engine's clock on the right.
#[derive(Default, Serialize, Deserialize)]
pub struct Arrive {
    reached: Timestamp,
    ended: bool,
    count: u64,
}

impl State for Arrive {
    fn pending(&self) -> Pending {
        Pending::default()
    }
}

/// Wraps an element of a plain Hydro stream, which has no identity yet.
pub fn unstamped<T>(value: T) -> Item<T> {
    Item::Event(Stamp::due(Timestamp::MIN, EventId::default()), value)
}

impl<T> Operator<Side<T, ()>, ()> for Arrive {
    type Out = T;

    #[inline]
    fn step(&mut self, site: &Site, item: Side<T, ()>, (): &(), out: &mut Emitted<T>) {
        match item {
            Side::Left(Item::Event(mut stamp, value)) => {
                // Hydro may run several ticks in an epoch, and the later ones come after the epoch's mark.
                stamp.time = site.host.facts().arrival.max(self.reached);
                stamp.rank = 0;
                if stamp.id == EventId::default() {
                    stamp.id = site.begin(&self.count);
                    self.count += 1;
                }
                site.link(stamp.id, || Cause::Reading("arrival", stamp.time.to_string()));
                out.event(stamp, value);
            }
            Side::Right(Item::Mark(time)) => {
                self.reached = time;
                out.push(Item::Mark(time));
            }
            Side::Right(Item::End) if !std::mem::replace(&mut self.ended, true) => out.push(Item::End),
            _ => {}
        }
    }
}

/// Gives the elements of an ordered Hydro stream ids by their position, so that they can be an output.
#[derive(Default, Serialize, Deserialize)]
pub struct Count(u64);

impl State for Count {
    fn pending(&self) -> Pending {
        Pending::default()
    }
}

impl<T> Operator<T, ()> for Count {
    type Out = T;

    fn step(&mut self, site: &Site, value: T, (): &(), out: &mut Emitted<T>) {
        out.event(Stamp::due(Timestamp::MIN, site.begin(&self.0)), value);
        self.0 += 1;
    }
}

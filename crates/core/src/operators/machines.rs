//! Runs a [`Machine`] for each key.

use serde::{Deserialize, Serialize};

use crate::item::{Item, Stamp};
use crate::machine::{Agenda, Machine, Timers, Turn};
use crate::site::Site;
use crate::slot::{Emitted, Operator};
use crate::state::{Pending, State};
use crate::stored::KeyMap;
use crate::time::Timestamp;

/// A key with more timers than this in a row at one time is taken to be in a loop.
const MOST_AT_ONCE: usize = 1_000_000;

/// Each key's machine and timers.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Machines<M: Machine> {
    machines: KeyMap<M::Key, (M, Timers<M>)>,
    agenda: Agenda<M>,
}

impl<M: Machine> Default for Machines<M> {
    fn default() -> Self {
        Machines { machines: KeyMap::default(), agenda: Agenda::<M>::new() }
    }
}

impl<M: Machine> State for Machines<M> {
    fn pending(&self) -> Pending {
        let next_due = self.agenda.first().map(|(due, ..)| *due);
        Pending { open: self.agenda.len(), keys: self.machines.len(), next_due, ..Pending::default() }
    }
}

impl<M: Machine> Machines<M> {
    #[inline]
    fn take_turn(
        &mut self,
        site: &Site,
        (index, cause): (usize, Stamp),
        out: &mut Emitted<M::Output>,
        handle: impl FnOnce(&mut M, &mut Turn<'_, M>),
    ) {
        let (key, (machine, timers)) = self.machines.get_index_mut(index).expect("the caller found the key");
        let agenda = &mut self.agenda;
        let mut turn = Turn { site, key, cause, timers, agenda, out, made: 0, has_raised: false, forgets: false };
        site.run(cause.id, || handle(machine, &mut turn));
        if turn.forgets
            && let Some((key, (_, timers))) = self.machines.swap_remove_index(index)
        {
            for (timer, (due, _)) in timers {
                self.agenda.remove(&(due, key.clone(), timer));
            }
        }
    }

    /// Fires the timers up to `now`. Those that come `after` an event keep their place behind it.
    #[inline]
    fn fire_until(&mut self, site: &Site, now: Timestamp, after: Option<Stamp>, out: &mut Emitted<M::Output>) {
        let (mut last, mut in_a_row) = (None, 0);
        while self.agenda.first().is_some_and(|(due, ..)| *due <= now && *due < Timestamp::MAX) {
            let (time, key, timer) = self.agenda.pop_first().expect("there is a first entry");
            let index = self.machines.get_index_of(&key).expect("each timer has its machine");
            let (_, id) = self.machines[index].1.remove(&timer).expect("each timer is listed twice");
            let stamp = match after {
                Some(event) => Stamp { time, id, branch: None, ..event },
                None => site.by_key(Stamp::due(time, id), &key),
            };
            let this = Some((time, key));
            in_a_row = if last == this { in_a_row + 1 } else { 0 };
            last = this;
            self.take_turn(site, (index, stamp), out, |machine, turn| {
                if site.host.sets_aside_event(site.name, id) {
                    return;
                }
                assert!(in_a_row < MOST_AT_ONCE, "a key fired {MOST_AT_ONCE} timers at {time}: set the next for later");
                machine.on_timer(timer, turn);
            });
        }
    }
}

impl<M: Machine> Operator<Item<(M::Key, M::Event)>, ()> for Machines<M> {
    type Out = M::Output;

    #[inline]
    fn step(&mut self, site: &Site, item: Item<(M::Key, M::Event)>, (): &(), out: &mut Emitted<M::Output>) {
        if let Some(now) = item.time() {
            self.fire_until(site, now, None, out);
        }
        let Some((stamp, (key, event))) = out.pass_progress(item) else { return };
        // What fell due further up goes after the timers of its time.
        let stamp = if stamp.rank == i64::MIN { site.by_numbers(stamp, &[0]) } else { stamp };
        let entry = self.machines.entry(key);
        let index = entry.index();
        entry.or_default();
        self.take_turn(site, (index, stamp), out, |machine, turn| machine.on_event(event, turn));
        self.fire_until(site, stamp.time, Some(stamp), out);
    }
}

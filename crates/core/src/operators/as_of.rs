//! Joins each event with the version of reference data that was in force at its time.

use std::collections::VecDeque;

use indexmap::map::Entry;
use serde::{Deserialize, Serialize};

use crate::case::CaseKind;
use crate::decision::evidence_of;
use crate::host::Cause;
use crate::item::{Item, Side, Stamp};
use crate::site::Site;
use crate::slot::{Emitted, Operator};
use crate::span::Span;
use crate::state::{Pending, State};
use crate::stored::{Key, KeyMap, Stored};
use crate::time::Timestamp;

/// The versions in force and to come, and the events that wait for the reference to be complete.
#[derive(Serialize, Deserialize)]
#[serde(bound = "K: Key, T: Stored, R: Stored")]
pub struct AsOf<K, T, R> {
    in_force: KeyMap<K, (Stamp, R)>,
    /// With a greatest age, the time and key of each version that has come into force and is not yet too old.
    ageing: VecDeque<(Timestamp, K)>,
    /// The time of the last version that has come into force, of any key.
    latest: Option<Timestamp>,
    upcoming: VecDeque<(Stamp, (K, R))>,
    /// Every version before this time has been seen.
    complete: Timestamp,
    waiting: VecDeque<(Stamp, (K, T))>,
    /// The events' own progress, and how much of it has been passed on.
    reached: Timestamp,
    passed_on: Timestamp,
    end_waits: bool,
}

/// The reference's name, the greatest age of a version, and what combines an event with its version.
type Logic<F> = ((&'static str, Span), F);

/// Tells the compiler the argument types of a join's closure, in generated code.
pub fn typed<T, R, U, F: Fn(T, &R) -> U>(combine: F) -> F {
    combine
}

impl<K, T, R> Default for AsOf<K, T, R> {
    fn default() -> Self {
        AsOf {
            in_force: KeyMap::default(),
            ageing: VecDeque::new(),
            latest: None,
            upcoming: VecDeque::new(),
            complete: Timestamp::MIN,
            waiting: VecDeque::new(),
            reached: Timestamp::MIN,
            passed_on: Timestamp::MIN,
            end_waits: false,
        }
    }
}

impl<K: Key, T: Stored, R: Stored> State for AsOf<K, T, R> {
    fn pending(&self) -> Pending {
        Pending { waiting: self.waiting.len(), keys: self.in_force.len(), ..Pending::default() }
    }
}

impl<K: Key, T: Stored, R> AsOf<K, T, R> {
    #[inline]
    fn move_on_to(&mut self, now: Timestamp, max_age: Span) {
        while let Some((stamp, (key, version))) = self.upcoming.pop_front_if(|(stamp, _)| stamp.time <= now) {
            if max_age != Span::FOREVER {
                self.ageing.push_back((stamp.time, key.clone()));
            }
            self.latest = Some(stamp.time);
            self.in_force.insert(key, (stamp, version));
        }
        while let Some((since, key)) = self.ageing.pop_front_if(|(since, _)| now - *since > max_age) {
            if let Entry::Occupied(version) = self.in_force.entry(key)
                && version.get().0.time == since
            {
                version.swap_remove();
            }
        }
    }

    #[cold]
    fn why_unmatched(&self, name: &str, now: Timestamp, max_age: Span) -> String {
        match self.latest.filter(|_| max_age != Span::FOREVER) {
            Some(latest) if now - latest > max_age => {
                format!("the latest version of `{name}` at {now} dates from {latest}, over {max_age} before")
            }
            Some(_) => format!("`{name}` has no version for this key in the {max_age} up to {now}"),
            None => format!("no version of `{name}` is in force at {now}"),
        }
    }

    #[inline]
    fn join<U>(
        &mut self,
        site: &Site,
        (stamp, (key, value)): (Stamp, (K, T)),
        ((name, max_age), combine): &Logic<impl Fn(T, &R) -> U>,
        out: &mut Emitted<U>,
    ) {
        if site.host.sets_aside_event(site.name, stamp.id) {
            return;
        }
        self.move_on_to(stamp.time, *max_age);
        match self.in_force.get(&key) {
            // A version that came into force before an upgrade set the greatest age is not among those ageing.
            Some((since, version)) if stamp.time - since.time <= *max_age => {
                site.link(stamp.id, || Cause::Reference(since.id));
                out.event(stamp, site.run(stamp.id, || combine(value, version)));
            }
            _ => {
                let reason = self.why_unmatched(name, stamp.time, *max_age);
                site.raise(stamp.id, CaseKind::Unmatched, reason, evidence_of(&value));
            }
        }
    }
}

impl<K: Key, T: Stored, R: Stored, U, F: Fn(T, &R) -> U> Operator<Side<(K, T), (K, R)>, Logic<F>> for AsOf<K, T, R> {
    type Out = U;

    #[inline]
    fn step(&mut self, site: &Site, item: Side<(K, T), (K, R)>, logic: &Logic<F>, out: &mut Emitted<U>) {
        match item {
            // Whatever waits is not before `complete`, so this event overtakes nothing.
            Side::Left(Item::Event(stamp, event)) if stamp.time < self.complete => {
                return self.join(site, (stamp, event), logic, out);
            }
            Side::Left(Item::Event(stamp, event)) => return self.waiting.push_back((stamp, event)),
            Side::Left(Item::Mark(time)) => self.reached = time,
            Side::Left(Item::End) => self.end_waits = true,
            Side::Right(Item::Event(stamp, version)) => return self.upcoming.push_back((stamp, version)),
            Side::Right(Item::Mark(time)) => self.complete = time,
            Side::Right(Item::End) => self.complete = Timestamp::MAX,
        }
        let complete = self.complete;
        while let Some(event) =
            self.waiting.pop_front_if(|(stamp, _)| stamp.time < complete || complete == Timestamp::MAX)
        {
            self.join(site, event, logic, out);
        }
        let reached = self.waiting.front().map_or(self.reached, |(first, _)| first.time.min(self.reached));
        let ((_, max_age), _) = logic;
        self.move_on_to(reached, *max_age);
        if reached > self.passed_on {
            self.passed_on = reached;
            out.push(Item::Mark(reached));
        }
        if self.end_waits && self.waiting.is_empty() {
            self.end_waits = false;
            out.push(Item::End);
        }
    }
}

//! The state of a named operator, as Hydro's `scan` holds it.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use crate::host::Host;
use crate::item::{Item, Stamp};
use crate::site::Site;
use crate::state::State;

/// One step of an operator. `Logic` is what its author gave: sizes and closures.
pub trait Operator<In, Logic>: State {
    /// The type of the events that it makes.
    type Out;

    /// Takes one item, and adds those that follow from it to `out`.
    fn step(&mut self, site: &Site, item: In, logic: &Logic, out: &mut Emitted<Self::Out>);
}

/// An operator's state together with its site.
pub struct Slot<S, Out> {
    site: Site,
    state: Rc<RefCell<S>>,
    /// Shared with the iterators that steps return, so that a step neither allocates nor returns a large value.
    emitted: Rc<RefCell<Emitted<Out>>>,
}

impl Host {
    /// Makes the state of the operator `name`, and lets the engine save and load it.
    pub fn slot<S: State, Out>(&self, name: &'static str, on_arrival: bool) -> Slot<S, Out> {
        let state = Rc::new(RefCell::new(S::default()));
        self.register(name, on_arrival, state.clone());
        let site = Site::new(self.clone(), name, on_arrival);
        Slot { site, state, emitted: Rc::new(RefCell::new(Emitted::none())) }
    }
}

impl<S, Out> Slot<S, Out> {
    /// Takes one item, and returns those that follow from it.
    #[inline(always)]
    pub fn step<In, Logic>(&mut self, item: In, logic: &Logic) -> Drain<Out>
    where
        S: Operator<In, Logic, Out = Out>,
    {
        let mut emitted = self.emitted.borrow_mut();
        let before = emitted.0.len();
        self.state.borrow_mut().step(&self.site, item, logic, &mut emitted);
        if self.site.host.has_ruled_out() {
            emitted.drop_ruled_out(&self.site, before);
        }
        Drain { count: emitted.0.len() - before, emitted: self.emitted.clone() }
    }
}

/// The items of one step. Hydro reads these in the order of their steps.
pub struct Drain<T> {
    emitted: Rc<RefCell<Emitted<T>>>,
    count: usize,
}

impl<T> Iterator for Drain<T> {
    type Item = Item<T>;

    #[inline(always)]
    fn next(&mut self) -> Option<Item<T>> {
        self.count = self.count.checked_sub(1)?;
        self.emitted.borrow_mut().0.pop_front()
    }
}

/// The items that an operator has given.
pub struct Emitted<T>(VecDeque<Item<T>>);

impl<T> Emitted<T> {
    pub(crate) fn none() -> Self {
        Emitted(VecDeque::new())
    }

    #[inline]
    pub(crate) fn push(&mut self, item: Item<T>) {
        self.0.push_back(item);
    }

    #[inline]
    pub(crate) fn event(&mut self, stamp: Stamp, value: T) {
        self.push(Item::Event(stamp, value));
    }

    #[cold]
    fn drop_ruled_out(&mut self, site: &Site, from: usize) {
        let new = self.0.split_off(from);
        self.0.extend(new.into_iter().filter(|item| !site.host.sets_aside(site.name, item)));
    }

    /// Passes progress on, and hands an event back.
    #[inline]
    pub(crate) fn pass_progress<U>(&mut self, item: Item<U>) -> Option<(Stamp, U)> {
        match item {
            Item::Event(stamp, value) => return Some((stamp, value)),
            Item::Mark(time) => self.push(Item::Mark(time)),
            Item::End => self.push(Item::End),
        }
        None
    }
}

impl<T> IntoIterator for Emitted<T> {
    type Item = Item<T>;
    type IntoIter = std::collections::vec_deque::IntoIter<Item<T>>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

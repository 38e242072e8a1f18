//! The state of a named operator, as the engine counts, saves and loads it.

use std::cell::RefCell;
use std::rc::Rc;

use crate::stored::{self, Misfit, Stored};
use crate::time::Timestamp;

/// An operator's state.
pub trait State: Stored + Default {
    /// Whether it only serves an exchange and holds no events, so that reports leave it out.
    const IS_BOOKKEEPING: bool = false;

    /// What it holds now. This is asked after every epoch, so it must be quick.
    fn pending(&self) -> Pending;
}

/// What an operator holds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pending {
    /// Windows and timers that have yet to close or fire.
    pub open: usize,
    /// Events that wait for another timeline to catch up.
    pub waiting: usize,
    /// Keys that have state.
    pub keys: usize,
    /// No later than the time at which the first window or timer falls due.
    pub next_due: Option<Timestamp>,
}

/// An operator's state, as the engine sees it.
pub struct Registered {
    /// The operator's name.
    pub name: &'static str,
    /// Whether its times are arrival times, so that the engine must wake for them.
    pub on_arrival: bool,
    /// See [`State::IS_BOOKKEEPING`].
    pub is_bookkeeping: bool,
    /// The state.
    pub state: Rc<dyn AnyState>,
}

/// A [`State`] of any type.
pub trait AnyState {
    /// What it holds now.
    fn pending(&self) -> Pending;
    /// Its content, for a checkpoint.
    fn save(&self) -> Result<Vec<u8>, Misfit>;
    /// Replaces its content.
    fn load(&self, bytes: &[u8]) -> Result<(), Misfit>;
}

impl<S: State> AnyState for RefCell<S> {
    fn pending(&self) -> Pending {
        self.borrow().pending()
    }

    fn save(&self) -> Result<Vec<u8>, Misfit> {
        stored::save(&*self.borrow())
    }

    fn load(&self, bytes: &[u8]) -> Result<(), Misfit> {
        stored::load(bytes).map(|state| *self.borrow_mut() = state)
    }
}

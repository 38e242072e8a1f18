//! Whether a source could have heard of new records. One that could not is not idle, however long it has been silent.
//!
//! A source is read on a thread of its own, and its [`Link`](super::Link) reports to that thread's [`Hearing`]. So a
//! user's source gets this with no more code.

use std::cell::OnceCell;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

/// After a longer hindrance, records may be about to come that are as old as it is.
const BRIEF: Duration = Duration::from_millis(100);

thread_local! {
    static OF_THIS_THREAD: OnceCell<Hearing> = const { OnceCell::new() };
}

#[derive(Clone)]
pub(crate) struct Hearing(Arc<Mutex<State>>);

struct State {
    hindrances: usize,
    clear_since: Instant,
    last_heard: Instant,
}

impl Hearing {
    pub(crate) fn new() -> Hearing {
        Hearing(Arc::new(Mutex::new(State { hindrances: 0, clear_since: Instant::now(), last_heard: Instant::now() })))
    }

    /// Makes it that of the source which this thread reads.
    pub(crate) fn attach(&self) {
        OF_THIS_THREAD.with(|own| _ = own.get_or_init(|| self.clone()));
    }

    /// Notes that records have come.
    pub(crate) fn heard(&self) {
        self.state().last_heard = Instant::now();
    }

    /// How long ago the last records came, if for `at_least` none has, though it could have.
    pub(crate) fn silence(&self, at_least: Duration) -> Option<Duration> {
        let state = self.state();
        let is_silent = state.hindrances == 0 && state.clear_since.max(state.last_heard).elapsed() >= at_least;
        is_silent.then(|| state.last_heard.elapsed())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("nothing panics under this lock")
    }
}

/// While it lives, this thread's source waits for something other than new records.
pub(super) struct Hindrance {
    hearing: Option<Hearing>,
    /// Absent for a request, whose answer is up to date however long it took.
    began: Option<Instant>,
}

impl Hindrance {
    pub(super) fn begin() -> Hindrance {
        Hindrance::new(Some(Instant::now()))
    }

    pub(super) fn of_request() -> Hindrance {
        Hindrance::new(None)
    }

    fn new(began: Option<Instant>) -> Hindrance {
        let hearing = OF_THIS_THREAD.with(|own| own.get().cloned());
        hearing.iter().for_each(|hearing| hearing.state().hindrances += 1);
        Hindrance { hearing, began }
    }
}

impl Drop for Hindrance {
    fn drop(&mut self) {
        let Some(mut state) = self.hearing.as_ref().map(Hearing::state) else { return };
        state.hindrances -= 1;
        if self.began.is_some_and(|began| began.elapsed() > BRIEF) {
            state.clear_since = Instant::now();
        }
    }
}

//! Hydro's timers.

use samewise_core::span::Span;
use samewise_core::time::Timestamp;

use crate::mailbox::Mailbox;

/// One of Hydro's `source_interval`s, driven by the epochs' journaled clock.
pub(super) struct Interval {
    delay: Span,
    period: Span,
    pub(super) due: Option<Timestamp>,
    ticks: Mailbox<()>,
}

impl Interval {
    pub(super) fn new(delay: Span, period: Span, ticks: Mailbox<()>) -> Interval {
        Interval { delay, period, due: None, ticks }
    }

    /// Ticks once if a tick is due, or if this is the run's last chance to sample. Missed ticks are not made up for.
    pub(super) fn advance(&mut self, now: Timestamp, last_chance: bool) {
        if *self.due.get_or_insert(now + self.delay) <= now || last_chance {
            self.due = Some(now + self.period);
            self.ticks.put(());
        }
    }
}

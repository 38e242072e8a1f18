//! Proposes a live run's epochs that are not records: attempts, replies and rulings.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Select};

use super::inbox;
use crate::calls::{Callers, News};
use crate::clock::now;
use crate::engine::Engine;
use crate::epoch::{Epoch, Replied, Step};

/// How often the inbox is looked at.
const INBOX_PERIOD: Duration = Duration::from_millis(20);
/// How long a run that is otherwise done waits for what is best-effort.
pub(super) const GRACE: Duration = Duration::from_secs(2);

pub(crate) struct Liaison {
    news: Receiver<News>,
    replies: BTreeMap<&'static str, Vec<Replied>>,
    state: PathBuf,
    looked: Instant,
    instructed: VecDeque<Epoch>,
    grace_ends: Option<Instant>,
    /// Whether the journal or a sink has failed.
    pub(crate) has_stopped: bool,
}

impl Liaison {
    pub(crate) fn new(callers: &Callers, state: &Path) -> Liaison {
        Liaison {
            news: callers.news.clone(),
            replies: BTreeMap::new(),
            state: state.to_owned(),
            looked: Instant::now(),
            instructed: VecDeque::new(),
            grace_ends: None,
            has_stopped: false,
        }
    }

    /// An epoch that is ready now. No new attempt is proposed while the run `is_stopping`.
    pub(crate) fn next(&mut self, engine: &Engine, is_stopping: bool) -> Option<Epoch> {
        if self.instructed.is_empty() && self.looked.elapsed() >= INBOX_PERIOD {
            self.looked = Instant::now();
            self.instructed = inbox::take(&self.state, engine);
        }
        for news in self.news.try_iter() {
            match news {
                News::Replies(effect, replies) => self.replies.entry(effect).or_default().extend(replies),
                News::Stopped => self.has_stopped = true,
            }
        }
        self.instructed.pop_front().or_else(|| {
            let replies =
                || self.replies.pop_first().map(|(name, replies)| Step::Replies { effect: name.into(), replies });
            let effects = &engine.wiring.effects;
            // The epochs' clock does not go back with the machine's.
            let attempts = if is_stopping { None } else { effects.due_attempts(now().max(engine.clock())) };
            attempts.or_else(replies).or_else(|| effects.has_withheld().then_some(Step::Wake)).map(Epoch::new)
        })
    }

    /// Makes `select` ready when a reply comes.
    pub(crate) fn listen<'a>(&'a self, select: &mut Select<'a>) {
        select.recv(&self.news);
    }

    /// Whether a run that has no more to read should go on. What is paused or waits for a person does not keep it.
    pub(crate) fn is_busy(&mut self, engine: &Engine, is_stopping: bool) -> bool {
        let effects = &engine.wiring.effects;
        if effects.has_work(false, is_stopping) {
            self.grace_ends = None;
            return true;
        }
        effects.has_work(true, is_stopping) && Instant::now() < *self.grace_ends.get_or_insert(Instant::now() + GRACE)
    }
}

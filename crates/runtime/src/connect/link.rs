//! Retries over a connection that can be lost, and how `status` learns of that.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Error, Result};
use samewise_core::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::hearing::Hindrance;
use crate::clock::now;
use crate::journal::replace_privately;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// How long a run that is meant to end goes on trying.
const PATIENCE: Duration = Duration::from_secs(120);
/// How long a run that was told to stop goes on trying.
const GRACE: Duration = Duration::from_secs(1);
/// In the state folder. It is no part of the journal, and only reports read it.
const FILE: &str = "connections.json";

/// A process has at most one run.
static RUN: OnceLock<ThisRun> = OnceLock::new();

struct ThisRun {
    file: PathBuf,
    stop: Arc<AtomicBool>,
    follows: bool,
    troubles: Mutex<BTreeMap<u64, Trouble>>,
}

/// Whether this process is a run that waits for more at the end of its sources.
pub(super) fn run_follows() -> bool {
    RUN.get().is_some_and(|run| run.follows)
}

/// Why a connection is getting nowhere.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Trouble {
    name: String,
    problem: String,
    since: Timestamp,
    last_tried: Timestamp,
}

impl Trouble {
    /// Reports the troubles of this process's links to `state`, whose lock the caller holds.
    pub(crate) fn report_to(state: &Path, stop: Arc<AtomicBool>, follows: bool) {
        let file = state.join(FILE);
        _ = std::fs::remove_file(&file);
        RUN.get_or_init(|| ThisRun { file, stop, follows, troubles: Mutex::default() });
    }

    /// What the last run of `state` has reported, and not taken back.
    pub(crate) fn read(state: &Path) -> Vec<Trouble> {
        serde_json::from_slice(&std::fs::read(state.join(FILE)).unwrap_or_default()).unwrap_or_default()
    }

    /// How long it has lasted. That of a run which has ended grows no more.
    pub(crate) fn duration(&self, is_live: bool) -> Duration {
        Duration::from(if is_live { now() } else { self.last_tried } - self.since)
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} (since {}, last tried at {})", self.name, self.problem, self.since, self.last_tried)
    }
}

/// A connector's tie to another system. It retries with backoff, and shows in `status` while it fails.
///
/// A source whose link is trying or troubled, within its `next`, does not count as silent for the idle rule.
pub struct Link {
    id: u64,
    name: String,
    troubled_since: Option<(Timestamp, Hindrance)>,
}

impl Link {
    /// `name` goes into logs and reports, so it must hold no secret.
    pub fn new(name: impl Into<String>) -> Link {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Link { id: COUNT.fetch_add(1, Ordering::Relaxed), name: name.into(), troubled_since: None }
    }

    /// Repeats `attempt` while it fails with an error that `may_pass`, with pauses that double from 50 ms to 5 s.
    ///
    /// It gives up when the run is told to stop and, without `--follow`, after two minutes.
    pub fn retry<T>(&mut self, may_pass: impl Fn(&Error) -> bool, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        let (start, mut pause, _hindrance) = (Instant::now(), FIRST_PAUSE, Hindrance::of_request());
        let mut deadline = (!run_follows()).then_some(start + PATIENCE);
        loop {
            let error = match attempt() {
                Ok(value) => {
                    if pause > FIRST_PAUSE {
                        self.recovered();
                    }
                    return Ok(value);
                }
                Err(error) if may_pass(&error) => error,
                Err(error) => return Err(error.context(self.name.clone())),
            };
            self.troubled(format!("{error:#}"));
            let next = Instant::now() + pause;
            pause = LONGEST_PAUSE.min(2 * pause);
            while Instant::now() < next {
                if RUN.get().is_some_and(|run| run.stop.load(Ordering::Relaxed)) {
                    deadline = deadline.into_iter().chain([Instant::now() + GRACE]).min();
                }
                if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                    return Err(error.context(format!("gave up on {} after {:.0?}", self.name, start.elapsed())));
                }
                std::thread::sleep(FIRST_PAUSE);
            }
        }
    }

    /// Shows `problem` in `status`, until [`Link::recovered`].
    pub fn troubled(&mut self, problem: String) {
        let (since, _) = *self.troubled_since.get_or_insert_with(|| {
            tracing::warn!("{}: {problem}; trying again", self.name);
            (now(), Hindrance::begin())
        });
        self.publish(Some(Trouble { name: self.name.clone(), problem, since, last_tried: now() }));
    }

    /// Takes back what [`Link::troubled`] said.
    pub fn recovered(&mut self) {
        if self.troubled_since.take().is_some() {
            tracing::warn!("{}: going on", self.name);
            self.publish(None);
        }
    }

    fn publish(&self, trouble: Option<Trouble>) {
        let Some(run) = RUN.get() else { return };
        let mut troubles = run.troubles.lock().expect("nothing panics under this lock");
        match trouble {
            Some(trouble) => troubles.insert(self.id, trouble),
            None => troubles.remove(&self.id),
        };
        let text = serde_json::to_vec(&troubles.values().collect::<Vec<_>>()).expect("troubles are JSON");
        if let Err(error) = replace_privately(&run.file, &text) {
            tracing::warn!("cannot write {}: {error}", run.file.display());
        }
    }
}

//! How a person's order gets into the journal: through a file if a run is live, and directly if none is.
//!
//! The file need not survive a crash, because the command succeeds only once it has seen its order in the journal.

use std::collections::VecDeque;
use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::screen::screen_requests;
use crate::clock::now;
use crate::engine::{self, Engine, Feed, Outlet, Program};
use crate::epoch::{Epoch, Outcome, Packed, Start, Step};
use crate::fingerprint::fingerprint;
use crate::journal::{Commit, Journal};
use crate::recovery;

const ORDER: &str = "inbox.json";
/// How long a live run may take to journal an order.
const PATIENCE: Duration = Duration::from_secs(60);

/// A ruling or a pause.
#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    /// A record to take first: its [`Step::Records`], and its bytes.
    pub(crate) record: Option<(Step, Vec<u8>)>,
    pub(crate) step: Step,
}

impl Order {
    fn epochs(&self, engine: &Engine) -> Result<VecDeque<Epoch>> {
        let mut epochs = VecDeque::from([Epoch::new(self.step.clone())]);
        if let Some((step @ Step::Records { input, format, .. }, bytes)) = &self.record {
            let decoded = Some(engine.input(input)?.decoder.decode(format, bytes));
            epochs.push_front(Epoch { input: Packed::new(bytes), decoded, ..Epoch::new(step.clone()) });
        }
        Ok(epochs)
    }
}

/// Takes the order that waits for a live run, if there is one.
pub(super) fn take(state: &Path, engine: &Engine) -> VecDeque<Epoch> {
    // Renamed first, so that an order is either taken or withdrawn, never both.
    let taken = state.join("inbox.taken");
    if std::fs::rename(state.join(ORDER), &taken).is_err() {
        return VecDeque::new();
    }
    let read = || serde_json::from_slice::<Order>(&std::fs::read(&taken)?)?.epochs(engine);
    let epochs = read().inspect_err(|error| tracing::warn!("an order in the inbox cannot be read: {error:#}"));
    _ = std::fs::remove_file(taken);
    epochs.unwrap_or_default()
}

/// The right to give an order. One command has it at a time, so what that reads of open cases stays true.
pub(crate) struct Inbox<'a> {
    state: &'a Path,
    /// The journal as it was when the inbox was opened.
    pub(crate) journal: Journal,
    _lock: File,
}

impl<'a> Inbox<'a> {
    pub(crate) fn open(state: &'a Path) -> Result<Self> {
        Journal::read(state)?;
        let lock = File::create(state.join("inbox.lock"))?;
        lock.lock()?;
        Ok(Inbox { state, journal: Journal::read(state)?, _lock: lock })
    }

    /// Returns once `order` is on the disk, with whether a live run took it.
    pub(crate) fn give(self, program: Program, order: &Order) -> Result<bool> {
        if Journal::is_locked(self.state) {
            if order.record.is_some() {
                rehearse(program, &self.journal, order)?;
            }
            if self.give_to_live_run(order)? {
                return Ok(true);
            }
        }
        let mut journal = Journal::write(self.state)?;
        let commits = rehearse(program, &journal, order)?;
        journal.commit(&commits)?;
        Ok(false)
    }

    /// False if the run ended without it.
    fn give_to_live_run(&self, order: &Order) -> Result<bool> {
        let (draft, posted) = (self.state.join("inbox.new"), self.state.join(ORDER));
        std::fs::write(&draft, serde_json::to_vec(order)?)?;
        std::fs::rename(draft, &posted)?;
        let (wanted, began, mut seen) = (serde_json::to_string(&order.step)?, Instant::now(), self.journal.head.epochs);
        loop {
            std::thread::sleep(Duration::from_millis(10));
            let (is_live, journal) = (Journal::is_locked(self.state), Journal::read(self.state)?);
            if journal.has_step(&wanted, std::mem::replace(&mut seen, journal.head.epochs))? {
                return Ok(true);
            } else if !is_live {
                _ = std::fs::remove_file(posted);
                return Ok(false);
            } else if began.elapsed() > PATIENCE {
                ensure!(
                    std::fs::remove_file(posted).is_ok(),
                    "the live run has taken the order, but not stored it yet"
                );
                bail!("the live run has not looked at its inbox for a minute, so nothing was changed; try again");
            }
        }
    }
}

/// Applies `order` to the state that `journal` holds, and gives what there would be to commit.
fn rehearse(program: Program, journal: &Journal, order: &Order) -> Result<Vec<Commit>> {
    let mut engine = Engine::new(program)?;
    recovery::recover(&mut engine, journal)?;
    let mut epochs = order.epochs(&engine)?;
    let start = Start { build: fingerprint()?.to_owned(), ..Start::default() };
    epochs.push_front(Epoch::new(Step::Start(start)));
    let mut rehearsal = Rehearsal { commits: vec![], tail: journal.head.tail };
    engine::drive(&mut engine, &mut epochs, &mut rehearsal).context("nothing was changed")?;
    Ok(rehearsal.commits)
}

impl Feed for VecDeque<Epoch> {
    fn next(&mut self, engine: &Engine) -> Result<Option<Epoch>> {
        Ok(self.pop_front().map(|epoch| engine.as_next(epoch, now())))
    }
}

struct Rehearsal {
    commits: Vec<Commit>,
    tail: u64,
}

impl Outlet for Rehearsal {
    fn take(&mut self, engine: &Engine, epoch: Epoch, outcome: Outcome) -> Result<()> {
        if let Step::Records { input, .. } = &epoch.step {
            ensure!(outcome.records == 1, "--record must be one record, and is {}", outcome.records);
            ensure!(outcome.duplicates.is_empty(), "`{input}` has had that record: give it a new id with --record");
            if let Some(case) = outcome.cases.iter().find(|case| case.at == *input && case.event.is_none()) {
                bail!("the record would be set aside again, as {}: {}. Mend it with --record", case.kind, case.reason);
            }
        }
        screen_requests(&outcome)?;
        self.commits.push(Commit { epoch, outcome, summary: engine.summary(), tail: self.tail, checkpoint: None });
        Ok(())
    }
}

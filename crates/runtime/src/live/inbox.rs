//! How a person's instruction gets into the journal: through a file if a run is live, and directly if none is.
//!
//! The file need not survive a crash, because the command succeeds only once it has seen its instruction in the journal.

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
use crate::journal::{Commit, Journal, replace_privately};
use crate::recovery;

const FILE: &str = "inbox.json";
/// How long a live run may take to journal an instruction.
const PATIENCE: Duration = Duration::from_secs(60);

/// A ruling or a pause.
#[derive(Serialize, Deserialize)]
pub(crate) struct Instruction {
    /// A record to take first: its [`Step::Records`], and its bytes.
    pub(crate) record: Option<(Step, Vec<u8>)>,
    pub(crate) step: Step,
}

impl Instruction {
    fn epochs(&self, engine: &Engine) -> Result<VecDeque<Epoch>> {
        let mut epochs = VecDeque::from([Epoch::new(self.step.clone())]);
        if let Some((step @ Step::Records { input, format, .. }, bytes)) = &self.record {
            let decoded = Some(engine.input(input)?.decoder.decode(format, bytes));
            epochs.push_front(Epoch { input: Packed::new(bytes), decoded, ..Epoch::new(step.clone()) });
        }
        Ok(epochs)
    }
}

/// Takes the instruction that waits for a live run, if there is one.
pub(super) fn take(state: &Path, engine: &Engine) -> VecDeque<Epoch> {
    // Renamed first, so that an instruction is either taken or withdrawn, never both.
    let taken = state.join("inbox.taken");
    if std::fs::rename(state.join(FILE), &taken).is_err() {
        return VecDeque::new();
    }
    let read = || serde_json::from_slice::<Instruction>(&std::fs::read(&taken)?)?.epochs(engine);
    let epochs = read().inspect_err(|error| tracing::warn!("an instruction in the inbox cannot be read: {error:#}"));
    _ = std::fs::remove_file(taken);
    epochs.unwrap_or_default()
}

/// The right to give an instruction. One command has it at a time, so what that reads of open cases stays true.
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

    /// Returns once `instruction` is on the disk, with whether a live run took it.
    pub(crate) fn give(self, program: Program, instruction: &Instruction) -> Result<bool> {
        if Journal::is_locked(self.state) {
            if instruction.record.is_some() {
                rehearse(program, &self.journal, instruction)?;
            }
            if self.give_to_live_run(instruction)? {
                return Ok(true);
            }
        }
        let mut journal = Journal::write(self.state)?;
        let commits = rehearse(program, &journal, instruction)?;
        journal.commit(&commits)?;
        Ok(false)
    }

    /// False if the run ended without it.
    fn give_to_live_run(&self, instruction: &Instruction) -> Result<bool> {
        let posted = self.state.join(FILE);
        replace_privately(&posted, &serde_json::to_vec(instruction)?)?;
        let (wanted, began, mut seen) =
            (serde_json::to_string(&instruction.step)?, Instant::now(), self.journal.head.epochs);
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
                    "the live run has taken the instruction, but not stored it yet"
                );
                bail!("the live run has not looked at its inbox for a minute, so nothing was changed; try again");
            }
        }
    }
}

/// Applies `instruction` to the state that `journal` holds, and gives what there would be to commit.
fn rehearse(program: Program, journal: &Journal, instruction: &Instruction) -> Result<Vec<Commit>> {
    let mut engine = Engine::new(program)?;
    recovery::recover(&mut engine, journal)?;
    let mut epochs = instruction.epochs(&engine)?;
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

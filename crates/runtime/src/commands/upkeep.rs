//! `upgrade`, `backup` and `prune`.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use indicatif::HumanBytes;
use samewise_core::time::Timestamp;
use serde::Serialize;

use super::args::{self, StateArgs};
use super::{Exit, report};
use crate::App;
use crate::engine::Engine;
use crate::epoch;
use crate::journal::{Journal, Pruned};
use crate::recovery::Changes;
use crate::upkeep::{self};

/// Hand a stopped state folder to this build. What was emitted stands, and this build decides from now on
#[derive(Clone, clap::Args)]
#[command(after_help = "Example:\n  upgrade --state state --rename drafts=open_invoices")]
pub(super) struct Upgrade {
    #[command(flatten)]
    pub(super) common: StateArgs,
    /// Give an operator's state to the one that now has another name
    #[arg(long = "rename", value_name = "OLD=NEW", value_parser = args::named)]
    renamed: Vec<(String, String)>,
    /// Let an operator's state go
    #[arg(long = "drop", value_name = "OPERATOR")]
    dropped: Vec<String>,
    /// Go on even if this build would repeat or miss rows or calls of the epochs since the last checkpoint
    #[arg(long)]
    force: bool,
}

impl Upgrade {
    pub(super) fn execute(self, app: &App) -> Result<Exit> {
        let changes = Changes { renamed: &self.renamed, dropped: &self.dropped, migrations: &app.migrations };
        let mut journal = Journal::write_existing(&self.common.state)?;
        let upgrade = upkeep::upgrade(&mut Engine::new(app.program)?, &mut journal, &changes, self.force)?;
        report::print(self.common.json, &upgrade).map(|()| Exit::Done)
    }
}

impl fmt::Display for epoch::Upgrade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))?;
        write!(f, "build {} decides from now on", self.build)
    }
}

/// Copy a state folder, live or stopped, and check the copy
#[derive(Clone, clap::Args)]
#[command(after_help = "Example:\n  backup --state state --to backups/monday")]
pub(super) struct Backup {
    #[command(flatten)]
    pub(super) common: StateArgs,
    /// A new folder. It is a state folder itself: to restore, put it in the place of the lost one
    #[arg(long, value_name = "DIR")]
    pub(super) to: PathBuf,
    /// The copy is for `diff` or `explain`, and will not be restored
    #[arg(long, hide = true)]
    to_read: bool,
}

#[derive(Serialize)]
struct BackedUp {
    epochs: u64,
    as_of: Timestamp,
}

impl Backup {
    pub(super) fn execute(self) -> Result<Exit> {
        let journal = Journal::read(&self.common.state)?;
        ensure!(
            self.to_read || journal.head.deployment.is_none() || !Journal::is_locked(&self.common.state),
            "copies of a live deployment's parts would not fit each other: stop it first"
        );
        let copy = journal.back_up(&self.to);
        let head = copy.with_context(|| format!("no backup was made in {}", self.to.display()))?;
        report::print(self.common.json, &BackedUp { epochs: head.epochs, as_of: head.clock }).map(|()| Exit::Done)
    }
}

impl fmt::Display for BackedUp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "copied and checked {}, the last at {}", report::count(self.epochs, "epoch"), self.as_of)
    }
}

/// Drop a stopped state folder's history before a checkpoint. It can then no longer be replayed or explained
#[derive(Clone, clap::Args)]
#[command(after_help = "Example:\n  prune --state state --before 2026-01-01")]
pub(super) struct Prune {
    #[command(flatten)]
    pub(super) common: StateArgs,
    /// Keep what arrived from this time on [default: keep only what follows the last checkpoint]
    #[arg(long, value_name = "TIME")]
    before: Option<Timestamp>,
}

impl Prune {
    pub(super) fn execute(self, app: &App) -> Result<Exit> {
        let views = Engine::new(app.program)?.manifest.views;
        let mut journal = Journal::write_existing(&self.common.state)?;
        let hidden = journal.head.summary.hidden_state.join(", ");
        ensure!(hidden.is_empty(), "the state of Hydro's {hidden} cannot be checkpointed, so all history is needed");
        report::print(self.common.json, &journal.prune(self.before.unwrap_or(Timestamp::MAX), &views)?)
            .map(|()| Exit::Done)
    }
}

impl fmt::Display for Pruned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (dropped, freed) = (report::count(self.epochs_dropped, "epoch"), HumanBytes(self.bytes_freed));
        writeln!(f, "dropped {dropped} and freed {freed}; history now starts after epoch {}", self.history_after)?;
        let (epochs, rows) = (report::count(self.epochs_kept_for_cases, "epoch"), self.undelivered_rows_kept);
        write!(f, "kept from before it: {epochs} for open cases, and {}", report::count(rows, "undelivered row"))
    }
}

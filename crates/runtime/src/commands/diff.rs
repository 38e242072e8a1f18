//! `diff` and `parity`.

use std::path::PathBuf;

use anyhow::Result;

use super::args::{self, StateArgs};
use super::{Exit, report};
use crate::App;
use crate::diff::{self, DiffSummary, Listing, Substitutes, Theirs};
use crate::engine::Engine;
use crate::journal::Journal;

#[derive(Clone, clap::Args)]
pub(super) struct ReportArgs {
    #[command(flatten)]
    pub(super) common: StateArgs,
    /// Write the report as one page for a browser, and print only the counts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print at most this many differences. All are counted
    #[arg(long, value_name = "COUNT")]
    limit: Option<u64>,
}

impl ReportArgs {
    fn report(&self, compare: impl FnOnce(Journal, &mut Listing) -> Result<DiffSummary>) -> Result<Exit> {
        let journal = Journal::read(&self.common.state)?;
        let mut listing = Listing::new(self.common.json, self.limit, self.html.clone())?;
        let summary = compare(journal, &mut listing)?;
        listing.finish(&summary)?;
        Ok(if summary.same { Exit::Done } else { Exit::Differs })
    }
}

/// List the rows that this build, other reference data or other settings would change. It writes to no state or sink
#[derive(Clone, clap::Args)]
#[command(after_help = "Example:\n  diff --state state --input rates=corrected.csv --html changes.html")]
pub(super) struct Diff {
    #[command(flatten)]
    pub(super) report: ReportArgs,
    /// Use this reference data in place of the journal's
    #[arg(long = "input", value_name = "NAME=URI", value_parser = args::named)]
    inputs: Vec<(String, String)>,
    /// Use this value in place of every version of a setting
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = args::named)]
    settings: Vec<(String, String)>,
    /// Compare only what was emitted since the last upgrade, from the state that it handed over
    #[arg(long)]
    since_upgrade: bool,
}

impl Diff {
    pub(super) fn execute(self, app: &App) -> Result<Exit> {
        let engine = Engine::new(app.program)?;
        let substitutes = Substitutes::read(&app.connectors, &engine, &self.inputs, &self.settings)?;
        self.report.report(|journal, listing| {
            let progress = report::progress_bar(Some(journal.head.epochs), "{wide_bar} epoch {pos}/{len}, {eta} left");
            let summary = diff::rerun(app, engine, journal, self.since_upgrade, substitutes, listing, &progress);
            progress.finish_and_clear();
            summary
        })
    }
}

/// Compare what an output has emitted with another system's file, by a key
#[derive(Clone, clap::Args)]
#[command(
    after_help = "Example:\n  parity --state state --against invoices=old.csv --key invoice --rename EUR=total_eur"
)]
pub(super) struct Parity {
    #[command(flatten)]
    pub(super) report: ReportArgs,
    /// The output, and the other system's rows as CSV or JSON Lines
    #[arg(long, value_name = "OUTPUT=FILE", value_parser = args::named)]
    against: (String, String),
    /// The fields that together identify a row
    #[arg(long, value_name = "FIELD", required = true, value_delimiter = ',')]
    key: Vec<String>,
    /// Give one of the other system's fields our name for it
    #[arg(long = "rename", value_name = "THEIRS=OURS", value_parser = args::named)]
    renamed: Vec<(String, String)>,
    /// Fields that may differ
    #[arg(long = "ignore", value_name = "FIELD", value_delimiter = ',')]
    ignored: Vec<String>,
}

impl Parity {
    pub(super) fn execute(self, app: &App) -> Result<Exit> {
        let (output, uri) = &self.against;
        Engine::new(app.program)?.check_output(output)?;
        let theirs = Theirs { connectors: &app.connectors, uri, renamed: &self.renamed };
        self.report.report(|journal, listing| {
            diff::Parity { journal: &journal, output, theirs, key: &self.key, ignored: &self.ignored }.compare(listing)
        })
    }
}

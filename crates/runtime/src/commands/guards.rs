//! `guards`.

use std::fmt;

use anyhow::Result;
use samewise_core::manifest::{Guard, Manifest};
use serde::Serialize;

use super::{Exit, report};
use crate::App;

/// List every guard and manual proof in the pipeline's source, with its reason and place
#[derive(Clone, clap::Args)]
#[command(after_help = "Example:\n  guards --json    # one object a line")]
pub(super) struct Guards {
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

impl Guards {
    pub(super) fn execute(self, app: &App) -> Result<Exit> {
        let manifest: Manifest = serde_json::from_str(app.program.manifest)?;
        manifest.guards.iter().try_for_each(|guard| report::print(self.json, &Listed(guard)))?;
        Ok(Exit::Done)
    }
}

#[derive(Serialize)]
struct Listed<'a>(&'a Guard);

impl fmt::Display for Listed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Guard { kind, reason, file, line } = self.0;
        write!(f, "{file}:{line}: {kind}: {reason}")
    }
}

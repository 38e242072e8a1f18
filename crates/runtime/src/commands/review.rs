//! `review`.

use anyhow::Result;

use super::args::StateArgs;
use super::{Exit, rejects};

/// List what waits for a person: requests in doubt, and decisions that could not tell
#[derive(Clone, clap::Args)]
#[command(after_help = "Example:\n  review --state state    # then: rule ID --by WHO --reason WHY …")]
pub(super) struct Review {
    #[command(flatten)]
    pub(super) common: StateArgs,
    /// Also list those that have been ruled on, with the ruling
    #[arg(long)]
    all: bool,
}

impl Review {
    pub(super) fn execute(self) -> Result<Exit> {
        if rejects::list(&self.common, true, self.all)? == 0 {
            eprintln!("nothing waits for a person");
        }
        Ok(Exit::Done)
    }
}

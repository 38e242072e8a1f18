//! `view`.

use std::fmt;

use anyhow::Result;

use super::args::StateArgs;
use super::{Exit, report};
use crate::App;
use crate::engine::Engine;
use crate::journal::Journal;
use crate::latest::{Latest, Row};

/// Show the latest value of each key of an output whose rows have a `key` and a `value`
#[derive(Clone, clap::Args)]
#[command(after_help = "Example:\n  view stock --state state --key tea --json    # one object a line")]
pub(super) struct View {
    /// The output
    name: String,
    #[command(flatten)]
    pub(super) common: StateArgs,
    /// Show only this key: its text, or its JSON
    #[arg(long, allow_hyphen_values = true)]
    key: Option<String>,
}

impl View {
    pub(super) fn execute(self, app: &App) -> Result<Exit> {
        Engine::new(app.program)?.check_output(&self.name)?;
        let mut latest = Latest::read(&Journal::read(&self.common.state)?, &self.name)?;
        if let Some(wanted) = &self.key {
            let as_text = serde_json::Value::from(&**wanted).to_string();
            latest.0.retain(|key, _| key == wanted || *key == as_text);
        }
        latest.0.values().try_for_each(|row| report::print(self.common.json, row))?;
        if latest.0.is_empty() {
            eprintln!("`{}` has {}", self.name, if self.key.is_some() { "no such key" } else { "no keys" });
        }
        Ok(Exit::Done)
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}  {}", self.key, self.value)
    }
}

//! `explain`.

use anyhow::{Result, ensure};
use samewise_core::id::EventId;

use super::args::{self, StateArgs};
use super::{Exit, report};
use crate::App;
use crate::engine::Engine;
use crate::explain::{self, Query};
use crate::journal::Journal;

/// Show why a row is what it is: its records, reference data, readings and decisions
#[derive(Clone, clap::Args)]
#[command(after_help = "Example:\n  explain --state state --where number=INV-2011-000042")]
pub(super) struct Explain {
    /// The row's `_id`
    #[arg(required_unless_present = "conditions")]
    id: Option<EventId>,
    #[command(flatten)]
    pub(super) common: StateArgs,
    /// Choose the rows whose field has this value. With several, all must hold
    #[arg(long = "where", value_name = "FIELD=VALUE", value_parser = args::named)]
    conditions: Vec<(String, String)>,
    /// Look only in this output
    #[arg(long, value_name = "NAME")]
    output: Option<String>,
    /// Explain at most this many rows
    #[arg(long, value_name = "COUNT", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// Look for duplicates for as long as the records' ids were remembered, however much replaying that takes
    #[arg(long)]
    all_duplicates: bool,
}

impl Explain {
    pub(super) fn execute(self, app: &App) -> Result<Exit> {
        let journal = Journal::read(&self.common.state)?;
        self.output.iter().try_for_each(|name| Engine::new(app.program)?.check_output(name))?;
        let is_chosen = |name: &&str| self.output.as_deref().is_none_or(|chosen| chosen == *name);
        let outputs = journal.head.outputs.keys().map(String::as_str).filter(is_chosen).collect();
        let conditions = self.id.map(|id| ("_id".to_owned(), id.to_string())).into_iter().chain(self.conditions);
        let query = Query { outputs, conditions: conditions.collect() };

        let limit = self.limit as usize;
        let rows = query.find(&journal, if self.id.is_some() { 1 } else { limit + 1 })?;
        let wanted: Vec<_> = query.conditions.iter().map(|(field, value)| format!("{field}={value}")).collect();
        ensure!(
            !rows.is_empty(),
            "no emitted row has {}. Write a value as the row does; `rejects` lists what was set aside, and `status` \
             what is still open{}",
            wanted.join(" and "),
            if journal.head.pruned > 0 { ". Rows from before the last prune cannot be explained" } else { "" }
        );
        let has_more = rows.len() > limit;
        for row in rows.into_iter().take(limit) {
            report::print(self.common.json, &explain::explain(app, &journal, row, self.all_duplicates)?)?;
        }
        if has_more {
            eprintln!("more rows match: add a --where, or raise --limit");
        }
        Ok(Exit::Done)
    }
}

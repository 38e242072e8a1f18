//! `status`.

use std::fmt;

use anyhow::{Result, ensure};
use indicatif::{HumanBytes, HumanCount};
use serde::Serialize;

use super::args::StateArgs;
use super::{Exit, report};
use crate::journal::Head;
use crate::upkeep::{Health, Thresholds};

/// Show where the run stands, whether it is live or stopped
#[derive(Clone, clap::Args)]
#[command(after_help = "Example:\n  status --state state --check --max-lag 2h")]
pub(super) struct Status {
    #[command(flatten)]
    pub(super) common: StateArgs,
    /// Exit with 2 if a threshold is crossed, and else with 3 if rejects have no ruling
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    thresholds: Thresholds,
}

impl Status {
    pub(super) fn execute(self) -> Result<Exit> {
        let (head, health) = &Health::of(&self.common.state, &self.thresholds)?;
        let summary = &head.summary;
        let held_back_by = summary.held_back_by();
        let report = Report {
            head,
            health,
            open: summary.open(),
            waiting: summary.waiting(),
            held_by_input: held_back_by.map(|input| &*input.name),
            held_by_source: held_back_by.and_then(|input| input.slowest_source.as_deref()),
        };
        report::print(self.common.json, &report)?;
        ensure!(!self.check || health.problems.is_empty(), "{}", health.problems.join("; "));
        Ok(if self.check && health.open_rejects > 0 { Exit::SetAside } else { Exit::Done })
    }
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    head: &'a Head,
    #[serde(flatten)]
    health: &'a Health,
    open: usize,
    waiting: usize,
    held_by_input: Option<&'a str>,
    held_by_source: Option<&'a str>,
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Head { epochs, clock, build, outputs, cases, summary, .. } = self.head;
        writeln!(f, "journal     {}, the last at {clock}, by build {build}", report::count(*epochs, "epoch"))?;
        let Health { live, open_rejects, journal_bytes, free_bytes, .. } = *self.health;
        writeln!(f, "run         {}", if live { "live" } else { "stopped" })?;
        writeln!(f, "disk        {} used, {} free", HumanBytes(journal_bytes), HumanBytes(free_bytes))?;
        for input in &summary.inputs {
            let (read, duplicates) =
                (HumanCount(input.counts.read), report::count(input.counts.duplicates, "duplicate"));
            let until = input.complete_until.map_or(String::new(), |time| format!(", complete up to {time}"));
            writeln!(f, "input       `{}`: {read} read, {duplicates}, {} waiting{until}", input.name, input.waiting)?;
        }
        for operator in &summary.operators {
            let keys = report::count(operator.keys, "key");
            writeln!(
                f,
                "operator    `{}`: {keys}, {} open, {} waiting",
                operator.name, operator.open, operator.waiting
            )?;
        }
        for (name, extent) in outputs {
            writeln!(f, "output      `{name}`: {}", report::count(extent.rows, "row"))?;
        }
        writeln!(f, "set aside   {}; {} with no ruling", HumanCount(*cases), report::count(open_rejects, "reject"))?;
        write!(f, "{}", report::effects(summary))?;
        writeln!(f, "still open  {}", report::still_open(summary))?;
        self.health.retrying.iter().try_for_each(|trouble| writeln!(f, "retrying    {trouble}"))?;
        if !summary.hidden_state.is_empty() {
            let hidden = summary.hidden_state.join(", ");
            writeln!(f, "recovery    by full replay: the state of Hydro's {hidden} cannot be checkpointed")?;
        }
        Ok(())
    }
}

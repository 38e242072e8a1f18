//! `contracts`.

use std::fmt;

use anyhow::Result;
use samewise_core::contract::{Delivery, Invalid};
use samewise_core::described::Described;
use samewise_core::manifest::Manifest;
use serde::Serialize;

use super::{Exit, report};
use crate::App;

/// Print the contract of every event that the pipeline receives or publishes, as Markdown
#[derive(Clone, clap::Args)]
#[command(after_help = "Example:\n  contracts > CONTRACTS.md")]
pub(super) struct Contracts {
    /// Report as JSON, one object a line
    #[arg(long)]
    json: bool,
}

impl Contracts {
    pub(super) fn execute(self, app: &App) -> Result<Exit> {
        let manifest: Manifest = serde_json::from_str(app.program.manifest)?;
        for (index, contract) in manifest.contracts.iter().enumerate() {
            report::print(self.json, &Section { contract, is_first: index == 0 })?;
        }
        Ok(Exit::Done)
    }
}

#[derive(Serialize)]
struct Section<'a> {
    #[serde(flatten)]
    contract: &'a Described,
    #[serde(skip)]
    is_first: bool,
}

impl fmt::Display for Section<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Described { name, event, owner, version, id, late, ahead, remember_ids, schema, .. } = self.contract;
        let title = if self.is_first { "# Contracts\n" } else { "" };
        let way = if self.contract.published { "published to" } else { "received at" };
        writeln!(f, "{title}\n## `{event}`, {way} `{name}`\n\n| Term | Value |\n|---|---|")?;
        let stated = self.contract.version_field.as_ref().map(|field| format!(", stated in `{field}`"));
        let delivery = match self.contract.delivery {
            Delivery::AtMostOnce => "at most once",
            Delivery::AtLeastOnce => "at least once",
            Delivery::ExactlyOnce => "exactly once",
        };
        let invalid = match self.contract.invalid {
            Invalid::SetAside => "set aside, with its bytes and the reason",
            Invalid::Stop => "the run stops",
        };
        let terms = [
            ("Sender", format!("`{owner}`")),
            ("Receivers", self.contract.receivers.join(", ")),
            ("Version", format!("{version}{}", stated.unwrap_or_default())),
            ("Occurrence id", format!("`{id}`")),
            ("Timing", format!("at most {late} late and {ahead} ahead; any other is set aside")),
            ("Delivery", delivery.to_owned()),
            ("Duplicates", format!("dropped, or set aside if the content differs; ids are kept {remember_ids}")),
            ("Invalid data", invalid.to_owned()),
            ("Non-delivery", self.contract.non_delivery.clone()),
        ];
        for (term, value) in terms {
            writeln!(f, "| {term} | {} |", value.replace('|', "\\|").replace('\n', " "))?;
        }
        writeln!(f, "\n```json\n{schema:#}\n```")
    }
}

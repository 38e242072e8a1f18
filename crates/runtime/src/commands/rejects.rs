//! `rejects`.

use std::fmt;

use anyhow::Result;
use samewise_core::case::{Case, CaseKind};
use samewise_core::effect::Signature;
use samewise_core::id::EventId;
use serde::Serialize;
use serde_json::value::RawValue;

use super::args::StateArgs;
use super::{Exit, report};
use crate::cluster::parts_in;
use crate::epoch::{Judgement, Record};
use crate::journal::{Filed, Journal, RecordFinder, Ruled};
use crate::row::Inert;

/// List what was set aside, each with its bytes, its position and the reason
#[derive(Clone, clap::Args)]
#[command(after_help = "Example:\n  rejects --state state --json    # one object a line")]
pub(super) struct Rejects {
    #[command(flatten)]
    pub(super) common: StateArgs,
    /// Also list those that have been ruled on, with the ruling
    #[arg(long)]
    all: bool,
}

impl Rejects {
    pub(super) fn execute(self) -> Result<Exit> {
        if list(&self.common, false, self.all)? == 0 {
            eprintln!("nothing is set aside");
        }
        Ok(Exit::Done)
    }
}

/// Prints and counts either the cases that are `for_review`, or the others.
pub(super) fn list(common: &StateArgs, for_review: bool, with_ruled: bool) -> Result<u64> {
    let parts = parts_in(&common.state)?;
    let alone = parts.is_empty().then_some(&common.state);
    let folders = parts.iter().map(|(_, dir)| dir).chain(alone);
    folders.map(|dir| list_of(&Journal::read(dir)?, common.json, for_review, with_ruled)).sum()
}

fn list_of(journal: &Journal, json: bool, for_review: bool, with_ruled: bool) -> Result<u64> {
    let (mut records, mut listed) = (RecordFinder::new(journal), 0);
    for filed in journal.filed_cases() {
        let Filed { case, ruled, .. } = filed?;
        if (case.kind == CaseKind::Undecidable) == for_review && (with_ruled || ruled.is_none()) {
            report::print(json, &Reject::new(case, ruled, &mut records)?)?;
            listed += 1;
        }
    }
    Ok(listed)
}

/// A case with its records looked up.
#[derive(Serialize)]
struct Reject {
    id: EventId,
    kind: CaseKind,
    at: String,
    reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    record: Option<Record>,
    #[serde(skip_serializing_if = "Option::is_none")]
    earlier: Option<Record>,
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ruled: Option<Ruled>,
}

impl Reject {
    fn new(case: Case, ruled: Option<Ruled>, records: &mut RecordFinder<'_>) -> Result<Reject> {
        let Case { id, kind, at, reason, evidence, place, earlier, .. } = case;
        let record = place.map(|place| records.find_kept(place)).transpose()?.flatten();
        let earlier = earlier.map(|place| records.find_kept(place)).transpose()?.flatten();
        Ok(Reject {
            id,
            kind,
            at,
            reason,
            record,
            earlier,
            ruled,
            evidence: evidence.map(RawValue::from_string).transpose()?,
        })
    }
}

impl fmt::Display for Reject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} at `{}`: {}", self.kind, self.at, Inert(&self.reason))?;
        self.record.iter().try_for_each(|record| writeln!(f, "  record    {record}"))?;
        self.earlier.iter().try_for_each(|record| writeln!(f, "  earlier   {record}"))?;
        self.evidence
            .iter()
            .filter(|_| self.record.is_none() || self.kind == CaseKind::Undecidable)
            .try_for_each(|json| writeln!(f, "  evidence  {json}"))?;
        if let Some(Ruled { time, ruling, .. }) = &self.ruled {
            let judgement = match &ruling.judgement {
                Judgement::Answer(json) => &format!("answered {json}"),
                Judgement::Resend => "sent again",
                Judgement::Dismiss => "dismissed",
                Judgement::Resubmit => "resubmitted",
                Judgement::SetAside => "set aside",
            };
            let Signature { by, reason } = &ruling.signature;
            writeln!(f, "  ruling    {}", Inert(&format!("{judgement} by {by} at {time}: {reason}")))?;
        }
        writeln!(f, "  id        {}", self.id)
    }
}

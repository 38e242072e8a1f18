//! What `run` says at its end.

use std::collections::BTreeMap;
use std::fmt;

use indicatif::HumanCount;
use serde::Serialize;

use super::report;
use crate::cluster::Totals;
use crate::engine::Engine;
use crate::journal::Head;
use crate::summary::{EffectSummary, OperatorSummary, Summary};

/// What a run did.
#[derive(Serialize)]
pub(super) struct Closing {
    read: u64,
    duplicates: u64,
    /// Since the last run that came to its end, with what went to a person.
    pub(super) set_aside: u64,
    written: BTreeMap<&'static str, u64>,
    open: usize,
    waiting: usize,
    /// The outputs whose rows are only in the journal.
    without_sink: Vec<&'static str>,
    /// For each output with a best-effort sink, how many of those failed or fell behind.
    failed_sinks: BTreeMap<String, u64>,
    /// Since the state folder began.
    effects: Vec<EffectSummary>,
    in_review: usize,
    #[serde(skip)]
    summary: Summary,
}

impl Closing {
    pub(super) fn new(
        before: &Head,
        after: Head,
        engine: &Engine,
        sinks: &[(String, String)],
        failed_sinks: BTreeMap<String, u64>,
    ) -> Closing {
        let totals = |head: &Head| {
            let counts = head.summary.inputs.iter().map(|input| input.counts);
            counts.fold((0, 0), |(read, duplicates), counts| (read + counts.read, duplicates + counts.duplicates))
        };
        let rows = |head: &Head, name| head.outputs.get(name).map_or(0, |extent| extent.rows);
        let outputs = engine.output_names();
        Closing {
            read: totals(&after).0.saturating_sub(totals(before).0),
            duplicates: totals(&after).1.saturating_sub(totals(before).1),
            set_aside: after.cases - before.reported_cases,
            written: outputs.iter().map(|name| (*name, rows(&after, *name) - rows(before, *name))).collect(),
            open: after.summary.open(),
            waiting: after.summary.waiting(),
            without_sink: outputs
                .into_iter()
                .filter(|name| {
                    sinks.iter().map(|(given, _)| given).chain(failed_sinks.keys()).all(|given| given != name)
                })
                .collect(),
            failed_sinks,
            effects: after.summary.effects.clone(),
            in_review: after.summary.in_review,
            summary: after.summary,
        }
    }

    pub(super) fn totals(&self, is_complete: bool) -> Totals {
        let Closing { read, duplicates, set_aside, open, waiting, .. } = *self;
        Totals { is_complete, read, duplicates, set_aside, open, waiting }
    }

    /// Counts in what a member did.
    pub(super) fn add(&mut self, Totals { read, duplicates, set_aside, open, waiting, .. }: Totals) {
        self.read += read;
        self.duplicates += duplicates;
        self.set_aside += set_aside;
        self.open += open;
        self.waiting += waiting;
        self.summary.operators.push(OperatorSummary { name: String::new(), open, waiting, keys: 0 });
    }
}

impl fmt::Display for Closing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "read        {}", report::count(self.read, "record"))?;
        writeln!(f, "duplicates  {}", HumanCount(self.duplicates))?;
        let hint = match (self.set_aside, self.in_review) {
            (0, _) => "",
            (_, 0) => " (`rejects` lists them)",
            _ => " (`rejects` and `review` list them)",
        };
        writeln!(f, "set aside   {}{hint}", HumanCount(self.set_aside))?;
        for (name, rows) in &self.written {
            let hint =
                if self.without_sink.contains(name) { " (kept in the journal until it has an --output)" } else { "" };
            writeln!(f, "written     {} to `{name}`{hint}", report::count(*rows, "row"))?;
        }
        for (name, failed) in self.failed_sinks.iter().filter(|(_, failed)| **failed > 0) {
            writeln!(
                f,
                "failed      {} of `{name}`; the next run tries again",
                report::count(*failed, "best-effort sink")
            )?;
        }
        write!(f, "{}", report::effects(&self.summary))?;
        writeln!(f, "still open  {}", report::still_open(&self.summary))
    }
}

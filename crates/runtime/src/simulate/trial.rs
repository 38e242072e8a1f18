//! Runs one schedule on a fresh engine, and compares two such runs.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use samewise_core::span::Span;
use samewise_core::time::Timestamp;
use serde::Serialize;

use super::Sample;
use super::schedule::Schedule;
use crate::engine::{self, Engine, Outlet, Program};
use crate::epoch::{Epoch, Origin, Outcome, Start, Step};
use crate::kit::Script;
use crate::row;

/// What of an output must be the same however its inputs arrive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Compare {
    /// Every row, byte for byte and in order.
    #[default]
    Exact,
    /// The rows' values, in any order and under any `_id`.
    Unordered,
    /// The value of the last row: what a sampled total settles on.
    Last,
    /// Nothing, as it is meant to depend on arrival.
    Ignore,
}

/// What a schedule gave.
#[derive(Default)]
pub(super) struct TrialResult {
    outputs: BTreeMap<String, String>,
    /// What operators set aside, and the requests that they made, in words.
    others: BTreeSet<String>,
    /// The records that gates set aside, by epoch and index. With any, the schedule has broken a contract.
    pub(super) refused: Vec<(u64, usize)>,
    digests: Vec<u64>,
}

/// The first thing in which a run departs from the plain one.
#[derive(Serialize)]
pub(super) struct Disagreement {
    /// Absent if the run failed, set other events aside, or made other requests.
    pub(super) output: Option<String>,
    pub(super) expected: String,
    pub(super) found: String,
}

/// What all trials share.
pub(super) struct Bench<'a> {
    pub(super) program: Program,
    pub(super) sample: &'a Sample,
    pub(super) start: Start,
}

/// An epoch to be made: its clock, step and records.
type Planned = (Timestamp, Step, Vec<u8>);

impl Bench<'_> {
    /// The epoch in which a schedule's first batch arrives.
    pub(super) const FIRST_BATCH: u64 = 2;

    pub(super) fn run(&self, schedule: &Schedule) -> Result<TrialResult> {
        let (plan, crashes) = self.plan(schedule);
        let (mut engine, mut run) = (Engine::new(self.program)?, TrialResult::default());
        for end in crashes {
            let mut rest = Script(plan[engine.seq as usize..end].iter());
            engine::drive(&mut engine, &mut rest, &mut run)?;
            let mut fresh = Engine::new(self.program)?;
            if engine.can_checkpoint() {
                fresh.restore(&engine.checkpoint()?)?;
            } else {
                let mut replayed = TrialResult::default();
                engine::drive(&mut fresh, &mut Script(plan[..end].iter()), &mut replayed)?;
                ensure!(replayed.digests == run.digests, "the replay after a crash disagrees with what was emitted");
            }
            engine = fresh;
        }
        let mut rest = Script(plan[engine.seq as usize..].iter());
        engine::drive(&mut engine, &mut rest, &mut run)?;
        Ok(run)
    }

    /// The epochs of a whole run, and how many of them lie before each crash.
    fn plan(&self, schedule: &Schedule) -> (Vec<Planned>, Vec<usize>) {
        let (mut plan, mut crashes) = (Vec::<Planned>::new(), vec![]);
        let mut add = |pause: Span, step: Step, bytes: Vec<u8>| {
            let last = plan.last().map_or(self.start.as_of.unwrap_or_default(), |(clock, ..)| *clock);
            plan.push((last + pause + Span::TICK, step, bytes));
            plan.len()
        };
        add(Span::ZERO, Step::Start(self.start.clone()), vec![]);
        for batch in &schedule.0 {
            let (first, partition) =
                (&self.sample.records[batch.records[0]], self.sample.partition_of(batch.records[0]));
            let (input, format) = (partition.input.to_owned(), (*first.format).clone());
            let origin = Origin { source: String::new(), line: 1, offset: 0 };
            let lines = batch.records.iter().flat_map(|record| [&self.sample.records[*record].bytes[..], b"\n"]);
            let step = Step::Records { input, partition: partition.number, origin, format };
            let applied = add(batch.pause, step, lines.collect::<Vec<_>>().concat());
            if batch.crash {
                crashes.push(applied);
                add(Span::ZERO, Step::Start(Start { settings: BTreeMap::new(), ..self.start.clone() }), vec![]);
            }
        }
        for step in [Step::Final, Step::Close, Step::Rest] {
            add(Span::ZERO, step, vec![]);
        }
        (plan, crashes)
    }
}

impl Outlet for TrialResult {
    fn take(&mut self, _: &Engine, _: Epoch, outcome: Outcome) -> Result<()> {
        self.digests.push(outcome.digest());
        for piece in outcome.pieces {
            self.outputs.entry(piece.output).or_default().push_str(str::from_utf8(&piece.text)?);
        }
        let requests = outcome.requests.iter();
        self.others.extend(
            requests.map(|made| format!("the request {}, whose content hashes to {:x}", made.id, made.content)),
        );
        for case in outcome.cases {
            match (case.event, case.place) {
                (None, Some(place)) => self.refused.push((place.epoch(), place.index())),
                _ => self.others.extend([format!("the case {} at `{}`, as {}", case.kind, case.at, case.id)]),
            }
        }
        Ok(())
    }
}

impl TrialResult {
    pub(super) fn count_rows(&self) -> usize {
        self.outputs.values().map(|text| text.lines().count()).sum()
    }

    fn rows(&self, output: &str, compare: Compare) -> Vec<String> {
        let rows = self.outputs.get(output).into_iter().flat_map(|text| text.lines());
        let value = |row: &str| row.replacen(&format!("\"_id\":\"{}\",", row::id_of(row)), "", 1);
        let mut rows: Vec<_> = match compare {
            Compare::Exact => return rows.map(str::to_owned).collect(),
            Compare::Unordered => rows.map(value).collect(),
            Compare::Last => rows.last().map(value).into_iter().collect(),
            Compare::Ignore => vec![],
        };
        rows.sort_unstable();
        rows
    }

    pub(super) fn departure_from(
        &self,
        plain: &TrialResult,
        compare: &BTreeMap<String, Compare>,
    ) -> Option<Disagreement> {
        let first = |output: Option<&String>, expected: Vec<String>, found: Vec<String>| {
            let same = expected.iter().zip(&found).take_while(|(expected, found)| expected == found).count();
            let row = |rows: &[String]| rows.get(same).map_or("nothing".to_owned(), String::clone);
            (expected != found).then(|| Disagreement {
                output: output.cloned(),
                expected: row(&expected),
                found: row(&found),
            })
        };
        let outputs: BTreeSet<_> = self.outputs.keys().chain(plain.outputs.keys()).collect();
        let in_rows = outputs.into_iter().find_map(|output| {
            let compare = compare.get(output).copied().unwrap_or_default();
            first(Some(output), plain.rows(output, compare), self.rows(output, compare))
        });
        in_rows.or_else(|| first(None, plain.others.iter().cloned().collect(), self.others.iter().cloned().collect()))
    }
}

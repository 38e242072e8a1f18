//! Tries schedules until one disagrees with the plain one, and then makes it small.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use samewise_core::time::Timestamp;

use super::finding::{CounterExample, Finding};
use super::schedule::Schedule;
use super::trial::{Bench, Disagreement, TrialResult};
use super::{Compare, Sample};
use crate::engine::{Engine, Program};
use crate::epoch::{EffectsFrom, Start};

/// The most schedules that shrinking tries, so that it ends soon where a large sample cannot be made smaller.
const MOST_SHRINKS: usize = 3000;
/// With this few records, a smaller set that agrees is also tried under this many new schedules.
const FEW_RECORDS: usize = 12;
const NEW_SCHEDULES: usize = 30;

/// How hard a simulation looks, and for what.
#[derive(Clone, Debug)]
pub struct Simulation {
    /// The seed of the first trial. Each later one has the next.
    pub seed: u64,
    /// How many schedules to try.
    pub trials: u64,
    /// What must agree, by output. An output that is not named here must agree [exactly](Compare::Exact).
    pub compare: BTreeMap<String, Compare>,
}

impl Default for Simulation {
    fn default() -> Self {
        Simulation { seed: 0, trials: 200, compare: BTreeMap::new() }
    }
}

impl Simulation {
    /// Relaxes what must agree in `output`.
    pub fn comparing(mut self, output: &str, compare: Compare) -> Simulation {
        self.compare.insert(output.to_owned(), compare);
        self
    }

    /// Every trial starts with `start`'s settings, seed and present time.
    pub(crate) fn run(&self, program: Program, sample: &Sample, mut start: Start) -> Result<Finding> {
        let engine = Engine::new(program)?;
        self.compare.keys().try_for_each(|output| engine.check_output(output))?;
        start.as_of = start.as_of.or(sample.records.iter().map(|record| record.time).max());
        // Nobody is there to call, so every request is answered at once as withheld.
        start.effects_from = Some(EffectsFrom::Time(Timestamp::MAX));
        start.sources.clear();
        for partition in &sample.partitions {
            start.sources.entry(partition.input.to_owned()).or_default().push(String::new());
        }
        let mut search =
            Search { bench: Bench { program, sample, start }, compare: &self.compare, budget: MOST_SHRINKS };
        let (records, plain) = search.contract_keepers().context("the pipeline fails on the sample as it is")?;
        ensure!(!records.is_empty(), "the sample has no record that keeps its contract, so there is nothing to try");
        let left_out = sample.left_out + sample.records.len() - records.len();
        let mut finding = Finding::new(records.len(), left_out, plain.count_rows());
        for seed in (0..self.trials).map(|trial| self.seed.wrapping_add(trial)) {
            let mut rng = Rng::with_seed(seed);
            let schedule = Schedule::random(sample, &records, &mut rng);
            match search.judge(&schedule, &plain) {
                Tried::Agrees => finding.trials += 1,
                Tried::BreaksContract => finding.discarded += 1,
                Tried::Disagrees(disagreement) => {
                    let (schedule, disagreement) = search.shrink((schedule, disagreement), &mut rng);
                    return Ok(finding.with(CounterExample::new(
                        seed,
                        sample,
                        &schedule,
                        disagreement,
                        &engine.manifest,
                    )));
                }
            }
        }
        ensure!(finding.trials > 0, "every trial broke a contract, as the sample's gaps are close to its `ahead`");
        Ok(finding)
    }
}

enum Tried {
    Agrees,
    /// A delay made a gap in time longer than the contract's `ahead`.
    BreaksContract,
    Disagrees(Disagreement),
}

type Failure = (Schedule, Disagreement);

struct Search<'a> {
    bench: Bench<'a>,
    compare: &'a BTreeMap<String, Compare>,
    budget: usize,
}

impl Search<'_> {
    /// The records that no gate sets aside, and what they give.
    fn contract_keepers(&self) -> Result<(BTreeSet<usize>, TrialResult)> {
        let mut records = (0..self.bench.sample.records.len()).collect();
        loop {
            let schedule = Schedule::plain(self.bench.sample, &records);
            let run = self.bench.run(&schedule)?;
            if run.refused.is_empty() {
                return Ok((records, run));
            }
            for (epoch, index) in run.refused {
                records.remove(&schedule.0[(epoch - Bench::FIRST_BATCH) as usize].records[index]);
            }
        }
    }

    fn judge(&self, schedule: &Schedule, plain: &TrialResult) -> Tried {
        match self.bench.run(schedule) {
            Ok(run) if !run.refused.is_empty() => Tried::BreaksContract,
            Ok(run) => run.departure_from(plain, self.compare).map_or(Tried::Agrees, Tried::Disagrees),
            Err(error) => Tried::Disagrees(Disagreement {
                output: None,
                expected: "no failure".into(),
                found: format!("{error:#}"),
            }),
        }
    }

    /// The first of `schedules`, which all deliver `records`, that disagrees.
    fn first_failure(
        &mut self,
        records: &BTreeSet<usize>,
        schedules: impl Iterator<Item = Schedule>,
    ) -> Option<Failure> {
        self.budget = self.budget.checked_sub(1)?;
        let plain =
            self.bench.run(&Schedule::plain(self.bench.sample, records)).ok().filter(|run| run.refused.is_empty())?;
        for schedule in schedules {
            self.budget = self.budget.checked_sub(1)?;
            if let Tried::Disagrees(disagreement) = self.judge(&schedule, &plain) {
                return Some((schedule, disagreement));
            }
        }
        None
    }

    fn shrink(&mut self, mut failure: Failure, rng: &mut Rng) -> Failure {
        let sample = self.bench.sample;
        let mut size = failure.0.records().len().div_ceil(2);
        while size > 0 {
            let records: Vec<_> = failure.0.records().into_iter().collect();
            let before = records.len();
            for dropped in records.chunks(size) {
                let smaller = failure.0.retaining(|record| dropped.binary_search(&record).is_err());
                let left = smaller.records();
                let tries = if left.len() <= FEW_RECORDS { NEW_SCHEDULES } else { 0 };
                let others = (0..tries).map(|_| Schedule::random(sample, &left, rng));
                failure = self.first_failure(&left, std::iter::once(smaller).chain(others)).unwrap_or(failure);
            }
            let left = failure.0.records().len();
            size = if size == 1 && left < before { 1 } else { (size / 2).min(left.div_ceil(2)) };
        }
        let records = failure.0.records();
        while let Some(calmer) = self.first_failure(&records, failure.0.clone().calmer(sample)) {
            failure = calmer;
        }
        failure
    }
}

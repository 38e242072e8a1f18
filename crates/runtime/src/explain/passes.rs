//! Chooses how much to replay: first only a little before the row, then further back until nothing is missing.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result, ensure};
use samewise_core::id::EventId;
use samewise_core::time::Timestamp;

use super::EmittedRow;
use super::explanation::{Explanation, Grounds};
use super::goal::Goal;
use super::lineage::Lineage;
use super::trace::{self, Dropped, Scope, Trace};
use crate::engine::{self, Engine, Feed, Outlet, Program};
use crate::epoch::{Epoch, Outcome};
use crate::fingerprint::fingerprint;
use crate::journal::Journal;
use crate::recovery::Playback;
use crate::{App, cluster, recovery};

/// How much input before a row is traced in full, and how much after it is searched for duplicates.
const NEAR_BYTES: u64 = 16 << 20;

/// Explains `row`. With `all_duplicates`, it looks for them for as long as the row's ids were remembered.
pub(crate) fn explain(app: &App, journal: &Journal, row: EmittedRow, all_duplicates: bool) -> Result<Explanation> {
    let mut grounds = account_for(&Goal::Row(&row), app.program, journal, all_duplicates)?;
    while let Some((seat, (epoch, crossings))) =
        grounds.senders.pop_first().and_then(|(index, sent)| Some((app.program.seat?.at(index), sent)))
    {
        let (goal, sender) = (Goal::Sent(epoch, crossings), cluster::journal_beside(journal, seat)?);
        grounds.add(
            account_for(&goal, app.program_at(seat)?, &sender, all_duplicates).with_context(|| format!("at {seat}"))?,
        );
    }
    Explanation::new(journal, row, grounds)
}

fn account_for(goal: &Goal<'_>, program: Program, journal: &Journal, all_duplicates: bool) -> Result<Grounds> {
    let (pruned, era) = (journal.head.pruned, journal.era_of(fingerprint()?)?);
    if goal.epoch() <= pruned {
        return Ok(Grounds::too_old());
    }
    let base = if era.after < goal.epoch() { era.after } else { pruned };
    let grounds = account_after(base, program, journal, goal, all_duplicates)?;
    if grounds.is_partial() && base > pruned {
        // It began before an upgrade. The older history explains it too, if this build gives the same from it.
        return Ok(account_after(pruned, program, journal, goal, all_duplicates).unwrap_or(grounds));
    }
    Ok(grounds)
}

/// Accounts for `goal` by the epochs after `base`, which is 0, an upgrade or the last one pruned.
fn account_after(
    base: u64,
    program: Program,
    journal: &Journal,
    goal: &Goal<'_>,
    all_duplicates: bool,
) -> Result<Grounds> {
    let build = fingerprint()?;
    let checkpoint_up_to =
        |last| Ok::<_, anyhow::Error>(journal.checkpoint_up_to(build, last)?.filter(|epoch| *epoch > base));
    let mut scope = Scope { all_after: shortly_before(journal, goal.epoch(), base)?, wanted: HashSet::new() };
    let (mut checkpoint, mut stride) = (checkpoint_up_to(scope.all_after)?, 1);
    loop {
        let mut engine = Engine::new(program)?;
        match checkpoint {
            Some(epoch) => engine.restore(&journal.checkpoint_at(epoch)?).context("cannot load the checkpoint")?,
            None => recovery::rewind(&mut engine, journal, base)?,
        }
        let traced_all = engine.seq >= scope.all_after;
        let mut playback = Playback::new(journal, &engine)?;
        let mut trace = Trace::record(&mut engine, &mut playback, &scope, goal)?;
        ensure!(
            trace.reproduced,
            "this build does not give {}: explain it with the build that emitted it ({}), or see what \
             changed with `diff`",
            match goal {
                Goal::Row(row) => format!("the row {}", crate::row::id_of(&row.text)),
                Goal::Sent(..) => "the messages behind the row".to_owned(),
            },
            journal.build_at(goal.epoch())?.as_deref().unwrap_or("no longer known")
        );
        let lineage = Lineage::of(goal, &trace, &engine)?;
        let was_traced = |event: &EventId| traced_all || scope.wanted.contains(event);
        if lineage.partial.is_empty() || (checkpoint.is_none() && lineage.partial.iter().all(was_traced)) {
            let budget = if all_duplicates { u64::MAX } else { NEAR_BYTES };
            let cut_short = find_later_duplicates(&mut engine, playback, &lineage, budget, &mut trace.dropped)?;
            let cut_short = cut_short && engine.seq < journal.head.epochs;
            return Grounds::new(journal, &lineage, &trace, cut_short);
        }
        if lineage.partial.iter().any(was_traced) {
            for _ in 0..stride {
                checkpoint = checkpoint.map(|epoch| checkpoint_up_to(epoch - 1)).transpose()?.flatten();
            }
            stride *= 2;
        }
        scope.wanted.extend(lineage.events);
    }
}

/// The epoch that lies [`NEAR_BYTES`] before the end of `last`, but not before `base`.
fn shortly_before(journal: &Journal, last: u64, base: u64) -> Result<u64> {
    let (mut epoch, mut bytes) = (last, 0);
    while epoch > base && bytes < NEAR_BYTES {
        bytes += trace::cost(&journal.epoch(epoch)?);
        epoch -= 1;
    }
    Ok(epoch)
}

/// Plays on while a gate remembers any of the records. Returns whether the `budget` ran out first.
fn find_later_duplicates(
    engine: &mut Engine,
    playback: Playback,
    lineage: &Lineage,
    budget: u64,
    dropped: &mut Dropped,
) -> Result<bool> {
    let mut newest = BTreeMap::new();
    for arrival in lineage.records.values() {
        let time = newest.entry(arrival.input).or_insert(arrival.time);
        *time = arrival.time.max(*time);
    }
    let mut feed = WhileRemembered { playback, newest, budget };
    engine::drive(engine, &mut feed, &mut Repeats { events: &lineage.events, dropped })?;
    Ok(feed.budget == 0 && feed.remembers(engine))
}

struct WhileRemembered {
    playback: Playback,
    /// The time of the newest record, by its input's index.
    newest: BTreeMap<usize, Timestamp>,
    budget: u64,
}

impl WhileRemembered {
    fn remembers(&self, engine: &Engine) -> bool {
        self.newest.iter().any(|(input, time)| {
            let input = &engine.inputs()[*input];
            *time >= input.gate.borrow().progress().frontier - input.terms.remember_ids
        })
    }
}

impl Feed for WhileRemembered {
    fn next(&mut self, engine: &Engine) -> Result<Option<Epoch>> {
        let epoch = if self.budget > 0 && self.remembers(engine) { self.playback.next(engine)? } else { None };
        self.budget = self.budget.saturating_sub(epoch.as_ref().map_or(0, trace::cost));
        Ok(epoch)
    }
}

struct Repeats<'a> {
    events: &'a HashSet<EventId>,
    dropped: &'a mut Dropped,
}

impl Outlet for Repeats<'_> {
    fn take(&mut self, _: &Engine, _: Epoch, outcome: Outcome) -> Result<()> {
        self.dropped.note(&outcome, |event| self.events.contains(&event));
        Ok(())
    }
}

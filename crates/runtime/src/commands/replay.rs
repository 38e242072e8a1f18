//! `replay`.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use indicatif::ProgressBar;
use samewise_core::deployment::Seat;
use serde::Serialize;

use super::args::{self, StateArgs};
use super::{Exit, report};
use crate::App;
use crate::connect::{Rows, TrackedSink};
use crate::engine::{self, Engine, Outlet};
use crate::epoch::{Epoch, Outcome};
use crate::fingerprint::fingerprint;
use crate::journal::{Era, Journal, Stretch};
use crate::recovery::{self, Difference, Playback};

/// Recompute everything from the journal alone, and compare it with what was emitted
#[derive(Clone, clap::Args)]
#[command(after_help = "Example:\n  replay --state state --output invoices=again.jsonl")]
pub(super) struct Replay {
    #[command(flatten)]
    pub(super) common: StateArgs,
    /// Also write the recomputed rows here
    #[arg(long = "output", value_name = "NAME=URI", value_parser = args::named)]
    outputs: Vec<(String, String)>,
}

#[derive(Default, Serialize)]
struct Report {
    same: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    seat: Option<Seat>,
    epochs: u64,
    rows: BTreeMap<String, u64>,
    /// The build that replayed.
    build: &'static str,
    /// The builds that ran, in turn.
    stretches: Vec<Stretch>,
    /// The epochs that were recomputed: those between two upgrades that this build belongs to, less any pruned.
    from_epoch: u64,
    to_epoch: u64,
    differing_epochs: u64,
    first_difference: Option<Difference>,
}

struct Comparer<'a> {
    journal: &'a Journal,
    /// Each with whether its sink was empty.
    sinks: Vec<(TrackedSink, bool)>,
    positions: BTreeMap<String, u64>,
    progress: ProgressBar,
    report: Report,
}

impl Replay {
    pub(super) fn execute(self, app: &App) -> Result<Exit> {
        let mut engine = Engine::new(app.program)?;
        let journal = Journal::read(&self.common.state)?;
        let build = fingerprint()?;
        let Era { after, last } = journal.era_of(build)?;
        let positions =
            journal.head.outputs.keys().map(|name| Ok((name.clone(), journal.position_after(name, after)?)));
        let positions: BTreeMap<_, _> = positions.collect::<Result<_>>()?;
        let mut sinks = vec![];
        for (name, sink) in args::open_sinks(app, &engine, if engine.member().is_some() { &[] } else { &self.outputs })?
        {
            let mut sink = TrackedSink::resume(name, sink, &journal)?;
            let was_empty = sink.held == 0;
            // What other code decided is copied as it was emitted.
            sink.catch_up_to(&journal, positions.get(name).copied().unwrap_or(0))?;
            sinks.push((sink, was_empty));
        }
        let progress = report::progress_bar(Some(last), "{wide_bar} epoch {pos}/{len}, {eta} left");
        let report = Report {
            build,
            seat: app.program.seat,
            stretches: journal.stretches()?,
            from_epoch: after + 1,
            to_epoch: last,
            ..Report::default()
        };
        let mut comparer = Comparer { journal: &journal, sinks, positions, progress, report };

        recovery::rewind(&mut engine, &journal, after)?;
        let mut playback = Playback::until(&journal, &engine, last)?;
        let driven = engine::drive(&mut engine, &mut playback, &mut comparer);
        comparer.progress.finish_and_clear();
        driven?;
        comparer.sinks.iter_mut().try_for_each(|(sink, _)| sink.flush())?;
        let report = Report { same: comparer.report.differing_epochs == 0, ..comparer.report };
        report::print(self.common.json, &report)?;
        Ok(if report.same { Exit::Done } else { Exit::Differs })
    }
}

impl Outlet for Comparer<'_> {
    fn take(&mut self, _: &Engine, epoch: Epoch, outcome: Outcome) -> Result<()> {
        let report = &mut self.report;
        self.progress.set_position(epoch.seq);
        if epoch.seq < report.from_epoch {
            return Ok(());
        }
        report.epochs += 1;
        if epoch.recorded != Some(outcome.digest()) {
            report.differing_epochs += 1;
            if report.first_difference.is_none() {
                report.first_difference = Difference::find(self.journal, &epoch, &outcome)?;
                // A sink that holds emitted rows may be the real one, which must not get others.
                self.sinks.retain(|(_, was_empty)| *was_empty);
            }
        }
        // The digest vouches for the rows, but not for the journal's own copy of them.
        if report.differing_epochs == 0 && !outcome.pieces.is_empty() {
            self.journal.outputs_of(epoch.seq)?;
        }
        for piece in outcome.pieces {
            let position = self.positions.entry(piece.output.clone()).or_default();
            for (sink, _) in self.sinks.iter_mut().filter(|(sink, _)| sink.output == piece.output) {
                sink.offer(Rows { start: *position, text: &piece.text })?;
            }
            *position += piece.text.len() as u64;
            *report.rows.entry(piece.output).or_default() += piece.rows;
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Stretch { build, from_epoch, upgraded } in &self.stretches {
            let this = if build == self.build { " (this one)" } else { "" };
            let how = if *upgraded { ", after an upgrade" } else { "" };
            writeln!(f, "from epoch {from_epoch}: decided by build {build}{this}{how}")?;
        }
        if self.from_epoch > 1 || self.stretches.iter().any(|stretch| stretch.upgraded) {
            let (from, to) = (self.from_epoch, self.to_epoch);
            writeln!(f, "only epochs {from} to {to} are recomputed: the others are pruned, or need their own build")?;
        }
        let (rows, epochs) =
            (report::count(self.rows.values().sum::<u64>(), "row"), report::count(self.epochs, "epoch"));
        match &self.first_difference {
            None if self.seat.is_some_and(|seat| seat.member().is_some()) => {
                writeln!(f, "the same: all messages recomputed from {epochs}, byte for byte as sent")
            }
            None => writeln!(f, "the same: {rows} recomputed from {epochs}, byte for byte as emitted"),
            Some(first) => writeln!(f, "not the same in {} of {epochs}. First, {first}", self.differing_epochs),
        }
    }
}

//! `run`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, bail, ensure};
use samewise_core::time::Timestamp;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::args::{self, StateArgs};
use super::closing::Closing;
use super::sources::{self, Manner, Sources};
use super::{Exit, report};
use crate::calls::Callers;
use crate::cluster::{self, Launch, Peers};
use crate::connect::{TrackedSink, Trouble};
use crate::engine::{self, Engine};
use crate::epoch::{EffectsFrom, Start};
use crate::fingerprint::fingerprint;
use crate::journal::Journal;
use crate::live::{self, BestEffortSinks, Committer, Ending, Liaison, LiveFeed, LiveOutlet, Reader};
use crate::upkeep::{self, Thresholds};
use crate::{App, recovery};

/// Run the pipeline, or go on from where the last run stopped
#[derive(Clone, clap::Args)]
#[command(after_help = "Example:\n  run --state state --input lines=monday.csv --output invoices=invoices.jsonl")]
pub(super) struct Run {
    #[command(flatten)]
    common: StateArgs,
    /// Where an input comes from: a file, a folder, a glob, `-` or a URI. Giving a name again adds a partition, read side by side
    #[arg(long = "input", value_name = "NAME=URI", value_parser = args::named)]
    inputs: Vec<(String, String)>,
    /// Where an output goes: a file (JSON Lines, or CSV if so named), `-` or a URI. A new file gets every row so far
    #[arg(long = "output", value_name = "NAME=URI", value_parser = args::named)]
    outputs: Vec<(String, String)>,
    /// Like --output, for a sink whose failure is counted and stops nothing
    #[arg(long = "best-effort-output", value_name = "NAME=URI", value_parser = args::named)]
    best_effort_outputs: Vec<(String, String)>,
    /// Where an effect's requests go
    #[arg(long = "effect", value_name = "NAME=URI", value_parser = args::named)]
    effects: Vec<(String, String)>,
    /// Send no request about anything before this time, or before the state folder's `start` [default: as in the last run]
    #[arg(long, value_name = "TIME|start")]
    effects_from: Option<EffectsFrom>,
    /// When the inputs end, declare them complete before this time
    #[arg(long, value_name = "TIME", conflicts_with = "follow")]
    through: Option<Timestamp>,
    /// When the inputs end, close every window for good. No future timer fires, and no later event is taken
    #[arg(long = "final", conflicts_with = "follow")]
    is_final: bool,
    /// Wait for more at the end of each source, until told to stop
    #[arg(long)]
    follow: bool,
    /// Sort each input's files by time first, on disk if they are large
    #[arg(long, conflicts_with = "follow")]
    unsorted: bool,
    /// What the pipeline reads as the present time, in this run
    #[arg(long, value_name = "TIME")]
    as_of: Option<Timestamp>,
    /// What random draws follow from [default: as in the last run; random in the first]
    #[arg(long)]
    seed: Option<u64>,
    /// Give a setting a new version
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = args::named)]
    settings: Vec<(String, String)>,
    /// Go on even where most records are set aside
    #[arg(long)]
    allow_many_rejects: bool,
    /// The state folder is an old copy that `backup` did not make: doubt every call that may have been made since
    #[arg(long)]
    restored: bool,
    /// Serve /metrics and /health on this port of loopback, or on this address and port
    #[arg(long, value_name = "PORT")]
    metrics: Option<String>,
    #[command(flatten, next_help_heading = "Thresholds of /health")]
    thresholds: Thresholds,
}

impl Run {
    pub(super) fn execute(self, app: &App, launch: Option<Launch>) -> Result<Exit> {
        let stop = stop_on_signals()?;
        launch.iter().for_each(|launch| launch.obey(stop.clone()));
        // The deployer could neither slow these down, nor tell when a row is lost.
        let is_standard = |(_, uri): &(String, String)| uri.split('?').next() == Some("-");
        let has_standard = self.inputs.iter().chain(&self.outputs).any(is_standard);
        ensure!(
            launch.is_none() || !has_standard,
            "a deployed run cannot use `-` as an input or an output: give a file"
        );
        self.at_seat(app)?.run(app, launch, stop)
    }

    fn run(self, app: &App, launch: Option<Launch>, stop: Arc<AtomicBool>) -> Result<Exit> {
        let mut engine = Engine::new(app.program)?;
        ensure!(
            app.program.seat.is_some() || !engine.manifest.needs_members,
            "this pipeline uses `p.cluster()`: run it with `samewise deploy --members N`"
        );
        let manner =
            Manner { follow: self.follow, unsorted: self.unsorted, allow_many_rejects: self.allow_many_rejects };
        // All that can be refused without the journal is refused before anything is written.
        let mut sources = sources::open(app, &engine, &self.inputs, manner)?;
        let sinks = args::open_sinks(app, &engine, &self.outputs)?;
        engine.changed_settings(&self.settings)?;
        BestEffortSinks::check(&engine, &self.best_effort_outputs)?;
        let callers = Callers::start(&app.handlers, &engine.wiring.effects, &self.effects)?;
        if !Journal::exists(&self.common.state) {
            sources::check_coverage(&engine, &sources)?;
        }

        let journal = match &launch {
            Some(launch) => launch.open_journal(&self.common.state, &stop)?,
            None => Journal::write(&self.common.state)?,
        };
        Trouble::report_to(&self.common.state, stop.clone(), self.follow);
        let sinks =
            sinks.into_iter().map(|(name, sink)| TrackedSink::resume(name, sink, &journal)).collect::<Result<_>>()?;
        if let Some(address) = &self.metrics {
            upkeep::serve_metrics(address, self.common.state.clone(), self.thresholds)?;
        }
        recovery::recover(&mut engine, &journal)?;
        sources::check_coverage(&engine, &sources)?;
        sources::resume(&engine, &mut sources, &journal, manner)?;
        let partitions = || sources.iter().flat_map(|sources| &sources.partitions);
        let is_live = partitions().any(|source| source.is_live());
        let peers = launch.map(|launch| launch.meet(&journal, &engine, is_live, &stop)).transpose()?.flatten();

        let before = journal.head.clone();
        let event_time = peers.as_ref().map(|peers| peers.event_time);
        let deployment = peers.as_ref().map(|peers| (peers.seat(), peers.ids.clone()));
        let start = Start {
            restored: self.restored || before.is_backup,
            deployment,
            event_time,
            ..self.start(&engine, &sources)?
        };
        if start.restored {
            tracing::warn!("this state folder was restored from a backup: it knows of nothing after {}", before.clock);
        }
        let total = partitions().map(|source| source.remaining()).sum();
        let progress = report::progress_bar(total, "{wide_bar} {bytes}/{total_bytes}, {eta} left");
        let readers = engine.inputs().iter().zip(sources).enumerate().flat_map(|(index, (input, sources))| {
            sources
                .partitions
                .into_iter()
                .enumerate()
                .map(move |(partition, source)| Reader::start(index, input, partition, source))
        });
        let ending = Ending { through: self.through, is_final: self.is_final };
        let (liaison, courier) = (Liaison::new(&callers, &self.common.state), peers.as_ref().map(Peers::courier));
        let mut feed = LiveFeed::new(start, readers.collect(), liaison, peers, ending, stop.clone());
        let best_effort = BestEffortSinks::start(&app.connectors, &self.common.state, &self.best_effort_outputs);
        let committer = Committer::start(journal, sinks, callers, courier, !is_live, stop.clone());
        let mut outlet = LiveOutlet::new(committer, before.tail, self.allow_many_rejects, progress.clone());

        let driven = engine::drive(&mut engine, &mut feed, &mut outlet);
        let committed = outlet.committer.finish(driven.is_ok() && feed.has_ended_well());
        progress.finish_and_clear();
        let after = driven.map_err(|error| live::with_panic_remedy(error, &self.common.state)).and(committed)?;
        let closing = Closing::new(&before, after, &engine, &self.outputs, best_effort.finish());
        self.conclude(closing, feed, engine.member().is_some(), &stop)
    }

    /// In a deployment, the process speaks for all.
    fn conclude(&self, mut closing: Closing, feed: LiveFeed, is_member: bool, stop: &AtomicBool) -> Result<Exit> {
        let mut stopped = None;
        if let Some(peers) = feed.peers {
            peers.lost().filter(|_| !feed.is_complete).map_or(Ok(()), Err)?;
            stopped = peers.stopped();
            let others = peers.leave(closing.totals(feed.is_complete));
            // A member needs them too: if it alone was told to stop, only its status can say what was set aside.
            others.into_iter().for_each(|totals| closing.add(totals));
        }
        match (is_member, self.common.json) {
            (true, _) => {}
            (false, true) => report::print(true, &closing)?,
            (false, false) => eprint!("{closing}"),
        }
        match (feed.unfinished, stopped.filter(|_| !feed.is_complete && !stop.load(Ordering::Relaxed))) {
            (Some(why), _) => bail!("the run ended before its input did: {why}"),
            (None, Some(stopped)) => Err(stopped.into()),
            (None, None) => Ok(if closing.set_aside > 0 { Exit::SetAside } else { Exit::Done }),
        }
    }

    /// Keeps to what concerns the part of a deployment that `app` is, if it is one.
    fn at_seat(mut self, app: &App) -> Result<Run> {
        let state = &self.common.state;
        let Some(seat) = app.program.seat else {
            let is_part = Journal::read(state).is_ok_and(|journal| journal.head.deployment.is_some());
            let is_deployed = is_part || !cluster::parts_in(state)?.is_empty();
            ensure!(
                !is_deployed,
                "{} is a deployment's state folder: run it with `samewise deploy` and its members",
                state.display()
            );
            return Ok(self);
        };
        ensure!(
            !Journal::exists(state),
            "{} is the state folder of a run with no members: give a new --state",
            state.display()
        );
        self.common.state = cluster::folder_of(state, seat);
        if seat.member().is_some() {
            (self.outputs, self.best_effort_outputs, self.effects, self.settings, self.metrics) = Default::default();
        }
        Ok(self)
    }

    fn start(&self, engine: &Engine, sources: &[Sources]) -> Result<Start> {
        let names = sources.iter().map(|sources| sources.partitions.iter().map(|source| source.name()).collect());
        Ok(Start {
            build: fingerprint()?.to_owned(),
            zone_data: samewise_core::zone::data_version().map(str::to_owned),
            sources: engine.inputs().iter().map(|input| input.name.to_owned()).zip(names).collect(),
            as_of: self.as_of,
            seed: if self.seed.is_none() && engine.seq == 0 { Some(getrandom::u64()?) } else { self.seed },
            settings: engine.changed_settings(&self.settings)?,
            effects_from: self.effects_from,
            ..Start::default()
        })
    }
}

/// A flag that SIGINT and SIGTERM set. A second signal ends the process at once.
fn stop_on_signals() -> Result<Arc<AtomicBool>> {
    // Apart, as the deployer may have said "stop" for the very signal that is yet to come here.
    let [stop, is_signalled] = [(); 2].map(|()| Arc::new(AtomicBool::new(false)));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_shutdown(signal, Exit::Failed as i32, is_signalled.clone())?;
        signal_hook::flag::register(signal, is_signalled.clone())?;
        signal_hook::flag::register(signal, stop.clone())?;
    }
    Ok(stop)
}

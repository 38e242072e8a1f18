//! The command line that every app gets.

mod args;
mod closing;
mod contracts;
mod diff;
mod explain;
mod graph;
mod guards;
mod names;
mod parts;
mod rejects;
mod replay;
mod report;
mod review;
mod rule;
mod run;
mod simulate;
mod sources;
mod status;
mod upkeep;
mod view;

use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser};
use samewise_core::exit::Exit;
use tracing_subscriber::EnvFilter;

use self::args::StateArgs;
use crate::App;
use crate::cluster::{Launch, LostLink};
use crate::connect::{hide_secrets_of, without_secrets};

/// A Samewise app: the same events always give the same outcome.
#[derive(Clone, Parser)]
#[command(after_help = "Exit status: 0 done, 1 outputs differ, 2 failed, 3 done but something was set aside.")]
enum Command {
    Run(run::Run),
    Replay(replay::Replay),
    Diff(diff::Diff),
    Parity(diff::Parity),
    Explain(explain::Explain),
    Simulate(simulate::Simulate),
    Graph(graph::Graph),
    Rejects(rejects::Rejects),
    Review(review::Review),
    Rule(rule::Rule),
    Pause(rule::Pause),
    Resume(rule::Resume),
    Status(status::Status),
    View(view::View),
    Contracts(contracts::Contracts),
    Guards(guards::Guards),
    Upgrade(upkeep::Upgrade),
    Backup(upkeep::Backup),
    Prune(upkeep::Prune),
}

impl App {
    /// Runs the command that the process was started with.
    pub fn main(mut self) -> ExitCode {
        #[cfg(feature = "mimalloc")]
        crate::allocator::release_memory_promptly();
        start_logging();
        parse_and_execute(&mut self).unwrap_or_else(report_failure).into()
    }
}

fn report_failure(error: anyhow::Error) -> Exit {
    if error.is::<report::ReaderLeft>() {
        // As when a report is piped to `head`.
        Exit::Done
    } else if error.is::<LostLink>() {
        eprintln!("stopped: {error}");
        Exit::LostLink
    } else {
        eprintln!("error: {}", without_secrets(format!("{error:#}")).trim_start_matches("error: ").trim_end());
        Exit::Failed
    }
}

fn parse_and_execute(app: &mut App) -> Result<Exit> {
    let launch = Launch::accept()?;
    launch.iter().flat_map(|launch| launch.assignment.seat).try_for_each(|seat| app.take_seat(seat))?;
    let assigned = launch.iter().flat_map(|launch| &launch.assignment.arguments);
    let arguments: Vec<_> = std::env::args_os().chain(assigned.map(OsString::from)).collect();
    hide_secrets_of(&arguments);
    let matches = match Command::command().try_get_matches_from(arguments) {
        Ok(matches) => matches,
        Err(help) if help.kind() == ErrorKind::DisplayHelp => {
            // As clap does, it ignores a reader that has left.
            _ = help.print();
            _ = write!(std::io::stdout(), "{}", names::of(app)?);
            return Ok(Exit::Done);
        }
        Err(error) if without_secrets(error.to_string()) == error.to_string() => error.exit(),
        Err(error) => bail!("{error}"),
    };
    let name = matches.subcommand_name().unwrap_or_default();
    parts::execute(app, Command::from_arg_matches(&matches)?, name, launch)
}

impl Command {
    /// The arguments of a command that reads or mends a state folder. `run` finds its own.
    fn state_args(&mut self) -> Option<&mut StateArgs> {
        Some(match self {
            Command::Replay(replay::Replay { common, .. })
            | Command::Explain(explain::Explain { common, .. })
            | Command::Rejects(rejects::Rejects { common, .. })
            | Command::Review(review::Review { common, .. })
            | Command::Status(status::Status { common, .. })
            | Command::View(view::View { common, .. })
            | Command::Upgrade(upkeep::Upgrade { common, .. })
            | Command::Backup(upkeep::Backup { common, .. })
            | Command::Prune(upkeep::Prune { common, .. }) => common,
            Command::Diff(diff::Diff { report, .. }) | Command::Parity(diff::Parity { report, .. }) => {
                &mut report.common
            }
            Command::Rule(rule::Rule { signed, .. })
            | Command::Pause(rule::Pause { signed, .. })
            | Command::Resume(rule::Resume { signed, .. }) => &mut signed.common,
            Command::Run(_) | Command::Simulate(_) | Command::Graph(_) | Command::Contracts(_) | Command::Guards(_) => {
                return None;
            }
        })
    }

    fn execute(self, app: &App, launch: Option<Launch>) -> Result<Exit> {
        match self {
            Command::Run(run) => run.execute(app, launch),
            Command::Replay(replay) => replay.execute(app),
            Command::Diff(diff) => diff.execute(app),
            Command::Parity(parity) => parity.execute(app),
            Command::Explain(explain) => explain.execute(app),
            Command::Simulate(simulate) => simulate.execute(app),
            Command::Graph(graph) => graph.execute(app),
            Command::Rejects(rejects) => rejects.execute(),
            Command::Review(review) => review.execute(),
            Command::Rule(rule) => rule.execute(app),
            Command::Pause(pause) => pause.execute(app),
            Command::Resume(resume) => resume.execute(app),
            Command::Status(status) => status.execute(),
            Command::View(view) => view.execute(app),
            Command::Contracts(contracts) => contracts.execute(app),
            Command::Guards(guards) => guards.execute(app),
            Command::Upgrade(upgrade) => upgrade.execute(app),
            Command::Backup(backup) => backup.execute(),
            Command::Prune(prune) => prune.execute(app),
        }
    }
}

/// Logs warnings to standard error, or what `RUST_LOG` asks for, unless the app has set up logging of its own.
fn start_logging() {
    let filter = EnvFilter::builder().with_default_directive(tracing::Level::WARN.into()).from_env_lossy();
    let logger = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).with_target(false);
    let _ = logger.with_ansi(std::io::stderr().is_terminal()).try_init();
}

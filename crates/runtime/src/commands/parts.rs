//! Gives a command on a deployment's state folder to the parts that it concerns.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use samewise_core::deployment::{FOR_EVERY_PART, Seat};

use super::args::StateArgs;
use super::{Command, Exit};
use crate::App;
use crate::cluster::{Launch, folder_of, parts_in};
use crate::journal::Journal;

/// Runs `command`, which is called `name`.
pub(super) fn execute(app: &mut App, mut command: Command, name: &str, launch: Option<Launch>) -> Result<Exit> {
    // These two make one list of all parts' cases.
    let lists_cases = matches!(command, Command::Rejects(_) | Command::Review(_));
    let Some(StateArgs { state, json }) = command.state_args().filter(|_| !lists_cases).cloned() else {
        return command.execute(app, launch);
    };
    let mut parts = parts_in(&state)?;
    match &command {
        _ if parts.is_empty() => {
            // It may be the folder of one part. If it cannot be read, the command says why.
            let own = Journal::read(&state).ok().and_then(|journal| journal.head.deployment);
            own.iter().try_for_each(|own| app.take_seat(own.seat))?;
            return command.execute(app, launch);
        }
        _ if FOR_EVERY_PART.contains(&name) => {}
        Command::Rule(rule) => {
            let first = parts[0].clone();
            parts.retain(|(_, dir)| rule.concerns(dir));
            parts.extend(parts.is_empty().then_some(first));
        }
        _ => {
            parts.truncate(1);
            let seat = parts[0].0;
            let needed = folder_of(&state, seat.at(Seat::PROCESS));
            ensure!(seat.member().is_none(), "this command needs the folder {}", needed.display());
        }
    }
    let has_headings = parts.len() > 1 && !json;
    let (mut exits, mut failures) = (vec![], vec![]);
    for (seat, dir) in parts {
        if has_headings {
            println!("{seat}:");
        }
        match execute_at(app, command.clone(), seat, dir) {
            Ok(exit) => exits.push(exit),
            Err(error) => failures.push(error.context(format!("at {seat}"))),
        }
    }
    let joined = failures.into_iter().reduce(|all, next| anyhow!("{all:#}\n{next:#}"));
    joined.map_or(Ok(Exit::worst(&exits)), Err)
}

fn execute_at(app: &mut App, mut command: Command, seat: Seat, dir: PathBuf) -> Result<Exit> {
    command.state_args().expect("its parts were found by its --state").state = dir;
    if let Command::Backup(backup) = &mut command {
        backup.to = folder_of(&backup.to, seat);
    }
    app.take_seat(seat)?;
    command.execute(app, None)
}

//! The commands other than `run`. On each machine the app itself finds the parts whose folders are there.

use std::io::{ErrorKind, Write};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use samewise_core::deployment::FOR_EVERY_PART;
use samewise_core::exit::Exit;

use super::fleet::Fleet;
use super::ssh::SshHost;

pub(super) async fn run(fleet: &Fleet, mut arguments: Vec<String>) -> Result<Exit> {
    let seats = fleet.members.map_or(1, |members| members + 1);
    let hosts: Vec<_> = fleet.hosts.iter().take(seats).collect();
    let tell = |line: &str| eprintln!("{line}");
    match &*arguments[0] {
        _ if hosts.len() < 2 => errand(fleet, hosts.first().copied(), &arguments, tell).await,
        name if FOR_EVERY_PART.contains(&name) => {
            let mut statuses = vec![];
            for host in hosts {
                statuses.push(
                    errand(fleet, Some(host), &arguments, |line| eprintln!("{}: {line}", host.machine.ssh)).await?,
                );
            }
            Ok(Exit::worst(&statuses))
        }
        "rule" => rule(fleet, &hosts, &arguments).await,
        "diff" | "explain" => {
            let copies = tempfile::tempdir()?;
            let state = option_value(&mut arguments, "--state").context("give the deployment's --state")?;
            // The process comes first, so that the members' copies hold all that it has had from them.
            for host in hosts {
                fetch(fleet, host, state, copies.path())
                    .await
                    .with_context(|| format!("cannot copy the journals of {}", host.machine.ssh))?;
            }
            *state = copies.path().display().to_string();
            errand(fleet, None, &arguments, tell).await
        }
        _ => errand(fleet, Some(hosts[0]), &arguments, tell).await,
    }
}

async fn errand(fleet: &Fleet, host: Option<&SshHost>, arguments: &[String], note: impl FnMut(&str)) -> Result<Exit> {
    let mut written = Ok(());
    let data = |line: &str| {
        if written.is_ok() {
            written = writeln!(&*fleet.output, "{line}");
        }
    };
    let status = fleet.start_one(host, arguments).await?.relay(data, note).await;
    // As when a report is piped to `head`.
    let reader_left = |error: std::io::Error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) };
    written.or_else(reader_left).context("cannot write to standard output")?;
    Exit::of_status(status).filter(|exit| *exit != Exit::LostLink).context("the app crashed, or was cut off")
}

/// Only one host has the case, so the others' refusals are shown only if none takes the ruling.
async fn rule(fleet: &Fleet, hosts: &[&SshHost], arguments: &[String]) -> Result<Exit> {
    let is_for_all = arguments.iter().any(|argument| argument == "--set-aside");
    let (mut refusals, mut taken) = (vec![], 0);
    for host in hosts {
        let note = |line: &str| refusals.push(format!("{}: {line}", host.machine.ssh));
        taken += usize::from(errand(fleet, Some(host), arguments, note).await? == Exit::Done);
        if taken == if is_for_all { hosts.len() } else { 1 } {
            return Ok(Exit::Done);
        }
    }
    refusals.iter().for_each(|line| eprintln!("{line}"));
    Ok(Exit::Failed)
}

/// Copies the journals in `state` on `host` into the folder `to` on this machine.
async fn fetch(fleet: &Fleet, host: &SshHost, state: &str, to: &std::path::Path) -> Result<()> {
    let there = format!(".samewise/copy-{:016x}", getrandom::u64()?);
    let backup = ["backup", "--to-read", "--state", state, "--to", &there].map(str::to_owned);
    let status = fleet.start_one(Some(host), &backup).await?.relay(|_| {}, |line| eprintln!("{line}")).await;
    let mut unpack = std::process::Command::new("tar").arg("-xf-").current_dir(to).stdin(Stdio::piped()).spawn()?;
    let pack = format!("trap 'rm -rf {there}' EXIT; mkdir -p {there} && tar -C {there} -cf - .");
    let packed = host.shell(&pack, &[], unpack.stdin.take().expect("it is piped").into()).await;
    let is_unpacked = unpack.wait()?.success();
    packed?;
    ensure!(status == 0, "`backup` failed there");
    ensure!(is_unpacked, "`tar` failed here");
    Ok(())
}

/// The value of a command line's option `name`, as in `--state`, for the caller to read or replace.
fn option_value<'a>(arguments: &'a mut Vec<String>, name: &str) -> Option<&'a mut String> {
    let at = arguments.iter().position(|argument| argument.split('=').next() == Some(name))?;
    if let Some((_, value)) = arguments[at].clone().split_once('=') {
        arguments.splice(at..=at, [name.to_owned(), value.to_owned()]);
    }
    arguments.get_mut(at + 1)
}

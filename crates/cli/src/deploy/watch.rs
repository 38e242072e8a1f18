//! Keeps a deployment running: when a part dies or a link is lost, all stop, and all are started again.

use std::io::Write;
use std::time::Duration;

use anyhow::{Result, bail};
use hydro_deploy::Service;
use samewise_core::deployment::Seat;
use samewise_core::exit::Exit;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

use super::fleet::{Fleet, Started};

const SET_ASIDE: i32 = Exit::SetAside as i32;
const LOST_LINK: i32 = Exit::LostLink as i32;
const FINISHED: [i32; 2] = [Exit::Done as i32, SET_ASIDE];
/// How a part ends through no fault of its own: a lost link, SIGHUP, SIGKILL, SIGTERM, or a broken `ssh`.
const CUT_OFF: [i32; 5] = [LOST_LINK, 1, 9, 15, 255];

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// A start that has lasted this long has gone well.
const STEADY: Duration = Duration::from_secs(30);
/// How often an app that has never started is tried. One that has is tried for ever, as a network may heal.
const FIRST_TRIES: usize = 5;

struct Signals(Signal, Signal);

impl Signals {
    async fn next(&mut self) {
        tokio::select! { _ = self.0.recv() => {}, _ = self.1.recv() => {} }
    }
}

/// How the parts of one start ended.
#[derive(Default)]
struct Ending {
    statuses: Vec<(Option<Seat>, i32)>,
    was_told_to_stop: bool,
}

pub(super) async fn keep_running(fleet: &Fleet, arguments: &[String]) -> Result<Exit> {
    let mut signals = Signals(signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let (mut tries_left, mut pause, mut exit) = (Some(FIRST_TRIES), SHORTEST_PAUSE, Exit::Done);
    let mut quick_ends = 0;
    loop {
        let started = tokio::select! {
            started = fleet.start_all(arguments, tries_left.is_none()) => started,
            () = signals.next() => break,
        };
        match started {
            Ok(parts) => {
                tries_left = None;
                let began = Instant::now();
                let Ending { statuses, was_told_to_stop } = watch(fleet, parts, &mut signals).await;
                // A part that is killed again and again, as for want of memory, is started ever less often.
                quick_ends = if began.elapsed() < STEADY { quick_ends + 1 } else { 0 };
                pause = LONGEST_PAUSE.min(SHORTEST_PAUSE * quick_ends.max(2) / 2);
                let name = |seat: &Option<Seat>| seat.map_or("the app".to_owned(), |seat| seat.to_string());
                let with = |wanted: &dyn Fn(i32) -> bool| statuses.iter().find(|(_, status)| wanted(*status));
                // What was set aside is reported only once, so it counts even if the parts are started again.
                exit = with(&|status| status == SET_ASIDE).map_or(exit, |_| Exit::SetAside);
                if with(&|status| status == Exit::Failed as i32).is_some() {
                    return Ok(Exit::Failed);
                } else if let Some((seat, status)) =
                    with(&|status| !FINISHED.contains(&status) && !CUT_OFF.contains(&status))
                {
                    bail!("{} crashed, with status {status}; the same command goes on from where it was", name(seat));
                }
                let died = with(&|status| CUT_OFF[1..].contains(&status));
                let Some((seat, _)) = died.or(with(&|status| CUT_OFF.contains(&status))) else { return Ok(exit) };
                if was_told_to_stop {
                    break;
                }
                eprintln!(
                    "{} {}; starting all again",
                    name(seat),
                    if died.is_some() { "is gone" } else { "lost a link" }
                );
            }
            Err(error) if tries_left == Some(1) => return Err(error.context("the app does not start")),
            Err(error) => {
                (tries_left, pause) = (tries_left.map(|left| left - 1), LONGEST_PAUSE.min(pause * 2));
                eprintln!("cannot start: {error:#}; trying again");
            }
        }
        tokio::select! {
            () = sleep(pause) => {}
            () = signals.next() => break,
        }
    }
    bail!("it was told to stop while not all parts were running; the same command goes on from here")
}

async fn watch(fleet: &Fleet, parts: Vec<Started>, signals: &mut Signals) -> Ending {
    let services: Vec<_> = parts.iter().map(|part| part.service.clone()).collect();
    let (mut running, mut stopping, mut ending) = (JoinSet::new(), JoinSet::new(), Ending::default());
    for part in parts {
        let (seat, output) = (part.seat, fleet.output.clone());
        let prefix = seat.filter(|seat| seat.member().is_some()).map_or(String::new(), |seat| format!("{seat}: "));
        let data = move |line: &str| _ = writeln!(&*output, "{line}");
        let note = move |line: &str| _ = writeln!(std::io::stderr(), "{prefix}{line}");
        running.spawn(async move { (seat, part.relay(data, note).await) });
    }
    // The others stop by themselves when one has ended, unless they hang.
    let (mut deadline, mut is_overdue) = (None, false);
    loop {
        tokio::select! {
            ended = running.join_next() => {
                let Some(Ok((seat, status))) = ended else { return ending };
                ending.statuses.push((seat, if is_overdue { LOST_LINK } else { status }));
                if !FINISHED.contains(&status) {
                    deadline.get_or_insert(Instant::now() + Duration::from_secs(2 * fleet.patience));
                }
                continue;
            }
            () = signals.next() => ending.was_told_to_stop = true,
            () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() && !is_overdue => is_overdue = true,
        }
        if stopping.is_empty() {
            // This says "stop", and kills what has not done so within a minute.
            services.iter().cloned().for_each(|service| _ = stopping.spawn(async move { service.stop().await }));
        }
    }
}

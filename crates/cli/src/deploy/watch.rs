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

use super::fleet::{Fleet, Started, name_of};

const LOST_LINK: i32 = Exit::LostLink as i32;
const FINISHED: [i32; 2] = [Exit::Done as i32, Exit::SetAside as i32];
/// How a part is ended through no fault of its own: by SIGHUP, SIGKILL, SIGTERM, or a broken `ssh`.
const GONE: [i32; 4] = [libc::SIGHUP, libc::SIGKILL, libc::SIGTERM, 255];

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// A start that has lasted this long has gone well.
const STEADY: Duration = Duration::from_secs(30);
/// How often an app that has never started is tried. One that has is tried for ever, as a network may heal.
const FIRST_TRIES: u64 = 5;

/// Those that tell the deployer to stop.
struct Signals(Signal, Signal);

impl Signals {
    async fn next(&mut self) {
        tokio::select! { _ = self.0.recv() => {}, _ = self.1.recv() => {} }
    }

    /// What `work` gives, unless a signal comes first.
    async fn unless_told<T>(&mut self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! { done = work => Some(done), () = self.next() => None }
    }
}

/// How each part of one start ended: with an exit status, or by a signal.
#[derive(Default)]
struct Statuses {
    parts: Vec<(Option<Seat>, i32)>,
    was_told_to_stop: bool,
}

/// What the statuses of one start come to.
enum Verdict {
    Finished,
    /// A part has said why.
    Failed,
    /// For this reason, which a new start may mend.
    CutOff(String),
}

impl Statuses {
    /// The name and the status of the first part to end with a `wanted` one.
    fn first(&self, wanted: impl Fn(i32) -> bool) -> Option<(String, i32)> {
        self.parts.iter().find(|(_, status)| wanted(*status)).map(|(seat, status)| (name_of(*seat), *status))
    }

    fn has(&self, exit: Exit) -> bool {
        self.parts.iter().any(|(_, status)| *status == exit as i32)
    }

    fn verdict(&self) -> Result<Verdict> {
        let is_crash = |status| !FINISHED.contains(&status) && status != LOST_LINK && !GONE.contains(&status);
        if self.has(Exit::Failed) {
            return Ok(Verdict::Failed);
        } else if let Some((part, status)) = self.first(is_crash) {
            bail!("{part} crashed, with status {status}; the same command goes on from where it was");
        }
        // The others lose their links to a part that is gone, so that is the cause.
        let gone = self.first(|status| GONE.contains(&status)).map(|(part, _)| format!("{part} is gone"));
        let lost = self.first(|status| status == LOST_LINK).map(|(part, _)| format!("{part} lost a link"));
        Ok(gone.or(lost).map_or(Verdict::Finished, Verdict::CutOff))
    }
}

/// How long to wait before the next start.
struct Backoff {
    pause: Duration,
    /// How many starts in a row have ended before they were [`STEADY`].
    short_starts: u32,
}

impl Backoff {
    fn could_not_start(&mut self) {
        self.pause = LONGEST_PAUSE.min(self.pause * 2);
    }

    /// A part that is killed again and again, as for want of memory, is started ever less often.
    fn ran_for(&mut self, time: Duration) {
        self.short_starts = if time < STEADY { self.short_starts + 1 } else { 0 };
        self.pause = LONGEST_PAUSE.min(SHORTEST_PAUSE * self.short_starts.max(2) / 2);
    }
}

pub(super) async fn keep_running(fleet: &Fleet, arguments: &[String]) -> Result<Exit> {
    let mut signals = Signals(signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let mut backoff = Backoff { pause: SHORTEST_PAUSE, short_starts: 0 };
    // What was set aside is reported only once, so it counts even if the parts are started again.
    let (mut has_started, mut has_set_aside) = (false, false);
    for tries in 1.. {
        let Some(started) = signals.unless_told(fleet.start_all(arguments, has_started)).await else { break };
        match started {
            Ok(parts) => {
                has_started = true;
                let began = Instant::now();
                let statuses = watch(fleet, parts, &mut signals).await?;
                backoff.ran_for(began.elapsed());
                has_set_aside |= statuses.has(Exit::SetAside);
                match statuses.verdict()? {
                    Verdict::Finished => return Ok(if has_set_aside { Exit::SetAside } else { Exit::Done }),
                    Verdict::Failed => return Ok(Exit::Failed),
                    Verdict::CutOff(_) if statuses.was_told_to_stop => break,
                    Verdict::CutOff(reason) => eprintln!("{reason}; starting all again"),
                }
            }
            Err(error) if !has_started && tries == FIRST_TRIES => return Err(error.context("the app does not start")),
            Err(error) => {
                backoff.could_not_start();
                eprintln!("cannot start: {error:#}; trying again");
            }
        }
        let Some(()) = signals.unless_told(sleep(backoff.pause)).await else { break };
    }
    bail!("it was told to stop while not all parts were running; the same command goes on from here")
}

/// Passes the parts' lines on until all have ended.
async fn watch(fleet: &Fleet, parts: Vec<Started>, signals: &mut Signals) -> Result<Statuses> {
    let services: Vec<_> = parts.iter().map(|part| part.service.clone()).collect();
    let (mut running, mut stopping, mut statuses) = (JoinSet::new(), JoinSet::new(), Statuses::default());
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
                let Some((seat, status)) = ended.transpose()? else { return Ok(statuses) };
                statuses.parts.push((seat, if is_overdue { LOST_LINK } else { status }));
                if !FINISHED.contains(&status) {
                    deadline.get_or_insert(Instant::now() + Duration::from_secs(2 * fleet.patience));
                }
                continue;
            }
            () = signals.next() => statuses.was_told_to_stop = true,
            () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() && !is_overdue => is_overdue = true,
        }
        if stopping.is_empty() {
            // This says "stop", and kills what has not done so within a minute.
            services.iter().cloned().for_each(|service| _ = stopping.spawn(async move { service.stop().await }));
        }
    }
}

//! The app's side of hydro_deploy's handshake.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use hydro_lang::runtime_support::launch;
use samewise_core::deployment::Assignment;
use samewise_core::exit::Exit;

use super::link::PeerLinks;
use crate::fingerprint::fingerprint;

const PULSE_PERIOD: Duration = Duration::from_millis(250);
/// The deployer gives up on each half of the handshake after a minute.
const LONGEST_HANDSHAKE: Duration = Duration::from_secs(130);

/// How an app was started by `samewise deploy`.
pub(crate) struct Launch {
    pub(crate) assignment: Assignment,
    /// Absent if it has no seat.
    pub(super) links: Option<PeerLinks>,
}

impl Launch {
    /// If `samewise deploy` started this process, waits for its assignment and its links.
    pub(crate) fn accept() -> Result<Option<Launch>> {
        if std::env::var_os(Assignment::VARIABLE).is_none() {
            return Ok(None);
        }
        // Hydro would wait for ever for a link from a part that was never told to make it.
        let orphaned = async {
            while pulse() {
                tokio::time::sleep(PULSE_PERIOD).await;
            }
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let ports = runtime.block_on(async {
            tokio::select! {
                ports = launch::init::<Assignment>() => ports,
                _ = tokio::time::timeout(LONGEST_HANDSHAKE, orphaned) => std::process::exit(Exit::LostLink as i32),
            }
        });
        let start = |seat| anyhow::Ok(PeerLinks::start(runtime, &ports, seat, fingerprint()?));
        let links = ports.meta.seat.map(start).transpose()?;
        Ok(Some(Launch { assignment: ports.meta, links }))
    }

    /// Sets `stop` when the deployer says so, or goes away.
    pub(crate) fn obey(&self, stop: Arc<AtomicBool>) {
        std::thread::spawn(move || {
            // A line, the end of the pipe and an error all mean the same.
            let _ = std::io::stdin().read_line(&mut String::new());
            stop.store(true, Ordering::Relaxed);
        });
        // Only by sending does an SSH server find that its client is gone, and then it ends the pipe.
        std::thread::spawn(|| {
            while pulse() {
                std::thread::sleep(PULSE_PERIOD);
            }
        });
    }
}

/// Whether anyone still listens.
fn pulse() -> bool {
    writeln!(std::io::stderr(), "{}", Assignment::PULSE).is_ok()
}

//! Sinks that can neither stop a run nor slow it down. Each follows the journal on a thread of its own.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};

use super::liaison::GRACE;
use crate::connect::{Connectors, Sink, TrackedSink};
use crate::engine::Engine;
use crate::journal::Journal;

/// How often the journal is looked at.
const PERIOD: Duration = Duration::from_millis(100);

pub(crate) struct BestEffortSinks {
    /// Dropped when the run has committed its last epoch.
    running: Sender<()>,
    followers: Vec<Follower>,
}

struct Follower {
    output: String,
    failures: Arc<AtomicU64>,
    /// Disconnected when its thread has ended.
    working: Receiver<()>,
}

impl BestEffortSinks {
    /// Refuses `--best-effort-output` arguments that are wrong in themselves.
    pub(crate) fn check(engine: &Engine, outputs: &[(String, String)]) -> Result<()> {
        outputs.iter().try_for_each(|(name, uri)| {
            ensure!(!uri.is_empty(), "--best-effort-output {name}= needs a file or a URI");
            engine.check_output(name)
        })
    }

    pub(crate) fn start(connectors: &Connectors, state: &Path, outputs: &[(String, String)]) -> BestEffortSinks {
        let (running, run) = bounded(0);
        let follow = |(output, uri): &(String, String)| {
            let (failures, (work, working)) = (Arc::new(AtomicU64::new(0)), bounded::<()>(0));
            let sink = connectors.open_sink(uri);
            let (name, state, run, count) = (output.clone(), state.to_owned(), run.clone(), failures.clone());
            std::thread::spawn(move || {
                let _work = work;
                // Counted beforehand, so that a sink that hangs or panics is counted too.
                count.store(1, Ordering::Relaxed);
                match sink.and_then(|sink| follow(&name, sink, &state, &run)) {
                    Ok(()) => count.store(0, Ordering::Relaxed),
                    Err(error) => tracing::warn!("the best-effort sink of `{name}` has failed: {error:#}"),
                }
            });
            Follower { output: output.clone(), failures, working }
        };
        BestEffortSinks { followers: outputs.iter().map(follow).collect(), running }
    }

    /// Waits a short while for them to catch up, and counts those of each output that have not.
    pub(crate) fn finish(self) -> BTreeMap<String, u64> {
        drop(self.running);
        let (deadline, mut failed) = (Instant::now() + GRACE, BTreeMap::new());
        for Follower { output, failures, working } in self.followers {
            _ = working.recv_deadline(deadline);
            *failed.entry(output).or_default() += failures.load(Ordering::Relaxed);
        }
        failed
    }
}

fn follow(output: &str, sink: Box<dyn Sink>, state: &Path, run: &Receiver<()>) -> Result<()> {
    let mut sink = TrackedSink::resume(output, sink, &Journal::read(state)?)?;
    loop {
        let has_ended = run.recv_timeout(PERIOD) == Err(RecvTimeoutError::Disconnected);
        sink.catch_up(&Journal::read(state)?)?;
        if has_ended {
            return sink.flush();
        }
    }
}

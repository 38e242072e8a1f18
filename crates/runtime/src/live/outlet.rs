//! Passes each epoch of a live run on to be committed, with a checkpoint when one is due.

use anyhow::Result;
use indicatif::ProgressBar;

use super::Committer;
use super::screen::{screen, screen_requests};
use crate::engine::{Engine, Outlet};
use crate::epoch::{Epoch, Outcome, Step};
use crate::journal::{Checkpoint, Commit};

/// The most input that a restart replays, unless the state is large.
const TAIL_BYTES: u64 = 32 << 20;
/// What an epoch costs to replay beyond its records, in bytes of input.
const EPOCH_BYTES: u64 = 4 << 10;
/// Keeps the cost of checkpoints to a small share of the work when the state is large.
const TAIL_PER_STATE_BYTE: u64 = 32;
/// `explain` replays from a checkpoint too. To keep it under a second, checkpoints may take a larger share.
const EXPLAINABLE_BYTES: u64 = 192 << 20;
const LEAST_TAIL_PER_STATE_BYTE: u64 = 12;

pub(crate) struct LiveOutlet {
    pub(crate) committer: Committer,
    allow_many_rejects: bool,
    progress: ProgressBar,
    tail: u64,
    state_bytes: u64,
}

impl LiveOutlet {
    pub(crate) fn new(committer: Committer, tail: u64, allow_many_rejects: bool, progress: ProgressBar) -> LiveOutlet {
        LiveOutlet { committer, allow_many_rejects, progress, tail, state_bytes: 0 }
    }
}

impl Outlet for LiveOutlet {
    fn take(&mut self, engine: &Engine, epoch: Epoch, outcome: Outcome) -> Result<()> {
        screen(engine, &epoch, &outcome, self.allow_many_rejects || epoch.receipt.is_some())?;
        screen_requests(&outcome)?;
        let bytes = epoch.input.unpacked_size().unwrap_or(0);
        self.progress.inc(bytes);
        self.tail += bytes + EPOCH_BYTES;

        let wanted = (TAIL_PER_STATE_BYTE * self.state_bytes).clamp(TAIL_BYTES, EXPLAINABLE_BYTES);
        let lasting = self.tail >= wanted.max(LEAST_TAIL_PER_STATE_BYTE * self.state_bytes);
        let mut checkpoint = None;
        if engine.can_checkpoint() && (lasting || matches!(epoch.step, Step::Rest)) {
            let state = engine.checkpoint()?;
            self.state_bytes = state.len() as u64;
            self.tail = if lasting { 0 } else { self.tail };
            checkpoint = Some(Checkpoint { state, lasting });
        }
        self.committer.submit(Commit { epoch, outcome, summary: engine.summary(), tail: self.tail, checkpoint })
    }
}

//! Rebuilds the engine's state from the journal, and checks on the way that this build agrees with what was emitted.

mod difference;
mod migration;
mod playback;

use anyhow::{Context, Result, anyhow, ensure};

pub(crate) use self::difference::Difference;
pub(crate) use self::migration::{Changes, Migration};
pub(crate) use self::playback::Playback;
use crate::engine::{self, Engine, Outlet};
use crate::epoch::{Epoch, Outcome};
use crate::fingerprint::fingerprint;
use crate::journal::Journal;

/// Brings a fresh `engine` to the end of the journal.
///
/// A build starts from its own last checkpoint. With none, it recomputes all since the last upgrade or prune, so that
/// it goes on only if it would have emitted the same.
pub(crate) fn recover(engine: &mut Engine, journal: &Journal) -> Result<()> {
    let era = journal.present_era();
    let own = journal.checkpoint_up_to(fingerprint()?, era.last)?.filter(|epoch| *epoch >= era.after);
    if let Some(Err(error)) = own.map(|epoch| engine.restore(&journal.checkpoint_at(epoch)?)) {
        tracing::warn!("the history is recomputed, as the last checkpoint cannot be loaded: {error:#}");
        *engine = Engine::new(engine.program)?;
    }
    if engine.seq == 0 {
        rewind(engine, journal, era.after)?;
    }
    tracing::info!("recovering from epoch {} to {}", engine.seq, era.last);
    let mut playback = Playback::new(journal, engine)?;
    let mut agreement = MustAgree { journal, has_seen_rows: false };
    engine::drive(engine, &mut playback, &mut agreement)?;
    ensure!(
        agreement.has_seen_rows || own.is_some() || era.after == 0 || journal.head.build == fingerprint()?,
        "another build last ran this state folder, and no row since its last upgrade or prune can show that this one \
         agrees. To hand it to this build, run `upgrade`"
    );
    Ok(())
}

/// Puts a fresh `engine` where it can recompute the epochs that follow `after`, which is 0, a hand-over or the last
/// one pruned. That is just after it or, for a pipeline with hidden state, at the very beginning.
pub(crate) fn rewind(engine: &mut Engine, journal: &Journal, after: u64) -> Result<()> {
    if engine.can_checkpoint() && journal.has_checkpoint(after)? {
        Changes::default()
            .restore(engine, &journal.checkpoint_at(after)?)
            .context("this build cannot take over the saved state")?;
    }
    ensure!(
        engine.seq >= journal.head.pruned,
        "this state folder has been pruned, and this build cannot start from a checkpoint. Run a build that uses none \
         of Hydro's own stateful operators, or restore a backup"
    );
    Ok(())
}

struct MustAgree<'a> {
    journal: &'a Journal,
    has_seen_rows: bool,
}

impl Outlet for MustAgree<'_> {
    fn take(&mut self, _: &Engine, epoch: Epoch, outcome: Outcome) -> Result<()> {
        if epoch.seq <= self.journal.head.handed_over {
            return Ok(());
        }
        self.has_seen_rows |= !outcome.pieces.is_empty() || !outcome.requests.is_empty() || !outcome.sent.is_empty();
        let Some(difference) = Difference::find(self.journal, &epoch, &outcome)? else { return Ok(()) };
        Err(anyhow!(
            "this build disagrees with what this state folder has emitted: {difference}\n\
             `diff` lists all that it would change. If that is meant, run `upgrade`: what was emitted stands, and \
             this build decides from then on."
        ))
    }
}

//! Hands a state folder to a build that may disagree with the one before.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;

use crate::clock::now;
use crate::engine::{self, Engine, Outlet};
use crate::epoch::{Epoch, Outcome, Piece, Step, Upgrade};
use crate::fingerprint::fingerprint;
use crate::journal::{Checkpoint, Commit, Journal};
use crate::recovery::{self, Changes, Difference, Playback};

/// Brings a fresh `engine` to the end of the journal, and journals that it decides from there on.
///
/// It takes over the state in the last checkpoint. After a crash there are epochs beyond that, which it must apply
/// itself. It may work out other values in them, but unless `force` it must emit the same rows, set the same
/// records aside and make the same calls: otherwise its state would not be that of what was emitted.
pub(crate) fn upgrade(
    engine: &mut Engine,
    journal: &mut Journal,
    changes: &Changes<'_>,
    force: bool,
) -> Result<Upgrade> {
    let mut notes = vec![];
    match journal.last_checkpoint()?.filter(|_| engine.can_checkpoint()) {
        Some(epoch) => notes = changes.restore(engine, &journal.checkpoint_at(epoch)?)?,
        None => recovery::rewind(engine, journal, journal.head.pruned)?,
    }
    let mut tail = Tail { journal, force, differs: false, calls_out: false };
    engine::drive(engine, &mut Playback::new(journal, engine)?, &mut tail)?;
    if tail.differs {
        ensure!(force || !tail.calls_out, refusal("calls went out in them"));
        notes
            .push("this build differs on epochs since the last checkpoint; what was emitted in them stands".to_owned());
    }

    let upgrade = Upgrade { build: fingerprint()?.to_owned(), notes };
    let mut epoch = engine.as_next(Epoch::new(Step::Upgrade(upgrade.clone())), now());
    let outcome = engine.apply(&mut epoch)?;
    let state = engine.can_checkpoint().then(|| engine.checkpoint()).transpose()?;
    let checkpoint = state.map(|state| Checkpoint { state, lasting: true });
    journal.commit(&[Commit { epoch, outcome, summary: engine.summary(), tail: 0, checkpoint }])?;
    Ok(upgrade)
}

struct Tail<'a> {
    journal: &'a Journal,
    force: bool,
    differs: bool,
    calls_out: bool,
}

impl Outlet for Tail<'_> {
    fn take(&mut self, _: &Engine, epoch: Epoch, outcome: Outcome) -> Result<()> {
        if epoch.seq <= self.journal.head.handed_over {
            return Ok(());
        }
        self.calls_out |= matches!(epoch.step, Step::Attempts { .. });
        let Some(difference) = Difference::find(self.journal, &epoch, &outcome)? else { return Ok(()) };
        self.differs = true;
        ensure!(
            self.force || self.journal.head.deployment.is_none(),
            refusal("what they sent to others cannot be compared")
        );
        let recomputed: BTreeSet<_> = outcome.cases.iter().map(|case| case.id).collect();
        let stored = self.journal.cases_of(epoch.seq)?.iter().map(|case| case.id).collect();
        ensure!(
            self.force || recomputed == stored,
            refusal(format_args!("sets other records aside in epoch {}", epoch.seq))
        );
        let has_same_rows = ids(&self.journal.outputs_of(epoch.seq)?).eq(ids(&outcome.pieces).filter(|(output, _)| {
            // An output that is new has emitted nothing that could be repeated or missed.
            self.journal.head.outputs.contains_key(*output)
        }));
        (self.force || has_same_rows)
            .then_some(())
            .with_context(|| refusal(format_args!("emits other rows: {difference}")))
    }
}

/// Each row's output and the start of its text, which is its `_id`.
fn ids(pieces: &[Piece]) -> impl Iterator<Item = (&str, Option<&[u8]>)> {
    pieces.iter().flat_map(|piece| piece.text.lines().map(|row| (&*piece.output, row.split_str("\"").nth(3))))
}

fn refusal(what: impl std::fmt::Display) -> String {
    format!(
        "this build differs on the epochs since the last checkpoint, and {what}\nSo it might repeat or miss something. \
         Run the old build once with no --input, which leaves a checkpoint at the end, then upgrade. If that build is \
         lost, or the pipeline has no checkpoints, --force goes on all the same"
    )
}

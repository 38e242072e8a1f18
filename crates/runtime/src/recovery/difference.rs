//! Where a recomputed epoch departs from the journal.

use anyhow::Result;
use bstr::ByteSlice;
use serde::Serialize;

use crate::epoch::{Epoch, Outcome, Piece};
use crate::journal::Journal;

/// The first place at which a recomputed epoch departs from the journal.
#[derive(Serialize)]
pub(crate) struct Difference {
    epoch: u64,
    /// Absent if the rows agree, and only what was set aside differs.
    output: Option<String>,
    emitted: Option<String>,
    recomputed: Option<String>,
}

impl Difference {
    pub(crate) fn find(journal: &Journal, epoch: &Epoch, outcome: &Outcome) -> Result<Option<Difference>> {
        if epoch.recorded == Some(outcome.digest()) {
            return Ok(None);
        }
        let emitted = journal.outputs_of(epoch.seq)?;
        let text = |pieces: &'_ [Piece], name: &str| {
            pieces.iter().find(|piece| piece.output == name).map_or(vec![], |piece| piece.text.clone())
        };
        let rows = emitted.iter().chain(&outcome.pieces).find_map(|piece| {
            let (old, new) = (text(&emitted, &piece.output), text(&outcome.pieces, &piece.output));
            let same = old.lines().zip(new.lines()).take_while(|(old, new)| old == new).count();
            let row = |text: &[u8]| text.lines().nth(same).map(|row| row.to_str_lossy().into_owned());
            (old != new).then(|| (Some(piece.output.clone()), row(&old), row(&new)))
        });
        let (output, emitted, recomputed) = rows.unwrap_or_default();
        Ok(Some(Difference { epoch: epoch.seq, output, emitted, recomputed }))
    }
}

impl std::fmt::Display for Difference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Some(output) = &self.output else {
            return write!(f, "epoch {} sets other records aside, or makes other requests or messages", self.epoch);
        };
        let [emitted, recomputed] = [&self.emitted, &self.recomputed].map(|row| row.as_deref().unwrap_or("no row"));
        write!(f, "`{output}` differs in epoch {}\n  emitted:    {emitted}\n  recomputed: {recomputed}", self.epoch)
    }
}

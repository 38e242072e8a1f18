//! The ways out of a panic in the pipeline.

use std::path::Path;

use anyhow::anyhow;

use crate::engine::Panicked;
use crate::journal::{Journal, RecordFinder};

/// If a live run ended with a panic, names the record and the ways out.
pub(crate) fn with_panic_remedy(error: anyhow::Error, state: &Path) -> anyhow::Error {
    let mut panicked = match error.downcast::<Panicked>() {
        Ok(panicked) => panicked,
        Err(other) => return other,
    };
    let stored = |place| RecordFinder::new(&Journal::read(state).ok()?).find(place).ok();
    panicked.record = panicked.record.take().or_else(|| Some(stored(panicked.place?)?.to_string()));
    anyhow!(
        "{panicked}\nRun the same command with fixed code. Or set it aside, and then run the same command:\n  \
             rule {} --set-aside --state {} --by WHO --reason WHY",
        panicked.event,
        state.display()
    )
}

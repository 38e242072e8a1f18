//! The pipelines that the engine's tests run.

stageleft::stageleft_no_entry_crate!();

pub mod event;
pub mod guarded;
pub mod plain_hydro;
pub mod renamed;
pub mod timed;

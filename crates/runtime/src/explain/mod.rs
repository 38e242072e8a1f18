//! Works out what went into a row, by replaying the stretch of the journal before it with tracing on.

mod explanation;
mod goal;
mod lineage;
mod passes;
mod search;
mod trace;

pub(crate) use self::passes::explain;
pub(crate) use self::search::{EmittedRow, Query};

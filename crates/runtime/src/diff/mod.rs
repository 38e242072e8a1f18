//! Compares two sets of rows by identity: what was emitted with what this build gives, or with another system's file.

mod cells;
mod comparison;
mod listing;
mod matcher;
mod members;
mod page;
mod parity;
mod requests;
mod rerun;
mod substitute;
mod tally;

pub(crate) use self::listing::{DiffSummary, Listing};
pub(crate) use self::parity::{Parity, Theirs};
pub(crate) use self::rerun::rerun;
pub(crate) use self::substitute::Substitutes;

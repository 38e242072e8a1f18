//! The gate at each input: it holds records to their contract, and lets events through in the one canonical order.

mod admit;
mod anchor;
mod batch;
mod memory;
mod order;
mod prefetch;
mod progress;
mod queue;
mod slots;
mod trial;

pub(crate) use self::admit::{AnyGate, Gate};
pub(crate) use self::batch::Decoder;
pub(crate) use self::trial::Trial;

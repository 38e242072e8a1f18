//! What it takes to keep a state folder for years: handing it to new code, and watching it.

mod health;
mod metrics;
mod upgrade;

pub(crate) use self::health::{Health, Thresholds};
pub(crate) use self::metrics::serve_metrics;
pub(crate) use self::upgrade::upgrade;

//! The one loop. A live run, recovery and replay differ only in their feed and their outlet.

use anyhow::Result;

use super::Engine;
use crate::epoch::{Epoch, Outcome};

/// Where epochs come from.
pub(crate) trait Feed {
    /// The epoch that follows the engine's last, or `None` when there are no more.
    fn next(&mut self, engine: &Engine) -> Result<Option<Epoch>>;
}

/// Where outcomes go.
pub(crate) trait Outlet {
    /// Takes an epoch that the engine has just applied. An error ends the loop.
    fn take(&mut self, engine: &Engine, epoch: Epoch, outcome: Outcome) -> Result<()>;
}

pub(crate) fn drive(engine: &mut Engine, feed: &mut dyn Feed, outlet: &mut dyn Outlet) -> Result<()> {
    while let Some(mut epoch) = feed.next(engine)? {
        let outcome = engine.apply(&mut epoch)?;
        outlet.take(engine, epoch, outcome)?;
    }
    Ok(())
}

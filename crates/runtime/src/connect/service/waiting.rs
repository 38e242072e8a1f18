//! Shows in `status` that a source waits for someone else's transaction.

use std::time::{Duration, Instant};

use crate::connect::Link;
use crate::connect::hearing::Hindrance;

/// Shorter waits are the ordinary course of things.
const WORTH_TELLING: Duration = Duration::from_secs(1);

/// When a wait began, or was last told of.
#[derive(Default)]
pub(crate) struct Waiting(Option<(Instant, Hindrance)>);

impl Waiting {
    /// `why` is `None` if there is no wait now.
    pub(crate) fn tell(&mut self, link: &mut Link, why: Option<String>) {
        let Some(why) = why else {
            return self.0.take().map_or((), |_| link.recovered());
        };
        let (told, _) = self.0.get_or_insert_with(|| (Instant::now(), Hindrance::begin()));
        if told.elapsed() > WORTH_TELLING {
            *told = Instant::now();
            link.troubled(why);
        }
    }
}

//! Pairs events with journaled readings: the clock, a random draw, a setting.

use serde::{Deserialize, Serialize};

use crate::host::{Cause, Host};
use crate::id::{EventId, Namespace};
use crate::item::{Item, Stamp};
use crate::site::Site;
use crate::slot::{Emitted, Operator};
use crate::state::{Pending, State};
use crate::stored::Stored;
use crate::time::Timestamp;

/// The run's `--as-of`, or else the clock reading that was journaled with the current epoch.
pub fn clock(host: &Host, at: &'static str, event: Stamp) -> Timestamp {
    let now = {
        let facts = host.facts();
        facts.as_of.unwrap_or(facts.arrival)
    };
    host.link(event.id, at, || Cause::Reading("clock", now.to_string()));
    now
}

/// The draw of `event` at the site `name`.
pub fn draw(host: &Host, name: &'static str, event: Stamp) -> Draw {
    let draw = Draw(Namespace::new(name).child(event.id, host.facts().seed));
    host.link(event.id, name, || Cause::Reading("draw", draw.0.to_string()));
    draw
}

/// 128 random bits that follow from the run's seed, the site's name and the event's id. Not for secrets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Draw(EventId);

impl Draw {
    /// All the bits: to make a UUID, or to seed a generator for more numbers.
    pub fn bits(self) -> u128 {
        u128::from(self.0.0[0]) << 64 | u128::from(self.0.0[1])
    }

    /// A whole number from 0 up to, but not including, `bound`.
    ///
    /// # Panics
    /// If `bound` is 0.
    pub fn below(self, bound: u64) -> u64 {
        (self.bits() % u128::from(bound)) as u64
    }

    /// A number from 0 up to, but not including, 1.
    pub fn fraction(self) -> f64 {
        self.below(1 << 53) as f64 / (1u64 << 53) as f64
    }
}

/// Pairs each event with the version of a setting that is in force at its time.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct WithSetting<S> {
    /// The version that was last used, by its index, so that it is parsed once.
    #[serde(skip)]
    parsed: Option<(usize, S)>,
}

impl<S> Default for WithSetting<S> {
    fn default() -> Self {
        WithSetting { parsed: None }
    }
}

impl<S: 'static> State for WithSetting<S> {
    fn pending(&self) -> Pending {
        Pending::default()
    }
}

impl<T, S: Stored + Clone> Operator<Item<T>, &'static str> for WithSetting<S> {
    type Out = (T, S);

    fn step(&mut self, site: &Site, item: Item<T>, name: &&'static str, out: &mut Emitted<(T, S)>) {
        let Some((stamp, value)) = out.pass_progress(item) else { return };
        let facts = site.host.facts();
        let in_force = facts.settings.iter().rposition(|version| {
            let from = if site.on_arrival { version.from_arrival } else { version.from_event_time };
            version.name == *name && from <= stamp.time
        });
        let index = in_force.expect("a setting's first version is in force from the beginning");
        let json = &facts.settings[index].value;
        self.parsed.take_if(|(parsed, _)| *parsed != index);
        let (_, setting) = self.parsed.get_or_insert_with(|| match serde_json::from_str(json) {
            Ok(setting) => (index, setting),
            Err(error) => panic!("the setting `{name}` was journaled as {json}, which this build cannot read: {error}"),
        });
        site.link(stamp.id, || Cause::Reading("setting", format!("{name}={json}")));
        out.event(stamp, (value, setting.clone()));
    }
}

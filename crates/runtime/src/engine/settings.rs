//! The versions of the pipeline's settings.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use samewise_core::host::SettingVersion;
use samewise_core::span::Span;
use samewise_core::time::Timestamp;

use super::Engine;
use crate::names::unknown;

impl Engine {
    pub(crate) fn setting_names(&self) -> impl Iterator<Item = &'static str> {
        self.wiring.settings.iter().map(|setting| setting.name)
    }

    /// The settings that need a new version, as JSON: those that `given` changes, and those that have none yet.
    pub(crate) fn changed_settings(&self, given: &[(String, String)]) -> Result<BTreeMap<String, String>> {
        let settings = &self.wiring.settings;
        let facts = self.wiring.host.facts();
        let current =
            |name: &str| facts.settings.iter().rfind(|version| version.name == name).map(|version| &version.value);
        let unset = settings.iter().filter(|setting| current(setting.name).is_none());
        let mut changed: BTreeMap<_, _> =
            unset.map(|setting| (setting.name.to_owned(), setting.default.to_owned())).collect();
        for (name, value) in given {
            let setting = settings.iter().find(|setting| setting.name == name);
            let setting = setting.ok_or_else(|| unknown("setting", name, self.setting_names()))?;
            // Text may be given without JSON's quotes. It is tried first, so that a decimal keeps all its digits.
            let as_text = (!value.starts_with('"')).then(|| (setting.normalize)(&serde_json::to_string(value)?));
            let json = as_text.and_then(Result::ok).map_or_else(|| (setting.normalize)(value), Ok);
            let json =
                json.with_context(|| format!("`{value}` is not a value for `{name}`, such as {}", setting.default))?;
            if current(name) != Some(&json) {
                changed.insert(name.clone(), json);
            }
        }
        Ok(changed)
    }

    /// `event_time` is that of the whole deployment, if there is one.
    pub(super) fn add_settings(&self, settings: &BTreeMap<String, String>, event_time: Option<Timestamp>) {
        let after_all_events = event_time.unwrap_or_else(|| self.event_time()) + Span::TICK;
        let mut facts = self.wiring.host.facts();
        for (name, value) in settings {
            let (from_event_time, from_arrival) = match facts.settings.iter().any(|version| version.name == *name) {
                true => (after_all_events, facts.arrival + Span::TICK),
                false => (Timestamp::MIN, Timestamp::MIN),
            };
            facts.settings.push(SettingVersion {
                name: name.clone(),
                value: value.clone(),
                from_event_time,
                from_arrival,
            });
        }
    }
}

//! Plays the journal back with other reference data or settings.

use std::collections::{BTreeMap, VecDeque};

use anyhow::{Result, ensure};
use samewise_core::manifest::InputKind;

use crate::connect::{Chunk, Connectors};
use crate::engine::{Engine, Feed};
use crate::epoch::{Epoch, Step};
use crate::recovery::Playback;

/// What takes the place of parts of the journal.
pub(crate) struct Substitutes {
    /// The sources of each replaced input.
    sources: BTreeMap<String, Vec<String>>,
    /// Their records, until they are fed.
    records: VecDeque<Epoch>,
    /// As JSON.
    settings: BTreeMap<String, String>,
}

impl Substitutes {
    /// Reads the replacements, given a fresh `engine`.
    pub(crate) fn read(
        connectors: &Connectors,
        engine: &Engine,
        inputs: &[(String, String)],
        settings: &[(String, String)],
    ) -> Result<Substitutes> {
        let (mut sources, mut records) = (BTreeMap::<_, Vec<_>>::new(), VecDeque::new());
        for (name, uri) in inputs {
            let input = engine.input(name)?;
            ensure!(
                input.kind == InputKind::Reference,
                "only reference data can be replaced, and `{name}` is events. Run other events in a new state \
                 folder, and compare its output with `parity`"
            );
            for mut source in connectors.open_finite(input, uri)? {
                let names = sources.entry(name.clone()).or_default();
                while let Some(Chunk { bytes, format, origin, .. }) = source.next()? {
                    let decoded = Some(input.decoder.decode(&format, &bytes));
                    let step = Step::Records { input: name.clone(), partition: names.len(), origin, format };
                    records.push_back(Epoch { decoded, ..Epoch::new(step) });
                }
                names.push(source.name());
            }
        }
        let mut values = engine.changed_settings(settings)?;
        values.retain(|name, _| settings.iter().any(|(given, _)| given == name));
        Ok(Substitutes { sources, records, settings: values })
    }

    /// The inputs that are replaced.
    pub(super) fn inputs(&self) -> impl Iterator<Item = &String> {
        self.sources.keys()
    }

    /// As in ", with rates from new.csv".
    pub(super) fn in_words(&self) -> String {
        let inputs = self.sources.iter().map(|(name, sources)| format!(", with {name} from {}", sources.join(" and ")));
        inputs.chain(self.settings.iter().map(|(name, value)| format!(", with {name} set to {value}"))).collect()
    }

    /// The feed for `engine`, given the last epoch of the journal.
    pub(super) fn over(self, playback: Playback, engine: &Engine, last: u64) -> Result<Substituted> {
        for (name, sources) in &self.sources {
            engine.input(name)?.gate.borrow_mut().open(sources);
        }
        for version in &mut engine.wiring.host.facts().settings {
            self.settings.get(&version.name).inspect(|value| version.value.clone_from(value));
        }
        Ok(Substituted { substitutes: self, playback, held: None, spare_seq: last })
    }
}

/// The journal's epochs keep their numbers and clocks, so that nothing differs that the substitutes did not change.
pub(super) struct Substituted {
    substitutes: Substitutes,
    playback: Playback,
    /// An epoch that the substitutes go before.
    held: Option<Epoch>,
    /// Epochs that the journal has no place for are numbered from here.
    spare_seq: u64,
}

impl Feed for Substituted {
    fn next(&mut self, engine: &Engine) -> Result<Option<Epoch>> {
        let next = self.held.take().map_or_else(|| self.playback.next(engine), |held| Ok(Some(held)))?;
        let Some(mut epoch) = next else { return Ok(None) };
        let Substitutes { sources, records, settings } = &mut self.substitutes;
        match &mut epoch.step {
            Step::Start(start) => {
                start.sources.retain(|name, _| !sources.contains_key(name));
                start.settings.extend(settings.clone());
            }
            Step::Records { input, .. } if sources.contains_key(input) => {
                let is_its = |own: &Epoch| matches!(&own.step, Step::Records { input: name, .. } if name == input);
                let own = records.iter().position(is_its).and_then(|at| records.remove(at));
                epoch = Epoch { seq: epoch.seq, clock: epoch.clock, ..own.unwrap_or(Epoch::new(Step::Wake)) };
            }
            Step::Records { input, .. } if engine.input(input)?.kind == InputKind::Reference => {}
            _ => {
                if let Some(extra) = records.pop_front() {
                    self.spare_seq += 1;
                    self.held = Some(epoch);
                    epoch = Epoch { seq: self.spare_seq, clock: engine.clock(), recorded: None, ..extra };
                }
            }
        }
        Ok(Some(epoch))
    }
}

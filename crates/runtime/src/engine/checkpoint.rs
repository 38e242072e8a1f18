//! The engine's state as bytes.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use samewise_core::host::Facts;
use samewise_core::stored;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::Engine;

/// The saved state of each operator, by its name.
pub(crate) type States = BTreeMap<String, ByteBuf>;

/// Everything is found by name, never by position. Part of the stored format.
#[derive(Serialize, Deserialize)]
struct Saved {
    seq: u64,
    closed: bool,
    facts: Facts,
    effects: ByteBuf,
    operators: States,
    inputs: BTreeMap<String, ByteBuf>,
}

impl Engine {
    /// Whether all state is within the engine's reach.
    pub(crate) fn can_checkpoint(&self) -> bool {
        self.manifest.hidden_state.is_empty()
    }

    pub(crate) fn checkpoint(&self) -> Result<Vec<u8>> {
        let (mut inputs, mut operators) = (BTreeMap::new(), BTreeMap::new());
        for input in self.inputs() {
            let saved =
                input.gate.borrow_mut().save().with_context(|| format!("cannot save the input `{}`", input.name))?;
            inputs.insert(input.name.to_owned(), saved.into());
        }
        for named in self.wiring.host.states().iter() {
            let saved = named.state.save().with_context(|| format!("cannot save the state of `{}`", named.name))?;
            operators.insert(named.name.to_owned(), saved.into());
        }
        let facts = self.wiring.host.facts().clone();
        let effects = stored::save(&self.wiring.effects.ledger)?.into();
        Ok(stored::save(&Saved { seq: self.seq, closed: self.closed, facts, inputs, operators, effects })?)
    }

    /// Loads a checkpoint that this build wrote into a fresh engine.
    pub(crate) fn restore(&mut self, bytes: &[u8]) -> Result<()> {
        let operators = self.restore_all_but_operators(bytes)?;
        for named in self.wiring.host.states().iter() {
            let saved = operators.get(named.name).with_context(|| format!("it has no state for `{}`", named.name))?;
            named.state.load(saved).with_context(|| format!("the state of `{}` does not fit", named.name))?;
        }
        Ok(())
    }

    /// Loads any build's checkpoint into a fresh engine, and leaves the operators' states for the caller to fit.
    pub(crate) fn restore_all_but_operators(&mut self, bytes: &[u8]) -> Result<States> {
        let Saved { seq, closed, facts, inputs, operators, effects } = stored::load(bytes)?;
        self.wiring.effects.restore(stored::load(&effects)?)?;
        (self.seq, self.closed) = (seq, closed);
        *self.wiring.host.facts() = facts;
        for (name, saved) in &inputs {
            self.input(name)?
                .gate
                .borrow_mut()
                .load(saved)
                .with_context(|| format!("the input `{name}` does not fit"))?;
        }
        self.add_settings(&self.changed_settings(&[])?, None);
        Ok(operators)
    }
}

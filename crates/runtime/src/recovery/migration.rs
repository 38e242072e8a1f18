//! Fits the state that one build saved to the operators of another.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use rmpv::Value;
use samewise_core::state::AnyState;
use samewise_core::stored::{self, Stored};

use crate::engine::Engine;

/// Turns a value of an old type into one of a new type, wherever an operator's state holds one.
pub(crate) struct Migration {
    operator: &'static str,
    convert: Box<Convert>,
}

/// Gives nothing for a value that is not of the old type.
type Convert = dyn Fn(&Value) -> Option<Value>;

impl Migration {
    pub(crate) fn new<Old: Stored, New: Stored>(
        operator: &'static str,
        convert: impl Fn(Old) -> New + 'static,
    ) -> Self {
        let convert = move |value: &Value| {
            let old: Old = stored::load(&encode(value)).ok()?;
            // The exact shape only: serde would also read a struct from a larger one, or from a list.
            let is_exact = first_loss(value, &decode(&stored::save(&old).ok()?).ok()?).is_none();
            is_exact.then(|| decode(&stored::save(&convert(old)).ok()?).ok())?
        };
        Migration { operator, convert: Box::new(convert) }
    }

    fn apply(&self, value: &mut Value) {
        match ((self.convert)(value), value) {
            (Some(new), value) => *value = new,
            (None, Value::Array(items)) => items.iter_mut().for_each(|item| self.apply(item)),
            (None, Value::Map(entries)) => {
                entries.iter_mut().flat_map(|(key, value)| [key, value]).for_each(|part| self.apply(part))
            }
            _ => {}
        }
    }
}

/// What may be done to saved state to make it fit. By default, nothing.
#[derive(Default)]
pub(crate) struct Changes<'a> {
    /// Each from an old name to a new one.
    pub(crate) renamed: &'a [(String, String)],
    pub(crate) dropped: &'a [String],
    pub(crate) migrations: &'a [Migration],
}

impl Changes<'_> {
    /// Loads any build's checkpoint into a fresh engine, unless any of the operators' state would be lost or changed.
    /// Returns what was done, in words.
    pub(crate) fn restore(&self, engine: &mut Engine, checkpoint: &[u8]) -> Result<Vec<String>> {
        let (mut saved, mut done) = (engine.restore_all_but_operators(checkpoint)?, vec![]);
        let mut take = |name: &str| saved.remove(name).with_context(|| format!("there is no saved state `{name}`"));
        for name in self.dropped {
            take(name)?;
            done.push(format!("the state of `{name}` was dropped"));
        }
        let moved = self.renamed.iter().map(|(old, new)| Ok((new.clone(), take(old)?))).collect::<Result<Vec<_>>>()?;
        for (new, state) in moved {
            ensure!(saved.insert(new.clone(), state).is_none(), "`{new}` has state of its own: --drop that first");
        }
        done.extend(self.renamed.iter().map(|(old, new)| format!("the state of `{old}` went to `{new}`")));

        for named in engine.wiring.host.states().iter() {
            let name = named.name;
            let Some(bytes) = saved.remove(name) else {
                done.push(format!("`{name}` starts with no state"));
                continue;
            };
            let old = decode(&bytes)?;
            let Err(misfit) = load_whole(&*named.state, &old) else { continue };
            let mut new = old.clone();
            self.migrations
                .iter()
                .filter(|migration| migration.operator == name)
                .for_each(|migration| migration.apply(&mut new));
            ensure!(
                new != old,
                "the state of `{name}` has another shape: {misfit}. Give the app a migration, \
                 `.migrate(\"{name}\", |old: Old| New {{ … }})`, and run `upgrade`"
            );
            load_whole(&*named.state, &new)
                .with_context(|| format!("the state of `{name}` does not fit, even migrated"))?;
            done.push(format!("the state of `{name}` was migrated"));
        }
        match saved.keys().next() {
            Some(name) => bail!(
                "this build has no operator `{name}`, whose state would be lost. Run `upgrade` with \
                 --rename {name}=NEW_NAME, or with --drop {name}"
            ),
            None => Ok(done),
        }
    }
}

/// Loads `saved`, then saves it again to see that nothing was ignored on the way.
fn load_whole(state: &dyn AnyState, saved: &Value) -> Result<()> {
    state.load(&encode(saved))?;
    match first_loss(saved, &decode(&state.save()?)?) {
        Some(path) => bail!("the value at `{}` would be lost or changed", path.trim_start_matches('.')),
        None => Ok(()),
    }
}

/// The path to the first part of `old` that `new` lacks. `new` may have more fields, and have them in another order.
fn first_loss(old: &Value, new: &Value) -> Option<String> {
    match (old, new) {
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            (0..old.len()).find_map(|at| Some(format!("[{at}]{}", first_loss(&old[at], &new[at])?)))
        }
        (Value::Map(old), Value::Map(new)) => {
            let is_in_step = old.len() == new.len() && old.iter().zip(new).all(|(old, new)| old.0 == new.0);
            let by_key: BTreeMap<_, _> =
                new.iter().filter(|_| !is_in_step).map(|(key, value)| (encode(key), value)).collect();
            old.iter().enumerate().find_map(|(at, (key, value))| {
                let twin = if is_in_step { Some(&new[at].1) } else { by_key.get(&encode(key)).copied() };
                let rest = twin.map_or(Some(String::new()), |twin| first_loss(value, twin))?;
                Some(format!(".{}{rest}", key.as_str().map_or_else(|| key.to_string(), str::to_owned)))
            })
        }
        (Value::F32(old), Value::F64(new)) if f64::from(*old) == *new => None,
        // By their bytes, so that NaN is itself.
        _ => (old != new && encode(old) != encode(new)).then(String::new),
    }
}

fn decode(mut bytes: &[u8]) -> Result<Value> {
    Ok(rmpv::decode::read_value(&mut bytes)?)
}

fn encode(value: &Value) -> Vec<u8> {
    let mut bytes = vec![];
    rmpv::encode::write_value(&mut bytes, value).expect("a Vec takes any bytes");
    bytes
}

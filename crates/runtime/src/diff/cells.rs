//! Sets two rows side by side, field by field.

use std::borrow::Cow;
use std::collections::BTreeSet;

use anyhow::Result;
use samewise_core::time::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::row::{self, Fields};

/// Objects that lie deeper than this are compared whole.
const MOST_DEPTH: usize = 8;

/// When two values of a field count as the same.
pub(super) enum Likeness {
    /// When they are written the same.
    Exact,
    /// The same, but a case's reason may be reworded.
    OfCases,
    /// When they [mean](meaning) the same. Only these fields are compared.
    Loose(BTreeSet<String>),
}

/// One field of two rows.
#[derive(Serialize)]
pub(super) struct FieldPair<'a> {
    /// Its name, or its path in nested objects.
    pub(super) field: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) before: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) after: Option<&'a RawValue>,
    #[serde(skip)]
    pub(super) differs: bool,
}

impl Likeness {
    /// Every field of either row, in the order of the row after.
    pub(super) fn cells<'a>(&self, before: Option<&'a str>, after: Option<&'a str>) -> Result<Vec<FieldPair<'a>>> {
        let mut cells = side_by_side(before, after, 0)?;
        for cell in &mut cells {
            cell.differs = cell.before.map(RawValue::get) != cell.after.map(RawValue::get)
                && match self {
                    Likeness::Exact => true,
                    Likeness::OfCases => cell.field != "reason",
                    Likeness::Loose(fields) => {
                        covers(fields, &cell.field) && meaning(cell.before) != meaning(cell.after)
                    }
                };
        }
        Ok(cells)
    }
}

/// Whether `field` is one of `fields`, or holds one: where a row has an object, its partner may have a null.
pub(super) fn covers(fields: &BTreeSet<String>, field: &str) -> bool {
    let inside = || format!("{field}.")..format!("{field}/");
    fields.contains(field) || fields.range(inside()).next().is_some()
}

fn side_by_side<'a>(before: Option<&'a str>, after: Option<&'a str>, depth: usize) -> Result<Vec<FieldPair<'a>>> {
    let Fields(fields) = after.map(Fields::of).transpose()?.unwrap_or_default();
    let cell = |(field, value)| FieldPair { field, before: None, after: Some(value), differs: false };
    let mut pairs: Vec<_> = fields.into_iter().map(cell).collect();
    if let Some(before) = before
        && after.and_then(|after| read_in_step(before, after, &mut pairs)).is_none()
    {
        read_by_name(before, &mut pairs)?;
    }
    let is_nested = |cell: &FieldPair<'_>| {
        depth < MOST_DEPTH && cell.before.iter().chain(&cell.after).all(|value| value.get().starts_with("{\""))
    };
    if !pairs.iter().any(is_nested) {
        return Ok(pairs);
    }
    let mut cells = vec![];
    for outer in pairs {
        if is_nested(&outer) {
            let inner = side_by_side(outer.before.map(RawValue::get), outer.after.map(RawValue::get), depth + 1)?;
            let path =
                |cell: FieldPair<'a>| FieldPair { field: format!("{}.{}", outer.field, cell.field).into(), ..cell };
            cells.extend(inner.into_iter().map(path));
        } else {
            cells.push(outer);
        }
    }
    Ok(cells)
}

/// Fills in the values before, if both rows are written the same but for some values. Only those need be parsed.
fn read_in_step<'a>(mut before: &'a str, after: &'a str, cells: &mut [FieldPair<'a>]) -> Option<()> {
    let mut end = 0;
    for cell in cells {
        let new = cell.after?;
        let start = new.get().as_ptr().addr() - after.as_ptr().addr();
        before = before.strip_prefix(&after[end..start])?;
        end = start + new.get().len();
        // With what follows it, as 1 is the start of 12.
        let old = match before.starts_with(&after[start..=end]) {
            true => new,
            false => Deserialize::deserialize(&mut serde_json::Deserializer::from_str(before)).ok()?,
        };
        before = before.strip_prefix(old.get())?;
        cell.before = Some(old);
    }
    (before == &after[end..]).then_some(())
}

fn read_by_name<'a>(before: &'a str, cells: &mut Vec<FieldPair<'a>>) -> Result<()> {
    cells.iter_mut().for_each(|cell| cell.before = None);
    for (index, (field, value)) in Fields::of(before)?.0.into_iter().enumerate() {
        let in_place = cells.get(index).filter(|cell| cell.field == field).map(|_| index);
        match in_place.or_else(|| cells.iter().position(|cell| cell.field == field)) {
            Some(at) => cells[at].before = Some(value),
            None => cells.push(FieldPair { field, before: Some(value), after: None, differs: false }),
        }
    }
    Ok(())
}

/// A value without what systems write differently: quotes, zeros at the end of a fraction, the form of a time, and
/// whether nothing is null, empty or absent. Zeros at the start count, as they do in an account number.
pub(super) fn meaning(value: Option<&RawValue>) -> Cow<'_, str> {
    let Some(value) = value.filter(|value| value.get() != "null") else { return "".into() };
    if value.get().starts_with(['[', '{']) {
        return serde_json::from_str::<serde_json::Value>(value.get())
            .map_or(value.get().into(), |v| v.to_string().into());
    }
    let text = row::text_of(value);
    let is_digits = |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    match text.strip_prefix('-').unwrap_or(&text).split_once('.') {
        Some((whole, fraction)) if is_digits(whole) && is_digits(fraction) => {
            let trimmed = text.trim_end_matches('0').trim_end_matches('.');
            (if trimmed == "-0" { "0" } else { trimmed }).to_owned().into()
        }
        _ if text.len() >= 10 && text.as_bytes()[4] == b'-' => {
            text.parse::<Timestamp>().map_or(text, |time| time.to_string().into())
        }
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn each_field_is_set_beside_its_namesake_however_alike_the_rows_are_written() {
        let mut rng = fastrand::Rng::with_seed(1);
        let values = ["1", "12", "1.5", "null", r#""1""#, r#""é\",\"b\":1""#, "[1]", "[1,2]", "{}"];
        for _ in 0..2000 {
            let mut expected = BTreeMap::<_, [Option<&str>; 2]>::new();
            let [before, after] = [0, 1].map(|side| {
                let names = [&["a", "b"][..], &["a", "b"], &["b", "a"], &["a"], &["a", "b", "c"], &[]][rng.usize(..6)];
                let members = names.iter().map(|name| {
                    let value = values[rng.usize(..values.len())];
                    expected.entry(*name).or_default()[side] = Some(value);
                    format!("\"{name}\":{}{value}", if rng.u8(..10) == 0 { " " } else { "" })
                });
                format!("{{{}}}", members.collect::<Vec<_>>().join(","))
            });
            let cells = Likeness::Exact.cells(Some(&before), Some(&after)).unwrap();
            let found = cells
                .iter()
                .map(|cell| (&*cell.field, [cell.before, cell.after].map(|value| value.map(RawValue::get))));
            assert_eq!(found.collect::<BTreeMap<_, _>>(), expected, "{before} {after}");
        }
    }
}

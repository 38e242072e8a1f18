//! Takes an output's rows apart, in groups of consecutive rows with the same fields. Usually they are all one group.

use std::borrow::Cow;
use std::io::Write;
use std::iter::Peekable;
use std::str::Lines;

use anyhow::Result;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::connect::service::lines;
use crate::row::Fields;

pub(super) struct Groups<'a> {
    rows: Peekable<Lines<'a>>,
    /// The name under which each row is taken whole, as its one field.
    whole: Option<&'a str>,
    names: Vec<String>,
    /// What stands before each of the group's values, such as `,"total":`.
    leads: Vec<String>,
    values: Vec<&'a str>,
}

impl<'a> Groups<'a> {
    pub(super) fn new(text: &'a [u8], whole: Option<&'a str>) -> Result<Self> {
        Ok(Groups { rows: lines(text)?.peekable(), whole, names: vec![], leads: vec![], values: vec![] })
    }

    /// Begins the next group, and gives the names of its fields.
    pub(super) fn next_group(&mut self) -> Result<Option<Vec<String>>> {
        let Some(row) = self.rows.peek() else { return Ok(None) };
        self.names = match self.whole {
            Some(name) => vec![name.to_owned()],
            None => Fields::of(row)?.0.into_iter().map(|(name, _)| name.into_owned()).collect(),
        };
        let marks = std::iter::once('{').chain(std::iter::repeat(','));
        let lead = |(mark, name): (char, &String)| format!("{mark}{}:", serde_json::Value::from(&**name));
        self.leads = marks.zip(&self.names).map(lead).collect();
        Ok(Some(self.names.clone()))
    }

    /// Whether the group's next row removes a key from a view.
    pub(super) fn starts_with_removal(&mut self) -> bool {
        let fields = self.rows.peek().and_then(|row| Fields::of(row).ok());
        fields.and_then(|fields| fields.get("value")).is_some_and(|value| value.get() == "null")
    }

    /// The group's next row, and the JSON of each of its fields.
    pub(super) fn next_row(&mut self) -> Result<Option<(&'a str, &[&'a str])>> {
        let Some(&row) = self.rows.peek() else { return Ok(None) };
        self.values.clear();
        if self.whole.is_some() {
            self.values.push(row);
        } else if self.split_as_expected(row).is_none() {
            let Fields(fields) = Fields::of(row)?;
            if !fields.iter().map(|(name, _)| name).eq(&self.names) {
                return Ok(None);
            }
            self.values = fields.iter().map(|(_, value)| value.get()).collect();
        }
        self.rows.next();
        Ok(Some((row, &self.values)))
    }

    /// Comparing the names where they should be takes a fraction of the time of parsing them.
    fn split_as_expected(&mut self, mut rest: &'a str) -> Option<()> {
        for lead in &self.leads {
            rest = rest.strip_prefix(&**lead)?;
            let text = rest.as_bytes().strip_prefix(b"\"");
            let end = text.and_then(|text| memchr::memchr2(b'"', b'\\', text).filter(|end| text[*end] == b'"'));
            let value = match end {
                Some(end) => &rest[..end + 2],
                None => <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(rest)).ok()?.get(),
            };
            rest = rest.get(value.len()..)?;
            self.values.push(value);
        }
        (rest == "}").then_some(())
    }
}

/// The rows, each with the fields of its `value` in the place of that, if it is an object. A name
/// that the row has already gets `value_` in front.
pub(super) fn spread_values(text: &[u8]) -> Result<Cow<'_, [u8]>> {
    if memchr::memmem::find(text, b",\"value\":{").is_none() {
        return Ok(text.into());
    }
    let mut spread = Vec::with_capacity(text.len());
    for row in lines(text)? {
        let mut fields = Fields::of(row)?;
        if let Some(Fields(mut inner)) = fields.get("value").and_then(|value| Fields::of(value.get()).ok()) {
            fields.0.retain(|(name, _)| name != "value");
            for (name, _) in &mut inner {
                if name == "value" || fields.0.iter().any(|(own, _)| own == name) {
                    *name = format!("value_{name}").into();
                }
            }
            fields.0.extend(inner);
        }
        for (at, (name, value)) in fields.0.iter().enumerate() {
            spread.push(if at == 0 { b'{' } else { b',' });
            serde_json::to_writer(&mut spread, name)?;
            write!(spread, ":{value}")?;
        }
        spread.extend_from_slice(b"}\n");
    }
    Ok(spread.into())
}

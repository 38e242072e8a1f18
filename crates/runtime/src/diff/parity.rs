//! Compares an output with another system's file.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::value::{RawValue, to_raw_value};

use super::cells::{Likeness, covers, meaning};
use super::comparison::Comparison;
use super::matcher::Side;
use super::{DiffSummary, Listing};
use crate::connect::{Chunk, Connectors, Source, SourceRequest};
use crate::decode::{self, Format, Shape};
use crate::journal::{Emitted, Journal};
use crate::row::Fields;

type JsonRows<'a> = Box<dyn Iterator<Item = Result<String>> + 'a>;

/// The other system's rows.
pub(crate) struct Theirs<'a> {
    pub(crate) connectors: &'a Connectors,
    pub(crate) uri: &'a str,
    /// Their name for a field, and ours.
    pub(crate) renamed: &'a [(String, String)],
}

/// What to compare, and by what.
pub(crate) struct Parity<'a> {
    pub(crate) journal: &'a Journal,
    pub(crate) output: &'a str,
    pub(crate) theirs: Theirs<'a>,
    pub(crate) key: &'a [String],
    pub(crate) ignored: &'a [String],
}

impl Parity<'_> {
    pub(crate) fn compare(&self, listing: &mut Listing) -> Result<DiffSummary> {
        let (name, _) = self.theirs.rows()?;
        let (compared, mut notes) = self.choose_fields(&name)?;
        if self.journal.head.outputs.get(self.output).is_some_and(|extent| extent.kept_from > 0) {
            notes.push(format!("The early rows of {} are pruned, so their partners count as removed.", self.output));
        }
        let mut comparison = Comparison::new(listing);
        let output = comparison.output(self.output, Likeness::Loose(compared));
        // Read side by side, files in like order leave few rows waiting.
        let mut sides = vec![(Side::Before, self.theirs.rows()?.1), (Side::After, self.ours()?)];
        while !sides.is_empty() {
            let (side, mut rows) = sides.remove(0);
            let Some(row) = rows.next().transpose()? else { continue };
            let fields = Fields::of(&row)?;
            let key: Vec<_> = self.key.iter().map(|field| meaning(fields.get(field))).collect();
            comparison.offer(output, side, &serde_json::to_string(&key)?, &row)?;
            sides.push((side, rows));
        }
        let ours = format!("as emitted in {}, matched by {}", self.journal.dir.display(), self.key.join(" and "));
        Ok(DiffSummary::new(name, ours, comparison.finish()?, notes))
    }

    fn ours(&self) -> Result<JsonRows<'_>> {
        let mut emitted = Emitted::after(self.journal, self.output, 0)?;
        let pieces = std::iter::from_fn(move || emitted.next_until(u64::MAX).transpose());
        Ok(flatten(pieces.map(|piece| Ok(piece?.1.lines().map(str::to_owned).collect()))))
    }

    /// The fields that both sides have, and notes on the others.
    fn choose_fields(&self, name: &str) -> Result<(BTreeSet<String>, Vec<String>)> {
        let sides = [(name, fields_in(self.theirs.rows()?.1)?), (self.output, fields_in(self.ours()?)?)];
        let [(_, theirs), (_, ours)] = &sides;
        // The key stands in for the `_id`, which no other output or system shares.
        let mut compared: BTreeSet<_> = theirs.intersection(ours).filter(|field| *field != "_id").cloned().collect();
        let mut notes = vec![];
        for (side, fields) in sides.iter().filter(|(_, fields)| !fields.is_empty()) {
            let list = |fields: Vec<&str>| fields.join(", ");
            if let Some(missing) = self.key.iter().find(|field| !fields.contains(*field)) {
                let all = list(fields.iter().map(String::as_str).collect());
                bail!("{side} has no field `{missing}`; it has {all}. Choose another --key, or --rename");
            }
            let is_alone = |field: &&String| !covers(&compared, field) && !["_id", "_branch"].contains(&field.as_str());
            let alone = list(fields.iter().filter(is_alone).map(String::as_str).collect());
            if !alone.is_empty() {
                notes.push(format!("Not compared, as only {side} has them: {alone}"));
            }
        }
        for field in self.ignored {
            let is_known = covers(theirs, field) || covers(ours, field);
            ensure!(is_known, "neither side has the field `{field}` to --ignore");
            compared.retain(|other| other != field && !other.starts_with(&format!("{field}.")));
            notes.push(format!("Ignored: {field}"));
        }
        Ok((compared, notes))
    }
}

impl Theirs<'_> {
    /// The source's name, and its rows as JSON objects with our names for the fields.
    fn rows(&self) -> Result<(String, JsonRows<'_>)> {
        let shape = Shape { fields: &[], schema: serde_json::Value::Null };
        let request = SourceRequest { uri: self.uri, shape, is_reference: false, follow: false };
        let sources = self.connectors.open_finite_source(&request)?;
        let name = sources.iter().map(|source| source.name()).collect::<Vec<_>>().join(" and ");
        let chunks = |mut source: Box<dyn Source>| std::iter::from_fn(move || source.next().transpose());
        Ok((name, flatten(sources.into_iter().flat_map(chunks).map(|chunk| self.read(&chunk?)))))
    }

    fn read(&self, Chunk { bytes, format, origin, .. }: &Chunk) -> Result<Vec<String>> {
        let mut csv = decode::RecordReader::<BTreeMap<String, String>>::new(format, bytes);
        let mut read = |record: &[u8]| match format {
            Format::JsonLines | Format::JsonLinesWith(_) => {
                let Fields(fields) = Fields::of(str::from_utf8(record)?)?;
                self.object(fields.iter().map(|(field, value)| Ok((&**field, (*value).to_owned()))))
            }
            Format::Csv(_) | Format::Gathered(_) => {
                let mut read = vec![];
                csv.read(&mut read).transpose().map_err(|reason| anyhow!(reason))?;
                let cells = read.pop().context("it is cut short")?;
                self.object(cells.iter().map(|(field, text)| Ok((&**field, to_raw_value(text)?))))
            }
        };
        let rows = format.records(bytes).into_iter().map(|span| {
            let line = || origin.line + memchr::memchr_iter(b'\n', &bytes[..span.start]).count() as u64;
            read(&bytes[span.clone()]).with_context(|| format!("cannot read line {} of {}", line(), origin.source))
        });
        rows.collect()
    }

    fn object<'f>(&self, fields: impl Iterator<Item = Result<(&'f str, Box<RawValue>)>>) -> Result<String> {
        let mut members = vec![];
        for field in fields {
            let (field, value) = field?;
            let field = self.renamed.iter().find(|(theirs, _)| theirs == field).map_or(field, |(_, ours)| ours);
            members.push(format!("{}:{value}", serde_json::to_string(field)?));
        }
        Ok(format!("{{{}}}", members.join(",")))
    }
}

fn flatten<'a>(batches: impl Iterator<Item = Result<Vec<String>>> + 'a) -> JsonRows<'a> {
    Box::new(
        batches.flat_map(|rows| rows.map_or_else(|error| vec![Err(error)], |rows| rows.into_iter().map(Ok).collect())),
    )
}

/// Every field that any of `rows` has.
fn fields_in(rows: JsonRows<'_>) -> Result<BTreeSet<String>> {
    let mut fields = BTreeSet::new();
    for row in rows {
        for cell in Likeness::Exact.cells(None, Some(&row?))? {
            if !fields.contains(&*cell.field) {
                fields.insert(cell.field.into_owned());
            }
        }
    }
    Ok(fields)
}

//! The report as one HTML file that needs nothing else.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::value::RawValue;
use tempfile::NamedTempFile;

use super::DiffSummary;
use super::cells::{FieldPair, Likeness};
use super::comparison::{Change, ChangeKind};

/// A browser still filters this much at once.
const MOST_BYTES: usize = 24 << 20;

pub(super) struct Page {
    path: PathBuf,
    /// Takes the page's name when it is whole.
    draft: NamedTempFile,
    /// As JSON, with commas between them.
    changes: String,
}

#[derive(Serialize)]
struct Listed<'a> {
    kind: ChangeKind,
    output: &'a str,
    number: u64,
    /// Each field's name, its values, and whether they differ. A value is its JSON as text, since a browser would
    /// round a number.
    cells: Vec<(&'a str, Option<&'a str>, Option<&'a str>, bool)>,
}

impl Page {
    pub(super) fn new(path: PathBuf) -> Result<Page> {
        let draft = NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")));
        Ok(Page { draft: draft.with_context(|| cannot_write(&path))?, path, changes: String::new() })
    }

    pub(super) fn add(&mut self, change: &Change<'_>) -> Result<()> {
        if self.changes.len() >= MOST_BYTES {
            return Ok(());
        }
        let Change { kind, output, number, before, after, .. } = *change;
        let alone = if kind == ChangeKind::Changed { vec![] } else { Likeness::Exact.cells(before, after)? };
        let cells = change.cells.iter().chain(&alone).map(|FieldPair { field, before, after, differs }| {
            (&**field, before.map(RawValue::get), after.map(RawValue::get), *differs && kind == ChangeKind::Changed)
        });
        self.changes += if self.changes.is_empty() { "" } else { "," };
        self.changes += &serde_json::to_string(&Listed { kind, output, number, cells: cells.collect() })?;
        Ok(())
    }

    pub(super) fn write(mut self, summary: &DiffSummary) -> Result<()> {
        let data = format!("{{\"summary\":{},\"changes\":[{}]}}", serde_json::to_string(summary)?, self.changes);
        // In JSON a `<` can only be in a string. Without any, the data cannot end its element.
        let data = data.replace('<', "\\u003c");
        let (style, script) = (include_str!("page.css"), include_str!("page.js"));
        let written = write!(self.draft, include_str!("page.html"), style = style, data = data, script = script);
        written.and_then(|()| Ok(self.draft.persist(&self.path)?)).map(drop).with_context(|| cannot_write(&self.path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

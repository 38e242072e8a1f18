//! Writes the differences as they are found, and the counts at the end.

use std::fmt;
use std::io::{self, BufWriter, ErrorKind, Stdout, Write};
use std::path::PathBuf;

use anyhow::Result;
use indicatif::HumanCount;
use serde::Serialize;
use serde_json::to_writer as json;

use super::comparison::{Change, ChangeKind};
use super::page::Page;
use super::tally::{Counts, Tally};
use crate::row::{self, Inert};

/// How many of a changed row's other fields are shown, for people to know it by.
const NAMING_FIELDS: usize = 2;

/// What was compared, and what came of it.
#[derive(Serialize)]
pub(crate) struct DiffSummary {
    /// The two sides, in words.
    pub(super) before: String,
    pub(super) after: String,
    pub(crate) same: bool,
    pub(super) outputs: Vec<Tally>,
    pub(super) notes: Vec<String>,
}

pub(crate) struct Listing {
    /// Absent once its reader has left. The comparison goes on, as the exit status still matters.
    out: Option<BufWriter<Stdout>>,
    json: bool,
    /// How many more differences may be printed.
    room: u64,
    page: Option<Page>,
}

impl Listing {
    pub(crate) fn new(json: bool, limit: Option<u64>, page: Option<PathBuf>) -> Result<Listing> {
        let room = limit.unwrap_or(if page.is_some() && !json { 0 } else { u64::MAX });
        let out = Some(BufWriter::with_capacity(64 << 10, io::stdout()));
        Ok(Listing { out, json, room, page: page.map(Page::new).transpose()? })
    }

    pub(super) fn add(&mut self, change: &Change<'_>) -> Result<()> {
        self.page.iter_mut().try_for_each(|page| page.add(change))?;
        let Some(room) = self.room.checked_sub(1) else { return Ok(()) };
        self.room = room;
        let write = if self.json { write_json } else { write_text };
        self.print(|out| write(out, change))
    }

    pub(crate) fn finish(mut self, summary: &DiffSummary) -> Result<()> {
        self.page.take().map(|page| page.write(summary)).transpose()?;
        let text = match self.json {
            true => format!("{{\"summary\":{}}}\n", serde_json::to_string(summary)?),
            false => summary.to_string(),
        };
        self.print(|out| out.write_all(text.as_bytes()).and_then(|()| out.flush()))
    }

    fn print(&mut self, write: impl FnOnce(&mut BufWriter<Stdout>) -> io::Result<()>) -> Result<()> {
        match self.out.as_mut().map_or(Ok(()), write) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => self.out = None,
            written => written?,
        }
        Ok(())
    }
}

fn write_text(out: &mut BufWriter<Stdout>, change: &Change<'_>) -> io::Result<()> {
    // Our own text, then the user's. With `write!`, formatting would take longer than comparing.
    let mut put = |ours: &str, theirs: &str| {
        out.write_all(ours.as_bytes())?;
        if Inert(theirs).is_plain() { out.write_all(theirs.as_bytes()) } else { write!(out, "{}", Inert(theirs)) }
    };
    let (sign, known_by) = match change.kind {
        ChangeKind::Added => ("+ ", change.row()),
        ChangeKind::Removed => ("- ", change.row()),
        ChangeKind::Changed => ("~ ", row::id_of(change.row())),
    };
    put(sign, change.output)?;
    put(" ", known_by)?;
    let same = change.cells.iter().filter(|cell| !cell.differs && !cell.field.starts_with('_'));
    for (field, value) in same.filter_map(|cell| Some((&cell.field, cell.after?))).take(NAMING_FIELDS) {
        put(" ", field)?;
        put("=", value.get())?;
    }
    if let (ChangeKind::Changed, [was, Some(is)]) = (change.kind, &change.branches)
        && was.as_ref().is_none_or(|was| was == is)
    {
        put(" (", is)?;
        put(")", "")?;
    }
    for cell in change.cells.iter().filter(|cell| cell.differs) {
        let [before, after] = [cell.before, cell.after].map(|value| value.map_or("nothing", |value| value.get()));
        put("\n    ", &cell.field)?;
        put(": ", before)?;
        put(" -> ", after)?;
    }
    put("\n", "")
}

/// The rows are JSON already, and are copied rather than read again.
fn write_json(out: &mut BufWriter<Stdout>, change: &Change<'_>) -> io::Result<()> {
    #[derive(Serialize)]
    struct Head<'a, Cells> {
        change: ChangeKind,
        output: &'a str,
        branch_before: Option<&'a str>,
        branch_after: Option<&'a str>,
        fields: Cells,
    }

    let Change { kind, output, before, after, branches: [was, is], cells, .. } = change;
    let fields: Vec<_> = cells.iter().filter(|cell| cell.differs).collect();
    let mut head = Vec::with_capacity(256);
    json(
        &mut head,
        &Head { change: *kind, output, branch_before: was.as_deref(), branch_after: is.as_deref(), fields },
    )?;
    head.pop();
    out.write_all(&head)?;
    writeln!(out, ",\"before\":{},\"after\":{}}}", before.unwrap_or("null"), after.unwrap_or("null"))
}

impl DiffSummary {
    pub(super) fn new(before: String, after: String, outputs: Vec<Tally>, notes: Vec<String>) -> DiffSummary {
        DiffSummary { before, after, same: outputs.iter().all(|tally| tally.all.differences() == 0), outputs, notes }
    }
}

impl fmt::Display for DiffSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = vec![];
        for Tally { output, all, branches } in
            self.outputs.iter().filter(|tally| tally.all.before + tally.all.after > 0)
        {
            lines.push((output.clone(), all));
            lines.extend(branches.iter().map(|(branch, counts)| (format!("  {}", Inert(branch)), counts)));
        }
        let width = lines.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        let mut line = |name: &str, cells: [String; 5]| {
            writeln!(f, "{name:width$}{}", cells.map(|cell| format!(" {cell:>10}")).concat())
        };
        line("", ["before", "after", "added", "removed", "changed"].map(str::to_owned))?;
        for (name, Counts { before, after, added, removed, changed }) in lines {
            line(&name, [before, after, added, removed, changed].map(|count| HumanCount(*count).to_string()))?;
        }
        writeln!(f, "before: {}\nafter:  {}", Inert(&self.before), Inert(&self.after))?;
        self.notes.iter().try_for_each(|note| writeln!(f, "note:   {}", Inert(note)))?;
        match self.outputs.iter().map(|tally| tally.all.differences()).sum() {
            0 => writeln!(f, "no row differs"),
            1 => writeln!(f, "1 row differs"),
            many => writeln!(f, "{} rows differ", HumanCount(many)),
        }
    }
}

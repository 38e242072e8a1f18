//! Takes the rows of both sides as they come, and lists each difference as soon as it is certain.

use std::borrow::Cow;

use anyhow::Result;
use samewise_core::id::Namespace;
use serde::Serialize;

use super::Listing;
use super::cells::{FieldPair, Likeness};
use super::matcher::{KeyedRow, Matcher, Side};
use super::tally::Tally;
use crate::row;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ChangeKind {
    Added,
    Removed,
    Changed,
}

/// A row that differs.
pub(super) struct Change<'a> {
    pub(super) kind: ChangeKind,
    pub(super) output: &'a str,
    /// Its position in the output: after if it is there, else before.
    pub(super) number: u64,
    pub(super) before: Option<&'a str>,
    pub(super) after: Option<&'a str>,
    pub(super) branches: [Option<Cow<'a, str>>; 2],
    /// All the fields of a changed row.
    pub(super) cells: Vec<FieldPair<'a>>,
}

impl Change<'_> {
    /// The row as it is now, or else as it was.
    pub(super) fn row(&self) -> &str {
        self.after.or(self.before).unwrap_or_default()
    }
}

pub(super) struct Comparison<'a> {
    matcher: Matcher,
    judge: Judge<'a>,
}

struct Judge<'a> {
    outputs: Vec<ComparedOutput>,
    listing: &'a mut Listing,
}

struct ComparedOutput {
    likeness: Likeness,
    keys: Namespace,
    tally: Tally,
    /// How many rows have been offered, by side.
    offered: [u64; 2],
}

impl<'a> Comparison<'a> {
    pub(super) fn new(listing: &'a mut Listing) -> Self {
        Comparison { matcher: Matcher::new(), judge: Judge { outputs: vec![], listing } }
    }

    /// Adds an output, and returns its index.
    pub(super) fn output(&mut self, name: &str, likeness: Likeness) -> usize {
        let outputs = &mut self.judge.outputs;
        outputs.push(ComparedOutput { likeness, keys: Namespace::new(name), tally: Tally::new(name), offered: [0; 2] });
        outputs.len() - 1
    }

    /// Takes the next row of one side, which `key` identifies.
    pub(super) fn offer(&mut self, output: usize, side: Side, key: &str, text: &str) -> Result<()> {
        let ComparedOutput { keys, offered, .. } = &mut self.judge.outputs[output];
        offered[side as usize] += 1;
        let row = KeyedRow {
            key: keys.id(key.as_bytes()).0,
            side,
            output,
            number: offered[side as usize],
            text: text.into(),
        };
        self.matcher.offer(row, &mut |before, after| self.judge.paired(before, after))
    }

    /// Takes the next lines of both sides, which their `_id` identifies.
    pub(super) fn offer_lines(&mut self, output: usize, before: &str, after: &str) -> Result<()> {
        let (mut before, mut after) = (before.lines(), after.lines());
        loop {
            match (before.next(), after.next()) {
                (None, None) => return Ok(()),
                (Some(before), Some(after)) if row::id_of(before) == row::id_of(after) => {
                    let offered = &mut self.judge.outputs[output].offered;
                    *offered = offered.map(|count| count + 1);
                    let number = offered[Side::After as usize];
                    self.judge.compare(output, number, Some(before), Some(after))?;
                }
                (before, after) => {
                    before.iter().try_for_each(|text| self.offer(output, Side::Before, row::id_of(text), text))?;
                    after.iter().try_for_each(|text| self.offer(output, Side::After, row::id_of(text), text))?;
                }
            }
        }
    }

    /// Takes a row that is known to have no partner.
    pub(super) fn add(&mut self, output: usize, text: &str) -> Result<()> {
        let number = self.judge.outputs[output].tally.all.after + 1;
        self.judge.compare(output, number, None, Some(text))
    }

    pub(super) fn finish(mut self) -> Result<Vec<Tally>> {
        self.matcher.finish(&mut |before, after| self.judge.paired(before, after))?;
        Ok(self.judge.outputs.into_iter().map(|output| output.tally).collect())
    }
}

impl Judge<'_> {
    fn paired(&mut self, before: Option<&KeyedRow<'_>>, after: Option<&KeyedRow<'_>>) -> Result<()> {
        let KeyedRow { output, number, .. } = *after.or(before).expect("a pair has a row");
        self.compare(output, number, before.map(|row| &*row.text), after.map(|row| &*row.text))
    }

    fn compare(&mut self, output: usize, number: u64, before: Option<&str>, after: Option<&str>) -> Result<()> {
        let ComparedOutput { likeness, tally, .. } = &mut self.outputs[output];
        let branches = [before, after].map(|row| row.and_then(row::branch_of));
        let (was, is) = (branches[0].as_deref(), branches[1].as_deref());
        before.inspect(|_| tally.count(was, |counts| counts.before += 1));
        after.inspect(|_| tally.count(is, |counts| counts.after += 1));
        let (kind, cells) = match (before, after) {
            _ if before == after => return Ok(()),
            (None, _) => (ChangeKind::Added, vec![]),
            (_, None) => (ChangeKind::Removed, vec![]),
            _ => (ChangeKind::Changed, likeness.cells(before, after)?),
        };
        match kind {
            ChangeKind::Added => tally.count(is, |counts| counts.added += 1),
            ChangeKind::Removed => tally.count(was, |counts| counts.removed += 1),
            ChangeKind::Changed if cells.iter().any(|cell| cell.differs) => {
                tally.count(is, |counts| counts.changed += 1)
            }
            ChangeKind::Changed => return Ok(()),
        }
        self.listing.add(&Change { kind, output: &tally.output, number, before, after, branches, cells })
    }
}

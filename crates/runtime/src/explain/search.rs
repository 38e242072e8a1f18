//! Finds emitted rows by their fields.

use anyhow::Result;
use memchr::memmem;

use crate::journal::{Emitted, Journal};
use crate::row::{self, Fields};

/// A row as it was emitted.
pub(crate) struct EmittedRow {
    pub(super) output: String,
    pub(super) epoch: u64,
    pub(super) text: String,
}

pub(crate) struct Query<'a> {
    /// The outputs to look in.
    pub(crate) outputs: Vec<&'a str>,
    /// Fields, each with the value that it must have.
    pub(crate) conditions: Vec<(String, String)>,
}

impl Query<'_> {
    /// The first `most` rows that match, of those whose history has not been pruned.
    pub(crate) fn find(&self, journal: &Journal, most: usize) -> Result<Vec<EmittedRow>> {
        // Only a row that has the longest value somewhere is worth parsing.
        let longest = self.conditions.iter().map(|(_, value)| &**value).max_by_key(|value| value.len());
        let plain = longest.unwrap_or_default().split(|letter: char| letter.is_control() || "\"\\".contains(letter));
        let hint = memmem::Finder::new(plain.max_by_key(|part| part.len()).unwrap_or_default());
        let mut rows = vec![];
        for output in &self.outputs {
            let mut emitted = Emitted::after(journal, output, journal.head.pruned)?;
            while let Some((epoch, text)) = emitted.next_until(u64::MAX)? {
                let lines = hint.find(text.as_bytes()).into_iter().flat_map(|_| text.lines());
                for line in lines.filter(|line| hint.find(line.as_bytes()).is_some()) {
                    if self.matches(&Fields::of(line)?) {
                        rows.push(EmittedRow { output: (*output).to_owned(), epoch, text: line.to_owned() });
                    }
                    if rows.len() == most {
                        return Ok(rows);
                    }
                }
            }
        }
        Ok(rows)
    }

    fn matches(&self, fields: &Fields<'_>) -> bool {
        self.conditions
            .iter()
            .all(|(field, wanted)| fields.get(field).is_some_and(|value| row::text_of(value) == *wanted))
    }
}

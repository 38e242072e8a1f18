//! An epoch's records one by one: their bytes, and where their source had them.

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use serde::Serialize;

use super::{Epoch, Step};

/// A record as it was received.
#[derive(Clone, Serialize)]
pub(crate) struct Record {
    pub(crate) input: String,
    pub(crate) source: String,
    /// The line on which it starts, from 1, and the offset of its first byte.
    pub(crate) line: u64,
    pub(crate) offset: u64,
    /// Its bytes as text, with `\xNN` for those that are not.
    pub(crate) text: String,
    /// Its exact bytes.
    pub(crate) hex: String,
}

impl std::fmt::Display for Record {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{} (byte {}): {}", self.source, self.line, self.offset, self.text)
    }
}

/// The records of one epoch.
pub(crate) struct Records {
    pub(crate) seq: u64,
    step: Step,
    bytes: Vec<u8>,
    /// Each record's span, and how many line ends come before it.
    spans: Vec<(std::ops::Range<usize>, u64)>,
}

impl Records {
    pub(crate) fn of(epoch: &Epoch) -> Result<Records> {
        let Step::Records { format, .. } = &epoch.step else { bail!("epoch {} has no records", epoch.seq) };
        let bytes = epoch.input.unpack()?;
        let (mut counted, mut lines) = (0, 0);
        let spans = format.records(&bytes).into_iter().map(|span| {
            lines +=
                memchr::memchr_iter(b'\n', &bytes[std::mem::replace(&mut counted, span.start)..span.start]).count();
            (span, lines as u64)
        });
        Ok(Records { seq: epoch.seq, step: epoch.step.clone(), spans: spans.collect(), bytes })
    }

    pub(crate) fn get(&self, index: usize) -> Result<Record> {
        let Step::Records { input, origin, format, .. } = &self.step else { unreachable!("checked when it was made") };
        let (span, lines) =
            self.spans.get(index).with_context(|| format!("epoch {} has no record {index}", self.seq))?;
        let bytes = &self.bytes[span.clone()];
        let in_turn = (origin.source.as_str(), origin.line + lines, origin.offset + span.start as u64);
        let (source, line, offset) = format.place_of(index).unwrap_or(in_turn);
        Ok(Record {
            input: input.clone(),
            source: source.to_owned(),
            line,
            offset,
            text: printable(bytes),
            hex: hex::encode(bytes),
        })
    }
}

/// Escapes what is not text, and what a terminal would obey.
fn printable(bytes: &[u8]) -> String {
    let mut text = String::new();
    for (start, end, letter) in bytes.char_indices() {
        match letter {
            _ if letter.is_control() || letter == char::REPLACEMENT_CHARACTER => {
                text.extend(bytes[start..end].escape_ascii().map(char::from));
            }
            _ => text.push(letter),
        }
    }
    text
}

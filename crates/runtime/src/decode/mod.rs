//! From bytes to records, and from records to events.

mod careful;
mod cell;
mod csv;
mod date;
mod decimal;
mod header;
mod json;
mod notation;
mod number;
mod pattern;
mod respelled;
mod respelled_json;
mod rows;
mod scaled;
mod split;
mod upcast;
mod value;

use std::collections::BTreeMap;
use std::ops::Range;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::header::Shape;
pub(crate) use self::header::detect;
#[cfg(feature = "postgres")]
pub(crate) use self::header::match_columns;
pub use self::notation::Notation;
pub(crate) use self::notation::asks_for_option;
pub(crate) use self::upcast::Upcasting;

/// The longest record, in bytes.
pub(crate) const MOST_RECORD_BYTES: usize = 4 << 20;

/// How a chunk's bytes are to be read. It is journaled with them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// Delimited text, without its header.
    Csv(Dialect),
    /// One JSON value a line.
    JsonLines,
    /// JSON Lines from a file whose options say how its dates and numbers are written.
    JsonLinesWith(Notation),
    /// Records that were not neighbours in their files, as after a sort.
    Gathered(Box<Gathered>),
}

/// The format of a chunk's records, and where each of them was.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gathered {
    pub(crate) format: Format,
    pub(crate) sources: BTreeMap<usize, String>,
    /// Each record's source, line and offset.
    pub(crate) places: Vec<(usize, u64, u64)>,
}

/// The conventions of a CSV file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dialect {
    /// What separates the cells.
    pub delimiter: u8,
    /// The header's cells.
    pub columns: Vec<String>,
    /// How dates and numbers are written.
    #[serde(default, skip_serializing_if = "Notation::is_default")]
    pub notation: Notation,
}

impl Format {
    /// The length of the longest start of `bytes` that is whole records, if more bytes may follow.
    pub(crate) fn whole_records(&self, bytes: &[u8]) -> usize {
        match self {
            Format::Csv(dialect) => split::whole_rows(bytes, dialect.delimiter),
            Format::JsonLines | Format::JsonLinesWith(_) => memchr::memrchr(b'\n', bytes).map_or(0, |end| end + 1),
            Format::Gathered(gathered) => gathered.format.whole_records(bytes),
        }
    }

    /// Where each record of a chunk lies. Blank rows are not records.
    pub(crate) fn records(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        match self {
            Format::Csv(dialect) => {
                let mut rows = rows::RowSplitter::new(bytes, dialect.delimiter);
                std::iter::from_fn(|| rows.next().map(|row| row.span)).collect()
            }
            Format::JsonLines | Format::JsonLinesWith(_) => json::Lines::new(bytes).collect(),
            Format::Gathered(gathered) => gathered.format.records(bytes),
        }
    }

    /// The source, line and offset of a chunk's record, unless they follow from the chunk's own.
    pub(crate) fn place_of(&self, index: usize) -> Option<(&str, u64, u64)> {
        let Format::Gathered(gathered) = self else { return None };
        let (source, line, offset) = gathered.places.get(index)?;
        Some((gathered.sources.get(source)?, *line, *offset))
    }
}

/// Reads a chunk's records, in the order of [`Format::records`].
pub(crate) enum RecordReader<'a, T> {
    Csv(csv::Reader<'a, T>),
    JsonLines(json::Reader<'a>),
}

impl<'a, T: DeserializeOwned> RecordReader<'a, T> {
    pub(crate) fn new(format: &'a Format, bytes: &'a [u8]) -> Self {
        match format {
            Format::Csv(dialect) => RecordReader::Csv(csv::Reader::new(dialect, Utf8::new(bytes))),
            Format::JsonLines => RecordReader::JsonLines(json::Reader::new(Utf8::new(bytes), None)),
            Format::JsonLinesWith(options) => {
                RecordReader::JsonLines(json::Reader::new(Utf8::new(bytes), Some(options)))
            }
            Format::Gathered(gathered) => RecordReader::new(&gathered.format, bytes),
        }
    }

    /// Adds the next record's event to `events`, or says why it is none. Events are large, so they are made in place.
    #[inline(always)]
    pub(crate) fn read(&mut self, events: &mut Vec<T>) -> Option<Result<(), String>> {
        match self {
            RecordReader::Csv(reader) => reader.read(events),
            RecordReader::JsonLines(reader) => reader.read(events),
        }
    }
}

/// Bytes that are checked to be text all at once, or else record by record.
#[derive(Clone, Copy)]
struct Utf8<'a> {
    bytes: &'a [u8],
    text: Option<&'a str>,
}

impl<'a> Utf8<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Utf8 { bytes, text: simdutf8::basic::from_utf8(bytes).ok() }
    }

    #[inline]
    fn record(&self, span: Range<usize>) -> Result<&'a str, String> {
        if span.len() > MOST_RECORD_BYTES {
            return Err(format!("it is over the limit of {} MiB", MOST_RECORD_BYTES >> 20));
        }
        match self.text {
            Some(text) => Ok(&text[span]),
            None => str::from_utf8(&self.bytes[span]).map_err(|_| "it is not UTF-8 text".to_owned()),
        }
    }
}

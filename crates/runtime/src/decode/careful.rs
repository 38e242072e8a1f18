//! The slow way to read a CSV row: for a file with options, and for a row that the plain way could not read.

use std::cell::OnceCell;

use bstr::ByteSlice;
use serde::de::{self, DeserializeSeed};

use super::cell::{Cell, Fault};
use super::csv::Cells;
use super::notation::{DecimalMark, Spaces, ask, asks_for_option};
use super::respelled::Respelled;
use super::rows::RowSplitter;
use super::{Dialect, date, number, split};

pub(super) struct Careful<'a> {
    dialect: &'a Dialect,
    chunk: &'a [u8],
    /// Whether each field asks for its own type. If not, text could be taken for a number, so nothing is respelled.
    knows_types: bool,
    /// For each column, whether the chunk shows it to need no option.
    is_plain: Vec<OnceCell<bool>>,
}

impl<'a> Careful<'a> {
    pub(super) fn new(dialect: &'a Dialect, chunk: &'a [u8], knows_types: bool) -> Self {
        Careful { dialect, chunk, knows_types, is_plain: vec![OnceCell::new(); dialect.columns.len()] }
    }

    /// Whether some cell of `column` is an ISO date or has a decimal point, so that another spelling is a stray.
    fn find_plain(&self, column: usize) -> bool {
        let (notation, mut rows) = (&self.dialect.notation, RowSplitter::new(self.chunk, self.dialect.delimiter));
        while let Some(row) = rows.next() {
            let Some(text) = str::from_utf8(&self.chunk[row.span]).ok().filter(|_| column < row.cell_ends.len()) else {
                continue;
            };
            let cell = split::trimmed_cell(text, row.cell_ends, column);
            if (notation.dates.is_none() && date::is_iso(&cell))
                || (notation.decimal != Some(DecimalMark::Comma) && number::has_decimal_point(&cell))
            {
                return true;
            }
        }
        false
    }

    /// If `row` is whole but for its encoding, the reason that asks for that.
    #[cold]
    pub(super) fn ask_for_encoding(&self, row: &[u8], is_whole: bool) -> Option<String> {
        let cell = row.split(|byte| *byte == self.dialect.delimiter).find(|cell| !cell.is_utf8())?;
        let (cell, options) =
            (cell[..cell.len().min(100)].escape_ascii(), "`?encoding=windows-1252`, or its encoding,");
        (is_whole && self.dialect.notation.encoding.is_none())
            .then(|| ask(format_args!("`{cell}` is not UTF-8"), options))
    }
}

impl Cells for &Careful<'_> {
    fn read<'de, S: DeserializeSeed<'de>>(self, raw: &str, column: usize, seed: S) -> Result<S::Value, Fault> {
        let notation = &self.dialect.notation;
        let text = split::unquote(if notation.spaces == Some(Spaces::Trim) { raw.trim() } else { raw });
        if !self.knows_types {
            return seed.deserialize(Cell(&text));
        }
        seed.deserialize(Respelled { text: &text, notation }).map_err(|fault| {
            if asks_for_option(&fault.to_string()) && *self.is_plain[column].get_or_init(|| self.find_plain(column)) {
                return de::Error::custom(format_args!("`{text}` is not written like the rest of its column"));
            }
            fault
        })
    }
}

//! Reads CSV rows into a struct, by the header's names.

use std::marker::PhantomData;

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Visitor};

use super::careful::Careful;
use super::cell::{Cell, Fault};
use super::header::{fields_of, match_columns};
use super::rows::{RowSplitter, SplitRow};
use super::{Dialect, Utf8, decimal, split};

pub(crate) struct Reader<'a, T> {
    text: Utf8<'a>,
    rows: RowSplitter<'a>,
    /// Each field that has a column, in the struct's order, with the column's index.
    fields: Vec<(&'a str, usize)>,
    /// Whether every name has one, so that they can be read in order without comparing names.
    complete: bool,
    /// How many cells a row needs: a separator at the header's end adds none.
    width: usize,
    /// Whether a row is first tried as the types themselves read it, which is fastest.
    is_plain: bool,
    careful: Careful<'a>,
    event: PhantomData<T>,
}

impl<'a, T: DeserializeOwned> Reader<'a, T> {
    pub(super) fn new(dialect: &'a Dialect, text: Utf8<'a>) -> Self {
        let width = dialect.columns.iter().rposition(|column| !column.is_empty()).map_or(0, |last| last + 1);
        let (declared, columns) = (fields_of::<T>(), &dialect.columns[..width]);
        let fields = match declared {
            [] => columns.iter().map(String::as_str).zip(0..).collect(),
            _ => match_columns(declared, columns),
        };
        let (complete, rows) = (fields.len() == declared.len(), RowSplitter::new(text.bytes, dialect.delimiter));
        let careful = Careful::new(dialect, text.bytes, !declared.is_empty());
        let is_plain = !dialect.notation.concerns_cells();
        Reader { text, rows, fields, complete, width, is_plain, careful, event: PhantomData }
    }

    #[inline(always)]
    pub(super) fn read(&mut self, events: &mut Vec<T>) -> Option<Result<(), String>> {
        let SplitRow { span, cell_ends, broken } = self.rows.next()?;
        let text = match self.text.record(span.clone()) {
            Ok(_) if broken => return Some(Err("a quote opens a cell and does not close it".to_owned())),
            Ok(text) => text,
            Err(reason) => {
                let (row, is_whole) = (&self.text.bytes[span], self.width > 1 && cell_ends.len() >= self.width);
                return Some(Err(self.careful.ask_for_encoding(row, is_whole).unwrap_or(reason)));
            }
        };
        let (cells, width) = (cell_ends.len(), self.width);
        if cells < width || (width..cells).any(|extra| !split::trimmed_cell(text, cell_ends, extra).trim().is_empty()) {
            return Some(Err(format!("it has {cells} cells, but the header has {width}")));
        }
        let row = || RowFields { text, cell_ends, fields: &self.fields, complete: self.complete, cells: Plain };
        events.reserve(1);
        if self.is_plain {
            let mut row = row();
            if let Ok(event) = T::deserialize(&mut row)
                && row.fields.is_empty()
            {
                events.push(event);
                return Some(Ok(()));
            }
        }
        Some(read_carefully(row(), &self.careful, events))
    }
}

#[inline(never)]
fn read_carefully<T: DeserializeOwned>(
    RowFields { text, cell_ends, fields, complete, .. }: RowFields<'_, Plain>,
    cells: &Careful<'_>,
    events: &mut Vec<T>,
) -> Result<(), String> {
    let mut row = RowFields { text, cell_ends, fields, complete, cells };
    let event = match T::deserialize(&mut row) {
        Ok(event) if row.fields.is_empty() => Ok(event),
        // Columns are left over if a field has one under its name and another under its alias. By name, that shows.
        _ => T::deserialize(&mut RowFields { fields, complete: false, ..row }),
    };
    event.map(|event| events.push(event)).map_err(|fault| fault.to_string())
}

/// A way to read a cell, given as it stands in the row.
pub(super) trait Cells: Copy {
    fn read<'de, S: DeserializeSeed<'de>>(self, raw: &str, column: usize, seed: S) -> Result<S::Value, Fault>;
}

#[derive(Clone, Copy)]
struct Plain;

impl Cells for Plain {
    #[inline(always)]
    fn read<'de, S: DeserializeSeed<'de>>(self, raw: &str, _: usize, seed: S) -> Result<S::Value, Fault> {
        if let Some(decimal) = decimal::read::<S>(raw) {
            return Ok(decimal);
        }
        let mut unquoted = None;
        seed.deserialize(Cell(if raw.starts_with('"') { split::unquote_into(raw, &mut unquoted) } else { raw }))
    }
}

#[derive(Clone, Copy)]
struct RowFields<'r, C> {
    text: &'r str,
    cell_ends: &'r [usize],
    /// The fields that are yet to be read.
    fields: &'r [(&'r str, usize)],
    complete: bool,
    cells: C,
}

impl<'r, C: Cells> RowFields<'r, C> {
    #[inline(always)]
    fn read<S: DeserializeSeed<'r>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        let (field, column) = *self.fields.split_off_first().expect("serde asks for a value only after its key");
        let raw = split::raw_cell(self.text, self.cell_ends, column);
        self.cells.read(raw, column, seed).map_err(|fault| fault.in_column(field))
    }
}

impl<'r, C: Cells> de::Deserializer<'r> for &mut RowFields<'r, C> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'r>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_map(self)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'r>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Fault> {
        if self.complete { visitor.visit_seq(self) } else { visitor.visit_map(self) }
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'r>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl<'r, C: Cells> de::SeqAccess<'r> for &mut RowFields<'r, C> {
    type Error = Fault;

    #[inline(always)]
    fn next_element<T: de::Deserialize<'r>>(&mut self) -> Result<Option<T>, Fault> {
        self.next_element_seed(PhantomData)
    }

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'r>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        if self.fields.is_empty() { Ok(None) } else { self.read(seed).map(Some) }
    }
}

impl<'r, C: Cells> de::MapAccess<'r> for RowFields<'r, C> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'r>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        self.fields.first().map(|(field, _)| seed.deserialize(BorrowedStrDeserializer::new(field))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'r>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        self.read(seed)
    }
}

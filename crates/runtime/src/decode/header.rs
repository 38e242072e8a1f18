//! Works out a file's format from its first bytes, and checks that it has the columns that an event needs.

use anyhow::{Result, bail, ensure};
use bstr::ByteSlice;
use samewise_core::contract::Contract;
use serde::de::DeserializeOwned;

use super::notation::{Notation, Spaces};
use super::rows::RowSplitter;
use super::{Dialect, Format, split};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// How many rows may stand above the header, as a title and notes do.
const MOST_ROWS_ABOVE: usize = 20;

/// The fields of an event type.
#[derive(Clone, Debug)]
pub struct Shape {
    /// The names that it reads, aliases among them. None if it is not a plain struct.
    pub fields: &'static [&'static str],
    /// Its JSON Schema.
    pub schema: serde_json::Value,
}

impl Shape {
    pub(crate) fn of<T: Contract>() -> Shape {
        let mut schema = schemars::schema_for!(T);
        if T::VERSION_FIELD.is_some() {
            // A file of an older version has other columns.
            schema.remove("required");
        }
        Shape { fields: fields_of::<T>(), schema: schema.into() }
    }

    /// The fields that have no default and are not among `found`.
    pub(crate) fn missing(&self, found: &[(&str, usize)]) -> Vec<&str> {
        let required = self.schema["required"].as_array().into_iter().flatten().filter_map(|field| field.as_str());
        let missing: Vec<_> = required.filter(|field| found.iter().all(|(name, _)| name != field)).collect();
        // The schema does not say which field an alias stands for, so each may stand for any.
        let aliases = found.iter().filter(|(name, _)| self.schema["properties"].get(name).is_none()).count();
        if missing.len() > aliases { missing } else { vec![] }
    }
}

pub(super) fn fields_of<T: DeserializeOwned>() -> &'static [&'static str] {
    serde_aux::serde_introspection::serde_introspect::<T>()
}

/// A name without its case, spaces and punctuation, so that `Invoice No` is `InvoiceNo`.
fn plain(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The columns that could be `field`: those spelled exactly so or, with none, those spelled loosely so.
fn candidates(field: &str, fields: &[&str], columns: &[String]) -> Vec<usize> {
    let named =
        |matches: &dyn Fn(&str) -> bool| (0..columns.len()).filter(|at| matches(&columns[*at])).collect::<Vec<_>>();
    let (exact, loose) = (named(&|column| column == field), plain(field));
    if exact.is_empty() { named(&|column| !fields.contains(&column) && plain(column) == loose) } else { exact }
}

/// Each of `fields` that has a column, with the column's index. A column that fits both a field and its alias goes to
/// one of them.
pub(crate) fn match_columns<'f>(fields: &[&'f str], columns: &[String]) -> Vec<(&'f str, usize)> {
    let mut is_taken = vec![false; columns.len()];
    let found = fields.iter().filter_map(|field| Some((*field, *candidates(field, fields, columns).first()?)));
    found.filter(|(_, column)| !std::mem::replace(&mut is_taken[*column], true)).collect()
}

/// A file's format, and where its records start.
pub(crate) struct Detected {
    pub(crate) format: Format,
    pub(crate) records_start: usize,
}

/// Reads the `start` of a file. Gives `None` if that is blank.
pub(crate) fn detect(start: &[u8], shape: &Shape, notation: &Notation) -> Result<Option<Detected>> {
    check_is_text(start)?;
    let text = start.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(start);
    let skipped = start.len() - text.len();
    if text.trim_ascii().is_empty() {
        return Ok(None);
    }
    ensure!(
        !(notation.concerns_cells() && shape.fields.is_empty()),
        "options for cells need an event type that is a struct with no flattened field"
    );
    let headers = DELIMITERS.into_iter().filter_map(|delimiter| best_header(text, delimiter, shape));
    let header = first_best(headers, shape, |header| (header.matched, header.dialect.columns.len()));
    let is_json = |line: &[u8]| line.trim_ascii_start().starts_with(b"{");
    // A damaged first record must not make JSON Lines look like CSV.
    let names_fields = header.as_ref().is_some_and(|header| header.matched > 0);
    let after_bracket = text.trim_ascii_start().strip_prefix(b"[");
    let opens_array = after_bracket.is_some_and(is_json);
    if is_json(text) || (!names_fields && !opens_array && text.lines().take(MOST_ROWS_ABOVE).any(is_json)) {
        let format =
            if notation.concerns_cells() { Format::JsonLinesWith(notation.clone()) } else { Format::JsonLines };
        return Ok(Some(Detected { format, records_start: skipped }));
    }
    // A title or a column's name may be in brackets too.
    let is_array = opens_array || (after_bracket.is_some() && !names_fields);
    ensure!(!is_array, "it is a JSON array: write one object a line (JSON Lines)");
    let Some(Header { mut dialect, end, .. }) = header else { return Ok(None) };
    check_columns(&dialect.columns, shape)?;
    dialect.notation = Notation { spaces: notation.spaces.or(dialect.notation.spaces), ..notation.clone() };
    Ok(Some(Detected { format: Format::Csv(dialect), records_start: skipped + end }))
}

fn check_is_text(start: &[u8]) -> Result<()> {
    match start {
        [0x1F, 0x8B, ..] | [0x28, 0xB5, 0x2F, 0xFD, ..] => {
            bail!("it is compressed: end its name in .gz or .zst, or decompress it")
        }
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] | [0xFD, b'7', b'z', b'X', b'Z', ..] => {
            bail!("it is compressed with bzip2 or xz: decompress it")
        }
        [b'P', b'K', 3, 4, ..] | [0xD0, 0xCF, 0x11, 0xE0, ..] => {
            bail!("it is a workbook or an archive: save it as CSV")
        }
        [1..=255, 0, 1..=255, 0, ..] => bail!("it is UTF-16 text: add `?encoding=utf-16le` to the file's name"),
        [0, 1..=255, 0, 1..=255, ..] => {
            bail!("it is not UTF-8: if it is UTF-16, add `?encoding=utf-16be` to the file's name")
        }
        _ => Ok(()),
    }
}

struct Header {
    dialect: Dialect,
    matched: usize,
    end: usize,
}

/// The first of the top rows that names the most fields.
fn best_header(text: &[u8], delimiter: u8, shape: &Shape) -> Option<Header> {
    let mut rows = RowSplitter::new(text, delimiter);
    let headers = std::iter::from_fn(|| {
        let row = rows.next()?;
        let (line, starts) = (&text[row.span], [0].into_iter().chain(row.cell_ends.iter().map(|end| end + 1)));
        let cells: Vec<_> = starts.zip(row.cell_ends).map(|(start, end)| line[start..*end].to_str_lossy()).collect();
        let columns: Vec<_> = cells.iter().map(|cell| split::unquote(cell.trim()).trim().to_owned()).collect();
        // A space after each of the header's separators shows that such spaces are no part of the cells.
        let mut later = cells[1..].iter().filter(|cell| !cell.is_empty()).peekable();
        let is_padded = later.peek().is_some() && later.all(|cell| cell.starts_with(' '));
        let notation = Notation { spaces: is_padded.then_some(Spaces::Trim), ..Notation::default() };
        let matched = match_columns(shape.fields, &columns).len();
        Some(Header { dialect: Dialect { delimiter, columns, notation }, matched, end: rows.position() })
    });
    first_best(headers.take(MOST_ROWS_ABOVE + 1), shape, |header| header.matched)
}

/// The first of `headers` with the highest `score`. One that names all of several fields ends the search, which a
/// folder of small files would spend most of its time on.
fn first_best<S: Ord>(
    mut headers: impl Iterator<Item = Header>,
    shape: &Shape,
    score: impl Fn(&Header) -> S,
) -> Option<Header> {
    let mut best = headers.next()?;
    while best.matched < shape.fields.len().max(2)
        && let Some(next) = headers.next()
    {
        if score(&next) > score(&best) {
            best = next;
        }
    }
    Some(best)
}

fn check_columns(columns: &[String], shape: &Shape) -> Result<()> {
    if let Some(field) = shape.fields.iter().find(|field| candidates(field, shape.fields, columns).len() > 1) {
        bail!("its header has `{field}` more than once: rename or remove all but one");
    }
    let missing = if shape.fields.is_empty() { vec![] } else { shape.missing(&match_columns(shape.fields, columns)) };
    let found: String = columns.join(", ").chars().take(300).collect();
    let hint =
        if found.contains('\u{FFFD}') { ". It is not UTF-8: name its encoding, as in `?encoding=gbk`" } else { "" };
    ensure!(
        missing.is_empty(),
        "it has no column {}; its header has: {}{hint}",
        missing.join(", "),
        found.escape_debug()
    );
    Ok(())
}

//! Where CSV is cut, and how its quotes are read.
//!
//! General CSV readers let one unclosed quote swallow the good rows after it. Here a quote opens a cell only at the
//! cell's start, and only if it is closed at a cell's end; otherwise its row is broken and ends with its line.

use std::borrow::Cow;

use memchr::{memchr, memrchr};

use super::MOST_RECORD_BYTES;

pub(super) enum Quoted {
    /// The cell ends just before this position.
    Closed(usize),
    Broken,
    /// It depends on bytes that are not here.
    Cut,
}

/// Follows the quoted cell that opens at `open`.
pub(super) fn quoted(bytes: &[u8], open: usize, delimiter: u8, more_may_follow: bool) -> Quoted {
    let limit = bytes.len().min(open + MOST_RECORD_BYTES);
    let mut at = open + 1;
    while let Some(quote) = bytes.get(at..limit).and_then(|rest| memchr(b'"', rest)) {
        at += quote + 1;
        match bytes[at..] {
            [b'"', ..] => at += 1,
            [] | [b'\r'] | [b'\r', b'\r'] if more_may_follow => return Quoted::Cut,
            [] | [b'\r'] | [b'\r', b'\r'] => return Quoted::Closed(at),
            [b'\n', ..] | [b'\r', b'\n', ..] | [b'\r', b'\r', b'\n', ..] => return Quoted::Closed(at),
            [next, ..] if next == delimiter => return Quoted::Closed(at),
            _ => return Quoted::Broken,
        }
    }
    if more_may_follow && limit == bytes.len() { Quoted::Cut } else { Quoted::Broken }
}

/// Whether only spaces lie between a delimiter and `at`, as in `a, "b, c"`.
pub(super) fn follows_delimiter(bytes: &[u8], at: usize, delimiter: u8) -> bool {
    bytes[..at].iter().rfind(|byte| **byte != b' ') == Some(&delimiter)
}

/// The length of the whole rows at the start of `bytes`. It looks only at quotes, as it cannot be done in parallel.
pub(super) fn whole_rows(bytes: &[u8], delimiter: u8) -> usize {
    let (mut whole, mut at) = (0, 0);
    loop {
        let quote = memchr(b'"', &bytes[at..]).map_or(bytes.len(), |offset| at + offset);
        whole = memrchr(b'\n', &bytes[at..quote]).map_or(whole, |offset| at + offset + 1);
        if quote == bytes.len() {
            return whole;
        }
        let opens = quote == whole || follows_delimiter(bytes, quote, delimiter);
        at = match opens.then(|| quoted(bytes, quote, delimiter, true)) {
            Some(Quoted::Closed(end)) => end,
            Some(Quoted::Cut) => return whole,
            Some(Quoted::Broken) | None => quote + 1,
        };
    }
}

/// The text of a row's cell, without its quoting and the spaces round that.
pub(super) fn trimmed_cell<'t>(row: &'t str, cell_ends: &[usize], index: usize) -> Cow<'t, str> {
    unquote(raw_cell(row, cell_ends, index).trim())
}

#[inline(always)]
pub(super) fn raw_cell<'t>(row: &'t str, cell_ends: &[usize], index: usize) -> &'t str {
    &row[index.checked_sub(1).map_or(0, |before| cell_ends[before] + 1)..cell_ends[index]]
}

/// Like [`unquote`], with `spare` to hold the text if it must be rewritten.
#[inline(never)]
pub(super) fn unquote_into<'t>(text: &'t str, spare: &'t mut Option<String>) -> &'t str {
    match unquote(text) {
        Cow::Borrowed(text) => text,
        Cow::Owned(text) => spare.insert(text),
    }
}

pub(super) fn unquote(text: &str) -> Cow<'_, str> {
    match text.strip_prefix('"').and_then(|text| text.strip_suffix('"')) {
        Some(inner) if inner.contains('"') => inner.replace("\"\"", "\"").into(),
        Some(inner) => inner.into(),
        None => text.into(),
    }
}

//! Reads JSON Lines.

use std::ops::Range;

use serde::de::DeserializeOwned;

use super::pattern::Pattern;
use super::{Notation, Utf8, respelled_json, scaled};

/// A number that is shorter than this survives being read as an `f64`.
pub(super) const LONG_NUMBER: usize = 16;

/// A pattern is given up once it has missed this many more lines than it has fitted.
const MOST_MISSES: u32 = 16;

/// Where the lines of a chunk are, other than blank ones.
pub(super) struct Lines<'a> {
    bytes: &'a [u8],
    start: usize,
}

impl<'a> Lines<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Lines { bytes, start: 0 }
    }

    fn has_more(&self) -> bool {
        self.start < self.bytes.len()
    }
}

impl Iterator for Lines<'_> {
    type Item = Range<usize>;

    #[inline]
    fn next(&mut self) -> Option<Range<usize>> {
        loop {
            let (start, rest) = (self.start, self.bytes.get(self.start..)?);
            let line = &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())];
            self.start += line.len() + 1;
            match line.trim_ascii_end().len() {
                0 => {}
                length => return Some(start..start + length),
            }
        }
    }
}

pub(crate) struct Reader<'a> {
    text: Utf8<'a>,
    lines: Lines<'a>,
    options: Option<&'a Notation>,
    pattern: Option<Pattern<'a>>,
    misses: u32,
}

impl<'a> Reader<'a> {
    pub(super) fn new(text: Utf8<'a>, options: Option<&'a Notation>) -> Self {
        Reader { text, lines: Lines::new(text.bytes), options, pattern: None, misses: 0 }
    }

    #[inline]
    pub(super) fn read<T: DeserializeOwned>(&mut self, events: &mut Vec<T>) -> Option<Result<(), String>> {
        let line = match self.text.record(self.lines.next()?) {
            Ok(line) => line,
            Err(reason) => return Some(Err(reason)),
        };
        if let Some(pattern) = &mut self.pattern
            && pattern.read(line, events)
        {
            self.misses = self.misses.saturating_sub(1);
            return Some(Ok(()));
        }
        Some(self.read_any(line, events))
    }

    #[inline(never)]
    fn read_any<T: DeserializeOwned>(&mut self, line: &'a str, events: &mut Vec<T>) -> Result<(), String> {
        // Where serde reads ahead, as for a tagged enum, a decimal gets a number as an `f64`, but takes text too.
        let as_written = || scaled::from_str(quote_long_numbers(line).as_deref().unwrap_or(line)).ok();
        match self.options.is_none().then(as_written).flatten() {
            Some(event) => events.push(event),
            None => return respelled_json::read(line, self.options).map(|event| events.push(event)),
        }
        self.misses += 1;
        if self.misses > MOST_MISSES {
            self.pattern = None;
        } else if (self.pattern.is_none() || self.misses == MOST_MISSES / 2) && self.lines.has_more() {
            // The first line may have been the odd one.
            self.pattern = Pattern::of::<T>(line);
        }
        Ok(())
    }
}

/// `line` with quotes round each number that would lose digits as an `f64`, if it has any.
#[inline]
pub(super) fn quote_long_numbers(line: &str) -> Option<String> {
    let bytes = line.as_bytes();
    let is_digits = |run: &[u8]| run.iter().all(|byte| byte.is_ascii_digit() || *byte == b'.');
    // Every long number covers a whole one of these half-length stretches.
    if !bytes.as_chunks::<{ LONG_NUMBER / 2 }>().0.iter().any(|stretch| is_digits(stretch)) {
        return None;
    }
    let (mut quoted, mut copied, mut at, mut in_text) = (String::new(), 0, 0, false);
    while let Some(byte) = bytes.get(at) {
        let length = match byte {
            b'\\' => 2,
            b'-' | b'0'..=b'9' if !in_text => {
                bytes[at..].iter().take_while(|byte| b"+-.0123456789eE".contains(byte)).count()
            }
            _ => 1,
        };
        in_text ^= *byte == b'"';
        if length >= LONG_NUMBER && loses_digits(&line[at..at + length]) {
            quoted.extend([&line[copied..at], "\"", &line[at..at + length], "\""]);
            copied = at + length;
        }
        at += length;
    }
    (copied > 0).then(|| quoted + &line[copied..])
}

fn loses_digits(number: &str) -> bool {
    let digits = |number: &str| {
        let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
        mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
    };
    let is_integer = number.parse::<i64>().is_ok() || number.parse::<u64>().is_ok();
    !is_integer && number.parse::<f64>().is_ok_and(|float| digits(&format!("{float:e}")) != digits(number))
}

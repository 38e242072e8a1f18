//! Turns events into rows of JSON Lines.

use anyhow::{Result, anyhow, ensure};
use samewise_core::host::{Cause, Host};
use samewise_core::id::Namespace;
use samewise_core::item::Stamp;
use serde::Serialize;

use crate::epoch::Piece;

const MOST_ROOM: usize = 1 << 20;

/// The rows of one output in the current epoch.
pub(super) struct Output {
    pub(super) name: &'static str,
    ids: Namespace,
    host: Host,
    text: Vec<u8>,
    rows: u64,
    /// The graph cannot be told of a failure, so the first is kept for the engine.
    failure: Option<anyhow::Error>,
}

impl Output {
    pub(super) fn new(name: &'static str, host: Host) -> Output {
        Output { name, ids: Namespace::new(name), host, text: vec![], rows: 0, failure: None }
    }

    pub(super) fn write(&mut self, stamp: Stamp, row: &impl Serialize) {
        let start = self.begin_row(stamp);
        match encode(row, &mut self.text) {
            Ok(()) => self.end_row(stamp, start),
            Err(error) => {
                let name = self.name;
                self.failure.get_or_insert(anyhow!("a row of `{name}` cannot be written as JSON: {error}"));
            }
        }
    }

    /// Writes the `_id`, and returns where the event's own JSON goes.
    fn begin_row(&mut self, stamp: Stamp) -> usize {
        let id = self.ids.child(stamp.id, 0);
        self.host.link(id, self.name, || Cause::Event(stamp.id));
        self.text.extend_from_slice(b"{\"_id\":\"");
        self.text.extend_from_slice(&id.to_hex());
        self.text.push(b'"');
        self.text.len()
    }

    /// Turns the event's JSON, from `start` on, into further fields of the row.
    fn end_row(&mut self, stamp: Stamp, start: usize) {
        let text = &mut self.text;
        match &mut text[start..] {
            [b'{', b'}'] => text.truncate(start),
            [opening @ b'{', .., b'}'] => {
                *opening = b',';
                text.pop();
            }
            _ => drop(text.splice(start..start, *b",\"value\":")),
        }
        if let Some(branch) = stamp.branch {
            text.extend_from_slice(b",\"_branch\":");
            serde_json::to_writer(&mut *text, self.host.facts().branch_name(branch)).expect("text is JSON");
        }
        text.extend_from_slice(b"}\n");
        self.rows += 1;
    }

    /// Takes the rows that have been written.
    pub(super) fn take(&mut self) -> Result<Option<Piece>> {
        self.failure.take().map_or(Ok(()), Err)?;
        if self.rows == 0 {
            return Ok(None);
        }
        // The next epoch is likely to give about as much.
        let room = Vec::with_capacity((self.text.len() + self.text.len() / 8).min(MOST_ROOM));
        let (rows, text) = (std::mem::take(&mut self.rows), std::mem::replace(&mut self.text, room));
        Ok(Some(Piece { output: self.name.to_owned(), rows, text }))
    }
}

fn encode(row: &impl Serialize, text: &mut Vec<u8>) -> Result<()> {
    let mut nulls = 0;
    row.serialize(&mut serde_json::Serializer::with_formatter(text, CountNulls(&mut nulls)))?;
    // serde_json writes NaN and the infinities as null, so a row with a null needs a second look.
    if nulls > 0 {
        ensure!(is_finite(&rmpv::ext::to_value(row)?), "it holds NaN or an infinity; use an `Option`, or text");
    }
    Ok(())
}

struct CountNulls<'a>(&'a mut usize);

impl serde_json::ser::Formatter for CountNulls<'_> {
    fn write_null<W: ?Sized + std::io::Write>(&mut self, writer: &mut W) -> std::io::Result<()> {
        *self.0 += 1;
        writer.write_all(b"null")
    }
}

fn is_finite(value: &rmpv::Value) -> bool {
    match value {
        rmpv::Value::F32(number) => number.is_finite(),
        rmpv::Value::F64(number) => number.is_finite(),
        rmpv::Value::Array(items) => items.iter().all(is_finite),
        rmpv::Value::Map(entries) => entries.iter().all(|(_, value)| is_finite(value)),
        _ => true,
    }
}

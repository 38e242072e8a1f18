//! Puts an output's rows into a table's columns: appended with `COPY`, or upserted by key.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;
use std::pin::pin;

use anyhow::{Context, Error, Result, ensure};
use futures_util::SinkExt;
use postgres_protocol::escape::escape_identifier;
use tokio_postgres::Transaction;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;

use super::groups::{Groups, spread_values};
use super::table::{Column, Table};

/// How much is sent at a time, so that the server parses one part while the next is made.
const PART_BYTES: usize = 64 << 10;

pub(super) struct Layout {
    table: Table,
    /// The column that takes each row whole.
    payload: Option<String>,
    /// The columns that rows are upserted by. With none, they are appended.
    key: Vec<String>,
    /// The fields that the output has shown so far, so that each is warned of only once.
    fields: BTreeSet<String>,
}

impl Layout {
    pub(super) fn new(table: Table, payload: Option<String>, key: Option<String>) -> Result<Layout> {
        let key: Vec<_> = key.iter().flat_map(|key| key.split(',')).map(str::to_owned).collect();
        payload.iter().chain(&key).try_for_each(|name| table.column(name).map(drop))?;
        Ok(Layout { table, payload, key, fields: BTreeSet::new() })
    }

    pub(super) async fn write(&mut self, transaction: &Transaction<'_>, text: &[u8]) -> Result<()> {
        let spreads = self.payload.is_none() && self.table.column("value").is_err();
        let text = if spreads { spread_values(text)? } else { text.into() };
        let mut groups = Groups::new(&text, self.payload.as_deref())?;
        while let Some(names) = groups.next_group()? {
            let found = names.iter().enumerate().map(|(at, name)| (at, name, self.table.column(name)));
            let mut columns = vec![];
            for (at, name, column) in found {
                let is_removal = spreads && name == "value" && groups.starts_with_removal();
                let is_new = !is_removal && self.fields.insert(name.to_string());
                match column {
                    Ok(column) => columns.push((at, column)),
                    Err(error) if is_new && !name.starts_with('_') => tracing::warn!("a field is left out: {error}"),
                    Err(_) => {}
                }
            }
            ensure!(
                !columns.is_empty(),
                "no column is named as one of the fields {}. To store rows whole, add payload=COLUMN",
                names.join(", ")
            );
            let written = match self.key.is_empty() {
                true => append(transaction, &self.table, &columns, &mut groups).await,
                false => upsert(transaction, &self.table, &columns, &self.key, &names, &mut groups).await,
            };
            written.map_err(|error| self.explain(error))?;
        }
        Ok(())
    }

    /// Adds to a refusal by the table what to do about it, or else where it was.
    fn explain(&self, error: Error) -> Error {
        let Some(refusal) = error.downcast_ref().and_then(tokio_postgres::Error::as_db_error) else { return error };
        let key: Vec<_> = self.key.iter().map(|name| escape_identifier(name)).collect();
        let more = match (refusal.code(), refusal.where_()) {
            (&SqlState::INVALID_COLUMN_REFERENCE, _) if !key.is_empty() => {
                format!("run CREATE UNIQUE INDEX ON {} ({}) first", self.table.sql, key.join(", "))
            }
            (&SqlState::UNIQUE_VIOLATION, _) if key.is_empty() => {
                "to replace rows, as for a view, add key=COLUMN".into()
            }
            (_, Some(place)) => format!("at {place}"),
            (_, None) => return error,
        };
        error.context(more)
    }
}

fn list(columns: &[(usize, &Column)], each: impl Fn(&str) -> String) -> String {
    columns.iter().map(|(_, column)| each(&column.sql)).collect::<Vec<_>>().join(", ")
}

/// `columns` are each with the index of their field.
async fn append(
    transaction: &Transaction<'_>,
    table: &Table,
    columns: &[(usize, &Column)],
    group: &mut Groups<'_>,
) -> Result<()> {
    let sql = format!("COPY {} ({}) FROM STDIN", table.sql, list(columns, str::to_owned));
    let mut copy = pin!(transaction.copy_in(&sql).await?);
    let takes_json: Vec<_> = columns.iter().map(|(_, column)| column.is_one_of(&[Type::JSON, Type::JSONB])).collect();
    let mut part = vec![];
    while let Some((row, values)) = group.next_row()? {
        let has_escapes = memchr::memchr3(b'\\', b'\t', b'\r', row.as_bytes()).is_some();
        for ((at, _), takes_json) in columns.iter().zip(&takes_json) {
            let json = values[*at];
            let is_text = !takes_json && json.starts_with('"');
            match (is_text, has_escapes) {
                _ if json == "null" => part.extend_from_slice(b"\\N"),
                (true, false) => part.extend_from_slice(&json.as_bytes()[1..json.len() - 1]),
                (false, false) => part.extend_from_slice(json.as_bytes()),
                (true, true) => escape(&serde_json::from_str::<String>(json)?, &mut part),
                (false, true) => escape(json, &mut part),
            }
            part.push(b'\t');
        }
        *part.last_mut().expect("there is a column") = b'\n';
        if part.len() >= PART_BYTES {
            copy.send(Cursor::new(std::mem::replace(&mut part, Vec::with_capacity(2 * PART_BYTES)))).await?;
        }
    }
    copy.send(Cursor::new(part)).await?;
    copy.finish().await?;
    Ok(())
}

/// Writes a value in `COPY`'s text format.
fn escape(text: &str, part: &mut Vec<u8>) {
    let mut rest = text.as_bytes();
    while let Some(at) = rest.iter().position(|byte| matches!(byte, b'\\' | b'\t' | b'\n' | b'\r')) {
        part.extend_from_slice(&rest[..at]);
        part.extend(rest[at].escape_ascii());
        rest = &rest[at + 1..];
    }
    part.extend_from_slice(rest);
}

/// `names` are those of the group's fields.
async fn upsert(
    transaction: &Transaction<'_>,
    table: &Table,
    columns: &[(usize, &Column)],
    key: &[String],
    names: &[String],
    group: &mut Groups<'_>,
) -> Result<()> {
    // One statement may change a row only once, and only the last change counts.
    let mut last = BTreeMap::new();
    while let Some((row, values)) = group.next_row()? {
        let field = |name: &str| names.iter().position(|own| own == name).map(|at| values[at]);
        let own: Option<Vec<_>> = key.iter().map(|name| field(name).filter(|json| *json != "null")).collect();
        let own = own.with_context(|| format!("a row has no value for the key {}", key.join(", ")))?;
        last.insert(own, (row, field("key").is_some() && field("value") == Some("null")));
    }
    let key: Vec<_> = columns.iter().copied().filter(|(_, column)| key.contains(&column.name)).collect();
    let (into, given) = (&table.sql, format!("json_populate_recordset(NULL::{}, $1::text::json)", table.sql));
    let (names, key_names) = (list(columns, str::to_owned), list(&key, str::to_owned));
    let remove = format!("DELETE FROM {into} WHERE ({key_names}) IN (SELECT {key_names} FROM {given})");
    let put = format!(
        "INSERT INTO {into} ({names}) SELECT {names} FROM {given} ON CONFLICT ({key_names}) DO UPDATE SET {}",
        list(columns, |name| format!("{name} = excluded.{name}"))
    );
    for (sql, removes) in [(remove, true), (put, false)] {
        let rows: Vec<_> =
            last.values().filter(|(_, is_removal)| *is_removal == removes).map(|(row, _)| *row).collect();
        if !rows.is_empty() {
            transaction.execute_typed(&sql, &[(&format!("[{}]", rows.join(",")), Type::TEXT)]).await?;
        }
    }
    Ok(())
}

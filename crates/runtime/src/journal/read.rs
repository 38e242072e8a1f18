//! Reads the journal's tables. Every row is checked against its checksum.

use anyhow::{Context, Result, ensure};
use rusqlite::{OptionalExtension, Params, Row, params};
use samewise_core::case::Case;
use samewise_core::time::Timestamp;

use super::Journal;
use super::sealed::{damaged, unreadable, unseal, unseal_json};
use super::write::{epoch_checksum, output_ids};
use crate::epoch::{Cursor, Epoch, Packed, Piece};

pub(super) fn output_key(name: &str, start: u64, epoch: u64) -> String {
    format!("the output {name} at byte {start}, from epoch {epoch},")
}

pub(super) fn case_key(number: u64) -> String {
    format!("case {number}")
}

pub(super) fn cursor_key(key: &str) -> String {
    format!("the cursor of {key}")
}

pub(super) fn checkpoint_key(epoch: u64, build: &str) -> String {
    format!("the checkpoint of build {build} at epoch {epoch}")
}

impl Journal {
    pub(super) fn row<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        let row = self.db.prepare_cached(sql).and_then(|mut statement| statement.query_row(params, read).optional());
        row.map_err(unreadable)
    }

    /// The epoch `seq`, with its records still packed.
    pub(crate) fn epoch(&self, seq: u64) -> Result<Epoch> {
        let sql = "SELECT clock, step, digest, checksum, input FROM epochs WHERE seq = ?";
        let row = self.row(sql, [seq], |row| <(i64, String, i64, i64, Vec<u8>)>::try_from(row))?;
        ensure!(row.is_some() || seq > self.head.pruned, "epoch {seq} has been pruned");
        let (clock, step, digest, sum, input) = row.with_context(|| damaged(format_args!("epoch {seq} is missing")))?;
        let intact = epoch_checksum(seq, clock, &step, digest.cast_unsigned(), &input) == sum.cast_unsigned();
        ensure!(intact, damaged(format_args!("epoch {seq} fails its checksum")));
        let (clock, recorded) = (Timestamp::from_micros(clock), Some(digest.cast_unsigned()));
        Ok(Epoch { seq, clock, input: Packed(input), recorded, ..Epoch::new(serde_json::from_str(&step)?) })
    }

    /// The piece of an output that holds the byte at `position`, with its start and its epoch.
    pub(crate) fn output_at(&self, name: &str, position: u64) -> Result<(u64, u64, Piece)> {
        let sql =
            "SELECT start, epoch, rows, body FROM outputs WHERE name = ? AND start <= ? ORDER BY start DESC LIMIT 1";
        let missing = || damaged(format_args!("byte {position} of the output {name} is missing"));
        let row = self.row(sql, params![name, position], |row| <(u64, u64, u64, Vec<u8>)>::try_from(row))?;
        let (start, epoch, rows, body) = row.with_context(missing)?;
        let text = Packed(unseal(&output_key(name, start, epoch), body)?).unpack()?;
        ensure!((start..start + text.len() as u64).contains(&position), missing());
        Ok((start, epoch, Piece { output: name.to_owned(), rows, text }))
    }

    /// What `epoch` added to the outputs.
    pub(crate) fn outputs_of(&self, epoch: u64) -> Result<Vec<Piece>> {
        let mut pieces = vec![];
        for name in self.head.outputs.keys() {
            let sql = "SELECT start FROM outputs WHERE id >= ? AND id < ? AND +name = ?";
            if let Some(start) =
                self.row(sql, params![output_ids(epoch).start, output_ids(epoch).end, name], |row| row.get(0))?
            {
                pieces.push(self.output_at(name, start)?.2);
            }
        }
        Ok(pieces)
    }

    /// Every case, oldest first.
    pub(crate) fn cases(&self) -> impl Iterator<Item = Result<Case>> {
        (1..=self.head.cases).map(|number| self.case(number))
    }

    fn case(&self, number: u64) -> Result<Case> {
        let body = self.row("SELECT body FROM cases WHERE number = ?", [number], |row| row.get(0))?;
        unseal_json(&case_key(number), body.with_context(|| damaged(format_args!("case {number} is missing")))?)
    }

    /// The cases that `epoch` raised.
    pub(crate) fn cases_of(&self, epoch: u64) -> Result<Vec<Case>> {
        (self.cases_until(epoch - 1)?..self.cases_until(epoch)?).map(|before| self.case(before as u64 + 1)).collect()
    }

    /// How many cases were raised up to the end of `epoch`.
    pub(crate) fn cases_until(&self, epoch: u64) -> Result<usize> {
        Ok(self.row("SELECT count(*) FROM cases WHERE epoch <= ?", [epoch], |row| row.get(0))?.unwrap_or(0))
    }

    /// Where each source of `input` stands.
    pub(crate) fn cursors(&self, input: &str) -> Result<Vec<Cursor>> {
        let read = || {
            let mut statement = self.db.prepare("SELECT key, body FROM cursors")?;
            statement.query_map([], |row| <(String, Vec<u8>)>::try_from(row))?.collect::<rusqlite::Result<Vec<_>>>()
        };
        let (rows, mut cursors) = (read().map_err(unreadable)?, vec![]);
        ensure!(rows.len() as u64 >= self.head.cursors, damaged("a cursor is missing"));
        for (key, body) in rows {
            let position = unseal_json(&cursor_key(&key), body)?;
            if let Some((_, key)) = key.split_once('=').filter(|(owner, _)| *owner == input) {
                cursors.push(Cursor { key: key.to_owned(), position });
            }
        }
        Ok(cursors)
    }

    /// The epoch of the last checkpoint, by any build.
    pub(crate) fn last_checkpoint(&self) -> Result<Option<u64>> {
        self.row("SELECT epoch FROM checkpoints ORDER BY epoch DESC LIMIT 1", [], |row| row.get(0))
    }

    pub(crate) fn has_checkpoint(&self, epoch: u64) -> Result<bool> {
        Ok(self.row("SELECT 1 FROM checkpoints WHERE epoch = ?", [epoch], |_| Ok(()))?.is_some())
    }

    pub(crate) fn checkpoint_at(&self, epoch: u64) -> Result<Vec<u8>> {
        let sql = "SELECT build, body FROM checkpoints WHERE epoch = ?";
        let row = self.row(sql, [epoch], |row| <(String, Vec<u8>)>::try_from(row))?;
        let (build, body) = row.context("a live run has just replaced the checkpoint: run the command again")?;
        Packed(unseal(&checkpoint_key(epoch, &build), body)?).unpack()
    }

    /// The position in an output after the rows of `epoch`.
    pub(crate) fn position_after(&self, output: &str, epoch: u64) -> Result<u64> {
        let sql = "SELECT start FROM outputs WHERE id >= ? AND +name = ? ORDER BY id LIMIT 1";
        let next = self.row(sql, params![output_ids(epoch).end, output], |row| row.get(0))?;
        Ok(next.unwrap_or(self.head.outputs.get(output).map_or(0, |extent| extent.bytes)))
    }
}

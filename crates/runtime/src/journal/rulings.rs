//! Which cases have been ruled on.

use std::fs::{File, TryLockError};
use std::path::Path;

use anyhow::{Context, Result};
use rusqlite::{Connection, OptionalExtension, params};
use samewise_core::case::Case;
use samewise_core::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::Journal;
use super::sealed::{damaged, seal_json, unseal_json};
use crate::epoch::{Epoch, Ruling};

/// A ruling, kept beside its case so that finding it takes no replay. Part of the stored format.
#[derive(Serialize, Deserialize)]
pub(crate) struct Ruled {
    pub(crate) epoch: u64,
    pub(crate) time: Timestamp,
    pub(crate) ruling: Ruling,
}

/// A case with its number, and with its ruling unless it is still open.
pub(crate) struct Filed {
    pub(crate) number: u64,
    pub(crate) case: Case,
    pub(crate) ruled: Option<Ruled>,
}

fn ruling_key(number: u64) -> String {
    format!("the ruling on case {number}")
}

/// Returns how many cases the ruling closes.
pub(super) fn store(db: &Connection, epoch: &Epoch, ruling: &Ruling) -> Result<u64> {
    let Some(number) = ruling.case else { return Ok(0) };
    let ruled = Ruled { epoch: epoch.seq, time: epoch.clock, ruling: ruling.clone() };
    let body = seal_json(&ruling_key(number), &ruled)?;
    // As in the engine, the first ruling on a case stands.
    Ok(db.execute("INSERT OR IGNORE INTO rulings VALUES (?, ?)", params![number, body])? as u64)
}

impl Journal {
    /// Every case, oldest first. Those with no ruling are open.
    pub(crate) fn filed_cases(&self) -> impl Iterator<Item = Result<Filed>> {
        (1..).zip(self.cases()).map(|(number, case)| Ok(Filed { number, case: case?, ruled: self.ruling_on(number)? }))
    }

    fn ruling_on(&self, number: u64) -> Result<Option<Ruled>> {
        let statement = self.db.prepare_cached("SELECT body FROM rulings WHERE number = ?");
        let body = statement.and_then(|mut statement| statement.query_row([number], |row| row.get(0)).optional());
        let body = body.with_context(|| damaged("the rulings cannot be read"))?;
        let ruled = body.map(|body| unseal_json::<Ruled>(&ruling_key(number), body)).transpose()?;
        Ok(ruled.filter(|ruled| ruled.epoch <= self.head.epochs))
    }

    /// Whether an epoch after `after` has this step, given as JSON.
    pub(crate) fn has_step(&self, step: &str, after: u64) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM epochs WHERE seq > ? AND step = ?)";
        Ok(self.db.query_row(sql, params![after, step], |row| row.get(0))?)
    }

    /// Whether a writer has the state folder now.
    pub(crate) fn is_locked(dir: &Path) -> bool {
        File::open(dir.join("lock")).is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

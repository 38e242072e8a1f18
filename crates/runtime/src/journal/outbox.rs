//! What one part of a deployment has sent to the others, until they have stored it.

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, params};
use samewise_core::deployment::Seat;
use serde::{Deserialize, Serialize};

use super::sealed::{damaged, seal, unreadable, unseal};
use super::{Commit, Journal};
use crate::epoch::{BATCH_BYTES, Epoch, Messages, Packed, Step};

/// A state folder's place in a deployment. Each list is by the index of a seat. Part of the stored format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Membership {
    pub(crate) seat: Seat,
    /// The id of each state folder.
    pub(crate) ids: Vec<String>,
    /// How many bytes of messages this one has sent to each, and has received from each.
    pub(crate) sent: Vec<u64>,
    pub(crate) received: Vec<u64>,
}

impl Membership {
    pub(super) fn new(seat: Seat, ids: Vec<String>) -> Membership {
        Membership { seat, sent: vec![0; ids.len()], received: vec![0; ids.len()], ids }
    }
}

/// Messages for one seat, which are one epoch there.
#[derive(Serialize, Deserialize)]
pub(crate) struct Parcel {
    pub(crate) to: usize,
    /// Its place among all the bytes that its sender has sent there.
    pub(crate) start: u64,
    pub(crate) end: u64,
    /// The sender's epoch that made its last message.
    epoch: u64,
    /// Packed, and sealed with all of the above.
    #[serde(with = "serde_bytes")]
    body: Vec<u8>,
}

impl Parcel {
    fn key(&self) -> String {
        format!("the parcel for seat {} from byte {} to {}, of epoch {},", self.to, self.start, self.end, self.epoch)
    }

    /// The epoch in which its receiver takes it from the seat `from`.
    pub(crate) fn open(self, from: usize) -> Result<Epoch> {
        let step = Step::Received { from, end: self.end, epoch: self.epoch };
        Ok(Epoch { input: Packed(unseal(&self.key(), self.body)?), ..Epoch::new(step) })
    }
}

/// Stores what `commits` sent, in as few parcels as will do, and drops those up to what each seat has `acknowledged`.
pub(super) fn store(
    db: &Connection,
    own: &mut Membership,
    commits: &[Commit],
    acknowledged: &[u64],
) -> Result<Vec<Parcel>> {
    let mut unsealed = vec![Vec::<(u64, Vec<u8>)>::new(); own.ids.len()];
    for Commit { epoch, outcome, .. } in commits {
        for Messages { to, bytes } in &outcome.sent {
            let mut body =
                unsealed[*to].pop_if(|(_, body)| body.len() + bytes.len() <= BATCH_BYTES).unwrap_or_default().1;
            body.extend_from_slice(bytes);
            unsealed[*to].push((epoch.seq, body));
        }
    }
    let mut parcels = vec![];
    for (to, bodies) in unsealed.into_iter().enumerate() {
        for (epoch, body) in bodies {
            let (start, end) = (own.sent[to], own.sent[to] + body.len() as u64);
            let mut parcel = Parcel { to, start, end, epoch, body: vec![] };
            parcel.body = seal(&parcel.key(), Packed::new(&body).0);
            db.prepare_cached("INSERT INTO outbox VALUES (?, ?, ?, ?, ?)")?.execute(params![
                to,
                start,
                end,
                epoch,
                parcel.body
            ])?;
            own.sent[to] = end;
            parcels.push(parcel);
        }
    }
    for (seat, end) in acknowledged.iter().enumerate() {
        db.prepare_cached("DELETE FROM outbox WHERE seat = ? AND start < ?")?.execute(params![seat, end])?;
    }
    Ok(parcels)
}

impl Journal {
    /// The position from which it still has what it sent to the seat `to`.
    pub(crate) fn outbox_start(&self, to: usize) -> Result<u64> {
        let Some(own) = &self.head.deployment else { return Ok(0) };
        let first =
            self.row("SELECT start FROM outbox WHERE seat = ? ORDER BY start LIMIT 1", [to], |row| row.get(0))?;
        Ok(first.unwrap_or(own.sent[to]))
    }

    /// What it has sent to the seat `to`, from the position `start`.
    pub(crate) fn outbox(&self, to: usize, start: u64) -> Result<Vec<Parcel>> {
        let Some(own) = &self.head.deployment else { return Ok(vec![]) };
        let read = || {
            let sql = "SELECT start, until, epoch, body FROM outbox WHERE seat = ? AND start >= ? ORDER BY start";
            let mut statement = self.db.prepare(sql)?;
            let rows = statement.query_map(params![to, start], |row| <(u64, u64, u64, Vec<u8>)>::try_from(row))?;
            rows.map(|row| row.map(|(start, end, epoch, body)| Parcel { to, start, end, epoch, body }))
                .collect::<rusqlite::Result<Vec<_>>>()
        };
        let parcels = read().map_err(unreadable)?;
        let end = parcels.iter().try_fold(start, |position, parcel| (parcel.start == position).then_some(parcel.end));
        ensure!(end == Some(own.sent[to]), damaged(format_args!("a parcel for {} is missing", own.seat.at(to))));
        for parcel in &parcels {
            unseal(&parcel.key(), parcel.body.clone()).context("cannot send it again")?;
        }
        Ok(parcels)
    }
}

//! Commits epochs.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use rusqlite::{Connection, MAIN_DB, params};
use samewise_core::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::read::{case_key, checkpoint_key, cursor_key, output_key};
use super::sealed::{checksum, seal, seal_json, unreadable};
use super::{Journal, Membership, Parcel, Stretch, outbox};
use crate::epoch::{Epoch, Outcome, Packed, Start, Step, Upgrade};
use crate::summary::Summary;

/// How far the journal goes. It is rewritten in every transaction. Part of the stored format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Head {
    /// Tells this state folder from others.
    pub(crate) id: String,
    pub(crate) epochs: u64,
    pub(crate) clock: Timestamp,
    /// The fingerprint of the last build that ran.
    pub(crate) build: String,
    /// The epoch of the last `upgrade`, and the last epoch that `prune` has dropped; or 0.
    pub(crate) handed_over: u64,
    pub(crate) pruned: u64,
    /// Whether this is a copy that has not been run yet.
    pub(crate) is_backup: bool,
    pub(crate) outputs: BTreeMap<String, Extent>,
    /// How many rows these tables have, so that a missing one shows.
    pub(crate) builds: u64,
    pub(crate) cursors: u64,
    pub(crate) rulings: u64,
    pub(crate) cases: u64,
    /// How many cases there were when a run last came to its end, and so reported them.
    pub(crate) reported_cases: u64,
    /// How much replaying there is since the last lasting checkpoint, in bytes of input or their equal.
    pub(crate) tail: u64,
    pub(crate) summary: Summary,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) deployment: Option<Membership>,
}

/// The size of an output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Extent {
    pub(crate) rows: u64,
    pub(crate) bytes: u64,
    /// The position up to which its sinks are known to hold it durably.
    pub(crate) delivered: u64,
    /// The position before which `prune` has dropped it.
    pub(crate) kept_from: u64,
}

/// An epoch with all that is stored beside it.
pub(crate) struct Commit {
    pub(crate) epoch: Epoch,
    pub(crate) outcome: Outcome,
    pub(crate) summary: Summary,
    pub(crate) tail: u64,
    pub(crate) checkpoint: Option<Checkpoint>,
}

/// The engine's state after an epoch.
pub(crate) struct Checkpoint {
    pub(crate) state: Vec<u8>,
    /// Whether it is kept when the next one is written.
    pub(crate) lasting: bool,
}

pub(super) fn epoch_checksum(seq: u64, clock: i64, step: &str, digest: u64, input: &[u8]) -> u64 {
    checksum(&format!("{seq} {clock} {digest} {step}"), input)
}

impl Journal {
    /// Stores `commits` in one transaction, and returns once that is on the disk.
    pub(crate) fn commit(&mut self, commits: &[Commit]) -> Result<()> {
        self.commit_and_pack(commits, &[]).map(drop)
    }

    /// Like [`Journal::commit`]. Gives what there now is to send, and drops what each seat has `acknowledged`.
    pub(crate) fn commit_and_pack(&mut self, commits: &[Commit], acknowledged: &[u64]) -> Result<Vec<Parcel>> {
        let mut parcels = vec![];
        self.change(|db, head| {
            commits.iter().try_for_each(|commit| store(db, head, commit))?;
            if let Some(own) = &mut head.deployment {
                parcels = outbox::store(db, own, commits, acknowledged)?;
            }
            Ok(())
        })?;
        Ok(parcels)
    }

    /// Notes the position up to which the sinks of each of these outputs have made it durable and, if the run
    /// `will_report`, that its closing summary accounts for every case so far.
    pub(crate) fn note_end(&mut self, positions: &BTreeMap<&str, u64>, will_report: bool) -> Result<()> {
        let mut outputs = self.head.outputs.clone();
        for (name, extent) in &mut outputs {
            extent.delivered = positions.get(name.as_str()).copied().unwrap_or(extent.delivered);
        }
        let reported = if will_report { self.head.cases } else { self.head.reported_cases };
        if (&outputs, reported) == (&self.head.outputs, self.head.reported_cases) {
            return Ok(());
        }
        self.change(|_, head| {
            (head.outputs, head.reported_cases) = (outputs, reported);
            Ok(())
        })
    }

    /// Makes a change, and the head that goes with it, in one transaction.
    pub(super) fn change(&mut self, change: impl FnOnce(&Connection, &mut Head) -> Result<()>) -> Result<()> {
        let mut head = self.head.clone();
        let stored = self.db.transaction().map_err(anyhow::Error::from).and_then(|transaction| {
            change(&transaction, &mut head)?;
            transaction.prepare_cached("UPDATE head SET body = ?")?.execute([seal_json("the head", &head)?])?;
            Ok(transaction.commit()?)
        });
        let stored = stored.map_err(|error| error.downcast().map_or_else(|other| other, unreadable));
        stored.with_context(|| format!("cannot write the journal in {}", self.dir.display()))?;
        self.head = head;
        Ok(())
    }
}

/// The ids of an epoch's rows in `outputs`, by which they are found with no index of their own.
pub(super) fn output_ids(epoch: u64) -> std::ops::Range<u64> {
    epoch << 16..(epoch + 1) << 16
}

fn store(db: &Connection, head: &mut Head, commit: &Commit) -> Result<()> {
    let Commit { epoch, outcome, summary, tail, checkpoint } = commit;
    assert_eq!(epoch.seq, head.epochs + 1, "epochs are stored in order");
    let (clock, step, digest) = (epoch.clock.as_micros(), serde_json::to_string(&epoch.step)?, outcome.digest());
    let sum = epoch_checksum(epoch.seq, clock, &step, digest, &epoch.input.0);
    db.prepare_cached("INSERT INTO epochs VALUES (?, ?, ?, ?, ?, ?)")?.execute(params![
        epoch.seq,
        clock,
        step,
        digest.cast_signed(),
        sum.cast_signed(),
        epoch.input.0
    ])?;

    for (id, piece) in output_ids(epoch.seq).zip(&outcome.pieces) {
        let extent = head.outputs.entry(piece.output.clone()).or_default();
        let body = seal(&output_key(&piece.output, extent.bytes, epoch.seq), Packed::new(&piece.text).0);
        db.prepare_cached("INSERT INTO outputs VALUES (?, ?, ?, ?, ?, ?)")?.execute(params![
            id,
            piece.output,
            extent.bytes,
            epoch.seq,
            piece.rows,
            body
        ])?;
        extent.rows += piece.rows;
        extent.bytes += piece.text.len() as u64;
    }
    for case in &outcome.cases {
        head.cases += 1;
        db.prepare_cached("INSERT INTO cases VALUES (?, ?, ?)")?.execute(params![
            head.cases,
            epoch.seq,
            seal_json(&case_key(head.cases), case)?
        ])?;
    }
    match (&epoch.step, &mut head.deployment) {
        (Step::Start(Start { deployment: Some((seat, ids)), .. }), own @ None) => {
            *own = Some(Membership::new(*seat, ids.clone()))
        }
        (Step::Received { from, end, .. }, Some(own)) => own.received[*from] = *end,
        _ => {}
    }
    match (&epoch.step, &epoch.cursor) {
        (Step::Records { input, .. }, Some(cursor)) => {
            let key = format!("{input}={}", cursor.key);
            head.cursors += u64::from(!db.prepare_cached("SELECT 1 FROM cursors WHERE key = ?")?.exists([&key])?);
            db.prepare_cached("REPLACE INTO cursors VALUES (?, ?)")?
                .execute(params![key, seal_json(&cursor_key(&key), &cursor.position)?])?;
        }
        (Step::Start(Start { build, .. }) | Step::Upgrade(Upgrade { build, .. }), _) => {
            head.is_backup &= !matches!(epoch.step, Step::Start(Start { restored: true, .. }));
            let upgraded = matches!(epoch.step, Step::Upgrade(_));
            super::builds::store(db, head, Stretch { build: build.clone(), from_epoch: epoch.seq, upgraded })?;
        }
        (Step::Ruling(ruling), _) => head.rulings += super::rulings::store(db, epoch, ruling)?,
        _ => {}
    }
    if let Some(Checkpoint { state, lasting }) = checkpoint {
        let body = seal(&checkpoint_key(epoch.seq, &head.build), Packed::new(state).0);
        db.execute("DELETE FROM checkpoints WHERE NOT lasting", [])?;
        // Written in place: SQLite would copy a bound value twice, and this one may be as large as all the state.
        let row = params![epoch.seq, head.build, lasting, body.len()];
        db.execute("INSERT INTO checkpoints VALUES (?, ?, ?, zeroblob(?))", row)?;
        let mut blob = db.blob_open(MAIN_DB, "checkpoints", "body", epoch.seq.cast_signed(), false)?;
        blob.write_at(&body, 0)?;
        blob.close()?;
    }
    (head.epochs, head.clock, head.tail) = (epoch.seq, epoch.clock, *tail);
    head.summary.clone_from(summary);
    Ok(())
}

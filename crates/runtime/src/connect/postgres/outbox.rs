//! Reads an outbox in order of (transaction, id).
//!
//! Ids are drawn in one order and committed in another, so a reader that follows ids skips rows, or waits for ids that
//! were rolled back. But every transaction before a snapshot's `xmin` has ended: the rows below it are final.

use std::collections::VecDeque;
use std::pin::pin;
use std::time::Duration;

use anyhow::{Result, ensure};
use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use tokio_postgres::RowStream;
use tokio_postgres::types::{ToSql, Type};

use super::horizon::{Horizon, transaction};
use super::server::Server;
use crate::connect::service::{CHUNK_BYTES, CHUNK_ROOM, Uri, Waiting, push_record};
use crate::connect::{Chunk, Source, SourceRequest};
use crate::decode::Format;
use crate::epoch::{Cursor, Origin};

/// How often a followed table is looked at.
const POLL: Duration = Duration::from_millis(20);
/// How much one query should give. If rows have grown, so that it gives far more, the rest is left for the next.
const FETCH_BYTES: usize = 4 * CHUNK_BYTES;
const MOST_STRETCHES: usize = 16;
const MOST_ROWS: usize = 16_384;
const MOST_TIED_BYTES: usize = 32 << 20;

struct Outbox {
    server: Server,
    table: String,
    horizon_sql: String,
    rows_sql: String,
    follow: bool,
    /// As it was when the source was opened, which is as far as a run that ends reads.
    first: Horizon,
    position: Position,
    /// How many rows are likely to fill a fetch.
    limit: usize,
    /// The last that was read, while there may be more rows below it.
    horizon: Option<Horizon>,
    fetched: VecDeque<Stretch>,
}

/// The last row that was read. Part of the stored format.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Position {
    transaction: i64,
    id: i64,
    rows: u64,
}

/// The rows of one chunk.
struct Stretch {
    bytes: Vec<u8>,
    rows: u64,
    /// The last row's transaction and id.
    last: (i64, i64),
}

pub(super) fn open(mut uri: Uri, request: &SourceRequest<'_>) -> Result<Box<dyn Source>> {
    let payload = uri.take("payload");
    let (txid, id) = (uri.take("txid").unwrap_or("txid".into()), uri.take("id").unwrap_or("id".into()));
    let (mut server, table) = Server::open(uri, "payload, txid, id")?;
    let txid = table.column(&txid).ok().filter(|txid| txid.is_one_of(&[Type::XID8]));
    let (Some(txid), id) = (txid, table.column(&id)?) else {
        anyhow::bail!(
            "an outbox needs each row's transaction, or a row that commits late would be skipped. Run: ALTER TABLE {0} \
             ADD txid xid8 NOT NULL DEFAULT pg_current_xact_id(); CREATE INDEX ON {0} (txid, id)",
            table.sql
        );
    };
    ensure!(
        txid.is_required,
        "a row with no transaction would never be read. Run: ALTER TABLE {0} ALTER {1} SET DEFAULT \
         pg_current_xact_id(); UPDATE {0} SET {1} = DEFAULT WHERE {1} IS NULL; ALTER TABLE {0} ALTER {1} SET NOT NULL",
        table.sql,
        txid.sql
    );
    ensure!(
        id.is_required && id.is_one_of(&[Type::INT2, Type::INT4, Type::INT8]),
        "{} orders a transaction's rows, so it must be an integer and NOT NULL. Name another with id=COLUMN",
        id.sql
    );
    let (from, event) = (&table.sql, table.event_sql(payload.as_deref(), &request.shape)?);
    if !txid.is_indexed {
        tracing::warn!("each read scans all of {from}. Run: CREATE INDEX ON {from} ({}, {})", txid.sql, id.sql);
    }
    let (txid, id) = (&txid.sql, &id.sql);
    let horizon_sql = Horizon::sql(from, txid);
    // With ties, rows that share a position are in one chunk, and so in one commit.
    let rows_sql = format!(
        "SELECT t.{txid}, t.{id}::int8, {event} FROM {from} t
         WHERE (t.{txid}, t.{id}) > ($1::text::xid8, $2) AND t.{txid} < $3::text::xid8
         ORDER BY t.{txid}, t.{id} FETCH FIRST ($4) ROWS WITH TIES"
    );
    let first = server.run(async |client| Horizon::read(client, &horizon_sql, from).await)?;
    let (table, follow, position, fetched) = (from.clone(), request.follow, Position::default(), VecDeque::new());
    let (limit, horizon) = (16, None);
    Ok(Box::new(Outbox { server, table, horizon_sql, rows_sql, follow, first, position, limit, horizon, fetched }))
}

/// Cuts `rows` into stretches, never between two that share a position.
async fn gather(rows: RowStream) -> Result<VecDeque<Stretch>> {
    let (mut rows, mut stretches) = (pin!(rows), VecDeque::<Stretch>::new());
    while let Some(row) = rows.try_next().await? {
        let place = (transaction(&row, 0)?, row.try_get(1)?);
        let tied = stretches.back().filter(|stretch| stretch.last == place);
        ensure!(
            tied.is_none_or(|stretch| stretch.bytes.len() < MOST_TIED_BYTES),
            "over {} MiB of one transaction's rows share the id {}: name a column that tells them apart with id=COLUMN",
            MOST_TIED_BYTES >> 20,
            place.1
        );
        if tied.is_none() && stretches.back().is_none_or(|stretch| stretch.bytes.len() >= CHUNK_BYTES) {
            if stretches.len() == MOST_STRETCHES {
                break;
            }
            let room = if stretches.is_empty() { 0 } else { CHUNK_ROOM };
            stretches.push_back(Stretch { bytes: Vec::with_capacity(room), rows: 0, last: place });
        }
        let stretch = stretches.back_mut().expect("there is one now");
        push_record(&mut stretch.bytes, row.try_get::<_, Option<&str>>(2)?.unwrap_or_default().as_bytes());
        (stretch.rows, stretch.last) = (stretch.rows + 1, place);
    }
    Ok(stretches)
}

impl Outbox {
    /// Fetches the next rows that are final. With none, gives the open transaction that holds some back, if one does.
    fn fetch(&mut self) -> Result<Option<i64>> {
        let Position { transaction, id, .. } = self.position;
        let (horizon, fetched) = self.server.run(async |client| {
            // A second attempt has a new connection, and so reads the horizon anew.
            let horizon = match self.horizon.take() {
                Some(horizon) => horizon,
                None => Horizon::read(client, &self.horizon_sql, &self.table).await?,
            };
            ensure!(
                horizon.key == self.first.key && transaction < horizon.unused,
                "the table or its server was replaced while it was read: run the same command again"
            );
            let end = if self.follow { horizon.oldest_open } else { horizon.oldest_open.min(self.first.newest + 1) };
            let (from, end, limit) = (transaction.to_string(), end.to_string(), self.limit as i64);
            let values: [(&(dyn ToSql + Sync), _); 4] =
                [(&from, Type::TEXT), (&id, Type::INT8), (&end, Type::TEXT), (&limit, Type::INT8)];
            Ok((horizon, gather(client.query_typed_raw(&self.rows_sql, values).await?).await?))
        })?;
        let newest = if self.follow { horizon.newest } else { self.first.newest };
        let holder = Some(horizon.oldest_open).filter(|open| fetched.is_empty() && newest >= *open);
        let rows = fetched.iter().map(|stretch| stretch.rows as usize).sum::<usize>();
        self.horizon = Some(horizon).filter(|_| rows >= self.limit);
        let bytes = fetched.iter().map(|stretch| stretch.bytes.len()).sum();
        self.limit = (rows * FETCH_BYTES).checked_div(bytes).map_or(self.limit, |rows| rows.clamp(1, MOST_ROWS));
        self.fetched = fetched;
        Ok(holder)
    }

    fn chunk(&mut self, Stretch { bytes, rows, last: (transaction, id) }: Stretch) -> Result<Chunk> {
        let origin = Origin { source: self.name(), line: self.position.rows + 1, offset: 0 };
        self.position = Position { transaction, id, rows: self.position.rows + rows };
        let cursor = Cursor { key: self.first.key.clone(), position: serde_json::to_value(self.position)? };
        Ok(Chunk { bytes, format: Format::JsonLines, origin, cursor: Some(cursor) })
    }
}

impl Source for Outbox {
    fn name(&self) -> String {
        self.server.name.clone()
    }

    fn resume(&mut self, cursors: &[Cursor]) -> Result<()> {
        let Some(cursor) = cursors.iter().find(|cursor| cursor.key == self.first.key) else { return Ok(()) };
        let position = Position::deserialize(&cursor.position)?;
        if position.transaction < self.first.unused {
            self.position = position;
        } else {
            tracing::warn!("{} has gone back in time since it was read, so it is read from its start", self.name());
        }
        Ok(())
    }

    fn next(&mut self) -> Result<Option<Chunk>> {
        let mut waiting = Waiting::default();
        loop {
            if let Some(stretch) = self.fetched.pop_front() {
                return self.chunk(stretch).map(Some);
            }
            let holder = self.fetch()?;
            let why = holder.map(|open| format!("rows wait for the transaction {open}, which is still open"));
            waiting.tell(&mut self.server.link, why);
            match self.fetched.is_empty() {
                true if self.follow || holder.is_some() => std::thread::sleep(POLL),
                true => return Ok(None),
                false => {}
            }
        }
    }

    fn is_live(&self) -> bool {
        self.follow
    }
}

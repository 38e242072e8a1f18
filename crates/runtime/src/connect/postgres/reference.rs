//! Reads a table of reference data whole, and then the rows that are new or changed.

use std::collections::HashSet;
use std::pin::pin;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use futures_util::TryStreamExt;
use xxhash_rust::xxh3::xxh3_128;

use super::server::Server;
use crate::connect::service::{Uri, push_record};
use crate::connect::{Chunk, Source, SourceRequest};
use crate::decode::Format;
use crate::epoch::{Cursor, Origin};

/// It must fit one epoch.
const MOST_BYTES: usize = 32 << 20;

struct Reference {
    server: Server,
    sql: String,
    /// How often it is read, if it is followed.
    period: Option<Duration>,
    was_read: bool,
    /// A hash of what the journal has of it. Part of the stored format.
    known: serde_json::Value,
    /// A hash of each row that it had when this run last read it.
    rows: HashSet<u128>,
}

pub(super) fn open(mut uri: Uri, request: &SourceRequest<'_>) -> Result<Box<dyn Source>> {
    let payload = uri.take("payload");
    let seconds = uri.take("every").map_or(Some(10.0), |seconds| seconds.parse().ok());
    let period = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).filter(|every| !every.is_zero());
    let period = period.context("`every` is a number of seconds, over 0")?;
    let (server, table) = Server::open(uri, "payload, every")?;
    let sql =
        format!("SELECT {} FROM {} t ORDER BY 1", table.event_sql(payload.as_deref(), &request.shape)?, table.sql);
    let period = request.follow.then_some(period);
    Ok(Box::new(Reference {
        server,
        sql,
        period,
        was_read: false,
        known: serde_json::Value::Null,
        rows: HashSet::new(),
    }))
}

impl Reference {
    fn read(&mut self) -> Result<Vec<u8>> {
        self.server.run(async |client| {
            let (mut rows, mut bytes) = (pin!(client.query_raw(&*self.sql, [""; 0]).await?), vec![]);
            while let Some(row) = rows.try_next().await? {
                push_record(&mut bytes, row.get::<_, Option<&str>>(0).unwrap_or_default().as_bytes());
                ensure!(bytes.len() <= MOST_BYTES, "reference data may be up to {} MiB as JSON", MOST_BYTES >> 20);
            }
            Ok(bytes)
        })
    }
}

impl Source for Reference {
    fn name(&self) -> String {
        self.server.name.clone()
    }

    fn resume(&mut self, cursors: &[Cursor]) -> Result<()> {
        if let Some(cursor) = cursors.iter().find(|cursor| cursor.key == self.server.name) {
            self.known = cursor.position.clone();
        }
        Ok(())
    }

    fn next(&mut self) -> Result<Option<Chunk>> {
        loop {
            if std::mem::replace(&mut self.was_read, true) {
                let Some(period) = self.period else { return Ok(None) };
                std::thread::sleep(period);
            }
            let all = self.read()?;
            let (hash, rows) = (format!("{:032x}", xxh3_128(&all)), all.lines_with_terminator());
            // A row that was set aside would be so again.
            let before = std::mem::replace(&mut self.rows, rows.clone().map(xxh3_128).collect());
            let bytes = bstr::concat(rows.filter(|row| !before.contains(&xxh3_128(row))));
            if !bytes.is_empty() && self.known != hash {
                self.known = hash.into();
                let cursor = Some(Cursor { key: self.name(), position: self.known.clone() });
                let origin = Origin { source: self.name(), line: 1, offset: 0 };
                return Ok(Some(Chunk { bytes, format: Format::JsonLines, origin, cursor }));
            }
        }
    }

    fn is_live(&self) -> bool {
        self.period.is_some()
    }
}

//! Writes rows and their position in one transaction.

use anyhow::{Result, bail, ensure};
use postgres_protocol::escape::escape_literal;
use tokio_postgres::Transaction;
use tokio_postgres::types::Type;

use super::server::Server;
use super::statements::Layout;
use crate::connect::service::{Mark, Uri, WriteBehind};
use crate::connect::{History, Rows, Sink};

struct TableSink {
    server: Server,
    layout: Layout,
    positions: Positions,
    mark: Option<Mark>,
}

/// The table `samewise_positions`, beside the sink's. Part of the stored format.
struct Positions {
    sql: String,
    /// The sink's table.
    sink: String,
}

pub(super) fn open(uri: &str) -> Result<Box<dyn Sink>> {
    let mut uri = Uri::parse(uri)?;
    let (payload, key) = (uri.take("payload"), uri.take("key"));
    ensure!(payload.is_none() || key.is_none(), "give `payload` or `key`, not both");
    let (server, table) = Server::open(uri, "payload, key")?;
    ensure!(
        !table.is_unlogged,
        "a crash of the server would empty {0} and keep its position. Run: ALTER TABLE {0} SET LOGGED",
        table.sql
    );
    let positions = Positions { sql: format!("{}.samewise_positions", table.schema_sql), sink: table.sql.clone() };
    Ok(WriteBehind::boxed(TableSink { server, layout: Layout::new(table, payload, key)?, positions, mark: None }))
}

impl Positions {
    async fn create_if_missing(&self, transaction: &Transaction<'_>) -> Result<()> {
        // `IF NOT EXISTS` alone would need the right to create tables, and races with another run.
        if transaction.query_one("SELECT to_regclass($1) IS NULL", &[&self.sql]).await?.get(0) {
            let create = format!(
                "SELECT pg_advisory_xact_lock(hashtext('samewise_positions'));
                 CREATE TABLE IF NOT EXISTS {} (sink regclass PRIMARY KEY, mark jsonb NOT NULL)",
                self.sql
            );
            transaction.batch_execute(&create).await?;
        }
        Ok(())
    }

    /// Fails, to be tried again, while a write is still open, as that of a killed run or a lost connection may be.
    async fn lock(&self, transaction: &Transaction<'_>) -> Result<Option<Mark>> {
        let Positions { sql: positions, sink } = self;
        // TRUNCATE gives a table a new file. So does VACUUM FULL, but that keeps its rows.
        let sql = format!(
            "SELECT mark::text, CASE WHEN (mark->>'file')::oid <> pg_relation_filenode(sink) AND mark->>'position' <> '0'
                 THEN NOT EXISTS (SELECT FROM {sink}) ELSE false END
             FROM {positions} WHERE sink = $1::text::regclass FOR UPDATE NOWAIT"
        );
        let Some(row) = transaction.query_typed_opt(&sql, &[(sink, Type::TEXT)]).await? else { return Ok(None) };
        ensure!(
            !row.get::<_, bool>(1),
            "{sink} is empty, and has been truncated or rewritten. To fill it anew, run:\n  DELETE FROM {positions} \
             WHERE sink = {0}::regclass;\nTo go on as it is, run:\n  UPDATE {positions} SET mark = mark - 'file' \
             WHERE sink = {0}::regclass;",
            escape_literal(sink)
        );
        Ok(Some(serde_json::from_str(row.get(0))?))
    }

    async fn store(&self, transaction: &Transaction<'_>, mark: &Mark) -> Result<()> {
        // Rows that were delivered may be pruned, so a commit must not return before it is on the server's disk.
        let sql = format!(
            "INSERT INTO {} VALUES (
                 $1::text::regclass, $2::text::jsonb || jsonb_build_object('file', pg_relation_filenode($1::text::regclass)))
             ON CONFLICT (sink) DO UPDATE SET mark = excluded.mark
             RETURNING CASE current_setting('synchronous_commit')
                 WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END",
            self.sql
        );
        transaction.query_typed(&sql, &[(&self.sink, Type::TEXT), (&serde_json::to_string(mark)?, Type::TEXT)]).await?;
        Ok(())
    }
}

impl Sink for TableSink {
    fn resume(&mut self, history: &History<'_>) -> Result<u64> {
        let positions = &self.positions;
        let mark = self.server.run(async |client| {
            let transaction = client.transaction().await?;
            positions.create_if_missing(&transaction).await?;
            if let Some(mark) = positions.lock(&transaction).await?.filter(|mark| mark.position > 0) {
                mark.check(history, &format!("empty the table and delete its row in {}", positions.sql))?;
                transaction.commit().await?;
                return Ok(mark);
            }
            if transaction.query_one(&format!("SELECT EXISTS (SELECT FROM {})", positions.sink), &[]).await?.get(0) {
                bail!("it holds rows that did not come from this state folder. Give another table, or empty this one");
            }
            let mark = Mark::first(history);
            positions.store(&transaction, &mark).await?;
            transaction.commit().await?;
            Ok(mark)
        })?;
        Ok(self.mark.insert(mark).position)
    }

    fn write(&mut self, rows: Rows<'_>) -> Result<()> {
        let mark = self.mark.as_mut().expect("it has been resumed");
        let next = mark.after(rows);
        self.server.run(async |client| {
            let transaction = client.transaction().await?;
            // An earlier attempt may have committed though its answer was lost.
            if mark.is_still_to_write(&next, self.positions.lock(&transaction).await?.as_ref())? {
                self.layout.write(&transaction, rows.text).await?;
                self.positions.store(&transaction, &next).await?;
            }
            Ok(transaction.commit().await?)
        })?;
        *mark = next;
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

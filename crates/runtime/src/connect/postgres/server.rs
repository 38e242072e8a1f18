//! A connection that is made again when it is lost.

use anyhow::{Context, Error, Result};
use tokio::runtime::Runtime;
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::config::{OPTIONS, configure};
use super::table::Table;
use crate::connect::Link;
use crate::connect::service::Uri;

pub(super) struct Server {
    /// With the table, and without the login.
    pub(super) name: String,
    pub(super) link: Link,
    config: Config,
    tls: MakeRustlsConnect,
    connection: Option<Connection>,
}

/// It makes progress only while work is being done on it. The blocking client would enter its runtime for each row.
struct Connection {
    client: Client,
    runtime: Runtime,
}

impl Connection {
    fn open(config: &Config, tls: &MakeRustlsConnect) -> Result<Connection> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (client, traffic) = runtime.block_on(config.connect(tls.clone()))?;
        runtime.spawn(traffic);
        Ok(Connection { client, runtime })
    }
}

impl Server {
    /// Connects, once, and finds the table. `own_options` are those that the caller has taken from `uri`.
    pub(super) fn open(mut uri: Uri, own_options: &str) -> Result<(Server, Table)> {
        let table = uri.take("table").context("name the table, as in postgres://user@host/database?table=NAME")?;
        let schema = uri.take("schema");
        let (config, tls) = configure(&mut uri)?;
        uri.finish(&format!("table, schema, {own_options}, {OPTIONS}"))?;
        let in_schema = schema.as_ref().map_or(String::new(), |schema| format!("schema={schema}&"));
        let name = format!("{}?{in_schema}table={table}", uri.name());
        let connection =
            Connection::open(&config, &tls).with_context(|| format!("cannot connect to {}", uri.name()))?;
        let table = connection.runtime.block_on(Table::find(&connection.client, schema.as_deref(), &table));
        let table = table.with_context(|| name.clone())?;
        Ok((Server { link: Link::new(&name), name, config, tls, connection: Some(connection) }, table))
    }

    /// Does `work`, and again on a new connection for as long as it fails in a way that may pass.
    pub(super) fn run<T>(&mut self, mut work: impl AsyncFnMut(&mut Client) -> Result<T>) -> Result<T> {
        self.link.retry(may_pass, || {
            let mut connection =
                self.connection.take().map_or_else(|| Connection::open(&self.config, &self.tls), Ok)?;
            let done = connection.runtime.block_on(work(&mut connection.client))?;
            self.connection = Some(connection);
            Ok(done)
        })
    }
}

/// See "PostgreSQL Error Codes" in its manual. An error without a code is the connection's.
fn may_pass(error: &Error) -> bool {
    let Some(error) = error.downcast_ref::<tokio_postgres::Error>() else { return false };
    // Connection, rollback, resources, shutdown, a primary that has become a standby, an idle transaction, and a lock.
    let passing = ["08", "40", "53", "57P", "25006", "25P03", "55P03"];
    error.code().is_none_or(|code| passing.iter().any(|own| code.code().starts_with(own)))
}

//! A real PostgreSQL server in a temporary folder.

use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use postgres::{Client, NoTls};

use crate::{CERTIFICATE, ENCODED_PASSWORD, PASSWORD};

pub const OUTBOX: &str = "
    CREATE TABLE outbox (id bigserial, txid xid8 NOT NULL DEFAULT pg_current_xact_id(), event text);
    CREATE INDEX ON outbox (txid, id);";
/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65_534;

pub struct Postgres {
    dir: tempfile::TempDir,
    pub port: u16,
}

impl Postgres {
    /// Starts a server whose certificate, for 127.0.0.1, is `ca.crt` in its folder.
    pub fn start() -> Postgres {
        let server = Postgres { dir: tempfile::tempdir().unwrap(), port: crate::free_port() };
        if server.dir.path().metadata().unwrap().uid() == 0 {
            std::os::unix::fs::chown(server.dir.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        std::fs::write(server.path("password"), PASSWORD).unwrap();
        server.run("initdb", "-D data -U tests --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync");
        server.run("openssl", CERTIFICATE);
        let settings = format!(
            "listen_addresses = '127.0.0.1'\nport = {}\nunix_socket_directories = ''\nssl = on\n\
             ssl_cert_file = '../ca.crt'\nssl_key_file = '../server.key'\n",
            server.port
        );
        std::fs::write(server.path("data/postgresql.auto.conf"), settings).unwrap();
        server.resume();
        server
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    fn command(&self, program: &str, arguments: &str) -> Command {
        // Debian keeps the server's programs off the PATH.
        let versions = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let found = versions.map(|version| version.path().join("bin").join(program)).filter(|path| path.exists()).max();
        let mut command = Command::new(found.unwrap_or(program.into()));
        command.args(arguments.split_whitespace()).current_dir(self.dir.path());
        if self.dir.path().metadata().unwrap().uid() == NOBODY {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    fn run(&self, program: &str, arguments: &str) {
        let output = self.command(program, arguments).output().expect("scripts/test-services installs PostgreSQL");
        let log = std::fs::read_to_string(self.path("log")).unwrap_or_default();
        assert!(output.status.success(), "{program}: {}{log}", String::from_utf8_lossy(&output.stderr));
    }

    /// Stops it with no checkpoint and no goodbye to its clients.
    pub fn crash(&self) {
        self.run("pg_ctl", "stop -D data -m immediate");
    }

    pub fn resume(&self) {
        self.run("pg_ctl", "start -D data -l log");
    }

    fn database(&self) -> String {
        format!("postgres://tests:{ENCODED_PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }

    /// The connector's URI for `table`, which further options may follow.
    pub fn uri(&self, table: &str) -> String {
        format!("{}?table={table}", self.database())
    }

    pub fn connect(&self) -> Result<Client, postgres::Error> {
        Client::connect(&self.database(), NoTls)
    }

    pub fn execute(&self, sql: &str) {
        self.connect().unwrap().batch_execute(sql).unwrap();
    }

    /// The rows of a query whose one column is JSON.
    pub fn json(&self, sql: &str) -> Vec<serde_json::Value> {
        let rows = self.connect().unwrap().query(&format!("SELECT v::text FROM ({sql}) q (v)"), &[]).unwrap();
        rows.iter().map(|row| serde_json::from_str(row.get(0)).unwrap()).collect()
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        _ = self.command("pg_ctl", "stop -D data -m immediate").output();
    }
}

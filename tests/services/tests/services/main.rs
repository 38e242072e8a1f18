//! The Postgres, Kafka and HTTP connectors, against servers on 127.0.0.1.

mod http;
mod idle;
mod kafka;
mod kafka_transactions;
mod postgres;
mod postgres_guards;
mod postgres_tables;

use harness::{Sandbox, at, json};
use servers::endurance::Trial;
use servers::shop::Shop;

const BINARY: &str = env!("CARGO_BIN_EXE_services-app");

fn ledger() -> Sandbox {
    Sandbox::new(BINARY).with_pipeline("ledger")
}

fn timed() -> Sandbox {
    Sandbox::new(BINARY).with_pipeline("timed")
}

fn entry(id: i64, account: &str, amount: i64) -> String {
    json!({"id": id, "time": at(id), "account": account, "amount": amount}).to_string()
}

/// The last balance in the file `out`.
fn balance(app: &Sandbox) -> i64 {
    app.rows("out").last().map_or(0, |row| row["value"].as_i64().unwrap())
}

/// How many records `input` has had, and how many of them were duplicates.
fn counts(app: &Sandbox, input: &str) -> Option<(u64, u64)> {
    let status = app.status();
    let input = status["summary"]["inputs"].as_array()?.iter().find(|one| one["name"] == input)?;
    input["read"].as_u64().zip(input["duplicates"].as_u64())
}

fn trial(shop: &Shop) -> Trial<'_> {
    Trial { binary: BINARY, shop, kills: 4, crashes: 1 }
}

/// What `status` says is being retried.
fn retrying(app: &Sandbox) -> String {
    app.status()["retrying"].as_array().into_iter().flatten().map(|trouble| trouble.to_string()).collect()
}

/// All the files of the folder `state`.
fn stored_text(app: &Sandbox) -> String {
    let files = std::fs::read_dir(app.path("state")).unwrap();
    let bytes: Vec<_> = files.flat_map(|file| std::fs::read(file.unwrap().path()).unwrap_or_default()).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

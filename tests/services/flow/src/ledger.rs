use samewise::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub struct Tests;

/// An amount that is added to an account.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    pub id: i64,
    pub time: Timestamp,
    pub account: Text,
    pub amount: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notes: Option<Vec<Text>>,
}

impl Entry {
    pub fn add_to(balance: &mut Option<i64>, entry: Entry) {
        *balance = Some(balance.unwrap_or(0) + entry.amount).filter(|sum| *sum != 0);
    }

    pub fn replace(last: &mut Option<Entry>, entry: Entry) {
        *last = Some(entry).filter(|entry| entry.amount != 0);
    }
}

impl Contract for Entry {
    type Owner = Tests;

    const TERMS: Terms = Terms {
        version: 1,
        receivers: &["tests"],
        delivery: Delivery::AtLeastOnce,
        late: Span::minutes(1),
        ahead: Span::days(1),
        remember_ids: Span::hours(1),
        invalid: Invalid::SetAside,
        non_delivery: "the test fails",
    };

    fn id(&self) -> impl OccurrenceId {
        self.id
    }

    fn time(&self) -> Timestamp {
        self.time
    }
}

/// Passes entries on as they arrive, and keeps each account's balance, if it is not zero.
pub fn pipeline(p: &Pipeline<'_>) {
    let entries = p.input_on_arrival::<Entry>("entries", nondet!(/** the tests look at the order of arrival */));
    entries.clone().output("entries");
    entries
        .key_by(q!(|entry| entry.account.clone()))
        .running("sums", Span::FOREVER, q!(Entry::add_to))
        .output("balances");
}

/// Passes the shop's lines on, so that a sink has as many rows as the source.
pub fn lines(p: &Pipeline<'_>) {
    p.input::<retail::events::Line>("lines", nondet!(/** a line over an hour late is set aside */)).output("lines");
}

/// Keeps each account's last entry by the entries' own time, which moves on when their source is silent.
pub fn timed(p: &Pipeline<'_>) {
    let entries = p.input::<Entry>("entries", nondet!(/** an entry over a minute late is set aside */));
    p.idle_after("entries", Span::micros(100_000), nondet!(/** the tests look at when time moves on */));
    entries
        .key_by(q!(|entry| entry.account.clone()))
        .running("last", Span::FOREVER, q!(Entry::replace))
        .output("latest");
}

/// Takes entries as reference data, whose idle rule is longer than the time between two reads of a table.
pub fn referred(p: &Pipeline<'_>) {
    let entries = p.reference::<Entry>("entries", nondet!(/** a version over a minute late is set aside */));
    p.idle_after("entries", Span::micros(500_000), nondet!(/** the tests look at when time moves on */));
    p.input::<Entry>("uses", nondet!(/** a use over a minute late is set aside */))
        .join_as_of(&entries, q!(|_, version| version.amount))
        .output("amounts");
}

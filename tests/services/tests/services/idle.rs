//! The idle rule moves time on only for a source that could have given more.

use std::time::Instant;

use harness::{Sandbox, Value, at, eventually};
use rdkafka::producer::Producer;
use rdkafka::types::{RDKafkaApiKey, RDKafkaRespErr};
use servers::kafka::{Kafka, TIMEOUT, send};
use servers::pg::Postgres;

use crate::kafka_transactions::begun;
use crate::postgres::{insert, outbox};
use crate::{BINARY, counts, entry, retrying, timed};

/// As text, which sorts as the time does to within a second.
fn complete_until(app: &Sandbox) -> String {
    let status = app.status();
    let entries = status["summary"]["inputs"].as_array().into_iter().flatten().find(|input| input["name"] == "entries");
    entries.and_then(|input| input["complete_until"].as_str()).unwrap_or_default().to_owned()
}

fn time_moves_on(app: &Sandbox) {
    for _ in 0..3 {
        let before = complete_until(app);
        eventually("time moves on", || complete_until(app) != before);
    }
}

/// Checks that time stands still from when `status` has `words` until the source has tried some more `times`.
#[track_caller]
fn time_stands_still(app: &Sandbox, words: &str, times: usize) {
    eventually("status shows why", || retrying(app).contains(words));
    let tries_again = || {
        let last_tried = || -> Value { app.status()["retrying"][0]["last_tried"].clone() };
        let before = last_tried();
        eventually("it has tried again", || last_tried() != before);
    };
    tries_again();
    let before = complete_until(app);
    (0..times).for_each(|_| tries_again());
    assert_eq!(complete_until(app), before);
}

#[test]
fn an_outbox_that_is_held_up_or_lost_is_not_idle() {
    let ((server, run), app) = (outbox(), timed());
    server.execute(&(insert(1, 1) + &insert(2, 1)));
    let _running = app.start(&run.replace("--output balances=out", "--follow"));
    time_moves_on(&app);
    let mut slow = server.connect().unwrap();
    slow.batch_execute(&format!("BEGIN; {}", insert(3, 1))).unwrap();
    server.execute(&insert(4, 1));
    time_stands_still(&app, "still open", 1);
    slow.batch_execute("COMMIT").unwrap();
    time_moves_on(&app);
    server.crash();
    time_stands_still(&app, "table=outbox", 3);
    server.resume();
    time_moves_on(&app);
}

#[test]
fn a_partition_behind_an_open_transaction_is_not_idle() {
    let (cluster, app) = (Kafka::real_or(Kafka::stand_in), timed());
    let (topic, plain) = (cluster.topic(1), cluster.producer(None));
    send(&plain, &topic, 1, &[entry(1, "a", 1), entry(2, "a", 1)]);
    let _running = app.start(&format!("run --state state --follow --input entries={}", cluster.uri(&topic)));
    time_moves_on(&app);
    let slow = begun(&cluster, &topic, entry(3, "a", 1));
    send(&plain, &topic, 1, &[entry(4, "a", 1)]);
    time_stands_still(&app, "still open", 1);
    slow.abort_transaction(TIMEOUT).unwrap();
    time_moves_on(&app);
    assert_eq!((counts(&app, "entries"), retrying(&app)), (Some((3, 0)), String::new()));
}

#[test]
fn silence_counts_from_a_resubmitted_record() {
    let app = timed();
    app.write("in", [entry(60, "a", 1), entry(61, "a", 1), "{}".into(), String::new()].join("\n"));
    let _running = app.start("run --state state --follow --input entries=in");
    eventually("it has been silent for long", || complete_until(&app) > at(6));
    let (case, began) = (app.rejects()[0]["id"].clone(), Instant::now());
    let rule = format!("rule {} --state state --by me --reason typo --resubmit", case.as_str().unwrap());
    app.succeeds(&format!("{rule} --record {}", entry(1060, "a", 1)));
    time_moves_on(&app);
    let reached = complete_until(&app);
    assert!(reached < at(1001 + began.elapsed().as_secs() as i64), "{reached}");
}

#[test]
fn a_reference_table_that_is_slow_to_read_is_idle_all_the_same() {
    let (server, app) = (Postgres::start(), Sandbox::new(BINARY).with_pipeline("referred"));
    let row = "1 AS id, timestamptz '2020-01-01' AS time, 'a' AS account, 1 AS amount";
    server.execute(&format!("CREATE VIEW slow AS SELECT {row} FROM pg_sleep(0.15)"));
    app.write("uses", "");
    let slow = server.uri("slow&every=0.1");
    let _running = app.start(&format!("run --state state --follow --input entries={slow} --input uses=uses"));
    time_moves_on(&app);
}

#[test]
fn a_partition_with_no_leader_is_not_idle() {
    let (cluster, app) = (Kafka::mock(), timed());
    let (topic, mock) = (cluster.topic(1), cluster.mock.as_ref().unwrap());
    send(&cluster.producer(None), &topic, 1, &[entry(1, "a", 1), entry(2, "a", 1)]);
    let _running = app.start(&format!("run --state state --follow --input entries={}", cluster.uri(&topic)));
    time_moves_on(&app);
    let (asked, refusal) = (
        [RDKafkaApiKey::Fetch, RDKafkaApiKey::ListOffsets],
        RDKafkaRespErr::RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION,
    );
    asked.into_iter().for_each(|request| mock.request_errors(request, &[refusal; 10_000]));
    time_stands_still(&app, &topic, 1);
    asked.into_iter().for_each(|request| mock.clear_request_errors(request));
    time_moves_on(&app);
}

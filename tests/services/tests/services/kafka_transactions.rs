//! What rests on a broker's transactions, compaction and retention, which the mock cluster does not have.

use harness::{Sandbox, eventually};
use rdkafka::Message;
use rdkafka::producer::{BaseProducer, Producer};
use servers::kafka::{Kafka, TIMEOUT, send};
use servers::shop::Shop;

use crate::kafka::reading;
use crate::{BINARY, balance, counts, entry, ledger, retrying};

/// A producer whose transaction has written `message`, and is still open.
pub fn begun(cluster: &Kafka, topic: &str, message: String) -> BaseProducer {
    let producer = cluster.producer(Some(&format!("{topic} {message}")));
    producer.begin_transaction().unwrap();
    send(&producer, topic, 1, &[message]);
    producer
}

/// E7. On a real broker nothing is compacted, and offset 1 is a repeat.
#[test]
fn compacted_and_aborted_offsets_and_markers_are_passed_and_catching_up_ends() {
    let (cluster, app) = (Kafka::real_or(Kafka::stand_in), ledger());
    let (topic, plain) = (cluster.topic(2), cluster.producer(None));
    [entry(1, "a", 1), entry(1, "a", 1), entry(2, "a", 2)].iter().for_each(|one| send(&plain, &topic, 1, &[one]));
    begun(&cluster, &topic, entry(3, "a", 100)).abort_transaction(TIMEOUT).unwrap();
    cluster.stand_in.iter().for_each(|broker| broker.compact(&topic, 1));
    app.succeeds(&reading(&cluster, &topic));
    assert_eq!(balance(&app), 3);

    // Only what was dealt with is deleted, so nothing is missed.
    cluster.stand_in.iter().for_each(|broker| broker.expire(&topic));
    begun(&cluster, &topic, entry(4, "a", 4)).commit_transaction(TIMEOUT).unwrap();
    send(&plain, &topic, 1, &["rubbish"]);
    app.exits(3, &reading(&cluster, &topic));
    let repeats = u64::from(cluster.stand_in.is_none());
    assert_eq!((balance(&app), counts(&app, "entries")), (7, Some((4 + repeats, repeats))));
    assert_eq!(app.rejects()[0]["record"]["line"], 7);
}

#[test]
fn a_run_that_ends_waits_for_messages_behind_an_open_transaction() {
    let (cluster, app) = (Kafka::real_or(Kafka::stand_in), ledger());
    let topic = cluster.topic(1);
    let slow = begun(&cluster, &topic, entry(1, "a", 10));
    send(&cluster.producer(None), &topic, 1, &[entry(2, "a", 5)]);
    let mut running = app.start(&format!("{} --final", reading(&cluster, &topic)));
    eventually("status shows the wait", || running.has_ended() || retrying(&app).contains("still open"));
    slow.commit_transaction(TIMEOUT).unwrap();
    running.exits(0);
    assert_eq!((balance(&app), retrying(&app)), (15, String::new()));
}

#[test]
fn a_topic_that_was_made_anew_or_has_lost_its_first_messages_is_noticed() {
    let (cluster, app) = (Kafka::stand_in(), ledger());
    let (topic, broker) = (cluster.topic(1), cluster.stand_in.as_ref().unwrap());
    let run = reading(&cluster, &topic);
    app.succeeds(&run);
    send(&cluster.producer(None), &topic, 1, &[entry(1, "a", 1)]);
    broker.expire(&topic);
    app.refuses(&run, &["messages were deleted"]);
    send(&cluster.producer(None), &topic, 1, &[entry(2, "a", 2)]);
    app.succeeds(&format!("{run}?lost=skip"));

    broker.create(&topic, 1);
    send(&cluster.producer(None), &topic, 1, &[3, 4, 5].map(|id| entry(id, "a", 100)));
    app.refuses(&run, &["made anew"]);
    assert_eq!(balance(&app), 2);
}

/// Kills a run once it has sent the rows of a transaction, after `commits` others.
fn kill_in_transaction(app: &Sandbox, cluster: &Kafka, run: &str, commits: usize) {
    let broker = cluster.stand_in.as_ref().unwrap();
    broker.end_only(Some(commits));
    let mut running = app.start(run);
    eventually("a commit is asked for", || running.has_ended() || broker.has_refused_an_end());
    assert!(!running.has_ended());
    drop(running);
    broker.end_only(None);
}

#[test]
fn kills_in_mid_transaction_leave_each_row_once() {
    let (cluster, app) = (Kafka::stand_in(), ledger());
    let topic = cluster.topic(1);
    let run = format!("run --state state --input entries=in --output entries={}", cluster.uri(&topic));
    app.write("in", entry(0, "a", 1) + "\n");
    // The first transaction only claims the topic.
    kill_in_transaction(&app, &cluster, &run, 0);
    kill_in_transaction(&app, &cluster, &run, 1);
    app.succeeds(&run);
    // So many aborted positions that the last good one is not among the last few offsets.
    for id in 1..6 {
        app.append("in", entry(id, "a", 1) + "\n");
        kill_in_transaction(&app, &cluster, &run, 0);
    }
    app.succeeds(&format!("{run} --output entries=out"));
    assert_eq!((cluster.rows(&topic), app.rows("out").len()), (app.rows("out"), 6));
    let mut keys = vec![];
    cluster.consume(&topic, |message| keys.push(message.key_view::<str>().unwrap().unwrap().to_owned()));
    assert!(app.rows("out").iter().map(|row| &row["_id"]).eq(&keys));

    cluster.stand_in.as_ref().unwrap().expire(&format!("{topic}.position"));
    app.refuses(&run, &["not compacted"]);
}

#[test]
fn the_rows_of_one_epoch_may_take_several_transactions() {
    let (cluster, app) = (Kafka::stand_in(), Sandbox::new(BINARY).with_pipeline("lines"));
    let topic = cluster.topic(1);
    // They have one time, so all wait for --final.
    let wide = format!("{} MADE-UP", "x".repeat(900_000));
    app.write("in", Shop::made_up(20).lines.join("\n").replace("MADE-UP", &wide));
    let run = format!("run --state state --input lines=in --final --output lines={}", cluster.uri(&topic));
    kill_in_transaction(&app, &cluster, &run, 2);
    assert!((1..20).contains(&cluster.rows(&topic).len()));
    app.succeeds(&format!("{run} --output lines=out"));
    assert!(cluster.rows(&topic) == app.rows("out") && app.rows("out").len() == 20);
}

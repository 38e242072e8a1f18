use harness::{eventually, json, pick};
use rdkafka::Message;
use rdkafka::types::{RDKafkaApiKey, RDKafkaRespErr};
use servers::broker::Broker;
use servers::kafka::{Kafka, send};
use servers::shop::Shop;
use servers::{CERTIFICATE, ENCODED_PASSWORD};

use crate::{balance, entry, ledger, retrying, stored_text, trial};

pub fn reading(cluster: &Kafka, topic: &str) -> String {
    format!("run --state state --output balances=out --input entries={}", cluster.uri(topic))
}

#[test]
fn each_message_is_one_record_whose_line_is_its_offset() {
    let (cluster, app) = (Kafka::real_or(Kafka::mock), ledger());
    let topic = cluster.topic(1);
    let two = format!("{}\n{}", entry(2, "a", 2), entry(3, "a", 4));
    send(&cluster.producer(None), &topic, 1, &[entry(1, "a", 1).replace(',', ",\n"), String::new(), two]);
    app.exits(3, &reading(&cluster, &topic));
    assert_eq!(balance(&app), 1);
    assert_eq!(app.rejects().iter().map(|case| case["record"]["line"].clone()).collect::<Vec<_>>(), [1, 2]);
}

#[test]
fn messages_deleted_before_they_were_read_are_not_passed_in_silence() {
    let (cluster, app) = (Kafka::mock(), ledger());
    let (topic, producer) = (cluster.topic(1), cluster.producer(None));
    send(&producer, &topic, 1, &[entry(1, "a", 1)]);
    app.succeeds(&reading(&cluster, &topic));
    // The mock keeps the last 5 MiB, and these hardly compress.
    let noise =
        |id: u64| (0..50_000u64).map(move |n| format!("{:016x}", (n + (id << 20)).wrapping_mul(0x9e37_79b9_7f4a_7c15)));
    for id in 2..12 {
        let padded =
            entry(id, "a", 1).replace('{', &format!(r#"{{"noise":"{}","#, noise(id as u64).collect::<String>()));
        send(&producer, &topic, 1, &[padded]);
    }
    app.refuses(&reading(&cluster, &topic), &["messages were deleted", "lost=skip"]);
    app.succeeds(&format!("{}?lost=skip", reading(&cluster, &topic)));
    assert!((2..11).contains(&balance(&app)));
}

#[test]
fn a_lost_broker_shows_in_status_and_is_found_again() {
    let (cluster, app) = (Kafka::mock(), ledger());
    let (topic, mock) = (cluster.topic(1), cluster.mock.as_ref().unwrap());
    send(&cluster.producer(None), &topic, 1, &[entry(1, "a", 1)]);
    let running = app.start(&format!("{} --follow", reading(&cluster, &topic)));
    eventually("the first is read", || balance(&app) == 1);
    mock.broker_down(1).unwrap();
    eventually("status shows the outage", || retrying(&app).contains(&topic));
    mock.broker_up(1).unwrap();
    send(&cluster.producer(None), &topic, 1, &[entry(2, "a", 2)]);
    eventually("it is back", || balance(&app) == 3 && retrying(&app).is_empty());
    running.stops_with(0);
}

/// E2, at a topic.
#[test]
fn a_sink_repeats_no_row_after_a_commit_in_doubt_and_refuses_other_rows() {
    let (cluster, app) = (Kafka::mock(), ledger());
    let topic = cluster.topic(1);
    let run = |state: &str, topic: &str| {
        format!("run --state {state} --input entries=in --output entries={}?key=account", cluster.uri(topic))
    };
    app.write("in", entry(1, "a", 1) + "\n");
    app.succeeds(&run("state", &topic));
    app.append("in", entry(2, "b", 2) + "\n");
    // The commit fails, yet the mock shows its messages, as after a commit whose answer was lost.
    let refusal = RDKafkaRespErr::RD_KAFKA_RESP_ERR_UNKNOWN_PRODUCER_ID;
    cluster.mock.as_ref().unwrap().request_errors(RDKafkaApiKey::EndTxn, &[refusal]);
    assert!(app.succeeds(&run("state", &topic)).stderr.contains("trying again"));
    app.succeeds(&run("state", &topic));
    let mut keys = vec![];
    cluster.consume(&topic, |message| keys.extend_from_slice(message.key().unwrap()));
    assert_eq!((&keys[..], pick(&cluster.rows(&topic), &["id"])), (&b"ab"[..], json!([[1], [2]])));

    app.refuses(&run("new", &topic), &["another state folder"]);
    let used = cluster.topic(1);
    send(&cluster.producer(None), &used, 1, &["{}"]);
    app.refuses(&run("state", &used), &["did not come from"]);
}

/// The client's own partitioner of that name does what Java's does.
#[test]
fn keys_go_to_the_partitions_that_java_would_choose_unless_the_uri_says_otherwise() {
    let (cluster, app) = (Kafka::real_or(Kafka::mock), ledger());
    app.write("in", (0..5000).map(|id| entry(id, &"k".repeat(id as usize % 40), 1) + "\n").collect::<String>());
    let [ours, java, other] = ["", "&partitioner=murmur2_random", "&partitioner=fnv1a"].map(|option| {
        let topic = cluster.topic(5);
        app.succeeds(&format!(
            "run --state state --input entries=in --output entries={}?key=account{option}",
            cluster.uri(&topic)
        ));
        let mut partitions = vec![vec![]; 5];
        cluster.consume(&topic, |message| {
            partitions[message.partition() as usize].push(message.payload().map(<[u8]>::to_vec))
        });
        partitions
    });
    assert!(ours == java && ours != other && ours.concat().len() == 5000);
}

#[test]
fn settings_are_checked_without_quoting_them() {
    let (cluster, app) = (Kafka::mock(), ledger());
    let run = reading(&cluster, &cluster.topic(1));
    app.write("client.properties", "# TLS\nsasl.password=s3cret\nsecurity.protocol=s3cret\n");
    for (options, words) in [
        ("isolation.level=read_uncommitted", "cannot be changed"),
        ("sasl.pasword=s3cret", "`sasl.pasword`"),
        ("config=client.properties", "line 3 of client.properties"),
        ("security.protocol=ssl&ssl.key.password=s3cret&ssl.ca.location=absent.pem", "ssl.ca.location"),
    ] {
        let message = app.exits(2, &format!("{run}?{options}")).stderr;
        assert!(message.contains(words) && !message.contains("s3cret"), "{message}");
    }
}

#[test]
fn a_login_goes_only_over_tls_to_a_broker_with_the_right_certificate() {
    let app = ledger();
    let mut openssl = std::process::Command::new("openssl");
    assert!(openssl.args(CERTIFICATE.split_whitespace()).current_dir(app.path("")).output().unwrap().status.success());
    let broker = Broker::start(Some(&app.path("")));
    ["rows", "rows.position"].into_iter().for_each(|topic| broker.create(topic, 1));
    let uri = format!("kafka://tests:{ENCODED_PASSWORD}@127.0.0.1:{}/rows?ssl.ca.location=ca.crt", broker.port);
    app.write("in", entry(1, "a", 7));
    let mut said = app.succeeds(&format!("run --state sender --input entries=in --output entries={uri}")).stderr;
    let run = format!("run --state state --output balances=out --input entries={uri}");
    said += &app.succeeds(&run).stderr;
    assert_eq!(balance(&app), 7);

    for (right, wrong, words) in [
        (ENCODED_PASSWORD, "s3cret", "wrong user or password"),
        ("?ssl.ca.location=ca.crt", "", "certificate verify failed"),
        ("127.0.0.1", "localhost", "certificate verify failed"),
    ] {
        let message = app.exits(2, &run.replace(right, wrong)).stderr;
        assert!(message.contains(words), "{message}");
        said += &message;
    }
    assert!(!(said + &stored_text(&app)).contains("s3cret"));
}

#[test]
fn kills_and_outages_change_no_invoice() {
    assert_eq!(trial(&Shop::made_up(20_000)).kafka().0, 1000);
}

//! Usage: `services-bench APP PART [LINES.jsonl RATES.csv]`. See docs/connectors.md.

use std::io::{Read, Write};
use std::time::{Duration, Instant};

use axum::handler::HandlerWithoutStateExt;
use axum::serve::ListenerExt;
use harness::{Sandbox, Value, at, json};
use rdkafka::producer::Producer;
use servers::endurance::{PARTITIONS, Trial};
use servers::free_port;
use servers::http::{Client, JSON, JSON_LINES};
use servers::kafka::{self, Kafka};
use servers::pg::{OUTBOX, Postgres};
use servers::shop::Shop;

const MADE_UP_LINES: i64 = 500_000;
const ENTRIES: usize = 500_000;
const ROUNDS: usize = 3;

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let read = |path: &str| std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{path}: {error}"));
    let (binary, part, shop) = match &arguments[..] {
        [binary, part] => (binary, part, Shop::made_up(MADE_UP_LINES)),
        [binary, part, lines, rates] => {
            (binary, part, Shop { lines: read(lines).lines().map(str::to_owned).collect(), rates: read(rates) })
        }
        _ => panic!("usage: bench/run connectors [rates|postgres|kafka|http|endurance [LINES.jsonl RATES.csv]]"),
    };
    let (bench, trial) = (Bench { binary, shop: &shop }, Trial { binary, shop: &shop, kills: 20, crashes: 3 });
    let report = match part.as_str() {
        "rates" => {
            json!({"files": bench.files(), "postgres": bench.postgres(), "kafka": bench.kafka(), "http": bench.http()})
        }
        "postgres" => bench.postgres(),
        "kafka" => bench.kafka(),
        "http" => bench.http(),
        // They spend most of their time waiting, so they run side by side.
        "endurance" => std::thread::scope(|scope| {
            let postgres = scope.spawn(|| announced("Postgres", || trial.postgres()));
            let http = scope.spawn(|| announced("HTTP", || trial.http()));
            let (kafka, aborted) = announced("Kafka", || trial.kafka());
            let [postgres, http] = [postgres, http].map(|trial| trial.join().unwrap());
            json!({"right_invoices": {"postgres": postgres, "http": http, "kafka": kafka}, "kafka_aborted": aborted})
        }),
        other => panic!("there is no part `{other}`"),
    };
    println!("{report}");
}

struct Bench<'a> {
    binary: &'a str,
    shop: &'a Shop,
}

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

fn announced<T>(what: &str, trial: impl FnOnce() -> T) -> T {
    let (start, result) = (Instant::now(), trial());
    eprintln!("{what} gave the right invoices after {:.0?}", start.elapsed());
    result
}

/// Runs both in turn, each giving the seconds that `events` took, and compares the medians.
fn compare(what: &str, events: usize, mut ours: impl FnMut() -> f64, mut ceiling: impl FnMut() -> f64) -> Value {
    let (ours, ceiling): (Vec<_>, Vec<_>) = (0..ROUNDS).map(|_| (ours(), ceiling())).unzip();
    let [ours, ceiling] = [ours, ceiling].map(|times| median_rate(events, times));
    eprintln!("{what:<24} {ours:>9} a second, {:>3.0}% of {ceiling}", 100.0 * ours / ceiling);
    json!({"per_second": ours, "ceiling": ceiling, "share": ours / ceiling})
}

fn median_rate(events: usize, mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    (events as f64 / times[times.len() / 2]).round()
}

/// Times a whole run in a new state folder, and checks that it read all its `events`.
fn timed_run(app: &Sandbox, arguments: &str, events: usize) -> f64 {
    _ = std::fs::remove_dir_all(app.path("state"));
    seconds(|| {
        let report = app.succeeds(&format!("run --state state --final --json {arguments}")).json();
        assert!(report[0]["read"].as_u64() >= Some(events as u64));
    })
}

fn entries() -> Vec<String> {
    let entry = |id: usize| json!({"id": id, "time": at(0), "account": (id % 1000).to_string(), "amount": 1});
    (1..=ENTRIES).map(|id| entry(id).to_string()).collect()
}

impl Bench<'_> {
    fn run(&self, app: &Sandbox, arguments: &str) -> f64 {
        timed_run(app, arguments, self.shop.lines.len())
    }

    /// What the engine alone allows: the same jobs on files, in events a second.
    fn files(&self) -> Value {
        let rate = |what: &str, app: Sandbox, arguments: &str, events: usize| {
            let rate = median_rate(events, (0..ROUNDS).map(|_| timed_run(&app, arguments, events)).collect());
            eprintln!("{what:<24} {rate:>9} a second");
            rate
        };
        let (count, job) = (self.shop.lines.len(), |pipeline| self.shop.sandbox(self.binary, pipeline));
        let ledger = Sandbox::new(self.binary).with_pipeline("ledger");
        ledger.write("entries", entries().join("\n"));
        json!({
            "invoices": rate("Sources' job, on a file", job("invoices"), "--input lines=lines.jsonl --input rates=rates.csv", count),
            "lines": rate("Sinks' job, with no sink", job("lines"), "--input lines=lines.jsonl", count),
            "ledger": rate("HTTP's job, on a file", ledger, "--input entries=entries --output balances=/dev/null", ENTRIES),
        })
    }

    fn postgres(&self) -> Value {
        let (server, count) = (Postgres::start(), self.shop.lines.len());
        let (invoices, lines) = (self.shop.sandbox(self.binary, "invoices"), self.shop.sandbox(self.binary, "lines"));
        server.execute(OUTBOX);
        let mut client = server.connect().unwrap();
        for invoice in self.shop.lines.chunks(1000) {
            client.execute("INSERT INTO outbox (event) SELECT unnest($1::text[])", &[&invoice]).unwrap();
        }
        server.execute("VACUUM ANALYZE outbox");
        let mut dump = |what: &str| {
            let mut text = vec![];
            client.copy_out(&format!("COPY {what} TO STDOUT")).unwrap().read_to_end(&mut text).unwrap();
            text
        };
        let from_outbox = format!("--input lines={}&payload=event --input rates=rates.csv", server.uri("outbox"));
        let ours = || self.run(&invoices, &from_outbox);
        let source = compare("Postgres source", count, ours, || seconds(|| drop(dump("outbox"))));

        let empty = || {
            server.execute(
                r#"DROP TABLE IF EXISTS lines, samewise_positions;
                   CREATE TABLE lines (_id text, "LineId" text, "InvoiceNo" text, "StockCode" text, "Description" text,
                       "Quantity" int, "InvoiceDate" timestamptz, "UnitPrice" numeric, "CustomerID" text, "Country" text);
                   CHECKPOINT"#,
            )
        };
        let ours = || {
            empty();
            self.run(&lines, &format!("--input lines=lines.jsonl --output lines={}", server.uri("lines")))
        };
        let sink = compare("Postgres sink", count, ours, || {
            let (text, mut client) = (dump("lines"), server.connect().unwrap());
            empty();
            seconds(|| {
                let mut copy = client.copy_in("COPY lines FROM STDIN").unwrap();
                text.chunks(64 << 10).for_each(|part| copy.write_all(part).unwrap());
                assert_eq!(copy.finish().unwrap(), count as u64);
            })
        });
        json!({"source": source, "sink": sink})
    }

    fn kafka(&self) -> Value {
        let (cluster, count) = (Kafka::real_or(Kafka::mock), self.shop.lines.len());
        let (invoices, lines) = (self.shop.sandbox(self.binary, "invoices"), self.shop.sandbox(self.binary, "lines"));
        let topic = cluster.topic(PARTITIONS);
        kafka::send(&cluster.producer(None), &topic, PARTITIONS, &self.shop.lines);
        let ours = || self.run(&invoices, &format!("--input lines={} --input rates=rates.csv", cluster.uri(&topic)));
        let source = compare("Kafka source", count, ours, || {
            // The clock stops at the last message: finding the end and closing the client are only waits.
            let (start, mut read, mut time) = (Instant::now(), 0, None);
            cluster.consume(&topic, |_| {
                read += 1;
                time = (read == count).then(|| start.elapsed());
            });
            time.expect("it has read each line once").as_secs_f64()
        });

        let ours = || {
            let sink = cluster.uri(&cluster.topic(PARTITIONS));
            self.run(&lines, &format!("--input lines=lines.jsonl --output lines={sink}"))
        };
        self.run(&lines, "--input lines=lines.jsonl --output lines=rows");
        let rows = lines.read("rows");
        let rows: Vec<_> = rows.lines().collect();
        let sink = compare("Kafka sink", count, ours, || {
            let topic = cluster.topic(PARTITIONS);
            seconds(|| {
                let producer = cluster.producer(Some(&topic));
                producer.begin_transaction().unwrap();
                kafka::send(&producer, &topic, PARTITIONS, &rows);
                producer.commit_transaction(kafka::TIMEOUT).unwrap();
            })
        });
        json!({"source": source, "sink": sink})
    }

    fn http(&self) -> Value {
        let entries = entries();
        let batches: Vec<_> = entries.chunks(100).map(|batch| batch.join("\n")).collect();
        let (bare, singles) = (bare_handler(), &entries[..100_000]);
        let rate = |what, events, headers, bodies: &[String]| {
            let flood = |port| seconds(|| drop(post(port, headers, bodies, 128, Duration::ZERO)));
            compare(what, events, || self.serving(events, flood), || flood(bare))
        };
        let single = rate("HTTP, 1 a request", singles.len(), JSON, singles);
        let batched = rate("HTTP, 100 a request", entries.len(), JSON_LINES, &batches);

        let paced = |_| {
            let pace = Duration::from_micros(100);
            let mut waits = self.serving(singles.len(), |port| post(port, JSON, singles, 128, pace));
            waits.sort();
            [50, 99].map(|percent| waits[waits.len() * percent / 100].as_secs_f64() * 1e3)
        };
        let mut rounds: Vec<_> = (0..ROUNDS).map(paced).collect();
        rounds.sort_by(|[_, one], [_, other]| one.total_cmp(other));
        let [p50, p99] = rounds[ROUNDS / 2];
        eprintln!("HTTP at 10,000 a second: p50 {p50:.1} ms, p99 {p99:.1} ms; each round: {rounds:.1?}");
        json!({"single": single, "batched": batched, "p50_ms": p50, "p99_ms": p99})
    }

    /// Does `work` on a new run's port, and checks that the run's output then has its `events`.
    fn serving<T>(&self, events: usize, work: impl FnOnce(u16) -> T) -> T {
        let (app, port) = (Sandbox::new(self.binary).with_pipeline("ledger"), free_port());
        let input = format!("entries=http://127.0.0.1:{port}/events");
        let _running = app.start(&format!("run --state state --follow --input {input} --output balances=out"));
        Client::new(port).insist("POST /events", JSON, "{}");
        let result = work(port);
        assert_eq!(app.read("out").lines().count(), events);
        result
    }
}

/// Posts a body every `pace` over some connections, and gives the time from when each was due until its answer.
fn post(port: u16, headers: &str, bodies: &[String], connections: usize, pace: Duration) -> Vec<Duration> {
    // A paced load begins once its threads have.
    let start = Instant::now() + 1000 * pace;
    let connection = |first: usize| {
        let mut client = Client::new(port);
        let own = bodies.iter().enumerate().skip(first).step_by(connections);
        Vec::from_iter(own.map(|(index, body)| {
            let due = start + pace * index as u32;
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            assert_eq!(client.send("POST /events", headers, body).unwrap().status, 200);
            due.elapsed()
        }))
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..connections).map(|first| scope.spawn(move || connection(first))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    })
}

/// Starts a server that reads each body and does nothing with it, and returns its port.
fn bare_handler() -> u16 {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let port = listener.local_addr().unwrap().port();
    let listener = listener.tap_io(|stream| stream.set_nodelay(true).unwrap());
    let handler = |_: axum::body::Bytes| async { "{}\n" };
    std::thread::spawn(move || runtime.block_on(axum::serve(listener, handler.into_make_service()).into_future()));
    port
}

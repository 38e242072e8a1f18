//! Metrics, health checks, limits and back-pressure.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use harness::{Running, Sandbox, eventually};

use crate::{BINARY, RUN, pay, sandbox};

#[test]
fn status_check_names_what_needs_attention() {
    let (app, check) = (sandbox("first"), "status --state state --check --min-free-mib 0");
    pay(&app, 0..3);
    app.succeeds(RUN);
    app.succeeds(check);
    app.refuses(&format!("{check} --max-lag 2h"), &["`payments` from payments.csv is behind the clock by 2 hours"]);
    app.refuses("status --state state --check --min-free-mib 999999999999", &["the disk has"]);

    app.append("payments.csv", "not a payment\n");
    app.exits(3, RUN);
    app.exits(3, check);
    let case = app.rejects()[0]["id"].as_str().unwrap().to_owned();
    app.succeeds(&format!("rule {case} --state state --dismiss --by accounts --reason junk"));
    app.succeeds(check);
}

/// Starts a run that follows its sources and serves metrics. The function gets a path from it.
fn watched(app: &Sandbox, run: &str) -> (Running, impl Fn(&str) -> String + use<>) {
    let log = std::fs::File::create(app.path("log")).unwrap();
    let run = app.command(&format!("{run} --follow --metrics 0")).stderr(log).spawn().unwrap().into();
    eventually("the port is announced", || app.read("log").contains('\n'));
    let log = app.read("log");
    let address =
        log.strip_prefix("metrics on http://").and_then(|rest| rest.split_once('/')).expect(&log).0.to_owned();
    assert!(address.starts_with("127.0.0.1:"), "{address}");
    let get = move |path: &str| {
        let (mut connection, mut answer) = (TcpStream::connect(&address).unwrap(), String::new());
        write!(connection, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
        connection.read_to_string(&mut answer).unwrap();
        answer
    };
    (run, get)
}

#[test]
fn metrics_and_health_are_served_on_loopback() {
    let app = sandbox("first");
    pay(&app, 0..3);
    let (_run, get) = watched(&app, &format!("{RUN} --max-lag 1d"));
    eventually("the rows are counted", || get("/metrics").contains("\nsamewise_rows_total{output=\"receipts\"} 2\n"));
    assert!(get("/metrics").contains("\nsamewise_holds_progress_back{input=\"payments\"} 1\n"));
    let health = get("/health");
    assert!(health.contains(" 503 ") && health.contains("behind the clock"), "{health}");
}

#[test]
fn health_fails_while_a_connection_is_lost() {
    let app = sandbox("first");
    let (_run, get) =
        watched(&app, "run --state state --input payments=remote://bank --max-outage 0s --min-free-mib 0");
    assert!(get("/health").contains(" 200 "));
    app.write("down", "");
    eventually("the loss shows", || get("/health").contains(" 503 "));
    assert!(get("/health").contains("the bank: nobody answers"));
    assert!(get("/metrics").contains("\nsamewise_retrying 1\n"));
    let check = "status --state state --check --min-free-mib 0 --max-outage";
    app.refuses(&format!("{check} 0s"), &["the bank: nobody answers"]);
    app.succeeds(&format!("{check} 1h"));
    std::fs::remove_file(app.path("down")).unwrap();
    eventually("it is healthy again", || get("/health").contains(" 200 "));
}

#[test]
fn records_past_the_limits_are_refused_under_a_memory_cap() {
    let app = sandbox("first");
    let capped = |status| {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("ulimit -d 1500000 && exec \"$0\" {RUN}"), BINARY]);
        let output = command.env("PIPELINE", "first").current_dir(app.path(".")).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{message}");
        message
    };
    // A line of 64 GiB, which takes no room on the disk.
    std::fs::File::options().write(true).open(app.path("payments.csv")).unwrap().set_len(64 << 30).unwrap();
    assert!(capped(2).contains("over the limit of 4 MiB"));

    app.write("payments.csv", format!("{{\"id\":1,\"method\":{}\n", "{\"Card\":".repeat(200_000)));
    capped(3);
    assert_eq!(app.rejects()[0]["kind"], "malformed");
}

#[test]
fn a_stalled_sink_holds_the_sources_back() {
    let app = sandbox("first");
    pay(&app, 0..800_000);
    // Nothing reads the run's standard output.
    let mut run = app.start("run --state state --input payments=payments.csv --output receipts=/dev/stdout");
    let read = || {
        let io = std::fs::read_to_string(format!("/proc/{}/io", run.id())).unwrap();
        io.lines().next().unwrap().strip_prefix("rchar: ").unwrap().parse::<u64>().unwrap()
    };
    let is_asleep = || {
        let threads = std::fs::read_dir(format!("/proc/{}/task", run.id())).unwrap();
        threads
            .flat_map(|thread| std::fs::read_to_string(thread?.path().join("stat")))
            .all(|stat| stat.contains(") S "))
    };
    eventually("a commit is stored", || app.status()["summary"]["inputs"][0]["read"].as_u64() > Some(0));
    eventually("every thread waits", || (0..20).all(|_| is_asleep()));
    let size = |path: &std::path::Path| path.metadata().unwrap().len();
    assert!(read() - size(BINARY.as_ref()) < size(&app.path("payments.csv")) * 3 / 4);
    assert!(!run.has_ended());
}

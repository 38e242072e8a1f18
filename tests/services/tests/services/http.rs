use harness::{Running, Sandbox, Value, eventually, json, pick};
use servers::free_port;
use servers::http::{Answer, Client, JSON, JSON_LINES};
use servers::pg::Postgres;
use servers::shop::Shop;

use crate::{BINARY, counts, entry, ledger, trial};

fn serve(app: &Sandbox, port: u16, options: &str) -> Running {
    let at = format!("http://127.0.0.1:{port}");
    app.start(&format!(
        "run --state state --follow --input entries={at}/entries{options} --output balances={at}/balances{options} \
         --output entries=out"
    ))
}

fn rows(answer: Answer) -> Vec<Value> {
    assert_eq!(answer.status, 200, "{answer:?}");
    answer.body.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn each_event_gets_its_verdict_and_an_answer_survives_a_kill() {
    let (app, port) = (ledger(), free_port());
    let (running, mut client) = (serve(&app, port, ""), Client::new(port));
    let pretty = entry(1, "a/b c", 10).replace(',', ",\r\n");
    assert_eq!(rows(client.insist("POST /entries", JSON, &pretty)), [json!({"verdict": "accepted"})]);
    assert_eq!(app.rows("out").len(), 1);

    let batch = [entry(1, "a/b c", 10), String::new(), entry(1, "x", 1), "{".into(), entry(2, "a/b c", 5)].join("\n");
    let verdicts = rows(client.insist("POST /entries", JSON_LINES, &batch));
    drop(running);
    assert_eq!(
        pick(&verdicts, &["verdict", "kind"]),
        json!([["duplicate", null], ["set_aside", "conflict"], ["set_aside", "malformed"], ["accepted", null]])
    );
    assert!(app.rejects().iter().any(|case| case["id"] == verdicts[1]["case"]));

    let running = serve(&app, port, "");
    assert_eq!(rows(client.insist("GET /balances/a%2Fb%20c", JSON, ""))[0]["value"], 15);
    // One sender's rubbish must not stop the run for all.
    assert_eq!(rows(client.insist("POST /entries", JSON_LINES, &"rubbish\n".repeat(200))).len(), 200);
    rows(client.insist("POST /entries", JSON, &entry(3, "a/b c", -15)));
    assert_eq!(client.insist("GET /balances/a%2Fb%20c", JSON, "").status, 404);
    running.stops_with(3);
}

#[test]
fn a_batch_may_be_an_array_or_have_lost_its_line_ends() {
    let (app, port) = (ledger(), free_port());
    let (_running, mut client) = (serve(&app, port, ""), Client::new(port));
    let [accepted, duplicate] = ["accepted", "duplicate"].map(|verdict| json!({"verdict": verdict}));
    let pair = |id, between: &str| [entry(id, "a", 1), entry(id, "a", 1)].join(between);
    let array = format!("[\n  {}\n]", pair(1, ",\n  "));
    assert_eq!(rows(client.insist("POST /entries/", JSON, &array)), [json!([accepted, duplicate])]);
    for (id, headers, between) in [(2, JSON, "\n"), (3, JSON, ""), (4, JSON_LINES, "")] {
        assert!(rows(client.insist("POST /entries", headers, &pair(id, between))).iter().eq([&accepted, &duplicate]));
    }
    assert_eq!(client.insist("POST /entries", JSON, "[]").status, 400);
    assert_eq!(pick(&app.rows("out"), &["id"]), json!([[1], [2], [3], [4]]));
}

#[test]
fn first_events_on_event_time_are_held_and_late_ones_are_told() {
    let (shop, port) = (Shop::made_up(400), free_port());
    let app = shop.sandbox(BINARY, "lines");
    let _running = app.start(&format!("run --state state --follow --input lines=http://127.0.0.1:{port}/lines"));
    let mut client = Client::new(port);
    let verdicts: Vec<_> =
        [0, 399, 1].iter().flat_map(|index| rows(client.insist("POST /lines", JSON, &shop.lines[*index]))).collect();
    assert_eq!(
        pick(&verdicts, &["verdict", "kind"]),
        json!([["held", null], ["accepted", null], ["set_aside", "late"]])
    );
}

#[test]
fn bad_requests_are_refused_and_change_nothing() {
    let (app, port) = (ledger(), free_port());
    let (_running, mut client, event) = (serve(&app, port, ""), Client::new(port), entry(1, "a", 1));
    for (status, request, headers, body) in [
        (404, "POST /other", JSON, &*event),
        (405, "PUT /entries", JSON, &event),
        (405, "POST /balances/a", JSON, &event),
        (415, "POST /entries", "Host: 127.0.0.1\r\nContent-Type: text/plain\r\n", &event),
        (415, "POST /entries", &format!("{JSON}Content-Encoding: gzip\r\n"), &event),
        (403, "POST /entries", "Host: page.invalid\r\nContent-Type: application/json\r\n", &event),
        (400, "POST /entries", JSON, " \n"),
        (413, "POST /entries", JSON, &format!("{event}{}", " ".repeat(4 << 20))),
        (413, "POST /entries", JSON_LINES, &format!("{event}\n").repeat(10_001)),
    ] {
        assert_eq!(client.insist(request, headers, body).status, status, "{request} {headers}");
    }
    assert_eq!(rows(client.insist("POST /entries", JSON, &event)), [json!({"verdict": "accepted"})]);
    assert_eq!(counts(&app, "entries"), Some((1, 0)));
    let again = format!("run --state other --input entries=http://127.0.0.1:{port}/entries");
    app.refuses(&again, &["--follow"]);
    app.refuses(&format!("{again} --follow"), &["cannot listen"]);
}

#[test]
fn a_token_guards_events_and_views() {
    let (app, port) = (ledger(), free_port());
    app.write("token", "short");
    serve(&app, port, "?token_file=token").exits(2);
    app.write("token", "0123456789abcdef\n");
    let (_running, mut client) = (serve(&app, port, "?token_file=token"), Client::new(port));
    for (status, token) in [(401, ""), (401, "Bearer 0123456789abcde"), (200, "Bearer 0123456789abcdef")] {
        let headers = format!("{JSON}Authorization: {token}\r\n");
        assert_eq!(client.insist("POST /entries", &headers, &entry(1, "a", 1)).status, status);
        assert_eq!(client.insist("GET /balances/a", &headers, "").status, status);
    }
}

#[test]
fn a_stalled_sink_gives_429_and_loses_nothing_that_was_accepted() {
    let (server, app, port) = (Postgres::start(), ledger(), free_port());
    server.execute("CREATE TABLE copy (id int)");
    let input = format!("http://127.0.0.1:{port}/entries");
    let _running = app
        .start(&format!("run --state state --follow --input entries={input} --output entries={}", server.uri("copy")));
    rows(Client::new(port).insist("POST /entries", JSON, &entry(0, "a", 1)));
    let mut lock = server.connect().unwrap();
    lock.batch_execute("BEGIN; LOCK copy").unwrap();
    let post = |id| Client::new(port).send("POST /entries", JSON, &(" ".repeat(3 << 20) + &entry(id, "a", 1))).unwrap();
    let statuses: Vec<_> = std::thread::scope(|scope| {
        let posts: Vec<_> = (1..=12).map(|id| scope.spawn(move || post(id).status)).collect();
        // Only ten fit.
        eventually("two are turned away", || posts.iter().filter(|post| post.is_finished()).count() >= 2);
        lock.batch_execute("COMMIT").unwrap();
        posts.into_iter().map(|post| post.join().unwrap()).collect()
    });
    assert!(statuses.contains(&429) && statuses.iter().all(|status| [200, 429].contains(status)), "{statuses:?}");
    let accepted: Vec<_> = (1..).zip(statuses).filter(|(_, status)| *status == 200).map(|(id, _)| id).collect();
    assert_eq!(server.json("SELECT id FROM copy WHERE id > 0 ORDER BY id"), accepted);
    assert_eq!(post(13).status, 200);
}

#[test]
fn kills_change_no_invoice_for_a_client_that_retries() {
    assert_eq!(trial(&Shop::made_up(20_000)).http(), 1000);
}

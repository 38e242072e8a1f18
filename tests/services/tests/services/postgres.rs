use harness::{eventually, json, pick};
use servers::ENCODED_PASSWORD;
use servers::pg::{OUTBOX, Postgres};
use servers::shop::Shop;

use crate::{BINARY, balance, counts, entry, ledger, retrying, stored_text, trial};

pub fn insert(id: i64, amount: i64) -> String {
    format!("INSERT INTO outbox (id, event) VALUES ({id}, '{}');", entry(id, "a", amount))
}

pub fn outbox() -> (Postgres, String) {
    let server = Postgres::start();
    server.execute(OUTBOX);
    let run = format!("run --state state --input entries={}&payload=event --output balances=out", server.uri("outbox"));
    (server, run)
}

/// E5.
#[test]
fn a_row_that_commits_late_is_waited_for_and_one_rolled_back_is_not() {
    let ((server, run), app) = (outbox(), ledger());
    let mut slow = server.connect().unwrap();
    slow.batch_execute(&format!("BEGIN; {}", insert(1, 10))).unwrap();
    server.execute(&insert(2, 5));
    server.execute(&format!("BEGIN; {} ROLLBACK", insert(3, 100)));
    server.execute(&insert(4, 1));

    let mut running = app.start(&run);
    eventually("status shows the wait", || retrying(&app).contains("still open"));
    assert!(!running.has_ended());
    drop(running);
    let running = app.start(&run);
    slow.batch_execute("COMMIT").unwrap();
    running.exits(0);
    assert_eq!(pick(&app.rows("out"), &["value"]), json!([[10], [15], [16]]));
    assert_eq!(retrying(&app), "");
}

/// E6. A bad stretch stops the first run inside a transaction's rows, of which fifty at a time also share an id.
#[test]
fn rows_that_share_a_position_are_each_read_once() {
    let ((server, run), app) = (outbox(), ledger());
    server.execute(
        "INSERT INTO outbox (id, event)
         SELECT n / 50, CASE WHEN n < 100 OR n >= 5000
             THEN json_build_object('id', n, 'time', '2020-01-01', 'account', 'a', 'amount', 1)::text END
         FROM generate_series(0, 5999) n WHERE n < 50 OR n >= 100",
    );
    app.refuses(&run, &["would be set aside"]);
    assert_eq!(balance(&app), 50);
    app.exits(3, &format!("{run} --allow-many-rejects"));
    assert_eq!(balance(&app), 1050);
    assert_eq!(counts(&app, "entries"), Some((5950, 0)));
}

#[test]
fn a_lost_server_shows_in_status_and_the_password_shows_nowhere() {
    let ((server, run), app) = (outbox(), ledger());
    server.execute(&format!("CREATE TABLE copy (id int, amount int); {}", insert(1, 10)));
    let running = app.start(&format!("{run} --output entries={} --follow", server.uri("copy")));
    eventually("the first row is read", || balance(&app) == 10);
    let check = "status --state state --check --min-free-mib 0 --max-outage";
    app.succeeds(&format!("{check} 0s"));
    server.crash();
    eventually("status shows the outage", || retrying(&app).contains("table=outbox"));
    app.refuses(&format!("{check} 0s"), &["table=outbox"]);
    app.succeeds(&format!("{check} 1h"));
    let mut said = app.succeeds("status --state state").stdout + &app.exits(2, &run).stderr;
    assert!(said.contains("retrying    postgres://127.0.0.1") && said.contains("cannot connect"), "{said}");
    server.resume();
    server.execute(&insert(2, 5));
    eventually("both are back", || server.json("SELECT count(*) FROM copy") == [2] && retrying(&app).is_empty());
    said += &running.stops_with(0).stderr;

    let uri = server.uri("outbox");
    for mistake in [
        uri.clone(),
        uri.replace("?table=outbox", ""),
        format!("entries={}", uri.replace("://", ":/")),
        format!("entries={}", uri.replace("postgres://", "postgers://")),
        format!("entries={}", uri.replace("%2F", "/")),
        format!("entries={}", uri.replace(ENCODED_PASSWORD, "s3cret-but-wrong")),
        format!("entries={uri}&password=x&s3cret=y"),
    ] {
        said += &app.exits(2, &format!("run --state state --input {mistake}")).stderr;
    }
    assert!(said.contains("password authentication failed"), "{said}");
    said += &stored_text(&app);
    assert!(said.contains("table=outbox") && !said.contains("s3cret"));
}

#[test]
fn odd_names_and_text_stay_text() {
    let (server, app) = (Postgres::start(), ledger());
    let account = "tab\t, line\n, \\N, \\., 'quote' and \"é\"";
    server.execute(
        r#"CREATE SCHEMA "a b";
           CREATE TABLE "a b"."in""; DROP TABLE x; --" (
               "n""" int NOT NULL, "t x" xid8 NOT NULL DEFAULT pg_current_xact_id(),
               "ID" bigint, time timestamptz, account text, amount int);
           CREATE TABLE "out'""" (_id text, account text, "time" timestamptz, stored date DEFAULT '2000-01-01')"#,
    );
    let fill = r#"INSERT INTO "a b"."in""; DROP TABLE x; --" VALUES (1, DEFAULT, 7, '2020-01-01 01:00+01', $1, 3),
        (2, DEFAULT, 8, '2020-01-01 00:00Z', 'plain,"amount":1}', 3), (3, DEFAULT, 9, '2020-01-01 00:00Z', '', 3)"#;
    server.connect().unwrap().execute(fill, &[&account]).unwrap();
    let source = server.uri("in%22;%20DROP%20TABLE%20x;%20--&schema=a%20b&id=n%22&txid=t%20x");
    let run = format!("run --state state --input entries={source} --output entries={}", server.uri("out'%22"));

    let warnings = app.succeeds(&run).stderr;
    assert!(warnings.contains("no column `amount`") && warnings.contains("CREATE INDEX"), "{warnings}");
    let stored =
        server.json(r#"SELECT json_build_array(account, extract(epoch FROM time)::int, stored) FROM "out'""""#);
    assert_eq!(stored, [account, "plain,\"amount\":1}", ""].map(|text| json!([text, 1_577_836_800, "2000-01-01"])));

    let input = |table: &str| format!("run --state other --input entries={}", server.uri(table));
    server.execute("CREATE TABLE plain (id serial, event text)");
    app.refuses(&input("plain"), &["ADD txid xid8"]);
    app.refuses(&input("absent"), &["no table"]);
    server.execute("ALTER TABLE plain ADD txid xid8 NOT NULL DEFAULT '999999'; INSERT INTO plain (event) VALUES ('')");
    app.refuses(&input("plain"), &["no column for time", "payload="]);
    app.refuses(&input("plain&payload=event"), &["copied from another"]);
}

#[test]
fn rows_may_differ_in_their_fields_and_have_nested_values() {
    let (server, app) = (Postgres::start(), ledger());
    server.execute("CREATE TABLE copy (n serial, id int, notes jsonb DEFAULT '\"none\"')");
    let notes = [json!("none"), json!(["a\",\\", "}"]), json!([]), json!("none")];
    for (id, notes) in (0..).zip(&notes) {
        let field = if notes.is_array() { format!(r#"{{"notes":{notes},"#) } else { "{".to_owned() };
        app.append("in", entry(id, "a", 1).replace('{', &field) + "\n");
    }
    app.succeeds(&format!("run --state state --input entries=in --output entries={}", server.uri("copy")));
    assert_eq!(server.json("SELECT notes FROM copy WHERE id = n - 1 ORDER BY n"), notes);
}

/// E2 and E9, at a table.
#[test]
fn a_view_is_upserted_and_a_table_with_other_rows_is_refused() {
    let (server, app) = (Postgres::start(), ledger());
    server.execute("CREATE TABLE balances (key text PRIMARY KEY, value int); CREATE TABLE used AS SELECT 1 AS id");
    let table = || server.json("SELECT json_object_agg(key, value) FROM balances").remove(0);
    let run = |state: &str, file: &str| {
        format!("run --state {state} --input entries={file} --output balances={}", server.uri("balances&key=key"))
    };
    app.write("first", [entry(1, "a", 1), entry(2, "b", 2), entry(3, "a", 4)].join("\n"));
    app.write("second", [entry(4, "b", -2), entry(5, "c", 7), entry(6, "a", 1)].join("\n"));
    app.write("other", [entry(7, "b", -2), entry(8, "c", 7), entry(9, "a", 2)].join("\n"));
    app.succeeds(&run("state", "first"));
    assert_eq!(table(), json!({"a": 5, "b": 2}));
    std::fs::create_dir(app.path("restored")).unwrap();
    std::fs::copy(app.path("state/journal.sqlite"), app.path("restored/journal.sqlite")).unwrap();
    app.succeeds(&run("state", "second"));

    app.refuses(&run("new", "first"), &["another state folder"]);
    app.refuses(&run("restored", "other"), &["has not emitted"]);
    app.succeeds("run --state restored --input entries=other");
    app.refuses(&run("restored", "other"), &["other rows"]);
    app.refuses(&format!("run --state state --output entries={}", server.uri("used")), &["did not come from"]);
    assert_eq!(table(), json!({"a": 6, "c": 7}));
}

#[test]
fn a_reference_table_gives_its_new_rows_when_it_changes() {
    let (server, app) = (Postgres::start(), Shop::made_up(40).sandbox(BINARY, "invoices"));
    server.execute("CREATE TABLE rates AS SELECT date '2010-12-01' AS date, 0.8 AS gbp");
    let run = format!("run --state state --input lines=lines.jsonl --input rates={}", server.uri("rates&every=0.05"));
    app.succeeds(&run);
    let epochs = app.status()["epochs"].as_u64();
    let running = app.start(&format!("{run} --follow"));
    eventually("the run is under way", || app.status()["epochs"].as_u64() > epochs);
    let reads =
        || server.json("SELECT pid FROM pg_stat_activity WHERE query LIKE '%rates%ORDER BY 1' AND state = 'idle'");
    eventually("the table is being read", || !reads().is_empty());
    server.execute("INSERT INTO rates VALUES ('2010-12-02', 0.9)");
    eventually("the new rate is read", || counts(&app, "rates") != Some((1, 0)));
    running.stops_with(0);
    app.succeeds(&format!("{run} --output invoices=out --final"));
    assert_eq!(counts(&app, "rates"), Some((2, 0)));
    assert_eq!(pick(&app.rows("out"), &["rate_date"]), json!([["2010-12-01"], ["2010-12-01"]]));
}

#[test]
fn kills_crashes_and_concurrent_writers_change_no_invoice() {
    assert_eq!(trial(&Shop::made_up(20_000)).postgres(), 1000);
}

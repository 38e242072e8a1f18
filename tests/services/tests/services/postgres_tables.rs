//! Tables and URIs as people have them.

use harness::json;
use servers::pg::Postgres;
use servers::{ENCODED_PASSWORD, free_port};

use crate::postgres::{insert, outbox};
use crate::{balance, entry, ledger, timed};

#[test]
fn a_truncated_table_is_refused_with_two_remedies_that_work() {
    let (server, app) = (Postgres::start(), ledger());
    server.execute("CREATE TABLE copy (id int)");
    let run = format!("run --state state --input entries=in --output entries={}", server.uri("copy"));
    app.write("in", entry(1, "a", 1) + "\n");
    app.succeeds(&run);
    for (id, remedy, ids) in [(2, "DELETE", json!([1, 2])), (3, "UPDATE", json!([3]))] {
        server.execute("VACUUM FULL copy");
        app.succeeds(&run);
        server.execute("TRUNCATE copy");
        app.append("in", entry(id, "a", 1) + "\n");
        let message = app.exits(2, &run).stderr;
        server.execute(message.lines().find(|line| line.trim().starts_with(remedy)).expect(&message));
        app.succeeds(&run);
        assert_eq!(server.json("SELECT json_agg(id ORDER BY id) FROM copy"), [ids]);
    }
}

#[test]
fn a_value_s_fields_go_to_columns_and_refusals_name_their_remedy() {
    let (server, app) = (Postgres::start(), timed());
    server.execute(
        "CREATE TABLE flat (key text, id int, time timestamptz, account text, amount int);
         CREATE TABLE keyed (key text PRIMARY KEY); CREATE TABLE numbered (key int)",
    );
    app.write("in", [entry(1, "a", 1), entry(2, "b", 2), entry(3, "a", 4), entry(4, "b", 0)].join("\n"));
    app.succeeds("run --state state --input entries=in --final");
    let run = |table: &str| format!("run --state state --output latest={}", server.uri(table));
    app.refuses(&run("keyed"), &["duplicate key", "key=COLUMN"]);
    app.refuses(&run("numbered"), &["invalid input syntax", "column key"]);
    app.refuses(&run("flat&key=key"), &[r#"CREATE UNIQUE INDEX ON "public"."flat" ("key")"#]);
    server.execute("CREATE UNIQUE INDEX ON flat (key)");
    let warnings = app.succeeds(&run("flat&key=key")).stderr;
    assert_eq!(server.json("SELECT json_build_array(key, id, amount) FROM flat"), [json!(["a", 3, 4])]);
    assert!(!warnings.contains("left out"), "{warnings}");
}

#[test]
fn the_server_may_be_named_as_for_psql() {
    let ((server, _), app) = (outbox(), ledger());
    server.execute(&insert(1, 10));
    let (login, port) = (format!("postgres://tests:{ENCODED_PASSWORD}@"), server.port);
    let run = |place: &str| {
        format!("run --state state --output balances=out --input entries={login}{place}table=outbox&payload=event")
    };
    let options = "application_name=billing&connect_timeout=5&options=-c%20search_path%3Dpublic";
    app.succeeds(&run(&format!("localhost:{}?host=127.0.0.1&port={port}&dbname=postgres&{options}&", free_port())));
    server.execute(&insert(2, 5));
    let variables = [("PGHOST", "127.0.0.1"), ("PGPORT", &port.to_string()), ("PGDATABASE", "postgres")];
    assert!(app.command(&run("?")).envs(variables).output().unwrap().status.success());
    assert_eq!(balance(&app), 15);
    let strict = app.command(&run("?")).envs(variables).env("PGSSLMODE", "verify-full").output().unwrap().stderr;
    let strict = String::from_utf8(strict).unwrap();
    assert!(strict.contains(&format!("127.0.0.1:{port}")) && strict.contains("UnknownIssuer"), "{strict}");

    server.execute("ALTER TABLE outbox ALTER txid DROP NOT NULL; UPDATE outbox SET txid = NULL WHERE id = 1");
    let plain = run(&format!("127.0.0.1:{port}/postgres?"));
    server.execute(app.exits(2, &plain).stderr.split_once("Run: ").unwrap().1);
    app.succeeds(&plain);
}

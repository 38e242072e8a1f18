use harness::{json, pick};

use crate::{billed, sandbox};

#[test]
fn the_same_values_agree_however_the_other_system_writes_and_orders_them() {
    let app = billed();
    app.write("old.csv", "Order No;total;clerk\ne;1500.00;x\nd;1.0;y\nb;900;x\n\"a\";45;\n".replace("Order No", "No"));
    let text = app.succeeds("parity --state state --against bills=old.csv --key order --rename No=order").stdout;
    assert!(text.contains("only old.csv has them: clerk") && text.ends_with("no row differs\n"), "{text}");

    app.write("old.jsonl", r#"{"start":"1970-01-01 01:00:00+01:00","value":5066.0,"key":""}"#);
    app.succeeds("parity --state state --against days=old.jsonl --key start");
    app.succeeds("parity --state state --against bills=bills.jsonl --key _id");
}

#[test]
fn wrong_missing_extra_and_repeated_rows_are_each_named() {
    let app = billed();
    app.write("old.csv", "order,total\na,45\nb,90\nc,1\na,45\ne,01500\n");
    let report = app.exits(1, "parity --state state --against bills=old.csv --key order --json").json();
    let brief =
        |change: &harness::Value| json!([change["change"], change["before"]["order"], change["after"]["order"]]);
    let mut listed: Vec<_> = report[..report.len() - 1].iter().map(brief).collect();
    listed.sort_by_key(ToString::to_string);
    let expected = json!([
        ["added", null, "d"],
        ["changed", "b", "b"],
        ["changed", "e", "e"],
        ["removed", "a", null],
        ["removed", "c", null]
    ]);
    assert_eq!(json!(listed), expected);

    let report = app.exits(1, "parity --state state --against bills=old.csv --key order --ignore total --json").json();
    let tallies = report.last().unwrap()["summary"]["outputs"].as_array().unwrap();
    assert_eq!(pick(tallies, &["added", "removed", "changed"]), json!([[1, 2, 0]]));
}

#[test]
fn a_field_that_only_some_of_their_rows_lack_is_still_compared() {
    let app = billed();
    let rows = [
        json!({"order":"a"}),
        json!({"order":"b","total":900}),
        json!({"order":"d","total":1}),
        json!({"order":"e","total":1500}),
    ];
    app.write("old.jsonl", rows.map(|row| format!("{row}\n")).concat());
    let report = app.exits(1, "parity --state state --against bills=old.jsonl --key order --json").json();
    assert_eq!((report.len(), &report[0]["fields"]), (2, &json!([{ "field": "total", "after": 45 }])));
}

#[test]
fn a_wrong_key_or_an_unreadable_row_is_refused() {
    let app = billed();
    app.write("old.csv", "number,total\na,45\n");
    app.refuses(
        "parity --state state --against bills=old.csv --key order",
        &["old.csv has no field `order`", "number, total"],
    );
    app.write("old.csv", "order,total\na,45\nb,900,7\n");
    app.refuses("parity --state state --against bills=old.csv --key order", &["line 3 of old.csv", "3 cells"]);
    app.refuses("parity --state state --against bils=old.csv --key order", &["no output `bils`"]);
    sandbox("billing").refuses("parity --state state --against bills=old.csv", &["--key"]);
}

#[test]
fn a_space_after_each_separator_is_no_difference() {
    let app = billed();
    app.write("old.csv", "total, order\n45, a\n900, \"b\"\n1, d\n1500, e\n");
    app.succeeds("parity --state state --against bills=old.csv --key order");
}

//! Files as people save them: each gives the clean file's result, or stops and names the option that settles it.

use harness::{Sandbox, json, pick};

use crate::{PROMPT, sandbox};

fn run(options: &str) -> String {
    PROMPT.replace("events.csv", &format!("events.csv{options}")) + " --final"
}

fn with_file(content: impl AsRef<[u8]>) -> Sandbox {
    let app = sandbox("prompt");
    app.write("events.csv", content);
    app
}

fn with_cell(column: &str, cell: &str) -> Sandbox {
    match column {
        "time" => with_file(format!("id;time\na;{cell}\n")),
        _ => with_file(format!("id;time;{column}\na;2024-02-01;{cell}\n")),
    }
}

#[test]
fn a_spelling_that_leaves_no_doubt_needs_no_option() {
    let cells = [
        ("time", "2024/02/01 8:26", json!("2024-02-01T08:26:00Z")),
        ("time", "1 Feb 2024 12:05 AM", json!("2024-02-01T00:05:00Z")),
        ("time", "February 1, 2024 1:05:09 pm", json!("2024-02-01T13:05:09Z")),
        ("time", "Thu, 01-FEB-2024 10:00:00 +0100", json!("2024-02-01T09:00:00Z")),
        ("exact", "1,234.50", json!("1234.50")),
        ("exact", "(2.5)", json!("-2.5")),
        ("exact", "−1 234", json!("-1234")),
        ("value", "12.0", json!(12)),
        ("value", "1.2E+01", json!(12)),
        ("value", "1,234,567-", json!(-1_234_567)),
    ];
    for (column, cell, value) in cells {
        let app = with_cell(column, cell);
        app.succeeds(&run(""));
        assert_eq!(app.rows("events.out")[0][column], value, "{cell}");
    }
}

#[test]
fn a_doubtful_value_stops_the_run_until_an_option_settles_it() {
    let cells = [
        ("time", "01/02/2024", "", "dates=dmy", "?dates=dmy", json!("2024-02-01T00:00:00Z")),
        ("time", "1/2/2024 9:30", "", "dates=mdy", "?dates=mdy", json!("2024-01-02T09:30:00Z")),
        ("time", "12/31/2024", "?dates=dmy", "dates=mdy", "?dates=mdy", json!("2024-12-31T00:00:00Z")),
        ("time", "31.12.99", "?dates=dmy", "century=", "?dates=dmy&century=1950", json!("1999-12-31T00:00:00Z")),
        ("time", "1-Feb-24", "", "century=", "?century=1950", json!("2024-02-01T00:00:00Z")),
        ("exact", "2,55", "", "decimal=comma", "?decimal=comma", json!("2.55")),
        ("exact", "1.234,5", "", "decimal=comma", "?decimal=comma", json!("1234.5")),
        ("exact", "1,234", "", "decimal=point", "?decimal=point", json!("1234")),
        ("exact", "2.55", "?decimal=comma", "decimal=point", "", json!("2.55")),
        ("float", "0,125", "", "decimal=comma", "?decimal=comma", json!(0.125)),
        ("value", "1.000", "", "decimal=comma", "?decimal=comma", json!(1000)),
    ];
    for (column, cell, first, advice, second, value) in cells {
        let app = with_cell(column, cell);
        app.refuses(&run(first), &["line 2", cell, advice]);
        app.succeeds(&run(second));
        assert_eq!(pick(&app.rows("events.out"), &[column]), json!([[value]]), "{cell}");
        app.succeeds("replay --state state");
    }
}

#[test]
fn thousands_beside_a_decimal_comma_are_not_misread_and_text_is_left_alone() {
    for options in ["?decimal=comma", "?decimal=comma&dates=dmy"] {
        let app = with_file("id;time;key;exact\na;2024-02-01;1.234;1.234\nb;2024-02-02;01/02/2024;2,5\n");
        app.refuses(&run(""), &["line 3", "decimal=comma"]);
        app.succeeds(&run(options));
        assert_eq!(pick(&app.rows("events.out"), &["key", "exact"]), json!([["1.234", "1234"], ["01/02/2024", "2.5"]]));
    }
}

#[test]
fn a_stray_spelling_or_a_broken_value_is_set_aside() {
    let rows = ["2024-02-01;2.55;1", "2024-02-01;2,55;1", "01/02/2024;1;1", "2024/02/30;1;1", "2024-02-01;1,23,4;1"];
    let rows = rows.into_iter().chain(["2024-02-01;1;1.23457E+11"]).chain(["2024-02-01;1;1"; 5]);
    let rows: String = rows.enumerate().map(|(id, row)| format!("{id};{row}\n")).collect();
    let app = with_file("id;time;exact;value\n".to_owned() + &rows);
    app.exits(3, &run(""));
    let lines: Vec<_> = app.rejects().iter().map(|reject| reject["record"]["line"].clone()).collect();
    assert_eq!((json!(lines), app.rows("events.out").len()), (json!([3, 4, 5, 6, 7]), 6));
}

#[test]
fn a_legacy_encoding_is_asked_for_and_a_marked_one_is_not() {
    let app = with_file(b"id,time,key\na,2024-02-01,plain\nb,2024-02-02,caf\xE9 \x80\n");
    app.refuses(&run(""), &["line 3", "caf\\xe9", "encoding=windows-1252"]);
    app.refuses(&run("?encoding=klingon"), &["no encoding `klingon`"]);
    app.refuses(&run("?encodng=gbk"), &["unknown field `encodng`", "`encoding`"]);
    app.succeeds(&run("?encoding=windows-1252"));
    assert_eq!(pick(&app.rows("events.out"), &["key"]), json!([["plain"], ["café €"]]));

    let text = "\u{FEFF}id\ttime\tkey\r\na\t2024-02-01\t日本\r\n";
    let app = with_file(text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    app.succeeds(&run(""));
    assert_eq!(pick(&app.rows("events.out"), &["key"]), json!([["日本"]]));

    let app = with_file(b"id,time,key\na,2024-02-01,\x93\xFA\nb,2024-02-02,\x93\n");
    app.exits(3, &run("?encoding=shift_jis"));
    assert_eq!((pick(&app.rows("events.out"), &["key"]), app.rejects().len()), (json!([["日"]]), 1));
}

#[test]
fn spaces_after_separators_and_old_line_ends_are_not_data() {
    let files = [
        ("id, time, key\na, 2024-02-01, \"x, y\"\nb, 2024-02-02, z\n", ""),
        ("id,time,key\na,2024-02-01,\"x, y\"\nb,2024-02-02, z \n", "?spaces=trim"),
        ("| id | time | key |\n| a | 2024-02-01 | x, y |\n| b | 2024-02-02 | z |\n", ""),
        ("id,time,key\ra,2024-02-01,\"x, y\"\rb,2024-02-02,z\r", ""),
    ];
    for (file, options) in files {
        let app = with_file(file);
        app.succeeds(&run(options));
        assert_eq!(pick(&app.rows("events.out"), &["key"]), json!([["x, y"], ["z"]]), "{file}");
    }
}

/// Python's `csv` module writes these on Windows, unless its file is opened with `newline=""`.
#[test]
fn a_doubled_carriage_return_is_no_part_of_the_last_cell() {
    let app = with_file("id,time,key\r\r\na,2024-02-01,z\r\r\nb,2024-02-02,\"x, y\"\r\r\n");
    app.succeeds(&run(""));
    assert_eq!(pick(&app.rows("events.out"), &["key"]), json!([["z"], ["x, y"]]));
}

#[test]
fn lines_may_end_in_carriage_returns_though_the_file_has_a_line_feed() {
    let files = [
        ("id,time,key,notes\ra,2024-02-01,x,\rb,2024-02-02,z,\n", "x"),
        ("id,time,key,\"any\nnotes\"\ra,2024-02-01,\"x\ny\",\rb,2024-02-02,z,\r", "x\ny"),
    ];
    for (file, key) in files {
        let app = with_file(file);
        app.succeeds(&run(""));
        assert_eq!(pick(&app.rows("events.out"), &["key"]), json!([[key], ["z"]]), "{file:?}");
    }
}

#[test]
fn json_lines_may_spell_dates_and_numbers_as_cells_do() {
    let app = with_file(
        r#"{"id":"a","time":"1 Feb 2024 8:26 PM","value":"12","exact":"1,234.50","key":"1.0"}
{"id":"b","time":"2024/02/02","value":12.0,"exact":12345678901234567.891,"float":0.10000000000000001}
{"id":"c","time":"2024-02-02","value":1.5}
{"id":"d","time":"02/02/2024"}
{"id":"e","time":"2024-02-02","key":17850.0}
{"id":"f","time":"2024-02-02","float":"NaN"}"#,
    );
    app.exits(3, &run(""));
    assert_eq!(
        pick(&app.rows("events.out"), &["time", "value", "exact", "key", "float"]),
        json!([
            ["2024-02-01T20:26:00Z", 12, "1234.50", "1.0", null],
            ["2024-02-02T00:00:00Z", 12, "12345678901234567.891", "", 0.1]
        ])
    );
    let reasons = pick(&app.rejects(), &["reason"]).to_string();
    for words in ["value: `1.5` is not a whole", "?dates=dmy", "key: invalid type", "float: invalid type"] {
        assert!(reasons.contains(words), "{reasons}");
    }
}

#[test]
fn options_settle_the_text_in_json_lines_and_leave_its_numbers_alone() {
    let app = with_file(
        r#"{"id":"a","time":"2024-02-01","exact":"1.234","value":1.000}
{"id":"b","time":"02/02/2024","exact":1.234,"value":"1.000"}"#,
    );
    app.refuses(&run("?decimal=comma"), &["line 2", "02/02/2024", "dates=dmy"]);
    app.succeeds(&run("?decimal=comma&dates=dmy"));
    assert_eq!(pick(&app.rows("events.out"), &["exact", "value"]), json!([["1234", 1], ["1.234", 1000]]));
    app.succeeds("replay --state state");
}

#[test]
fn a_json_number_gives_a_decimal_its_last_zeros_at_any_depth() {
    let parts = r#""parts":[{"Fee":1.00},{"Weighed":{"price":2.10,"kilos":0.50}}]"#;
    // Flat lines are cut by a pattern, and one with a number as text is read field by field.
    let rests = [r#""rank":0"#, r#""rank":0"#, r#""rank":0"#, parts, &format!(r#"{parts},"float":"0.5""#)];
    let line = |(id, rest)| format!(r#"{{"id":"{id}","time":"{}","exact":30.50,{rest}}}"#, harness::at(id)) + "\n";
    let app = sandbox("prompt");
    app.write("events.csv", (0..).zip(rests).map(line).collect::<String>());
    app.succeeds(&format!("{PROMPT} --final"));
    let (flat, parts) =
        (json!(["30.50", null, null]), json!([{"Fee": "1.00"}, {"Weighed": {"price": "2.10", "kilos": 0.5}}]));
    assert_eq!(
        pick(&app.rows("events.out"), &["exact", "parts", "float"]),
        json!([flat, flat, flat, ["30.50", parts, null], ["30.50", parts, 0.5]])
    );
}

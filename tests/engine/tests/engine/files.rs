//! Reading CSV and JSON Lines files.

use harness::{at, json, pick};
use itertools::Itertools;
use rand::prelude::*;

use crate::{HEADER, PROMPT, row, sandbox};

/// Scenario A1.
#[test]
fn bytes_that_are_no_record_are_set_aside_and_their_neighbours_count() {
    let json_row = |id, seconds| format!("{}\n", json!({"id": id, "time": at(seconds)}));
    let files = [(HEADER.to_owned() + &row("a", 1, "", 0), row("b", 2, "", 0)), (json_row("a", 1), json_row("b", 2))];
    for (before, after) in files {
        let app = sandbox("prompt");
        app.write("events.csv", [before.as_bytes(), b"\xFF\x00\n", after.as_bytes()].concat());
        app.exits(3, PROMPT);
        app.succeeds(&format!("{PROMPT} --final"));
        assert_eq!(pick(&app.rows("counts.out"), &["value"]), json!([[2]]));
        let rejects = app.rejects();
        assert_eq!(pick(&rejects, &["kind", "reason"]), json!([["malformed", "it is not UTF-8 text"]]));
        let position = pick(&[rejects[0]["record"].clone()], &["hex", "source", "line", "offset"]);
        assert_eq!(position, json!([["ff00", "events.csv", before.lines().count() + 1, before.len()]]));
        app.succeeds("replay --state state");
    }
}

#[test]
fn each_bad_row_names_its_cause_and_spares_the_rows_after_it() {
    let bad = [
        ("x,yesterday,k,1,0\n".to_owned(), "time: `yesterday` is not a time"),
        (format!("x,{},k,1.5,0\n", at(1)), "value: `1.5` is not a whole number"),
        (format!("x,{},k\n", at(1)), "it has 3 cells, but the header has 5"),
        (format!("x,{},k,1,000,7\n", at(1)), "it has 6 cells, but the header has 5"),
        (format!("x,{},\"never closed,1,0\n", at(1)), "a quote opens a cell and does not close it"),
        (row("x", 1, "invalid", 0), "the key is invalid"),
    ];
    for (bad, reason) in bad {
        let app = sandbox("prompt");
        app.append("events.csv", bad + &row("a", 2, "12\" ruler", 0) + &row("b", 3, "\"one, two\"", 0));
        app.exits(3, &format!("{PROMPT} --final"));
        assert_eq!(pick(&app.rows("events.out"), &["key"]), json!([["12\" ruler"], ["one, two"]]), "{reason}");
        let rejects = app.rejects();
        assert!(rejects.len() == 1 && rejects[0]["reason"].as_str().unwrap().starts_with(reason), "{rejects:?}");
    }
}

#[test]
fn cells_come_back_as_the_csv_crate_wrote_them_across_chunks() {
    for (seed, delimiter, terminator) in [(0, b',', csv::Terminator::Any(b'\n')), (1, b';', csv::Terminator::CRLF)] {
        let random = &mut StdRng::seed_from_u64(seed);
        let mut text = |length| {
            (0..random.random_range(0..length)).map(|_| "ab ,;\"\n\ré".chars().choose(random).unwrap()).collect()
        };
        let keys: Vec<String> = (0..4000).map(|index| text(if index % 4 == 0 { 4000 } else { 8 })).collect();
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).terminator(terminator).from_writer(vec![]);
        writer.write_record(["id", "time", "key"]).unwrap();
        for (index, key) in (0..).zip(&keys) {
            writer.write_record([&index.to_string(), &at(index), key]).unwrap();
        }
        let app = sandbox("prompt");
        app.write("events.csv", writer.into_inner().unwrap());
        app.succeeds(&format!("{PROMPT} --final"));
        assert!(app.rows("events.out").iter().map(|row| row["key"].as_str().unwrap()).eq(&keys), "seed {seed}");
    }
}

#[test]
fn a_file_as_a_spreadsheet_saves_it_gives_the_clean_result() {
    let [clean, saved] = [sandbox("prompt"), sandbox("prompt")];
    clean.append("events.csv", row("a", 1, "k", 7) + &row("b", 2, "k", 8));
    let text = "\u{FEFF}Events, March;;\r\n\r\n VALUE ;Key;Notes;ID;Time;\r\n7;k;x;a;1970-01-01 00:00:01;\r\n;;;;;\r\n 8 ;k;;b;1970-01-01T01:00:02+01:00";
    saved.write("events.csv", text);
    for app in [&clean, &saved] {
        app.succeeds(&format!("{PROMPT} --final"));
    }
    assert_eq!((saved.read("events.out"), clean.rows("events.out").len()), (clean.read("events.out"), 2));
}

#[test]
fn numbers_keep_every_digit_and_every_bit() {
    let (exact, float) = ("12345678901234567.891", 1.0 / 9.0);
    let csv = format!("id,time,exact,float\na,{},{exact},\nb,{},,{float}\n", at(1), at(2));
    let json = format!(
        "{{\"id\":\"a\",\"time\":\"{}\",\"exact\":{exact}}}\n{}\n",
        at(1),
        json!({"id": "b", "time": at(2), "float": float})
    );
    for file in [csv, json] {
        let app = sandbox("prompt");
        app.write("events.csv", file);
        app.succeeds(&format!("{PROMPT} --final"));
        assert_eq!(pick(&app.rows("events.out"), &["exact", "float"]), json!([[exact, null], [null, float]]));
    }
}

#[test]
fn a_missing_file_column_or_name_is_refused_before_anything_is_written() {
    let app = sandbox("prompt");
    app.write("short.csv", "id,when\n");
    app.write("twice.csv", "id,time,time\n");
    app.write("array.json", "[\n  {\n    \"id\": \"a\"\n  }\n]\n");
    app.write("compact.json", "[{\"id\": \"a\"},\n{\"id\": \"b\"}]\n");
    app.write("wide.csv", HEADER.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
    app.write("packed.csv", b"BZh91AY&SY\n{");
    let mistakes: [(&str, &[&str]); 10] = [
        ("--input events=compact.json", &["a JSON array"]),
        ("--input events=wide.csv", &["encoding=utf-16be"]),
        ("--input events=packed.csv", &["bzip2", "decompress it"]),
        ("--input events=array.json", &["a JSON array", "one object a line"]),
        ("--input events=nowhere.csv", &["nowhere.csv", "No such file"]),
        ("--input events=short.csv", &["no column time", "id, when"]),
        ("--input events=twice.csv", &["`time` more than once"]),
        ("--input event=events.csv", &["no input `event`", "events"]),
        ("--input events=events.csv --output count=other.out", &["no output `count`", "counts, events"]),
        ("", &["`events` has no source", "--input events="]),
    ];
    for (arguments, words) in mistakes {
        app.refuses(&format!("run --state state --output events=events.out {arguments}"), words);
        assert!(!app.path("state").exists() && !app.path("events.out").exists(), "{arguments}");
    }
}

/// Scenario E8.
#[test]
fn a_replaced_or_truncated_file_is_noticed_and_read_from_its_start() {
    let first = [HEADER, &row("a", 1, "", 0), &row("b", 2, "", 0)].concat();
    let same_length = [HEADER, &row("c", 3, "", 0), &row("d", 4, "", 0)].concat();
    let longer = same_length.clone() + &row("e", 5, "", 0);
    let shorter = [HEADER, &row("c", 3, "", 0)].concat();
    for (second, ids) in [(same_length, "abcd"), (longer, "abcde"), (shorter, "abc")] {
        let app = sandbox("prompt");
        app.write("events.csv", &first);
        app.succeeds(PROMPT);
        app.write("events.csv", second);
        assert!(app.succeeds(&format!("{PROMPT} --final")).stderr.contains("replaced or changed"));
        assert_eq!(app.rows("events.out").iter().map(|row| row["id"].as_str().unwrap()).join(""), ids);
    }
}

/// Scenario E8.
#[test]
fn a_change_far_into_a_file_is_noticed_though_its_start_and_its_length_are_the_same() {
    let app = sandbox("prompt");
    let start: String = (0..1000).map(|second| row(&second.to_string(), second, "", 0)).collect();
    for last in ["old", "new"] {
        app.write("events.csv", [HEADER, &start, &row(last, 1000, "", 0)].concat());
        app.succeeds(PROMPT);
    }
    app.succeeds(&format!("{PROMPT} --final"));
    assert_eq!(pick(&app.rows("events.out")[999..], &["id"]), json!([["999"], ["new"], ["old"]]));
}

/// Scenario E8.
#[test]
fn a_rotated_file_is_resumed_under_its_new_name() {
    let app = sandbox("prompt");
    app.append("events.csv", row("a", 1, "", 0) + &row("b", 9000, "", 0));
    app.succeeds(PROMPT);
    app.append("events.csv", row("c", 9001, "", 0));
    std::fs::rename(app.path("events.csv"), app.path("events.1.csv")).unwrap();
    assert_eq!(app.succeeds(&format!("{} --json", PROMPT.replace("events.csv", "events.1.csv"))).json()[0]["read"], 1);
    app.write("events.csv", HEADER.to_owned() + &row("d", 9002, "", 0));
    app.succeeds(&format!("{PROMPT} --final"));
    assert_eq!(pick(&app.rows("events.out"), &["id"]), json!([["a"], ["b"], ["c"], ["d"]]));
}

#[test]
fn a_last_line_that_turns_out_to_have_been_cut_short_is_a_conflict() {
    let app = sandbox("prompt");
    app.write("events.csv", format!("id,time,value\na,{},12", at(1)));
    app.succeeds(PROMPT);
    app.append("events.csv", "34\n");
    app.exits(3, PROMPT);
    assert_eq!(pick(&app.rejects(), &["kind"]), json!([["conflict"]]));
}

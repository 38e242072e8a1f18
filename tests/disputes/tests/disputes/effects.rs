//! Disputes about what was sent, answered and ruled.

use harness::{Sandbox, Value, json, pick};

use crate::explain::{explain, ids};
use crate::{events, sandbox};

const RUN: &str = "run --state state --input documents=documents.csv --effects-from 1970-01-01 --output old=old.jsonl";
const SIGNED: &str = "--state state --by accounts --reason checked";

/// A run that leaves `lost` and `smudged` to a person.
fn sent() -> Sandbox {
    let app = sandbox("sending");
    let documents = [("ok", "", 10), ("bad1", "error", 20), ("twice", "exists", 30), ("big", "", 200)];
    let more = [("bad2", "error", 40), ("lost", "lost", 50), ("smudged", "", 0)];
    let rows =
        (0..).zip(documents.into_iter().chain(more)).map(|(second, (id, fate, amount))| (id, second, fate, amount));
    app.write("documents.csv", events(rows));
    app.exits(3, &format!("{RUN} --through 1970-01-02"));
    assert_eq!(app.read("calls.log").lines().count(), 6);
    app
}

fn rule(app: &Sandbox, document: &str, verdict: &str) {
    let cases = app.succeeds("review --state state --json").json();
    let case = cases.iter().find(|case| case["evidence"].to_string().contains(document)).unwrap();
    app.succeeds(&format!("rule {} {verdict} {SIGNED}", case["id"].as_str().unwrap()));
}

fn counts(report: &[Value]) -> Value {
    let tallies = report.last().unwrap()["summary"]["outputs"].as_array().unwrap();
    let tally = tallies.iter().find(|tally| tally["output"] == "(requests of authority)").unwrap();
    ["before", "after", "added", "removed"].iter().map(|count| tally[count].clone()).collect()
}

/// C11.
#[test]
fn parity_names_exactly_the_documents_whose_hard_error_the_old_path_took_as_sent() {
    let report = sent().exits(1, "parity --state state --against new=old.jsonl --key document --json").json();
    let (_, changes) = report.split_last().unwrap();
    let mut named: Vec<_> = changes.iter().map(|change| change["after"]["document"].as_str().unwrap()).collect();
    named.sort_unstable();
    assert_eq!(named, ["bad1", "bad2"]);
    assert!(
        changes.iter().all(|change| change["fields"] == json!([{ "field": "sent", "before": true, "after": false }]))
    );
}

#[test]
fn diff_lists_a_changed_request_as_unanswered_and_never_calls() {
    let app = sent();
    let same = app.succeeds("diff --state state").stdout;
    assert!(same.contains("as recorded, and still open: 1"), "{same}");

    let report = app.exits(1, "diff --state state --set fee=5 --json").json();
    assert_eq!(
        pick(&report[..3], &["change", "output"]),
        json!([["removed", "new"], ["removed", "old"], ["added", "(requests of authority)"]])
    );
    assert_eq!((&report[2]["after"]["request"]["amount"], counts(&report)), (&json!(205), json!([6, 6, 1, 1])));
    assert!(report[3]["summary"]["notes"][0].as_str().unwrap().contains("no recorded answer: 1"));
    assert_eq!(counts(&app.exits(1, "diff --state state --set fee=-500 --json").json()), json!([6, 5, 0, 1]));
    assert_eq!(app.read("calls.log").lines().count(), 6);
}

#[test]
fn a_recorded_request_that_has_yet_to_leave_is_no_difference() {
    let app = sent();
    app.succeeds(&format!("pause authority {SIGNED}"));
    app.write("documents.csv", events([("later", 90_000, "", 7)]));
    app.command(&format!("{RUN} --through 1970-01-03")).output().unwrap();
    assert_eq!(counts(&app.succeeds("diff --state state --json").json()), json!([7, 7, 0, 0]));
}

#[test]
fn explain_follows_an_answer_or_a_ruling_back_to_its_record() {
    let app = sent();
    rule(&app, "lost", "--answer R-7");
    rule(&app, "smudged", "--answer 12");
    let readings = |found: &Value, kind: &str| -> Vec<String> {
        let of_kind = found["readings"].as_array().unwrap().iter().filter(|reading| reading["kind"] == kind);
        of_kind.map(|reading| reading["value"].as_str().unwrap().to_owned()).collect()
    };
    let refused = explain(&app, "--output new --where document=bad1");
    assert_eq!(
        (ids(&refused["records"]), readings(&refused, "answer")),
        (vec!["bad1"], vec!["refused: error".to_owned()])
    );
    assert_eq!(
        (&refused["decisions"][0]["branch"], readings(&refused, "setting")),
        (&json!("clear"), vec!["fee=0".to_owned()])
    );

    let ruled = explain(&app, "--output new --where document=lost");
    assert_eq!(readings(&ruled, "ruling"), ["by accounts: checked"]);
    assert!(readings(&ruled, "attempt")[0].contains("the line went dead"));

    let read = explain(&app, "--output read --where request.document=smudged");
    assert_eq!((ids(&read["records"]), &read["decisions"][0]["branch"]), (vec!["smudged"], &json!("smudged")));
    assert_eq!(
        (readings(&read, "answer"), readings(&read, "setting")),
        (vec!["done: 12".to_owned()], vec!["fee=0".to_owned()])
    );
    assert_eq!(app.read("calls.log").lines().count(), 6);
}

#[test]
fn explain_names_the_ruling_by_which_a_record_was_resubmitted() {
    let app = sandbox("billing");
    app.write("rates.csv", crate::rates(&[(0, 100)]));
    app.write("lines.csv", events([("a1", 10, "a", 1)]) + "broken\n");
    app.exits(3, crate::RUN);
    let case = app.rejects()[0]["id"].as_str().unwrap().to_owned();
    app.succeeds(&format!("rule {case} --resubmit --record a2,1970-01-01T00:00:20Z,a,2 {SIGNED}"));
    app.succeeds(&format!("{} --final", crate::RUN));
    let found = explain(&app, "--where order=a");
    assert_eq!(ids(&found["records"]), ["a1", "a2"]);
    assert!(found["readings"].to_string().contains("resubmitted by accounts: checked"), "{found:#}");
}

#[test]
fn simulate_and_graph_cover_effects_without_a_call() {
    let app = sent();
    app.succeeds("simulate --input documents=documents.csv --trials 50");
    assert_eq!(app.read("calls.log").lines().count(), 6);
    let arrows = crate::graph::arrows(&app.succeeds("graph --json").json()[0]);
    assert!(arrows.contains(&"screening > screening.rulings".to_owned()), "{arrows:?}");
}

#[test]
fn parity_tells_a_null_from_an_object_whose_fields_are_compared() {
    let app = sent();
    rule(&app, "smudged", "--answer 7");
    app.command(&format!("{RUN} --output read=read.jsonl")).output().unwrap();
    let [mut emptied, mut other] = [0, 0].map(|first| app.rows("read.jsonl").remove(first));
    let object =
        emptied.as_object().unwrap().iter().find(|(_, value)| value["document"].is_string()).unwrap().0.clone();
    (emptied[&object], other["_id"]) = (Value::Null, json!("another"));
    app.write("theirs.jsonl", format!("{emptied}\n{other}\n"));
    let report = app.exits(1, "parity --state state --against read=theirs.jsonl --key _id --json").json();
    let (summary, changes) = report.split_last().unwrap();
    assert_eq!(pick(changes, &["change"]), json!([["changed"], ["removed"]]));
    assert_eq!((&changes[0]["fields"][0]["field"], &summary["summary"]["notes"]), (&json!(object), &json!([])));
    let ignoring = format!("parity --state state --against read=theirs.jsonl --key _id --json --ignore {object}");
    assert_eq!(pick(&app.exits(1, &ignoring).json(), &["change"]), json!([["removed"], [null]]));
}

//! The other commands, on a deployment's state folder.

use harness::{Value, eventually, json, pick};

use crate::site::{BILLING, Site, event};

fn deployed(count: u64) -> Site {
    let site = Site::billing(count);
    site.deploy(0, &format!("--members 3 -- run --state state {BILLING} --output bills=out.jsonl --final"));
    site
}

#[test]
fn each_part_replays_from_its_own_journal() {
    let site = deployed(300);
    let reports = site.succeeds("replay --state state --output bills=again.jsonl --json").json();
    assert_eq!(
        reports.iter().map(|report| json!([report["seat"]["index"], report["same"]])).collect::<Value>(),
        json!([[0, true], [1, true], [2, true], [3, true]])
    );
    site.has_the_same_bills("again.jsonl");

    std::fs::rename(site.path("state/member-1"), site.path("one")).unwrap();
    std::fs::remove_dir_all(site.path("state")).unwrap();
    assert!(site.succeeds("replay --state one").stdout.contains("the same: all messages"));
}

#[test]
fn diff_lists_what_one_process_would_list() {
    let site = deployed(600);
    site.succeeds("diff --state state");
    // The first ten seconds have no rate any more, so their sales are set aside on the members.
    site.write("other.jsonl", event(1, 10, 0, 2) + &event(2, 40, 0, 3) + &event(3, 90, 0, 4));
    let [alone, spread] = ["alone", "state"].map(|state| {
        let mut changes = site.exits(1, &format!("diff --state {state} --input rates=other.jsonl --json")).json();
        changes.pop();
        let mut changes: Vec<_> = changes.iter().map(Value::to_string).collect();
        changes.sort();
        changes
    });
    assert!(["(set aside)", "changed", "removed"].iter().all(|word| alone.iter().any(|change| change.contains(word))));
    assert_eq!(spread, alone);
}

#[test]
fn explain_follows_a_row_through_the_members() {
    let site = deployed(600);
    for row in site.rows("out.jsonl").iter().step_by(13) {
        let [alone, spread] = ["alone", "state"].map(|state| {
            let explanation =
                &site.succeeds(&format!("explain --state {state} --json {}", row["_id"].as_str().unwrap())).json()[0];
            let texts = |list: &str| {
                let records = explanation[list].as_array().unwrap().iter();
                records.map(|record| record["text"].to_string()).collect::<std::collections::BTreeSet<_>>()
            };
            (texts("records"), texts("references"), explanation["decisions"].clone(), explanation["notes"].clone())
        });
        assert!(!alone.0.is_empty() && !alone.1.is_empty());
        assert_eq!(spread, alone);
    }
}

#[test]
fn rejects_of_all_members_are_listed_and_ruled_on_live_or_stopped() {
    let site = Site::new("billing");
    site.write("rates.jsonl", event(1, 0, 0, 1));
    // At the same place in each member's journal.
    ["0.jsonl", "1.jsonl"].iter().zip(1..).for_each(|(file, id)| site.write(file, event(id, 1, 0, 1) + "{\"id\":\n"));
    let run = format!("--members 2 -- run --state state {BILLING} --output bills=out.jsonl");
    site.deploy(3, &run);
    let rejects = site.rejects();
    assert!(rejects.len() == 2 && rejects[0]["id"] != rejects[1]["id"]);
    let resubmit = |reject: &Value, id, value| {
        let (case, record) = (reject["id"].as_str().unwrap(), event(id, 2, 0, value));
        site.succeeds(&format!("rule {case} --state state --by me --reason mended --resubmit --json --record {record}"))
            .json()[0]["live"]
            .clone()
    };
    assert_eq!(resubmit(&rejects[1], 3, 10), false);

    let deployer = site.start_deployer(&format!("{run} --follow"));
    eventually("all run", || {
        site.succeeds("status --state state --json").json().iter().all(|part| part["live"] == true)
    });
    assert_eq!(resubmit(&rejects[0], 4, 100), true);
    site.refuses("backup --state state --to copy", &["stop it first"]);
    deployer.stops_with(0);
    site.deploy(0, &format!("{run} --final"));
    assert_eq!((pick(&site.rows("out.jsonl"), &["value"]), site.rejects()), (json!([[[1, 0, 112]]]), vec![]));
}

#[test]
fn an_event_on_which_a_member_panics_can_be_set_aside_in_its_folder_or_in_the_whole() {
    for is_whole in [false, true] {
        let site = Site::billing(300);
        site.append("1.jsonl", event(5000, 51, 3, -1));
        let run = format!("--members 3 -- run --state state {BILLING} --output bills=out.jsonl --final");
        let said = site.deploy(2, &run).stderr;
        let advice = said.lines().find_map(|line| line.split_once("  rule ")).expect(&said).1;
        let own = advice.split(' ').find(|word| word.starts_with("state/member-")).expect(advice);
        let advice = advice.replace(own, if is_whole { "state" } else { own });
        assert_eq!(site.succeeds(&format!("rule {advice} --json")).json().len(), if is_whole { 4 } else { 1 });
        site.deploy(3, &run);
        site.has_the_same_bills("out.jsonl");
        assert_eq!(site.rejects().len(), 1);
    }
}

#[test]
fn a_deployment_goes_on_after_an_upgrade_and_a_prune() {
    let site = Site::billing(600);
    let run = format!("--members 2 -- run --state state {BILLING} --output bills=out.jsonl");
    site.deploy(0, &run);
    site.succeeds("upgrade --state state");
    let pruned = site.succeeds("prune --state state --json").json();
    assert!(pruned.len() == 3 && pruned.iter().all(|part| part["epochs_dropped"].as_u64() > Some(0)));
    site.deploy(0, &format!("{run} --final"));
    site.has_the_same_bills("out.jsonl");
    site.succeeds("replay --state state");
    site.refuses("diff --state state", &["whole history"]);
}

//! Parts that die, hang, or do not belong.

use std::ops::Range;
use std::time::Duration;

use harness::{Running, eventually};
use rand::prelude::*;

use crate::site::{BILLING, Site, event, is_app, parts_of, signal};

fn run(members: usize, ending: &str) -> String {
    format!("--members {members} -- run --state state {BILLING} --output bills=out.jsonl {ending}")
}

fn live(site: &Site, arguments: &str) -> (Running, Vec<u32>) {
    let mut deployer = site.start_deployer(arguments);
    eventually("the first bills are out", || deployer.has_ended() || !site.rows("out.jsonl").is_empty());
    assert!(!deployer.has_ended(), "{}", deployer.exits(2).stderr);
    let parts = parts_of(&deployer);
    (deployer, parts)
}

/// The one of `parts` that has `file` open.
fn holder_of(parts: &[u32], file: &str) -> u32 {
    let has_it_open = |part: &u32| {
        let mut open = std::fs::read_dir(format!("/proc/{part}/fd")).unwrap().flatten();
        open.any(|descriptor| descriptor.path().read_link().is_ok_and(|path| path.ends_with(file)))
    };
    parts.iter().copied().find(has_it_open).unwrap()
}

#[test]
fn kills_of_parts_and_of_the_deployer_lose_and_repeat_nothing() {
    let (site, random) = (Site::billing(30_000), &mut StdRng::seed_from_u64(1));
    let sales = ["0.jsonl", "1.jsonl"].map(|file| (file, site.read(file)));
    sales.iter().for_each(|(file, _)| site.write(file, ""));
    let (mut deployer, mut all_parts, kills) = (site.start_deployer(&run(3, "--follow")), vec![], 9);
    for kill in 1..=kills {
        eventually("all four have started", || {
            parts_of(&deployer).iter().filter(|part| !all_parts.contains(*part)).count() == 4
        });
        // Each kill finds work under way.
        for (file, text) in &sales {
            site.append(file, &text[text.len() * (kill - 1) / kills..text.len() * kill / kills]);
        }
        std::thread::sleep(Duration::from_millis(random.random_range(50..500)));
        let parts = parts_of(&deployer);
        if kill % 3 == 0 {
            drop(deployer);
            deployer = site.start_deployer(&run(3, if kill < kills { "--follow" } else { "--final" }));
        } else {
            signal("KILL", *parts.choose(random).unwrap());
        }
        all_parts.extend(parts);
    }
    deployer.exits(0);
    site.has_the_same_bills("out.jsonl");
    site.succeeds("replay --state state");
    assert!(!all_parts.into_iter().any(is_app));
}

#[test]
fn a_stop_reaches_every_part_and_the_next_run_goes_on() {
    let site = Site::billing(600);
    let (deployer, parts) = live(&site, &run(2, "--follow"));
    let said = deployer.stops_with(0).stderr;
    assert!(said.contains("written") && !said.contains("lost"), "{said}");
    assert!(parts.len() == 3 && !parts.into_iter().any(is_app));
    site.deploy(0, &run(2, "--final"));
    site.has_the_same_bills("out.jsonl");
}

#[test]
fn what_one_member_set_aside_counts_though_another_alone_is_told_to_stop() {
    let site = Site::billing(600);
    site.append("0.jsonl", "not a sale\n");
    let (deployer, parts) = live(&site, &run(2, "--follow"));
    eventually("the line is set aside", || !site.rejects().is_empty());
    signal("TERM", holder_of(&parts, "member-1/lock"));
    eventually("the parts have stopped", || !parts.iter().any(|part| is_app(*part)));
    // Only a start that is complete can be stopped cleanly.
    let billed = site.rows("out.jsonl").len();
    site.append("rates.jsonl", event(3, 1000, 0, 3));
    ["0.jsonl", "1.jsonl"].iter().for_each(|file| site.append(file, event(5000, 200, 0, 1)));
    eventually("all run again", || site.rows("out.jsonl").len() > billed);
    deployer.stops_with(3);
}

#[test]
fn a_part_that_hangs_holds_the_sources_back() {
    let site = Site::new("billing");
    site.write("rates.jsonl", event(1, 0, 0, 2) + &event(2, 1_000_000, 0, 2));
    std::fs::create_dir(site.path("inbox")).unwrap();
    // Each file is an epoch, whose marks go to every part.
    let give = |files: Range<u64>| {
        files.for_each(|at| site.write(&format!("inbox/{at:04}.jsonl"), event(at, at as i64, 0, 1)))
    };
    give(0..20);
    let run = "--members 2 -- run --state state --input sales=inbox --input rates=rates.jsonl --output bills=out.jsonl";
    let (deployer, parts) = live(&site, &format!("{run} --follow"));
    let read = || {
        site.succeeds("status --state state/member-0 --json").json()[0]["summary"]["inputs"][0]["read"]
            .as_u64()
            .unwrap()
    };
    let hung = holder_of(&parts, "member-1/lock");

    signal("STOP", hung);
    give(20..600);
    let mut last = 0;
    eventually("member 0 reads no more", || {
        std::thread::sleep(Duration::from_millis(500));
        std::mem::replace(&mut last, read()) == last && last > 20
    });
    signal("CONT", hung);
    assert!(last < 300, "member 0 read {last} files");
    eventually("it has caught up", || read() == 600);
    deployer.stops_with(0);
}

#[test]
fn a_link_that_falls_silent_starts_all_again() {
    let site = Site::billing(600);
    site.write("deploy.toml", "patience = 2");
    let (deployer, parts) = live(&site, &format!("--file deploy.toml {}", run(2, "--follow")));
    signal("STOP", parts[1]);
    eventually("the others have given up", || parts_of(&deployer) == [parts[1]]);
    signal("CONT", parts[1]);
    let is_live = |part: &harness::Value| part["live"] == true;
    eventually("all run again", || {
        !is_app(parts[1]) && site.succeeds("status --state state --json").json().iter().all(is_live)
    });
    drop(deployer);
    site.deploy(0, &run(2, "--final"));
    site.has_the_same_bills("out.jsonl");
}

#[test]
fn folders_of_another_size_deployment_or_time_are_refused() {
    let site = Site::billing(300);
    let rename = |from: &str, to: &str| std::fs::rename(site.path(from), site.path(to)).unwrap();
    site.deploy(0, &run(2, ""));
    site.deploy_refuses(&run(3, ""), "a deployment of 2 members, not 3");
    site.refuses(&format!("run --state state {BILLING}"), &["is a deployment's state folder"]);
    site.deploy_refuses(&format!("--members 2 -- run --state alone {BILLING}"), "a run with no members");

    site.deploy(0, &format!("--members 2 -- run --state other {BILLING}"));
    site.succeeds("backup --state state --to backup");
    site.deploy(0, &run(2, "--final"));
    for (stand_in, refusal) in [
        ("other/member-1", "not of one deployment"),
        ("other/member-0", "is that of member 0"),
        ("backup/member-1", "is older than"),
    ] {
        rename("state/member-1", "kept");
        rename(stand_in, "state/member-1");
        site.deploy_refuses(&run(2, "--final"), refusal);
        rename("state/member-1", stand_in);
        rename("kept", "state/member-1");
    }
    rename("state/member-1", "kept");
    site.deploy_refuses(&run(2, "--final"), "not of one deployment");

    site.deploy(0, &format!("--members 2 -- run --state backup {BILLING} --output bills=restored.jsonl --final"));
    site.has_the_same_bills("restored.jsonl");
}

#[test]
fn a_mistake_at_one_part_ends_the_deployment_and_shows_no_password() {
    let site = Site::billing(300);
    site.deploy_refuses(
        &run(2, "--input sales=nowhere.jsonl"),
        "member 0: error: the input `sales`: cannot open nowhere.jsonl",
    );
    site.deploy_refuses("--members 2 -- run --state state --input rates=rates.jsonl", "`sales` has no source");
    let said = site.deploy(2, &run(2, "--input postgres://me:hunter2@127.0.0.1/shop"));
    assert!(said.stderr.contains("me:***@") && !(said.stderr + &said.stdout).contains("hunter2"));

    site.deploy(0, &run(3, ""));
    site.write("2.jsonl", event(5000, 60, 0, 1));
    site.deploy_refuses(&run(3, "--input sales=2.jsonl"), "member 2 had no share of `sales`");
}

#[test]
fn a_final_run_that_fails_at_one_member_closes_nothing() {
    let site = Site::billing(300);
    let [first, second] = ["0.jsonl", "1.jsonl"].map(|file| site.read(file));
    let (start, rest) = first.split_at(first[..first.len() / 2].rfind('\n').unwrap() + 1);
    site.write("0.jsonl", start);
    // Far enough into the file not to be seen before the run starts.
    let (good, wrong) = (event(9000, 0, 0, 0).repeat(20_000), "{\"wrong\": true}\n".repeat(60_000));
    site.write("1.jsonl", good.clone() + &wrong);
    site.deploy_refuses(&run(2, "--final"), "would be set aside");
    site.append("0.jsonl", rest);
    site.write("1.jsonl", good + &second);
    site.deploy(0, &run(2, "--final"));
    let total = |file| site.rows(file).iter().map(|row| row["value"][2].as_i64().unwrap()).sum::<i64>();
    assert_eq!(total("out.jsonl"), total("alone.jsonl"));
}

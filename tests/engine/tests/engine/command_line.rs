//! What every app's command line says and returns.

use harness::eventually;

use crate::{HEADER, row, sandbox};

#[test]
fn what_an_interrupted_run_set_aside_is_in_the_next_one_s_status() {
    let app = sandbox("prompt");
    std::fs::create_dir(app.path("days")).unwrap();
    for day in 0..300 {
        let rubbish = if day == 0 { "rubbish\n" } else { "" };
        app.write(
            &format!("days/{day}.csv"),
            [HEADER, &row(&day.to_string(), day, &"k".repeat(4000), 1), rubbish].concat(),
        );
    }
    // Nobody reads its output yet, so it cannot get to the end.
    let running = app.start("run --state state --input events=days --output events=-");
    eventually("the rubbish is set aside", || app.status()["cases"] == 1);
    assert!(running.stops_with(2).stderr.contains("told to stop"));
    app.exits(3, "run --state state --input events=days");
    app.succeeds("run --state state --input events=days");
}

#[test]
fn help_names_the_app_s_inputs_outputs_and_schemes() {
    let help = sandbox("prompt").succeeds("run --help").stdout;
    let (general, own) = help.split_once("This app has:").expect(&help);
    assert!(general.contains("Example:"));
    assert_eq!(
        own.split_whitespace().collect::<Vec<_>>().join(" "),
        "inputs events outputs counts, events URI schemes file"
    );
}

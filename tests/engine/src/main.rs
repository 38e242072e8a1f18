//! The pipelines under test, chosen by the variable `PIPELINE`.

use samewise_runtime::app;

fn main() -> std::process::ExitCode {
    match std::env::var("PIPELINE").unwrap_or_default().as_str() {
        "prompt" => app!(prompt),
        "patient" => app!(patient),
        "guarded" => app!(guarded),
        "two_draws" => app!(two_draws),
        "plain_hydro" => app!(plain_hydro),
        "renamed" => app!(renamed),
        other => panic!("there is no pipeline `{other}`"),
    }
    .main()
}

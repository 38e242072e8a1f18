//! The pipelines under test, chosen by the variable `PIPELINE`.

use samewise_runtime::app;

fn main() -> std::process::ExitCode {
    match std::env::var("PIPELINE").unwrap_or_default().as_str() {
        "ledger" => app!(ledger),
        "lines" => app!(lines),
        "timed" => app!(timed),
        "referred" => app!(referred),
        "invoices" => app!(invoices),
        other => panic!("there is no pipeline `{other}`"),
    }
    .main()
}

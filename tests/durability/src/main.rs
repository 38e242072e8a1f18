//! The pipelines under test, chosen by the variable `PIPELINE`.

mod remote;

use std::io::Write;

use durability_flow::calling::Notice;
use durability_flow::versions::{Sum, Total};
use samewise_runtime::{Call, Handler, Reply, app};

fn main() -> std::process::ExitCode {
    match std::env::var("PIPELINE").unwrap_or_default().as_str() {
        "first" => app!(first),
        "rounds_up" => app!(rounds_up),
        "reshaped" => app!(reshaped),
        "migrated" => {
            app!(reshaped).migrate("sums", |old: Total| Sum { hundredths: 10 * old.tenths, count: old.count })
        }
        "calling" => app!(calling).effect("notify", Handler::new(receive)),
        other => panic!("there is no pipeline `{other}`"),
    }
    .source("remote", |_| Ok(vec![Box::new(remote::Remote)]))
    .main()
}

/// A receiver that does not deduplicate, and keeps its ledger in `calls.log`.
async fn receive(call: Call<Notice>) -> Reply<()> {
    let log = std::fs::File::options().create(true).append(true).open("calls.log");
    log.unwrap().write_all(format!("{}\n", call.request.id).as_bytes()).unwrap();
    Reply::Done(())
}

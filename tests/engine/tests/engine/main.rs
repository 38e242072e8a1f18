//! End-to-end tests of inputs, time, guards and storage.

mod at_scale;
mod columns;
mod command_line;
mod file_sets;
mod file_sinks;
mod files;
mod guarded;
mod model;
mod plain_hydro;
mod shortcuts;
mod spellings;
mod storage;
mod time;
mod unsorted;

use harness::{Sandbox, at};

const HEADER: &str = "id,time,key,value,rank\n";

fn sandbox(pipeline: &str) -> Sandbox {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_engine-tests")).with_pipeline(pipeline);
    sandbox.write("events.csv", HEADER);
    sandbox.write("rates.csv", HEADER);
    sandbox
}

/// A row of `events.csv` or `rates.csv`.
fn row(id: &str, seconds: i64, key: &str, value: i64) -> String {
    format!("{id},{},{key},{value},0\n", at(seconds))
}

/// Runs the pipeline `prompt`.
const PROMPT: &str =
    "run --state state --input events=events.csv --output events=events.out --output counts=counts.out";

/// Runs the pipeline `patient`.
const PATIENT: &str = "run --state state --input events=events.csv --input rates=rates.csv --output counts=counts.out \
    --output sessions=sessions.out --output sums=sums.out --output priced=priced.out --output children=children.out \
    --output ids=ids.out";

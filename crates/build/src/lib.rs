//! The build step of a Samewise app. Its `build.rs` is one call:
//!
//! ```no_run
//! # mod flow { pub fn pipeline(_: &samewise::Pipeline<'_>) {} }
//! samewise_build::generate!(flow::pipeline);
//! ```
//!
//! That runs the pipeline function, refuses whatever would bypass the journal, checks its closures and guards, and
//! writes the code that `samewise_runtime::app!` includes.
#![warn(missing_docs)]

mod audit;
mod channels;
mod closures;
mod effects;
mod flow_crate;
mod lifetimes;
mod part;
mod program;
mod report;
mod stage;

use std::path::PathBuf;

use anyhow::{Context, Result};
use samewise::Pipeline;
#[doc(hidden)]
pub use samewise_check::rustc_command;

use crate::flow_crate::FlowCrate;
use crate::report::Problem;

/// Builds the pipeline function at the given path, which starts with the flow crate's name.
///
/// An app with several pipelines names each, as in `generate!(billing = flow::billing)`, and includes it with
/// `samewise_runtime::app!(billing)`.
#[macro_export]
macro_rules! generate {
    ($flow:ident $(:: $path:ident)+) => {
        $crate::generate!(pipeline = $flow $(:: $path)+)
    };
    ($name:ident = $flow:ident $(:: $path:ident)+) => {
        $crate::generate(stringify!($name), stringify!($flow $(:: $path)+), $flow $(:: $path)+, $crate::rustc_command!())
    };
}

/// What [`generate!`] calls. Ends the build script if the pipeline cannot be built.
#[doc(hidden)]
pub fn generate(name: &str, path: &str, pipeline: fn(&Pipeline<'_>), rustc_command: &[&str]) {
    // Cargo also runs the script again whenever it is rebuilt, as it is when the flow crate changes.
    println!("cargo::rerun-if-changed=build.rs");
    let mut errors = Vec::new();
    if let Err(error) = try_generate(name, path, pipeline, rustc_command, &mut errors) {
        errors.push(format!("error: the pipeline `{}` could not be built: {error:#}", path.replace(' ', "")));
    }
    if !errors.is_empty() {
        errors.iter().for_each(|error| eprintln!("{}\n", error.trim_end()));
        std::process::exit(1);
    }
}

/// Writes the app's code, or adds every reason to refuse the pipeline to `errors`.
fn try_generate(
    name: &str,
    path: &str,
    pipeline: fn(&Pipeline<'_>),
    rustc_command: &[&str],
    errors: &mut Vec<String>,
) -> Result<()> {
    let out_dir = PathBuf::from(std::env::var_os("OUT_DIR").context("`generate!` belongs in a build script")?);
    let path: syn::Path = syn::parse_str(path)?;
    let flow = FlowCrate::find(&path.segments[0].ident.to_string())?;
    let graph = stage::stage(&flow, pipeline, true, &out_dir)?;
    let graph = graph.map_err(|problems| errors.extend(problems.iter().map(Problem::to_string))).ok();

    let report = closures::check(rustc_command, &flow, &path, graph.as_ref(), &out_dir.join(format!("{name}-check")))?;
    let findings = report.findings.iter().map(|finding| &finding.diagnostic);
    errors.extend(report.bad_guards.iter().chain(findings).map(ToString::to_string));
    let Some(graph) = graph.filter(|_| errors.is_empty()) else { return Ok(()) };

    // The same closures, so they need no second check.
    let can_be_alone = graph.plan.is_spread() && !graph.plan.spreading.needs_members;
    let alone = can_be_alone.then(|| stage::stage(&flow, pipeline, false, &out_dir)).transpose()?;
    let alone = alone.transpose().ok().context("it cannot run as one process")?;
    let code = program::programs(&flow, &graph, alone.as_ref(), &report.guards)?;
    std::fs::write(out_dir.join(format!("{name}.rs")), code).context("cannot write the generated code")
}

//! Arguments that several commands take.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::App;
use crate::connect::Sink;
use crate::engine::Engine;

#[derive(Clone, clap::Args)]
pub(super) struct StateArgs {
    /// The state folder, which holds the journal
    #[arg(long, value_name = "DIR")]
    pub(super) state: PathBuf,
    /// Report as JSON, on standard output
    #[arg(long)]
    pub(super) json: bool,
}

/// Parses `NAME=VALUE`.
pub(super) fn named(argument: &str) -> Result<(String, String), &'static str> {
    let (name, value) = argument.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

/// Opens the sink of each `--output`, which writes nothing yet.
pub(super) fn open_sinks<'a>(
    app: &App,
    engine: &Engine,
    outputs: &'a [(String, String)],
) -> Result<Vec<(&'a str, Box<dyn Sink>)>> {
    let open = |(name, uri): &'a (String, String)| {
        engine.check_output(name)?;
        ensure!(!uri.is_empty(), "--output {name}= needs a file or a URI");
        Ok((name.as_str(), app.connectors.open_sink(uri).with_context(|| format!("the output `{name}`"))?))
    };
    outputs.iter().map(open).collect()
}

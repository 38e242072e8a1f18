//! Opens the sources of a run, and refuses those that cannot be right.

use anyhow::{Context, Result, ensure};
use samewise_core::manifest::InputKind;

use crate::App;
use crate::cluster::Share;
use crate::connect::{Source, SourceRequest, file};
use crate::engine::Engine;
use crate::journal::Journal;
use crate::names::unknown;

/// How `run` was told to read.
#[derive(Clone, Copy)]
pub(super) struct Manner {
    pub(super) follow: bool,
    pub(super) unsorted: bool,
    pub(super) allow_many_rejects: bool,
}

/// What one of the engine's inputs reads.
pub(super) struct Sources {
    pub(super) partitions: Vec<Box<dyn Source>>,
    uris: Vec<String>,
    /// Whether any `--input` names it, be it for another member to read.
    is_given: bool,
}

/// The sources of each of the engine's inputs, given the `--input` arguments.
pub(super) fn open(app: &App, engine: &Engine, given: &[(String, String)], manner: Manner) -> Result<Vec<Sources>> {
    let is_input = |kind: &str| ["input", "input_on_arrival", "reference"].contains(&kind);
    let inputs = engine.manifest.nodes.iter().filter(|node| is_input(&node.kind));
    let names: Vec<_> = inputs.filter_map(|node| node.name.as_deref()).collect();
    if let Some((name, _)) = given.iter().find(|(name, _)| !names.contains(&&**name)) {
        return Err(unknown("input", name, names));
    }
    let mut all = vec![];
    for input in engine.inputs() {
        let uris: Vec<_> = given.iter().filter(|(name, _)| name == input.name).map(|(_, uri)| &**uri).collect();
        let mut sources = Sources { partitions: vec![], uris: vec![], is_given: !uris.is_empty() };
        for share in Share::of(app.program.seat, &uris) {
            let (uri, is_reference) = (&*share.uri, input.kind == InputKind::Reference);
            let request = SourceRequest { uri, shape: (input.shape)(), is_reference, follow: manner.follow };
            let opened = match manner.unsorted && input.kind == InputKind::Events && file::is_file(uri) {
                true => file::open_sorted(&request, input.trial, manner.allow_many_rejects).map(|sorted| vec![sorted]),
                false => app.connectors.open_source(&request),
            };
            sources.partitions.extend(share.keep(opened.with_context(|| format!("the input `{}`", input.name))?));
            sources.uris.push(share.uri);
        }
        all.push(sources);
    }
    Ok(all)
}

/// An input on event time that has never had a source would hold everything back.
pub(super) fn check_coverage(engine: &Engine, all: &[Sources]) -> Result<()> {
    for (input, sources) in engine.inputs().iter().zip(all).filter(|(input, _)| input.kind != InputKind::Arrivals) {
        let (name, is_known) = (input.name, !input.gate.borrow().progress().partitions.is_empty());
        match engine.member().filter(|_| engine.seq > 0) {
            Some(member) => ensure!(
                is_known || sources.partitions.is_empty(),
                "member {member} had no share of `{name}` in the first run, so time has gone on without it. Give no \
                 more sources for `{name}` than then; a folder or a glob is one source"
            ),
            None => ensure!(is_known || sources.is_given, "the input `{name}` has no source: add --input {name}=FILE"),
        }
    }
    Ok(())
}

/// Moves each source to where the journal has it.
pub(super) fn resume(engine: &Engine, all: &mut [Sources], journal: &Journal, manner: Manner) -> Result<()> {
    for (input, Sources { partitions, uris, .. }) in engine.inputs().iter().zip(all) {
        let cursors = journal.cursors(input.name)?;
        partitions.iter_mut().try_for_each(|source| source.resume(&cursors))?;
        if !manner.unsorted && !manner.allow_many_rejects && input.kind == InputKind::Events {
            let names: Vec<_> = partitions.iter().map(|source| source.name()).collect();
            let mut files = uris.iter().filter(|uri| file::is_file(uri));
            files.try_for_each(|uri| file::check_order(uri, input, &names, &cursors))?;
        }
    }
    Ok(())
}

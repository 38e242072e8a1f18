//! Follows a trace's links from a row back to records.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use anyhow::{Context, Result};
use samewise_core::case::Place;
use samewise_core::host::{CausalLink, Cause};
use samewise_core::id::EventId;
use samewise_core::order::ROUTE;

use super::EmittedRow;
use super::goal::{Crossing, Goal};
use super::trace::{Arrival, Trace};
use crate::engine::Engine;
use crate::row;
use crate::topology::{FROM_HYDRO, Topology};

/// The kinds of node that add nothing to what an event was made from.
const PLAIN: [&str; 7] = ["reference", "input", "map", "filter", "filter_map", "key_by", "with_time"];

/// The kinds of node whose results also depend on earlier events, without links to them.
const REMEMBERING: [&str; 6] = ["decide", "machine", "aggregate", "project", "replicate", "top"];

/// All that went into a row.
#[derive(Default)]
pub(super) struct Lineage {
    pub(super) records: BTreeMap<Place, Arrival>,
    pub(super) references: BTreeSet<Place>,
    /// The indices of the links that are decisions and readings.
    pub(super) remarks: BTreeSet<usize>,
    /// Every event on the way.
    pub(super) events: HashSet<EventId>,
    /// Those that began before they were traced, so that something of them may be missing.
    pub(super) partial: Vec<EventId>,
    /// Whether the row's way leads through Hydro's own operators, which leave no links.
    pub(super) passes_hydro: bool,
    /// The operators on its way whose state is not traced.
    pub(super) remembering: Vec<String>,
    /// The events that came from other parts of the deployment, each after the epoch in which it came.
    pub(super) received: BTreeSet<(u64, Crossing)>,
}

/// An event as an operator read it.
struct Visit {
    event: EventId,
    /// The index of the link by which it was read. Nothing later went into it.
    link: usize,
    /// The operator that read it, which may also have made it, as with a timer.
    reader: &'static str,
    path: Rc<Path>,
    is_reference: bool,
}

/// The nodes that an event may have come through.
struct Path {
    nodes: BTreeSet<usize>,
    is_plain: bool,
}

struct Walk<'a> {
    engine: &'a Engine,
    trace: &'a Trace,
    /// The nodes by the name that links know them by. Steps on one line of the source may share one.
    sites: HashMap<String, Vec<usize>>,
    paths: HashMap<Vec<usize>, Rc<Path>>,
    lineage: Lineage,
}

impl Lineage {
    pub(super) fn of(goal: &Goal<'_>, trace: &Trace, engine: &Engine) -> Result<Lineage> {
        let nodes = &engine.manifest.nodes;
        let mut sites = HashMap::<_, Vec<_>>::new();
        for (index, node) in nodes.iter().enumerate().filter(|(_, node)| node.kind != "output") {
            let site = node.name.clone().unwrap_or_else(|| format!("{} at {}:{}", node.kind, node.file, node.line));
            sites.entry(site).or_default().push(index);
        }
        let mut walk = Walk { engine, trace, sites, paths: HashMap::new(), lineage: Lineage::default() };
        let mut visits = match goal {
            Goal::Row(row) => vec![walk.begin_at_row(row)?],
            Goal::Sent(_, crossings) => {
                crossings.iter().filter_map(|crossing| walk.begin_at_exchange(crossing)).collect()
            }
        };
        let mut visited = HashSet::new();
        while let Some(visit) = visits.pop() {
            if visited.insert((visit.event, Rc::as_ptr(&visit.path), visit.is_reference)) {
                walk.visit(&visit, &mut visits);
            }
        }
        Ok(walk.lineage)
    }
}

impl Walk<'_> {
    fn begin_at_row(&mut self, row: &EmittedRow) -> Result<Visit> {
        let (trace, nodes) = (self.trace, &self.engine.manifest.nodes);
        let output = Topology(&self.engine.manifest).output(&row.output).context("this build has no such output")?;
        let path = self.path(nodes[output].reads.clone());
        self.lineage.passes_hydro = path.nodes.iter().any(|node| nodes[*node].kind == FROM_HYDRO);
        let remembering = path.nodes.iter().map(|node| &nodes[*node]).filter(|node| REMEMBERING.contains(&&*node.kind));
        self.lineage.remembering = remembering.filter_map(|node| node.name.clone()).collect();

        let written = trace.links_of(row::id_of(&row.text).parse().map_err(anyhow::Error::msg)?).next_back();
        let link = written.context("the row left no trace")?;
        let Cause::Event(event) = trace.links[link].0.cause else { unreachable!("an output links a row to its event") };
        Ok(Visit { event, link, reader: "", path, is_reference: false })
    }

    fn begin_at_exchange(&mut self, &Crossing { event, exchange, is_reference }: &Crossing) -> Option<Visit> {
        let is_sent =
            |link: &CausalLink| matches!(link.cause, Cause::Sent) && link.at.strip_suffix(ROUTE) == Some(exchange);
        let Some(link) = self.trace.links_of(event).rfind(|index| is_sent(&self.trace.links[*index].0)) else {
            self.lineage.events.insert(event);
            self.lineage.partial.push(event);
            return None;
        };
        let path = self.path(self.engine.manifest.nodes[self.sites[exchange][0]].reads.clone());
        Some(Visit { event, link, reader: "", path, is_reference })
    }

    fn path(&mut self, last: Vec<usize>) -> Rc<Path> {
        let manifest = &self.engine.manifest;
        let path = self.paths.entry(last).or_insert_with_key(|last| {
            let nodes = Topology(manifest).upstream(last);
            Rc::new(Path { is_plain: nodes.iter().all(|node| PLAIN.contains(&&*manifest.nodes[*node].kind)), nodes })
        });
        path.clone()
    }

    fn visit(&mut self, visit: &Visit, visits: &mut Vec<Visit>) {
        let Visit { event, is_reference, .. } = *visit;
        let (trace, nodes) = (self.trace, &self.engine.manifest.nodes);
        let arrival = trace.arrival_of(event, trace.links[visit.link].1);
        self.lineage.events.insert(event);
        if is_reference && visit.path.is_plain {
            // A version may be far older than the trace. If its gate still knows it, there is no need to go back.
            match arrival.map(|arrival| arrival.place).or_else(|| self.engine.place_of(event)) {
                Some(place) => self.lineage.references.extend([place]),
                None => self.lineage.partial.push(event),
            }
            return;
        }
        match arrival {
            Some(arrival) if is_reference => self.lineage.references.extend([arrival.place]),
            _ => self.lineage.records.extend(arrival.map(|arrival| (arrival.place, arrival))),
        }
        let arrived = arrival.map_or(0, |arrival| arrival.place.epoch());
        for index in trace.links_of(event).rev().filter(|index| *index < visit.link && trace.links[*index].1 >= arrived)
        {
            let link = &trace.links[index].0;
            let sites = self.sites.get(link.at);
            // Most operators keep an event's id, so other branches of the pipeline have links of this event too.
            let here: Vec<_> = sites
                .into_iter()
                .flatten()
                .filter(|node| visit.path.nodes.contains(node) || link.at == visit.reader)
                .collect();
            if sites.is_some() && here.is_empty() {
                continue;
            }
            let (event, is_version) = match link.cause {
                Cause::Begun => return,
                Cause::Sent => continue,
                Cause::Received => {
                    self.lineage
                        .received
                        .insert((trace.links[index].1, Crossing { event, exchange: link.at, is_reference }));
                    return;
                }
                Cause::Event(event) => (event, false),
                Cause::Reference(version) => (version, true),
                _ => {
                    self.lineage.remarks.insert(index);
                    continue;
                }
            };
            // A join reads its events first, and its versions last.
            let skipped = |node: usize| if is_version { nodes[node].reads.len().saturating_sub(1) } else { 0 };
            let read: Vec<_> = here.iter().flat_map(|node| &nodes[**node].reads[skipped(**node)..]).copied().collect();
            let path = if read.is_empty() { visit.path.clone() } else { self.path(read) };
            visits.push(Visit { event, link: index, reader: link.at, path, is_reference: is_reference || is_version });
        }
        if arrival.is_none() {
            self.lineage.partial.push(event);
        }
    }
}

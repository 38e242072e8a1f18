//! Walks Hydro's IR: refuses what would bypass the journal, journals its timers, and finds its hidden state.

use std::cell::RefCell;

use hydro_lang::compile::ir::{HydroIrOpMetadata, HydroNode, HydroRoot, HydroSource, transform_bottom_up};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use samewise::plan::{NAMED_STATE, Plan};

use crate::channels::{self, Channel};
use crate::flow_crate::FlowCrate;
use crate::part::Part;
use crate::report::Problem;

const USE_INPUT: &str =
    "declare an input, `p.input::<T>(\"name\", nondet!(/** why */))`, and name its source when you run";
const USE_OUTPUT: &str = "write `p.output(\"name\", stream)`, and name its sink when you run";
const USE_EFFECT: &str = "declare an effect, whose request and answer are journaled";
const USE_CLOCK: &str = "use `.with_clock(nondet!(/** why */))` on a timeline, whose reading is journaled";

#[derive(Default)]
pub(crate) struct Audit {
    pub(crate) problems: Vec<Problem>,
    pub(crate) intervals: Vec<Interval>,
    pub(crate) channels: Vec<Channel>,
    /// The kinds of node whose state the engine cannot reach.
    pub(crate) hidden_state: Vec<(Part, String)>,
    /// The parts that ask who the members are.
    pub(crate) membership_readers: Vec<Part>,
}

/// A `source_interval` that the engine now feeds from the journaled clock.
pub(crate) struct Interval {
    pub(crate) part: Part,
    pub(crate) port: String,
    pub(crate) delay: Option<syn::Expr>,
    pub(crate) period: syn::Expr,
}

/// What is refused, why, and what to write instead.
struct Ban(&'static str, &'static str, &'static str);

pub(crate) fn audit(flow: &FlowCrate, plan: &Plan, roots: &mut [HydroRoot]) -> Audit {
    let audit = RefCell::new(Audit::default());
    let refuse = |Ban(what, why, instead), metadata: &HydroIrOpMetadata| {
        let mut problem = Problem::new(format!("`{what}` {why}")).help(instead);
        if let Some((file, line)) = place(flow, metadata) {
            problem = problem.at(flow, &file, line);
        } else if let Some(function) = function(flow, metadata) {
            problem = problem.within(flow, &function);
        }
        audit.borrow_mut().problems.push(problem);
    };
    transform_bottom_up(
        roots,
        &mut |root| {
            if let Some(ban) = refused_root(root, plan) {
                refuse(ban, root.op_metadata());
            }
        },
        &mut |node| {
            audit.borrow_mut().note_cluster(node);
            let journaled = audit.borrow_mut().journal_interval(node);
            match refused_node(node, plan) {
                Some(ban) if !journaled => refuse(ban, node.op_metadata()),
                _ => audit.borrow_mut().note_hidden_state(node, journaled),
            }
        },
        false,
    );
    audit.into_inner()
}

impl Audit {
    fn note_cluster(&mut self, node: &mut HydroNode) {
        if let HydroNode::Source { source: HydroSource::ClusterMembers(..), metadata } = node {
            self.membership_readers.push(Part::of(metadata));
        }
        self.channels.extend(channels::adopt(node, self.channels.len()));
    }

    fn journal_interval(&mut self, node: &mut HydroNode) -> bool {
        let HydroNode::Source { source, metadata } = node else { return false };
        let HydroSource::Stream(stream) = source else { return false };
        let Some(mut captures) = captures_in_hydro(&stream.0) else { return false };
        let mut take = |name| Some(captures.swap_remove(captures.iter().position(|(found, _)| found == name)?).1);
        let Some(period) = take("interval__free") else { return false };
        let port = format!("timer_{:04}", self.intervals.len());
        *source = HydroSource::Embedded(quote::format_ident!("{port}"));
        self.intervals.push(Interval { part: Part::of(metadata), port, delay: take("delay__free"), period });
        true
    }

    fn note_hidden_state(&mut self, node: &HydroNode, is_interval: bool) {
        let kind = match node {
            _ if is_interval => "source_interval".to_owned(),
            HydroNode::Scan { metadata, .. } if metadata.tag.as_deref() == Some(NAMED_STATE) => return,
            HydroNode::Source { source: HydroSource::Embedded(_), .. }
            | HydroNode::AssertIsConsistent { .. }
            | HydroNode::Cast { .. }
            | HydroNode::Chain { .. }
            | HydroNode::Filter { .. }
            | HydroNode::FilterMap { .. }
            | HydroNode::FlatMap { .. }
            | HydroNode::Inspect { .. }
            | HydroNode::Map { .. }
            | HydroNode::MergeOrdered { .. }
            | HydroNode::Network { .. }
            | HydroNode::ObserveNonDet { .. }
            | HydroNode::PartitionShared { .. }
            | HydroNode::PartitionSide { .. }
            | HydroNode::Tee { .. } => return,
            _ => node.print_root().chars().take_while(char::is_ascii_alphabetic).collect(),
        };
        let hidden = (Part::of(node.metadata()), kind);
        if !self.hidden_state.contains(&hidden) {
            self.hidden_state.push(hidden);
        }
    }
}

fn refused_root(root: &HydroRoot, plan: &Plan) -> Option<Ban> {
    let bypasses = "writes outside the journal, so a crash would lose or repeat what it sends";
    match root {
        HydroRoot::DestSink { .. } => Some(Ban("dest_sink", bypasses, USE_OUTPUT)),
        HydroRoot::SendExternal { .. } => Some(Ban("send_bincode_external", bypasses, USE_OUTPUT)),
        HydroRoot::EmbeddedOutput { ident, .. } if plan.is_effect_port(ident) => None,
        HydroRoot::EmbeddedOutput { ident, .. } if plan.outputs.iter().all(|output| ident != &output.port) => {
            Some(Ban("embedded_output", bypasses, USE_OUTPUT))
        }
        _ => None,
    }
}

fn refused_node(node: &mut HydroNode, plan: &Plan) -> Option<Ban> {
    let bypasses = "brings in data that is not journaled, so a replay could not repeat it";
    let waits = "waits for work outside the journal, so a replay could not repeat it";
    let reads_clock = "reads the machine's clock, so a replay could not repeat it";
    let is_ours =
        |port: &syn::Ident| plan.inputs.iter().map(|input| &input.port).chain(&plan.clocks).any(|ours| port == ours);
    let mut clock_reader = None;
    node.visit_debug_expr(|expr| {
        let code = expr.0.to_token_stream().to_string();
        if captures_in_hydro(&expr.0).is_some() && code.contains("Instant :: now") {
            clock_reader = Some(if code.contains("latest") { "timeout" } else { "current_tick_instant" });
        }
    });
    Some(match node {
        HydroNode::Source { source, .. } => match source {
            HydroSource::Iter(_) if clock_reader.is_none() => return None,
            HydroSource::Embedded(port) if is_ours(port) || plan.is_effect_port(port) => return None,
            HydroSource::Iter(_) => Ban("current_tick_instant", reads_clock, USE_CLOCK),
            HydroSource::Stream(_) => Ban("source_stream", bypasses, USE_INPUT),
            HydroSource::Spin() => {
                Ban("spin", "runs as often as the machine allows", "use `source_interval`, whose ticks are journaled")
            }
            // Membership is fixed for each state folder.
            HydroSource::ClusterMembers(..) => return None,
            HydroSource::Embedded(_) | HydroSource::EmbeddedSingleton(_) => Ban("embedded_input", bypasses, USE_INPUT),
            HydroSource::ExternalNetwork() => Ban("source_external", bypasses, USE_INPUT),
        },
        HydroNode::ExternalInput { .. } => Ban("source_external", bypasses, USE_INPUT),
        HydroNode::ResolveFutures { .. }
        | HydroNode::ResolveFuturesBlocking { .. }
        | HydroNode::ResolveFuturesOrdered { .. } => Ban("resolve_futures", waits, USE_EFFECT),
        HydroNode::ScanAsyncBlocking { .. } => Ban("scan_async_blocking", waits, USE_EFFECT),
        HydroNode::FlatMapStreamBlocking { .. } => Ban("flat_map_stream_blocking", waits, USE_EFFECT),
        // `timeout` reads the clock in two nodes; the fold is reported.
        HydroNode::FilterMap { .. } => return None,
        _ => match clock_reader? {
            "timeout" => Ban("timeout", reads_clock, "use a `session` window, or `p.idle_after(\"input\", …)`"),
            other => Ban(other, reads_clock, USE_CLOCK),
        },
    })
}

/// The values captured by a `q!` block, if the block is Hydro's own. A block is staged as a call of a generated
/// macro, `hydro_lang::name!([capture = value, …] [body])`, perhaps inside a type hint.
fn captures_in_hydro(expr: &syn::Expr) -> Option<Vec<(String, syn::Expr)>> {
    let call = match expr {
        syn::Expr::Call(hint) => return captures_in_hydro(hint.args.first()?),
        syn::Expr::Block(block) => match block.block.stmts.last()? {
            syn::Stmt::Expr(inner, _) => return captures_in_hydro(inner),
            syn::Stmt::Macro(call) => &call.mac,
            _ => return None,
        },
        syn::Expr::Macro(call) => &call.mac,
        _ => return None,
    };
    let TokenTree::Group(captures) = call.tokens.clone().into_iter().next()? else { return None };
    let captures: syn::ExprArray = syn::parse2(TokenStream::from(TokenTree::Group(captures))).ok()?;
    let named = captures.elems.into_iter().filter_map(|capture| match capture {
        syn::Expr::Assign(capture) => Some((capture.left.to_token_stream().to_string(), *capture.right)),
        _ => None,
    });
    (call.path.segments.first()?.ident == "hydro_lang").then(|| named.collect())
}

/// The user's line that made a node. Build scripts have line numbers only where the profile gives them debug info.
fn place(flow: &FlowCrate, metadata: &HydroIrOpMetadata) -> Option<(String, usize)> {
    metadata.backtrace.elements().find_map(|frame| {
        let file = std::path::PathBuf::from(frame.filename?);
        let relative = file.starts_with(&flow.dir).then(|| file.strip_prefix(&flow.workspace).ok())??;
        Some((relative.display().to_string(), frame.lineno? as usize))
    })
}

/// The user's function that made a node, which is known without debug info.
fn function(flow: &FlowCrate, metadata: &HydroIrOpMetadata) -> Option<String> {
    let ours = format!("{}::", flow.package.replace('-', "_"));
    metadata.backtrace.elements().map(|frame| frame.fn_name).find(|name| name.starts_with(&ours))
}

//! Runs the pipeline function, and has Hydro compile the graph that it describes.

use std::path::Path;

use anyhow::Result;
use hydro_lang::compile::embedded::EmbeddedDeploy;
use hydro_lang::compile::ir::{CollectionKind, HydroNode, HydroRoot, StreamOrder, transform_bottom_up};
use hydro_lang::location::Location;
use hydro_lang::prelude::FlowBuilder;
use quote::format_ident;
use samewise::plan::{HOST, Plan};
use samewise::{Members, Pipeline};

use crate::audit::{self, Audit};
use crate::flow_crate::FlowCrate;
use crate::part::Part;
use crate::report::Problem;

/// A pipeline that passed the audit.
pub(crate) struct Graph {
    pub(crate) plan: Plan,
    pub(crate) audit: Audit,
    /// Hydro's embedded code, in which each function takes the host and the members' ids first.
    pub(crate) code: syn::File,
}

impl Graph {
    pub(crate) fn parts(&self) -> &'static [Part] {
        if self.plan.is_spread() { &[Part::Process, Part::Member] } else { &[Part::Process] }
    }
}

/// Types whose own path is private, with the public one. Generated code names the type of every stream.
const PUBLIC_PATHS: &[(&str, &str)] = &[
    ("chrono::datetime", "chrono"),
    ("chrono::naive::date", "chrono::naive"),
    ("chrono::naive::datetime", "chrono::naive"),
    ("chrono::naive::time", "chrono::naive"),
    ("chrono::offset::fixed", "chrono::offset"),
    ("chrono::offset::utc", "chrono::offset"),
    ("chrono::time_delta", "chrono"),
    ("core::array::iter", "core::array"),
    ("core::num::error", "core::num"),
    ("core::num::nonzero", "core::num"),
    ("core::str::iter", "core::str"),
    ("jiff::civil::date", "jiff::civil"),
    ("jiff::civil::datetime", "jiff::civil"),
    ("jiff::civil::time", "jiff::civil"),
    ("jiff::timestamp", "jiff"),
    ("rust_decimal::decimal", "rust_decimal"),
    ("serde_json::number", "serde_json"),
];

/// Unless it is staged `with_members`, all of the pipeline is on the process.
pub(crate) fn stage(
    flow: &FlowCrate,
    pipeline: fn(&Pipeline<'_>),
    with_members: bool,
    out_dir: &Path,
) -> Result<Result<Graph, Vec<Problem>>> {
    for (private, public) in PUBLIC_PATHS {
        stageleft::add_private_reexport(private.split("::").collect(), public.split("::").collect());
    }
    stageleft::add_private_reexport(vec!["jiff", "civil", "Date"], vec!["samewise", "Date"]);

    let stand_in = out_dir.join("stand-in");
    flow.write_stand_in_manifest(&stand_in)?;
    let app_dir = std::env::var("CARGO_MANIFEST_DIR")?;
    // SAFETY: a build script has one thread, so nothing reads the environment meanwhile.
    unsafe { std::env::set_var("CARGO_MANIFEST_DIR", &stand_in) };
    let graph = describe(flow, pipeline, with_members);
    // SAFETY: as above.
    unsafe { std::env::set_var("CARGO_MANIFEST_DIR", app_dir) };
    Ok(graph)
}

fn describe(flow: &FlowCrate, declare: fn(&Pipeline<'_>), with_members: bool) -> Result<Graph, Vec<Problem>> {
    let mut builder = FlowBuilder::new();
    let (process, cluster) = (builder.process::<()>(), builder.cluster::<Members>());
    let pipeline = Pipeline::embedded(&process, with_members.then(|| cluster.clone()));
    declare(&pipeline);
    let plan = std::mem::take(&mut *pipeline.plan());

    let mut audit = Audit::default();
    let built = builder.optimize_with(|roots| {
        audit = audit::audit(flow, &plan, roots);
        mark_ordered_flattening(roots);
    });
    let mut problems = std::mem::take(&mut audit.problems);
    for mistake in &plan.mistakes {
        problems.push(Problem::new(&mistake.message).at(flow, mistake.at.file(), mistake.at.line() as usize));
    }
    let is_one_way = plan.is_spread() && audit.channels.iter().all(|channel| channel.to != Part::Process);
    if built.ir().is_empty() {
        problems.push(Problem::new("the pipeline does nothing").help("end a timeline with `.output(\"name\")`"));
    } else if is_one_way && problems.is_empty() {
        problems.push(Problem::new("nothing comes back from the members").help("`.gather(\"name\")` a timeline"));
    }
    if !problems.is_empty() {
        return Err(problems);
    }

    let mut code = built
        .with_process::<_, EmbeddedDeploy>(&process, Part::Process.dataflow().to_string())
        .with_cluster(&cluster, Part::Member.dataflow().to_string())
        .generate_embedded(&flow.ident.to_string());
    // Hydro's embedded code reads the second of these for `broadcast_closed`, but does not define it.
    let (host, member_ids) =
        (format_ident!("{HOST}"), format_ident!("__hydro_lang_cluster_ids_{}", cluster.id().key().to_string()));
    for item in &mut code.items {
        if let syn::Item::Fn(dataflow) = item {
            dataflow.sig.inputs.insert(0, syn::parse_quote!(#host: &'a samewise::core_types::host::Host));
            dataflow.sig.inputs.insert(1, syn::parse_quote!(#member_ids: &'a [hydro_lang::location::TaglessMemberId]));
        }
    }
    crate::lifetimes::restore_in_bounds(&mut code);
    // Each `q!` imports its own module's names, and Hydro's `nondet!` would clash with ours there.
    let hydros_prelude: syn::Item = syn::parse_quote! { use hydro_lang::prelude::*; };
    code.items.retain(|item| *item != hydros_prelude);
    code.items.insert(0, syn::parse_quote! { use samewise::hydro_lang; });
    Ok(Graph { plan, audit, code })
}

/// Marks each `flat_map` that promises an order, for the closure check to refuse a hash table there.
fn mark_ordered_flattening(roots: &mut [HydroRoot]) {
    let mut mark = |node: &mut HydroNode| {
        let HydroNode::FlatMap { metadata, .. } = node else { return };
        if let CollectionKind::Stream { order: StreamOrder::TotalOrder, .. }
        | CollectionKind::KeyedStream { value_order: StreamOrder::TotalOrder, .. } = metadata.collection_kind
        {
            node.visit_debug_expr(|closure| {
                let expand = &closure.0;
                *closure.0 = syn::parse_quote!(samewise::core_types::probe::in_order(#expand));
            });
        }
    };
    transform_bottom_up(roots, &mut |_| {}, &mut mark, false);
}

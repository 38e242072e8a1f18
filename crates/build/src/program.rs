//! Writes the code that joins Hydro's graphs to the engine.

use anyhow::{Result, ensure};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use samewise_core::manifest::{Guard, Manifest};

use crate::audit::Interval;
use crate::channels::Channel;
use crate::effects;
use crate::flow_crate::FlowCrate;
use crate::part::Part;
use crate::stage::Graph;

/// An expression whose value is the app's `samewise_runtime::Programs`. If `graph` is spread over members, `alone` is
/// the same pipeline in one process, where there is such a thing.
pub(crate) fn programs(flow: &FlowCrate, graph: &Graph, alone: Option<&Graph>, guards: &[Guard]) -> Result<String> {
    effects::check(&graph.plan)?;
    let mut items = vec![module(flow, "generated", graph, guards)?];
    items.extend(alone.map(|alone| module(flow, "alone", alone, guards)).transpose()?);
    let modules = prettyplease::unparse(&syn::File { shebang: None, attrs: vec![], items });
    let alone = if alone.is_some() { "alone" } else { "generated" };
    let spread = if graph.plan.is_spread() { "Some(generated::PARTS)" } else { "None" };
    Ok(format!("{{\n{modules}samewise_runtime::Programs {{ alone: {alone}::PARTS[0], spread: {spread} }}\n}}\n"))
}

fn module(flow: &FlowCrate, name: &str, graph: &Graph, guards: &[Guard]) -> Result<syn::Item> {
    let Graph { plan, audit, code } = graph;
    let mut names: Vec<_> = audit.channels.iter().map(|channel| &channel.name).collect();
    names.sort_unstable();
    let twice = names.windows(2).find(|pair| pair[0] == pair[1]).map_or("", |pair| pair[0]);
    ensure!(twice.is_empty(), "two channels are named `{twice}`: journaled messages go by name, so pick another");

    let mut programs = vec![];
    for part in graph.parts() {
        let hidden_state = audit.hidden_state.iter().filter(|(owner, _)| owner == part);
        let manifest = serde_json::to_string(&Manifest {
            nodes: plan.nodes.clone(),
            guards: guards.to_vec(),
            views: plan.views.clone(),
            hidden_state: hidden_state.map(|(_, kind)| kind.clone()).collect(),
            needs_members: plan.spreading.needs_members,
            contracts: plan.dealings.contracts.clone(),
        })?;
        let wire = wire(graph, *part);
        programs.push(quote!(samewise_runtime::Program { manifest: #manifest, wire: { #wire wire }, seat: None }));
    }
    let (flow, name, count) = (&flow.ident, format_ident!("{name}"), programs.len());
    Ok(syn::parse_quote! {
        #[allow(warnings, clippy::all)]
        mod #name {
            use #flow::__staged::__deps::{samewise, stageleft};
            #code

            pub const PARTS: [samewise_runtime::Program; #count] = [#(#programs),*];
        }
    })
}

/// The function that makes the graph of `part`. The closure check covers each type that it gives a method with `::<>`,
/// so name the user's types that way.
pub(crate) fn wire(graph: &Graph, part: Part) -> syn::ItemFn {
    let Graph { plan, audit, .. } = graph;
    let (ports, sources) = sources(graph, part);
    let (keys, dataflow) = (&plan.spreading.keys, part.dataflow());
    let lanes = plan.lanes().into_iter().map(|(name, operators)| quote!((#name, &[#(#operators),*])));
    let (mut declarations, mut outputs) = (vec![], vec![]);
    if part == Part::Process {
        for setting in &plan.settings {
            let (name, value, default) = (&setting.name, &setting.value, &setting.default);
            declarations.push(quote!(wiring.setting::<#value>(#name, #default);));
        }
        for output in &plan.outputs {
            let (name, port, row) = (&output.name, format_ident!("{}", output.port), &output.row);
            outputs.push(quote!(#port: wiring.output::<#row>(#name)));
        }
        declarations.extend(effects::declarations(plan));
        outputs.extend(effects::outputs(plan));
    }

    // Hydro's function takes each of these structs only if it has fields.
    let bundle = |name: &str, kind: &str, fields: Vec<TokenStream>| {
        let (name, kind) = (format_ident!("{name}"), format_ident!("{kind}"));
        (!fields.is_empty()).then(|| (quote!(let mut #name = #dataflow::#kind { #(#fields),* };), name))
    };
    let members = Part::Member.dataflow();
    let membership = audit.membership_readers.contains(&part).then(|| quote!(#members: wiring.membership()));
    let received = audit.channels.iter().filter(|channel| channel.to == part).map(Channel::source);
    let sent = audit.channels.iter().filter(|channel| channel.from == part).map(Channel::sink);
    let bundles = [
        bundle("membership", "EmbeddedMembershipStreams", membership.into_iter().collect()),
        bundle("outputs", "EmbeddedOutputs", outputs),
        bundle("received", "EmbeddedNetworkIn", received.collect()),
        bundle("sent", "EmbeddedNetworkOut", sent.collect()),
    ];
    declarations.extend(bundles.iter().flatten().map(|(declaration, _)| declaration.clone()));
    let [membership, outputs, received, sent] = bundles.map(|bundle| bundle.map(|(_, name)| name).into_iter());
    let own_id = (part == Part::Member).then(|| quote!(&member_ids[host.seat().index - 1],));
    syn::parse_quote! {
        fn wire(wiring: &mut samewise_runtime::Wiring) -> samewise_runtime::Graph {
            let (host, member_ids) = (wiring.host(), wiring.take_seat(&[#(#lanes),*]));
            #(host.know_key::<#keys>();)*
            #(let #ports = #sources;)*
            #(#declarations)*
            // The graph borrows the host and its outputs, so an async block owns them all.
            Box::pin(async move {
                let mut graph = #dataflow(
                    &host, &member_ids, #own_id #(#membership,)* #(#ports,)* #(&mut #outputs,)* #(#received,)* #(&mut #sent,)*
                );
                loop {
                    samewise_runtime::next_epoch().await;
                    graph.run_available_sync();
                }
            })
        }
    }
}

/// The embedded inputs of `part`, and the streams that feed them.
fn sources(Graph { plan, audit, .. }: &Graph, part: Part) -> (Vec<syn::Ident>, Vec<TokenStream>) {
    let mut sources: Vec<(&String, TokenStream)> = Vec::new();
    for input in plan.inputs.iter().filter(|input| input.on_members == (part == Part::Member)) {
        let (name, event, kind) = (&input.name, &input.event, format_ident!("{}", format!("{:?}", input.kind)));
        let idle_after =
            optional(input.idle_after.map(|span| span.as_micros()).map(|us| quote!(samewise::Span::micros(#us))));
        let kind = quote!(samewise::core_types::manifest::InputKind::#kind);
        sources.push((&input.port, quote!(wiring.input::<#event>(#name, #kind, #idle_after))));
    }
    if part == Part::Process {
        sources.extend(plan.clocks.iter().map(|port| (port, quote!(wiring.clock()))));
        sources.extend(effects::sources(plan));
    }
    for Interval { port, delay, period, .. } in audit.intervals.iter().filter(|interval| interval.part == part) {
        let delay = optional(delay.as_ref().map(|delay| quote!(#delay)));
        sources.push((port, quote!(wiring.interval(#delay, #period))));
    }
    // Hydro takes the sources in the order of their names.
    sources.sort_by_key(|(port, _)| *port);
    sources.into_iter().map(|(port, source)| (format_ident!("{port}"), source)).unzip()
}

fn optional(value: Option<TokenStream>) -> TokenStream {
    value.map_or(quote!(None), |value| quote!(Some(#value)))
}

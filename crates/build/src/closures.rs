//! Hands the pipeline to the closure check.
//!
//! The probe is made from the generated code, not from a list of operators and inputs, so it covers new ones as they
//! are added.

use std::path::Path;

use anyhow::{Context, Result};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use samewise_check::{Probe, Report, Toolchain};
use syn::visit::Visit;

use crate::flow_crate::FlowCrate;
use crate::program;
use crate::stage::Graph;

const ENTRY: &str = "samewise_pipeline";

/// Checks the `pipeline` function and, if it gave a `graph`, everything that the engine will run.
pub(crate) fn check(
    rustc_command: &[&str],
    flow: &FlowCrate,
    pipeline: &syn::Path,
    graph: Option<&Graph>,
    scratch: &Path,
) -> Result<Report> {
    let code = graph.map(|graph| &graph.code);
    let (run, edges) = (graph.map(run), graph.map(edges));
    let (flow, entry) = (&flow.ident, format_ident!("{ENTRY}"));
    let file: syn::File = syn::parse_quote! {
        mod generated {
            use #flow::__staged::__deps::{samewise, stageleft};
            #code

            #[unsafe(no_mangle)]
            pub fn #entry() {
                use samewise::core_types::probe::*;
                ::#pipeline(any());
                #edges
                #run
            }
        }
    };
    let probe = Probe { source: &prettyplease::unparse(&file), dependency: &flow.to_string(), entry: ENTRY, scratch };
    samewise_check::check(&Toolchain::new(rustc_command), &probe).context("the closure check cannot run")
}

/// Builds the graph and runs it, with stand-ins for its sources and sinks.
fn run(graph: &Graph) -> TokenStream {
    let signatures = graph.code.items.iter().filter_map(|item| match item {
        syn::Item::Fn(function) => Some(&function.sig),
        _ => None,
    });
    let calls = signatures.map(|syn::Signature { ident, generics, inputs, .. }| {
        let ends = generics.type_params().map(|end| match end.ident.to_string().contains("Out") {
            true => quote!(fn(_)),
            false => quote!(__root_dfir_rs::futures::stream::Pending<_>),
        });
        let arguments = inputs.iter().map(|input| match input {
            syn::FnArg::Typed(typed) if matches!(*typed.ty, syn::Type::ImplTrait(_)) => {
                quote!(__root_dfir_rs::futures::stream::pending())
            }
            _ => quote!(any()),
        });
        quote!(#ident::<#(#ends),*>(#(#arguments),*).run_available_sync();)
    });
    calls.collect()
}

/// Reaches what the engine is given at the graph's edges: the traits of every type that the wiring names, and every
/// `q!` that it evaluates.
fn edges(graph: &Graph) -> TokenStream {
    let mut edges = Edges::default();
    graph.parts().iter().for_each(|part| edges.visit_item_fn(&program::wire(graph, *part)));
    let (types, quoted) = (edges.types.iter(), edges.quoted.iter());
    quote! {
        #(
            Of::<#types>(any()).decode();
            Of::<#types>(any()).encode();
            Of::<#types>(any()).admit();
        )*
        #(_ = #quoted;)*
    }
}

#[derive(Default)]
struct Edges {
    types: Vec<syn::Type>,
    quoted: Vec<syn::Expr>,
}

impl Visit<'_> for Edges {
    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        for argument in call.turbofish.iter().flat_map(|turbofish| &turbofish.args) {
            if let syn::GenericArgument::Type(named) = argument {
                self.types.push(named.clone());
            }
        }
        let is_quoted = |argument: &&syn::Expr| argument.to_token_stream().to_string().contains("__stageleft_quote_");
        self.quoted.extend(call.args.iter().filter(is_quoted).cloned());
        self.visit_expr(&call.receiver);
        call.args.iter().filter(|argument| !is_quoted(argument)).for_each(|argument| self.visit_expr(argument));
    }
}

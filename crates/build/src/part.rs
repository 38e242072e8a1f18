//! The parts that Hydro splits a pipeline into.

use hydro_lang::compile::ir::HydroIrMetadata;
use hydro_lang::location::dynamic::LocationId;
use quote::format_ident;

/// A Hydro location, which gets a graph of its own.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    Process,
    Member,
}

impl Part {
    pub(crate) fn of(node: &HydroIrMetadata) -> Part {
        if matches!(node.location_id.root(), LocationId::Cluster(_)) { Part::Member } else { Part::Process }
    }

    /// The function that Hydro generates for it.
    pub(crate) fn dataflow(self) -> syn::Ident {
        match self {
            Part::Process => format_ident!("dataflow"),
            Part::Member => format_ident!("member_dataflow"),
        }
    }
}

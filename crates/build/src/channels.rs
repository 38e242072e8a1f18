//! Hydro's network channels, whose two ends the engine takes over so that what they carry is journaled.

use hydro_lang::compile::ir::{HydroNode, NetworkSend};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::part::Part;

pub(crate) struct Channel {
    /// What journaled messages know it by: the name that it was given, or else its port.
    pub(crate) name: String,
    port: syn::Ident,
    pub(crate) from: Part,
    pub(crate) to: Part,
    /// Absent if Hydro turns its messages into bytes itself.
    message: Option<syn::Type>,
}

/// If `node` is a channel, gives it the `number`th port.
pub(crate) fn adopt(node: &mut HydroNode, number: usize) -> Option<Channel> {
    let HydroNode::Network { name, serialize, input, metadata, .. } = node else { return None };
    let port = format_ident!("channel_{number:04}");
    let message = match serialize {
        NetworkSend::Embedded { element_type, .. } => Some((*element_type.0).clone()),
        NetworkSend::Custom { .. } => None,
    };
    let name = name.replace(port.to_string()).unwrap_or(port.to_string());
    Some(Channel { name, port, from: Part::of(input.metadata()), to: Part::of(metadata), message })
}

impl Channel {
    /// Its field of Hydro's `EmbeddedNetworkOut`.
    pub(crate) fn sink(&self) -> TokenStream {
        let Channel { name, port, .. } = self;
        let (message, given, value) = match &self.message {
            Some(message) => (quote!(#message), quote!(#message), quote!(message)),
            None => (quote!(Vec<u8>), quote!(__root_dfir_rs::bytes::Bytes), quote!(message.to_vec())),
        };
        let send = match self.to {
            Part::Member => quote!(move |(to, message): (_, #given)| send(Some(to), #value)),
            Part::Process => quote!(move |message: #given| send(None, #value)),
        };
        quote!(#port: { let mut send = wiring.send::<#message>(#name); #send })
    }

    /// Its field of Hydro's `EmbeddedNetworkIn`.
    pub(crate) fn source(&self) -> TokenStream {
        let Channel { name, port, .. } = self;
        let tagged = |value| if self.from == Part::Member { quote!((from, #value)) } else { value };
        let (message, item) = match &self.message {
            Some(message) => (quote!(#message), tagged(quote!(message))),
            None => {
                let bytes = tagged(quote!(__root_dfir_rs::bytes::BytesMut::from(&message[..])));
                (quote!(Vec<u8>), quote!(Ok(#bytes)))
            }
        };
        quote!(#port: __root_dfir_rs::futures::StreamExt::map(wiring.receive::<#message>(#name), |(from, message)| #item))
    }
}

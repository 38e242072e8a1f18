//! `http://address/path`: as an input, events are posted to it; as an output, a view is read from it by key.

mod access;
mod body;
mod intake;
mod server;
mod source;
mod view;

use std::rc::Rc;

use self::server::Servers;
use super::Connectors;

pub(super) fn register(connectors: &mut Connectors) {
    let for_sources = Rc::new(Servers::default());
    let for_sinks = for_sources.clone();
    connectors.sources.insert("http", Box::new(move |request| source::open(&for_sources, request)));
    connectors.sinks.insert("http", Box::new(move |uri| view::open(&for_sinks, uri)));
}

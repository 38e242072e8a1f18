//! `postgres://user@host/database?table=NAME`: an outbox or reference data in, rows out.

mod config;
mod groups;
mod horizon;
mod outbox;
mod reference;
mod server;
mod sink;
mod statements;
mod table;

use anyhow::Result;

use super::service::Uri;
use super::{Connectors, Source, SourceRequest};

pub(super) fn register(connectors: &mut Connectors) {
    for scheme in ["postgres", "postgresql"] {
        connectors.sources.insert(scheme, Box::new(open_source));
        connectors.sinks.insert(scheme, Box::new(sink::open));
    }
}

fn open_source(request: &SourceRequest<'_>) -> Result<Vec<Box<dyn Source>>> {
    let open = if request.is_reference { reference::open } else { outbox::open };
    Ok(vec![open(Uri::parse(request.uri)?, request)?])
}

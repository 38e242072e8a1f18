//! `kafka://broker,broker/topic?setting=value`: committed messages in, transactions out.

mod cluster;
mod errors;
mod native;
mod partition;
mod sink;
mod source;

use super::Connectors;

pub(super) fn register(connectors: &mut Connectors) {
    connectors.sources.insert("kafka", Box::new(source::open));
    connectors.sinks.insert("kafka", Box::new(sink::open));
}

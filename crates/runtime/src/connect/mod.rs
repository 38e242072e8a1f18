//! Sources and sinks, chosen by URI.

pub(crate) mod file;
mod finite;
mod hearing;
#[cfg(feature = "http-server")]
mod http;
#[cfg(feature = "kafka")]
mod kafka;
mod link;
#[cfg(feature = "postgres")]
mod postgres;
mod secrets;
#[cfg(any(feature = "http-server", feature = "kafka", feature = "postgres"))]
mod service;
mod sink;
mod source;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow};

pub(crate) use self::hearing::Hearing;
pub use self::link::Link;
pub(crate) use self::link::Trouble;
pub(crate) use self::secrets::{hide_secrets_of, without_secrets};
pub(crate) use self::sink::TrackedSink;
pub use self::sink::{History, Rows, Sink};
pub use self::source::{Chunk, Source, SourceRequest};

type OpenSource = Box<dyn Fn(&SourceRequest<'_>) -> Result<Vec<Box<dyn Source>>>>;
type OpenSink = Box<dyn Fn(&str) -> Result<Box<dyn Sink>>>;

/// The connectors of an app, by scheme.
pub(crate) struct Connectors {
    pub(crate) sources: BTreeMap<&'static str, OpenSource>,
    pub(crate) sinks: BTreeMap<&'static str, OpenSink>,
}

impl Default for Connectors {
    fn default() -> Self {
        let mut connectors = Connectors { sources: BTreeMap::new(), sinks: BTreeMap::new() };
        connectors.sources.insert("file", Box::new(file::open_source));
        connectors.sinks.insert("file", Box::new(file::open_sink));
        #[cfg(feature = "http-server")]
        http::register(&mut connectors);
        #[cfg(feature = "kafka")]
        kafka::register(&mut connectors);
        #[cfg(feature = "postgres")]
        postgres::register(&mut connectors);
        connectors
    }
}

impl Connectors {
    pub(crate) fn schemes(&self) -> Vec<&'static str> {
        BTreeSet::from_iter(self.sources.keys().chain(self.sinks.keys())).into_iter().copied().collect()
    }

    pub(crate) fn open_source(&self, request: &SourceRequest<'_>) -> Result<Vec<Box<dyn Source>>> {
        by_scheme(&self.sources, request.uri)?(request)
    }

    pub(crate) fn open_sink(&self, uri: &str) -> Result<Box<dyn Sink>> {
        by_scheme(&self.sinks, uri)?(uri)
    }
}

/// A bare path is a file.
fn by_scheme<'a, Open>(connectors: &'a BTreeMap<&'static str, Open>, uri: &str) -> Result<&'a Open> {
    let scheme = uri.split_once("://").map_or("file", |(scheme, _)| scheme);
    connectors.get(scheme).ok_or_else(|| {
        let known: Vec<_> = connectors.keys().copied().collect();
        let remedy = match scheme {
            "http" => ". Build it with samewise-runtime's feature `http-server`",
            "kafka" => ". Build it with samewise-runtime's feature `kafka`",
            "postgres" | "postgresql" => ". Build it with samewise-runtime's feature `postgres`",
            _ => "",
        };
        anyhow!("this app has no connector for `{scheme}://`; it has {}{remedy}", known.join(", "))
    })
}

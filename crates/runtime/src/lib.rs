//! The engine, journal, connectors and command line of a Samewise app. The app's `main.rs` is:
//!
//! ```text
//! fn main() -> std::process::ExitCode {
//!     samewise_runtime::app!().main()
//! }
//! ```
#![warn(missing_docs)]

#[cfg(feature = "mimalloc")]
mod allocator;
mod app;
mod calls;
mod clock;
mod cluster;
mod commands;
mod connect;
mod decode;
mod diff;
mod effects;
mod engine;
mod epoch;
mod explain;
mod fingerprint;
mod gate;
mod journal;
mod kit;
mod latest;
mod live;
mod mailbox;
mod names;
mod pool;
mod recovery;
mod row;
mod simulate;
mod summary;
mod topology;
mod upkeep;

pub use crate::app::App;
pub use crate::calls::{Call, Handler};
#[cfg(feature = "http")]
pub use crate::calls::{Http, Response};
pub use crate::connect::{Chunk, History, Link, Rows, Sink, Source, SourceRequest};
pub use crate::decode::{Dialect, Format, Gathered, Notation, Shape};
#[doc(hidden)]
pub use crate::engine::{Graph, Program, Programs, Wiring, next_epoch};
pub use crate::epoch::{Cursor, Origin, Receipt, Reply, Verdict};
pub use crate::kit::TestKit;
pub use crate::simulate::{Compare, Simulation};

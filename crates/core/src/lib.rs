//! The plain types and operator state that the Samewise language and runtime share. No I/O, and no Hydro.
//!
//! Users reach these through `samewise`. The modules are public because generated code names each type by the path
//! where it is defined.
#![warn(missing_docs)]

pub mod aggregate;
pub mod case;
pub mod content;
pub mod contract;
pub mod decision;
pub mod deployment;
pub mod described;
pub mod effect;
pub mod exit;
pub mod host;
pub mod id;
pub mod item;
pub mod machine;
pub mod manifest;
pub mod operators;
pub mod order;
#[doc(hidden)]
pub mod probe;
pub mod projection;
pub mod reason;
pub mod replica;
mod set_aside;
pub mod shapes;
pub mod site;
pub mod slot;
pub mod span;
pub mod state;
pub mod stored;
pub mod text;
pub mod time;
mod words;
pub mod zone;

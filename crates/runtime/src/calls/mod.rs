//! Carries effects out: the app's handlers, and the threads that call them.

mod callers;
mod handler;
#[cfg(feature = "http")]
mod http;

pub(crate) use self::callers::{Callers, News};
pub(crate) use self::handler::Handlers;
pub use self::handler::{Call, Handler};
#[cfg(feature = "http")]
pub use self::http::{Http, Response};

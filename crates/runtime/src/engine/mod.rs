//! The engine: one epoch in, Hydro's graph run until it rests, the outcome out. It does no I/O.

mod apply;
mod channels;
mod checkpoint;
mod drive;
mod interval;
mod output;
mod panic;
mod settings;
mod summary;
mod wiring;

pub(crate) use self::apply::Engine;
pub(crate) use self::drive::{Feed, Outlet, drive};
pub(crate) use self::panic::Panicked;
pub(crate) use self::wiring::Input;
pub use self::wiring::{Graph, Program, Programs, Wiring, next_epoch};

//! The steps of the language's operators. Each runs inside one Hydro `map` or `scan`.

pub mod arrival;
pub mod as_of;
pub mod batch;
pub mod collect;
pub mod decide;
mod inflow;
pub mod interval;
pub mod machines;
pub mod merge;
pub mod once;
pub mod policy;
pub mod publish;
pub mod readings;
pub mod route;
pub mod running;
pub mod sample;
pub mod session;
pub mod sliding;
pub mod stateless;
pub mod top;
pub mod tumbling;
pub mod window;

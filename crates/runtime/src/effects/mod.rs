//! The engine's state of effects and rulings, which follows from journaled steps alone. A live run proposes those
//! steps, and makes each call once its attempt is committed.

mod agenda;
mod desk;
mod ledger;
mod ports;
mod request;
mod reviews;
mod state;
mod turn;

pub(crate) use self::ports::Declared;
pub(crate) use self::state::Effects;

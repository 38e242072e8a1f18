//! A live run's feed, which reads the sources, and its outlet, which commits and delivers.

mod best_effort;
mod commit;
mod feed;
mod inbox;
mod liaison;
mod outlet;
mod pace;
mod reader;
mod remedy;
mod screen;

pub(crate) use self::best_effort::BestEffortSinks;
pub(crate) use self::commit::Committer;
pub(crate) use self::feed::{Ending, LiveFeed};
pub(crate) use self::inbox::{Inbox, Instruction};
pub(crate) use self::liaison::Liaison;
pub(crate) use self::outlet::LiveOutlet;
pub(crate) use self::reader::Reader;
pub(crate) use self::remedy::with_panic_remedy;
pub(crate) use self::screen::screen;

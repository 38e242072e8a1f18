//! An app as one part of a deployment. hydro_deploy starts the parts and connects each to each; this adds what makes
//! those links durable: a message is sent after its sender's commit, and acknowledged after its receiver's.

mod folders;
mod greeting;
mod launch;
mod link;
mod peers;
mod share;
mod status;

pub(crate) use self::folders::{folder_of, journal_beside, parts_in};
pub(crate) use self::launch::Launch;
pub(crate) use self::link::LostLink;
pub(crate) use self::peers::{Courier, Peers};
pub(crate) use self::share::Share;
pub(crate) use self::status::{Reach, Totals};

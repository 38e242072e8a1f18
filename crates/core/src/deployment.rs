//! The parts of a deployment: one process, and the members of its cluster.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The tag of the Hydro cluster that a pipeline spreads over.
pub enum Members {}

/// One part of a deployment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seat {
    /// 0 for the process, and one more than its number for a member.
    pub index: usize,
    /// How many members the deployment has.
    pub members: usize,
}

impl Seat {
    /// The index of the process.
    pub const PROCESS: usize = 0;

    /// The member's number, unless this is the process.
    #[inline]
    pub fn member(self) -> Option<usize> {
        self.index.checked_sub(1)
    }

    /// Every seat of the deployment, the process first.
    pub fn all(self) -> impl Iterator<Item = Seat> {
        (0..=self.members).map(move |index| self.at(index))
    }

    /// The seat that has `index` in the same deployment.
    pub fn at(self, index: usize) -> Seat {
        Seat { index, ..self }
    }

    /// The name of hydro_deploy's port for the link to this seat.
    pub fn port(self) -> String {
        format!("seat_{}", self.index)
    }
}

impl fmt::Display for Seat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.member() {
            Some(member) => write!(f, "member {member}"),
            None => f.write_str("the process"),
        }
    }
}

/// What `samewise deploy` tells an app that it starts. It comes on standard input, as command lines are public.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Assignment {
    /// The app's command line.
    pub arguments: Vec<String>,
    /// Absent if the app runs alone.
    pub seat: Option<Seat>,
    /// New for each start, and known only to those who were started together.
    pub secret: [u8; 32],
    /// After how many seconds of silence a link counts as lost.
    pub patience: u64,
    /// Whether this deployer has had the app running before.
    pub is_restart: bool,
}

impl Assignment {
    /// The variable that tells an app to expect one.
    pub const VARIABLE: &str = "SAMEWISE_DEPLOYED";
    /// A line on standard error that only shows that the app is there.
    pub const PULSE: &str = "\u{16}";
}

/// The commands that concern every part of a deployment alike.
pub const FOR_EVERY_PART: [&str; 7] = ["status", "replay", "rejects", "review", "upgrade", "backup", "prune"];

//! An app's exit statuses.

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// It did all that was asked.
    Done = 0,
    /// The outputs that it compared differ.
    Differs = 1,
    /// It gave an error.
    Failed = 2,
    /// It is done, but something was set aside.
    SetAside = 3,
    /// It stopped only because another part of its deployment did.
    LostLink = 75,
}

impl Exit {
    const WORST_FIRST: [Exit; 5] = [Exit::Failed, Exit::LostLink, Exit::Differs, Exit::SetAside, Exit::Done];

    /// What a process's `status` means, unless it crashed or was killed.
    pub fn of_status(status: i32) -> Option<Exit> {
        Exit::WORST_FIRST.into_iter().find(|exit| *exit as i32 == status)
    }

    /// How a command ended as a whole, given how it did at each part of a deployment.
    pub fn worst(exits: &[Exit]) -> Exit {
        Exit::WORST_FIRST.into_iter().find(|exit| exits.contains(exit)).unwrap_or(Exit::Done)
    }
}

impl From<Exit> for std::process::ExitCode {
    fn from(exit: Exit) -> Self {
        (exit as u8).into()
    }
}

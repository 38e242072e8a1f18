//! Places in a source.

use serde::{Deserialize, Serialize};

/// A place in a source, for people to find a record by.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    /// The source's name.
    pub source: String,
    /// The line, from 1, or the source's own count of records.
    pub line: u64,
    /// The byte offset, or 0 where there is none.
    pub offset: u64,
}

/// A place in a source, for the source to resume from.
#[derive(Clone, Debug)]
pub struct Cursor {
    /// Tells this source from the input's others. It must hold no secret.
    pub key: String,
    /// Whatever the source needs.
    pub position: serde_json::Value,
}

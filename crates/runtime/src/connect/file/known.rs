//! How far files have been read. A file is known by its content, never by its name alone.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

use serde::{Deserialize, Serialize};

use super::framer::Consumed;
use crate::epoch::Cursor;

/// A file's cursor. Part of the stored format.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct FilePosition {
    /// Where the file was.
    pub(super) path: String,
    pub(super) consumed: Consumed,
    /// The length and the CRC-32 of the first few KiB of that.
    pub(super) head: (usize, u32),
    /// While this is unchanged, so is the file, and it need not be read again to know.
    pub(super) stamp: String,
    /// Whether the file had no more then.
    pub(super) at_end: bool,
}

/// The cursor of the last chunk of a sort, which stands for those of all its files. Part of the stored format.
#[derive(Serialize, Deserialize)]
pub(super) struct AllSorted {
    pub(super) files: BTreeMap<String, FilePosition>,
}

pub(super) fn stamp(file: &Metadata, encoding: &str) -> String {
    format!("{} {} {} {}.{} {encoding}", file.dev(), file.ino(), file.len(), file.ctime(), file.ctime_nsec())
}

/// Positions by their cursors' keys, indexed so that a folder of many files does not compare each with each.
#[derive(Default)]
pub(super) struct Known {
    positions: BTreeMap<String, FilePosition>,
    by_head: BTreeMap<usize, BTreeMap<u32, BTreeSet<String>>>,
    paths: BTreeSet<String>,
}

impl Known {
    pub(super) fn new(cursors: &[Cursor]) -> Known {
        let mut known = Known::default();
        for Cursor { key, position } in cursors {
            let own = FilePosition::deserialize(position).map(|position| (key.clone(), position));
            let sorted = AllSorted::deserialize(position).into_iter().flat_map(|sorted| sorted.files);
            own.into_iter().chain(sorted).for_each(|(key, position)| known.add(key, position));
        }
        known
    }

    pub(super) fn add(&mut self, key: String, position: FilePosition) {
        if self.positions.get(&key).is_none_or(|earlier| earlier.consumed.bytes <= position.consumed.bytes) {
            let (length, crc) = position.head;
            self.by_head.entry(length).or_default().entry(crc).or_default().insert(key.clone());
            self.paths.insert(position.path.clone());
            self.positions.insert(key, position);
        }
    }

    pub(super) fn has_path(&self, path: &str) -> bool {
        self.paths.contains(path)
    }

    /// The positions in files that started like `head`: the furthest first, and then those at `path`.
    pub(super) fn candidates(&self, head: &[u8], path: &str) -> Vec<(String, FilePosition)> {
        let (mut crc, mut hashed, mut keys) = (crc32fast::Hasher::new(), 0, BTreeSet::new());
        for (length, by_crc) in self.by_head.range(..=head.len()) {
            crc.update(&head[std::mem::replace(&mut hashed, *length)..*length]);
            keys.extend(by_crc.get(&crc.clone().finalize()).into_iter().flatten());
        }
        let mut found: Vec<_> = keys.into_iter().map(|key| (key.clone(), self.positions[key].clone())).collect();
        found.sort_by_key(|(_, position)| std::cmp::Reverse((position.consumed.bytes, position.path == path)));
        found
    }
}

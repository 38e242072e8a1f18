//! One file that is being read.

use std::fs::{File, Metadata};
use std::io::Seek;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::framer::{Framer, ReadOptions};
use super::known::{self, FilePosition, Known};
use super::text::FileText;
use crate::connect::Chunk;
use crate::epoch::Cursor;

/// After this long without a write, a file that a later one follows is taken to be finished.
const SETTLING: Duration = Duration::from_secs(2);

pub(super) struct OpenFile {
    pub(super) path: PathBuf,
    /// The path that tells it from others.
    place: String,
    file: File,
    /// As it was when it was opened.
    pub(super) metadata: Metadata,
    options: ReadOptions,
    pub(super) framer: Framer,
    /// Its cursor's key. Each content that a path has had has its own, as an earlier one may live on elsewhere.
    key: Option<String>,
    /// Whether it is known to have nothing new, though it was not read to its end.
    is_spent: bool,
}

/// What earlier reading says of a file.
pub(super) enum Past {
    New,
    /// Its path had other content.
    Replaced,
    /// It starts with what was read, at this other path if at another.
    Continued(Option<String>),
}

pub(super) fn is_settled(metadata: &Metadata) -> bool {
    metadata.modified().ok().and_then(|modified| modified.elapsed().ok()).is_none_or(|age| age >= SETTLING)
}

impl OpenFile {
    pub(super) fn open(path: &Path, options: &ReadOptions) -> Result<OpenFile> {
        let file = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
        OpenFile::new(file, path, path.canonicalize().unwrap_or(path.to_owned()).display().to_string(), options)
    }

    pub(super) fn new(file: File, path: &Path, place: String, options: &ReadOptions) -> Result<OpenFile> {
        let (metadata, framer, options) = (file.metadata()?, framer(&file, path, options)?, options.clone());
        Ok(OpenFile { path: path.to_owned(), place, file, metadata, options, framer, key: None, is_spent: false })
    }

    fn stamp(&self) -> String {
        known::stamp(&self.metadata, self.options.notation.encoding.as_deref().unwrap_or_default())
    }

    pub(super) fn current_metadata(&self) -> Result<Metadata> {
        Ok(self.file.metadata()?)
    }

    /// Whether it has nothing that was not read before.
    pub(super) fn is_spent(&self) -> bool {
        self.is_spent || self.framer.is_at_end()
    }

    /// Reads its header, and moves past what was read of it before, under whatever name.
    pub(super) fn resume(&mut self, known: &mut Known, may_grow: bool) -> Result<Past> {
        self.find_place(known, may_grow).with_context(|| format!("cannot read {}", self.path.display()))
    }

    fn find_place(&mut self, known: &mut Known, may_grow: bool) -> Result<Past> {
        self.framer.read_header(may_grow)?;
        for (key, earlier) in known.candidates(&self.framer.head, &self.place) {
            let is_unchanged = earlier.stamp == self.stamp();
            self.is_spent = is_unchanged && earlier.at_end && !may_grow;
            if self.is_spent
                || (is_unchanged && self.framer.skip_to(earlier.consumed)?)
                || self.framer.verify(earlier.consumed, may_grow)?
            {
                let is_here = earlier.path == self.place;
                self.key = is_here.then_some(key);
                if !is_unchanged {
                    let (key, position) = self.position();
                    known.add(key, position);
                }
                return Ok(Past::Continued((!is_here).then_some(earlier.path)));
            }
            self.file.rewind()?;
            self.framer = framer(&self.file, &self.path, &self.options)?;
            self.framer.read_header(may_grow)?;
        }
        Ok(if known.has_path(&self.place) { Past::Replaced } else { Past::New })
    }

    fn position(&mut self) -> (String, FilePosition) {
        let (consumed, stamp, at_end) = (self.framer.consumed, self.stamp(), self.framer.is_at_end());
        let head = &self.framer.head[..self.framer.head.len().min(consumed.bytes as usize)];
        let key = self.key.get_or_insert_with(|| format!("{} {:08x}", self.place, consumed.crc)).clone();
        (
            key,
            FilePosition {
                path: self.place.clone(),
                consumed,
                head: (head.len(), crc32fast::hash(head)),
                stamp,
                at_end,
            },
        )
    }

    /// The next chunk with its cursor, or `None` if there is no whole record now.
    pub(super) fn next(&mut self, known: &mut Known, may_grow: bool) -> Result<Option<Chunk>> {
        let next = if self.is_spent { Ok(None) } else { self.framer.next(may_grow) };
        let Some(chunk) = next.with_context(|| format!("cannot read {}", self.path.display()))? else {
            return Ok(None);
        };
        let (key, position) = self.position();
        let cursor = Cursor { key: key.clone(), position: serde_json::to_value(&position)? };
        known.add(key, position);
        Ok(Some(Chunk { cursor: Some(cursor), ..chunk }))
    }
}

fn framer(file: &File, path: &Path, options: &ReadOptions) -> Result<Framer> {
    let text = FileText::new(file.try_clone()?, path, &options.notation)?;
    Ok(Framer::new(path.display().to_string(), text, options.clone()))
}

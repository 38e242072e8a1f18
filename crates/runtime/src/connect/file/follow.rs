//! Follows files as they grow, appear, and are rotated or truncated.

use std::collections::{BTreeMap, VecDeque};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::framer::ReadOptions;
use super::known::{self, Known};
use super::open_file::{OpenFile, is_settled};
use super::text::Rewritten;
use super::{listing, text};
use crate::connect::Chunk;

/// How often the files are looked at.
const POLL: Duration = Duration::from_millis(20);
/// How many files stay open, to be read on even after they are renamed. Others are opened again if they change.
const MOST_OPEN: usize = 16;
/// A large folder is listed seldom enough to take only one part in this many of the time.
const LISTING_SHARE: u32 = 20;

pub(super) struct Following {
    path: PathBuf,
    options: ReadOptions,
    /// Oldest first.
    open: VecDeque<OpenFile>,
    /// The next file, until the last open one is finished.
    incoming: Option<OpenFile>,
    waiting: VecDeque<PathBuf>,
    /// The stamp that each listed file had when it was last opened.
    stamps: BTreeMap<Identity, String>,
    next_listing: Instant,
}

type Identity = (u64, u64);

fn identity(metadata: &Metadata) -> Identity {
    (metadata.dev(), metadata.ino())
}

/// A compressed file cannot be read until it is whole.
pub(super) fn is_being_compressed(path: &Path, metadata: &Metadata) -> bool {
    text::is_compressed(path) && !is_settled(metadata)
}

impl Following {
    pub(super) fn new(path: PathBuf, options: ReadOptions, waiting: VecDeque<PathBuf>) -> Following {
        let (open, stamps) = Default::default();
        Following { path, options, open, incoming: None, waiting, stamps, next_listing: Instant::now() }
    }

    /// Waits for the next records.
    pub(super) fn next(&mut self, known: &mut Known) -> Result<Chunk> {
        loop {
            if let Some(chunk) = self.read_open(known)? {
                return Ok(chunk);
            }
            if self.incoming.is_some() {
                match self.open.back_mut().filter(|last| !last.is_spent()) {
                    None => self.open.extend(self.incoming.take()),
                    // Its last line has no line end, and comes before the next file's unless more of it is on its way.
                    Some(last) if is_settled(&last.current_metadata()?) => match last.next(known, false)? {
                        Some(chunk) => {
                            self.open.pop_back_if(|last| last.is_spent());
                            return Ok(chunk);
                        }
                        None => drop(self.open.pop_back()),
                    },
                    Some(_) => std::thread::sleep(POLL),
                }
                self.open.drain(..self.open.len().saturating_sub(MOST_OPEN));
            } else if let Some(path) = self.waiting.pop_front() {
                self.begin(&path, known)?;
            } else {
                std::thread::sleep(POLL);
                self.list()?;
            }
        }
    }

    fn read_open(&mut self, known: &mut Known) -> Result<Option<Chunk>> {
        let mut index = 0;
        while let Some(file) = self.open.get_mut(index) {
            let now = file.current_metadata()?;
            let is_over = match file.next(known, true) {
                Ok(Some(chunk)) => return Ok(Some(chunk)),
                Ok(None) => file.is_spent() && (now.nlink() == 0 || text::is_compressed(&file.path)),
                Err(error) if error.is::<Rewritten>() => {
                    tracing::warn!("{} was truncated or rewritten, so it is read anew", file.path.display());
                    self.stamps.remove(&identity(&now));
                    true
                }
                Err(error) => return Err(error),
            };
            if is_over { drop(self.open.remove(index)) } else { index += 1 }
        }
        Ok(None)
    }

    fn is_open(&self, metadata: &Metadata) -> bool {
        self.open.iter().any(|file| identity(&file.metadata) == identity(metadata))
    }

    fn begin(&mut self, path: &Path, known: &mut Known) -> Result<()> {
        let mut file = match OpenFile::open(path, &self.options) {
            Ok(file) if !self.is_open(&file.metadata) => file,
            Err(error) if path.exists() => return Err(error),
            // It has been renamed since it was listed, and the next listing finds it.
            _ => return Ok(()),
        };
        match file.resume(known, !text::is_compressed(path)) {
            Err(error) if error.is::<Rewritten>() => return Ok(()),
            resumed => resumed?,
        };
        self.stamps.insert(identity(&file.metadata), known::stamp(&file.metadata, ""));
        // One with nothing new is no sign that the last is finished. It is opened again when it changes.
        if file.framer.has_header() && (!file.is_spent() || self.open.is_empty()) {
            self.incoming = Some(file);
        }
        Ok(())
    }

    /// Queues the files that are new or have changed, unless they are open.
    fn list(&mut self) -> Result<()> {
        if Instant::now() < self.next_listing {
            return Ok(());
        }
        let (start, earlier) = (Instant::now(), std::mem::take(&mut self.stamps));
        for (path, metadata) in listing::list(&self.path)? {
            let stamp = earlier.get(&identity(&metadata));
            self.stamps.extend(stamp.map(|stamp| (identity(&metadata), stamp.clone())));
            let has_changed = stamp != Some(&known::stamp(&metadata, ""));
            if has_changed && !self.is_open(&metadata) && !is_being_compressed(&path, &metadata) {
                self.waiting.push_back(path);
            }
        }
        self.next_listing = start + start.elapsed() * LISTING_SHARE;
        Ok(())
    }
}

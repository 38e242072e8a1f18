//! CSV or JSON Lines from a file, a pipe, or the files of a folder or a glob in turn.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Seek;
use std::os::fd::AsFd;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::follow::Following;
use super::framer::ReadOptions;
use super::known::Known;
use super::open_file::{OpenFile, Past};
use super::{STANDARD, listing, text};
use crate::connect::{Chunk, Source, SourceRequest};
use crate::epoch::Cursor;

pub(super) struct FileSource {
    uri: String,
    path: PathBuf,
    pub(super) options: ReadOptions,
    follow: bool,
    /// Standard input or another pipe, until it is resumed.
    stream: Option<File>,
    pub(super) known: Known,
    current: Option<OpenFile>,
    /// The files with records that are yet to be read, each with the size of those on disk.
    pub(super) unread: VecDeque<(PathBuf, u64)>,
    following: Option<Following>,
}

pub(crate) fn open(request: &SourceRequest<'_>) -> Result<Vec<Box<dyn Source>>> {
    Ok(vec![Box::new(FileSource::new(request)?)])
}

impl FileSource {
    pub(super) fn new(request: &SourceRequest<'_>) -> Result<FileSource> {
        let (path, notation) = super::parse(request.uri)?;
        text::encoding(&notation)?;
        let options = ReadOptions { shape: request.shape.clone(), notation, is_reference: request.is_reference };
        let (name, follow, mut stream) = (path.display(), request.follow, None);
        if path.as_os_str() == STANDARD {
            stream = Some(File::from(std::io::stdin().as_fd().try_clone_to_owned()?));
        } else if !listing::is_many(&path) && !path.is_file() {
            stream = Some(File::open(&path).with_context(|| format!("cannot open {name}"))?);
        } else {
            let files = listing::list(&path)?;
            ensure!(follow || !files.is_empty(), "there are no files in {name}");
            if let Some((first, _)) = files.first().filter(|(first, _)| !(follow && text::is_compressed(first))) {
                OpenFile::open(first, &options)?.resume(&mut Known::default(), follow)?;
            }
        }
        let (uri, known, unread) = (request.uri.to_owned(), Known::default(), VecDeque::new());
        Ok(FileSource { uri, path, options, follow, stream, known, current: None, unread, following: None })
    }

    fn resume_stream(&mut self, mut stream: File) -> Result<()> {
        // A pipe cannot be read twice, as it must be if it turns out not to be the one that was read before.
        if !self.follow && self.known.has_path(STANDARD) && !stream.metadata()?.is_file() {
            let mut copy = tempfile::tempfile().context("cannot make a temporary file; set TMPDIR")?;
            std::io::copy(&mut stream, &mut copy).context("cannot copy the input to a temporary file; set TMPDIR")?;
            copy.rewind()?;
            stream = copy;
        }
        let file = self.current.insert(OpenFile::new(stream, &self.path, STANDARD.to_owned(), &self.options)?);
        if file.metadata.is_file() {
            file.resume(&mut self.known, false)?;
        }
        Ok(())
    }

    /// Checks every file's header, and finds those with something new. `tell` gets what the user should know.
    pub(super) fn survey(&mut self, cursors: &[Cursor], tell: impl Fn(String)) -> Result<()> {
        self.known = Known::new(cursors);
        let (mut begun, mut fresh) = (VecDeque::new(), VecDeque::new());
        for (path, metadata) in listing::list(&self.path)? {
            if self.follow && super::follow::is_being_compressed(&path, &metadata) {
                continue;
            }
            let (mut file, name) = (OpenFile::open(&path, &self.options)?, path.display());
            let past = file.resume(&mut self.known, self.follow)?;
            match &past {
                _ if !file.framer.has_header() && !self.follow => tell(format!("{name} is empty")),
                Past::Replaced if !self.options.is_reference => {
                    tell(format!(
                        "{name} has been replaced or changed since it was read, so it is read from its start"
                    ));
                }
                Past::Continued(Some(other)) if !listing::is_many(&self.path) => {
                    tell(format!(
                        "{name}: its first {} bytes were already read, as {other}",
                        file.framer.consumed.bytes
                    ));
                }
                _ => {}
            }
            if !file.is_spent() {
                let left = metadata.len().saturating_sub(file.framer.consumed.bytes);
                // A file that was begun may have been rotated to a later name, yet holds the earlier records.
                if matches!(past, Past::Continued(_)) { &mut begun } else { &mut fresh }.push_back((path, left));
            }
        }
        begun.append(&mut fresh);
        self.unread = begun;
        Ok(())
    }
}

impl Source for FileSource {
    fn name(&self) -> String {
        self.uri.clone()
    }

    fn resume(&mut self, cursors: &[Cursor]) -> Result<()> {
        if let Some(stream) = self.stream.take() {
            self.known = Known::new(cursors);
            return self.resume_stream(stream);
        }
        self.survey(cursors, |warning| tracing::warn!("{warning}"))?;
        if self.follow {
            let first = self.unread.drain(..).map(|(path, _)| path).collect();
            self.following = Some(Following::new(self.path.clone(), self.options.clone(), first));
        }
        Ok(())
    }

    fn next(&mut self) -> Result<Option<Chunk>> {
        if let Some(following) = &mut self.following {
            return following.next(&mut self.known).map(Some);
        }
        loop {
            if let Some(file) = &mut self.current
                && let Some(chunk) = file.next(&mut self.known, false)?
            {
                return Ok(Some(chunk));
            }
            let Some((path, _)) = self.unread.pop_front() else { return Ok(None) };
            self.current.insert(OpenFile::open(&path, &self.options)?).resume(&mut self.known, false)?;
        }
    }

    fn is_live(&self) -> bool {
        self.follow
    }

    fn remaining(&self) -> Option<u64> {
        let sizes = self.unread.iter().map(|(path, left)| (!text::is_compressed(path)).then_some(*left));
        sizes.sum::<Option<u64>>().filter(|_| !self.follow && self.current.is_none())
    }
}

//! Cuts a stream of bytes into chunks of whole records.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::text::FileText;
use crate::connect::Chunk;
use crate::decode::{self, Format, MOST_RECORD_BYTES, Notation, Shape};
use crate::epoch::Origin;

/// Large enough to compress well and to make an epoch's own cost vanish, and small enough that a chunk and its events
/// fit a core's cache.
pub(super) const CHUNK_BYTES: usize = 256 << 10;
/// The most reference data in one file. At two bytes a record, it still fits one epoch.
const MOST_WHOLE_BYTES: usize = 32 << 20;
/// How much is looked at to find the header.
const HEADER_BYTES: usize = 64 << 10;
/// How much of a file's start is compared before all of it is.
const HEAD_BYTES: usize = 4096;

/// How much of a stream has been made into chunks. Part of the stored format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Consumed {
    pub(super) bytes: u64,
    line_ends: u64,
    /// The CRC-32 of those bytes, which, unlike most hashes, can be carried on from its value.
    pub(super) crc: u32,
    /// Whether the last record had no line end, so that it might have been cut short.
    pub(super) open_ended: bool,
}

impl Consumed {
    fn add(&mut self, bytes: &[u8]) {
        let mut crc = crc32fast::Hasher::new_with_initial(self.crc);
        crc.update(bytes);
        self.crc = crc.finalize();
        self.bytes += bytes.len() as u64;
        self.line_ends += memchr::memchr_iter(b'\n', bytes).count() as u64;
        self.open_ended = bytes.last().map_or(self.open_ended, |last| *last != b'\n');
    }
}

/// How the files of one source are read.
#[derive(Clone)]
pub(super) struct ReadOptions {
    pub(super) shape: Shape,
    pub(super) notation: Notation,
    /// Reference data is read whole, into one chunk.
    pub(super) is_reference: bool,
}

pub(super) struct Framer {
    name: String,
    options: ReadOptions,
    text: FileText,
    format: Option<Format>,
    pub(super) consumed: Consumed,
    /// The first `HEAD_BYTES` of the text.
    pub(super) head: Vec<u8>,
    /// Read, but not yet part of a chunk.
    buffer: Vec<u8>,
    /// Whether the last read found no more.
    is_dry: bool,
}

impl Framer {
    pub(super) fn new(name: String, text: FileText, options: ReadOptions) -> Framer {
        let (consumed, head, buffer) = Default::default();
        Framer { name, options, text, format: None, consumed, head, buffer, is_dry: false }
    }

    /// Whether all the text that there was at the last look is in chunks.
    pub(super) fn is_at_end(&self) -> bool {
        self.is_dry && self.buffer.is_empty()
    }

    pub(super) fn has_header(&self) -> bool {
        self.format.is_some()
    }

    /// Reads until the buffer has about `size` bytes. Returns whether the text ran out first.
    fn fill(&mut self, size: usize, may_grow: bool) -> Result<bool> {
        let wanted = size.saturating_sub(self.buffer.len());
        self.buffer.reserve_exact(wanted.min(CHUNK_BYTES));
        let from = self.buffer.len();
        self.is_dry = self.text.append(&mut self.buffer, wanted, may_grow)?;
        if self.head.len() as u64 == self.consumed.bytes + from as u64 {
            self.head.extend(self.buffer[from..].iter().take(HEAD_BYTES - self.head.len()));
        }
        Ok(self.is_dry)
    }

    /// Whether the buffer holds the last of the text.
    fn is_complete(&self, may_grow: bool) -> bool {
        self.is_dry && (self.text.has_ended() || !(may_grow || self.text.is_open_pipe()))
    }

    /// Finds the format and takes the header, if that is still to do and there is one yet.
    pub(super) fn read_header(&mut self, may_grow: bool) -> Result<()> {
        while self.format.is_none() {
            self.fill(HEADER_BYTES, may_grow)?;
            let lines = memchr::memrchr(b'\n', &self.buffer).map_or(0, |end| end + 1);
            let is_full = self.buffer.len() >= HEADER_BYTES;
            let cut = if self.is_complete(may_grow) || (lines == 0 && is_full) { self.buffer.len() } else { lines };
            if let Some(detected) = decode::detect(&self.buffer[..cut], &self.options.shape, &self.options.notation)? {
                self.take(detected.records_start);
                self.format = Some(detected.format);
            } else if is_full {
                bail!("its first {} KiB are blank", HEADER_BYTES >> 10);
            } else if self.is_dry && !self.text.is_open_pipe() {
                break;
            }
        }
        Ok(())
    }

    fn take(&mut self, length: usize) -> Vec<u8> {
        let rest = self.buffer.split_off(length);
        let bytes = std::mem::replace(&mut self.buffer, rest);
        self.consumed.add(&bytes);
        bytes
    }

    /// Reads on to where `earlier` ended. Returns whether the text starts with exactly what was read then.
    pub(super) fn verify(&mut self, earlier: Consumed, may_grow: bool) -> Result<bool> {
        while let Some(left @ 1..) = earlier.bytes.checked_sub(self.consumed.bytes) {
            if self.fill(CHUNK_BYTES, may_grow)? && self.buffer.is_empty() {
                return Ok(false);
            }
            self.take(self.buffer.len().min(left as usize));
        }
        self.fill(CHUNK_BYTES, may_grow)?;
        let was_cut = earlier.open_ended && !matches!(self.buffer.first(), None | Some(b'\n' | b'\r'));
        Ok(self.consumed == earlier && !was_cut)
    }

    /// Goes on from `earlier` without reading up to there, if the file allows. Returns whether it does.
    pub(super) fn skip_to(&mut self, earlier: Consumed) -> Result<bool> {
        let skipped = self.text.seek(earlier.bytes)?;
        if skipped {
            self.consumed = earlier;
            self.buffer.clear();
            self.fill(HEAD_BYTES, true)?;
        }
        Ok(skipped)
    }

    /// The whole lines among `size` bytes from `offset`, if the file can be read from there. It loses its place.
    pub(super) fn sample(&mut self, offset: u64, size: usize) -> Result<Option<(Format, Vec<u8>)>> {
        let (Some(format), true) = (self.format.clone(), self.text.seek(offset)?) else { return Ok(None) };
        self.buffer.clear();
        self.text.append(&mut self.buffer, size, true)?;
        let start = memchr::memchr(b'\n', &self.buffer).map_or(0, |end| end + 1);
        let end = memchr::memrchr(b'\n', &self.buffer).map_or(0, |end| end + 1);
        Ok(Some((format, self.buffer[start..end].to_vec())))
    }

    /// The next chunk, or `None` if there is no whole record now. If the file `may_grow`, a last line with no line end
    /// is taken to be half written.
    pub(super) fn next(&mut self, may_grow: bool) -> Result<Option<Chunk>> {
        self.read_header(may_grow)?;
        let Some(format) = self.format.clone() else { return Ok(None) };
        let whole = self.options.is_reference;
        let mut size = if whole { MOST_WHOLE_BYTES } else { CHUNK_BYTES };
        let length = loop {
            // Records that came with the header must not wait for a pipe's next write.
            if whole || !self.text.is_open_pipe() || format.whole_records(&self.buffer) == 0 {
                self.fill(size, may_grow)?;
            }
            let may_have_more = !self.is_dry || self.text.is_open_pipe();
            if whole && may_have_more {
                let limit = MOST_WHOLE_BYTES >> 20;
                ensure!(self.buffer.len() < size, "reference data is read whole, and may be up to {limit} MiB");
                continue;
            }
            match if self.is_complete(may_grow) { self.buffer.len() } else { format.whole_records(&self.buffer) } {
                0 if !may_have_more => return Ok(None),
                // Room for a record, and for finding that a quote in it is never closed.
                0 if self.buffer.len() > 2 * MOST_RECORD_BYTES => {
                    bail!("line {} is over the limit of {} MiB", self.consumed.line_ends + 1, MOST_RECORD_BYTES >> 20)
                }
                0 => size = self.buffer.len() + CHUNK_BYTES,
                length => break length,
            }
        };
        let origin =
            Origin { source: self.name.clone(), line: self.consumed.line_ends + 1, offset: self.consumed.bytes };
        Ok(Some(Chunk { bytes: self.take(length), format, origin, cursor: None }))
    }
}

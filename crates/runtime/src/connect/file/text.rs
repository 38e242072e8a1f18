//! A file's content as UTF-8, however it is compressed or encoded.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result};
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

use crate::decode::Notation;

/// Stands for bytes that mean nothing in the encoding. It is not UTF-8, so their record is set aside.
const UNDECODABLE: u8 = 0xFF;
/// How much of what was last read must still be in a followed file for it to count as the same.
const WATCHED_BYTES: usize = 256;
/// What a pipe holds.
const PIPE_BYTES: usize = 64 << 10;

/// A file no longer holds what was read from it.
#[derive(Debug, thiserror::Error)]
#[error("it was truncated or rewritten while it was read: run the same command again")]
pub(super) struct Rewritten;

pub(super) struct FileText {
    bytes: Bytes,
    encoding: &'static Encoding,
    decoder: Option<Decoder>,
    has_begun: bool,
    /// Whether lines end in a carriage return alone.
    returns_end_lines: bool,
}

enum Bytes {
    /// With the last bytes that were read.
    File(File, Vec<u8>),
    Compressed(Box<dyn Read + Send>),
    Pipe(File),
    /// A stream has ended.
    Ended,
}

pub(super) fn encoding(notation: &Notation) -> Result<&'static Encoding> {
    let label = notation.encoding.as_deref().unwrap_or("utf-8");
    Encoding::for_label_no_replacement(label.as_bytes())
        .with_context(|| format!("there is no encoding `{label}`; some are windows-1252, shift_jis, gbk and utf-16"))
}

pub(super) fn is_compressed(path: &Path) -> bool {
    matches!(super::extension(path).as_str(), "gz" | "zst")
}

impl FileText {
    pub(super) fn new(file: File, path: &Path, notation: &Notation) -> Result<FileText> {
        let bytes = match super::extension(path).as_str() {
            #[cfg(feature = "gzip")]
            "gz" => Bytes::Compressed(Box::new(flate2::read::MultiGzDecoder::new(file))),
            #[cfg(not(feature = "gzip"))]
            "gz" => anyhow::bail!("this app was built without the feature `gzip` of samewise-runtime"),
            "zst" => Bytes::Compressed(Box::new(zstd::Decoder::new(file)?)),
            _ if file.metadata()?.is_file() => Bytes::File(file, vec![]),
            _ => Bytes::Pipe(file),
        };
        Ok(FileText { bytes, encoding: encoding(notation)?, decoder: None, has_begun: false, returns_end_lines: false })
    }

    /// Whether a read waits for a writer.
    pub(super) fn is_open_pipe(&self) -> bool {
        matches!(self.bytes, Bytes::Pipe(_))
    }

    pub(super) fn has_ended(&self) -> bool {
        matches!(self.bytes, Bytes::Ended)
    }

    /// Goes to `offset` if the text is the file's own bytes. Returns whether it is.
    pub(super) fn seek(&mut self, offset: u64) -> Result<bool> {
        let (Bytes::File(file, last), None) = (&mut self.bytes, &self.decoder) else { return Ok(false) };
        last.resize(offset.min(WATCHED_BYTES as u64) as usize, 0);
        file.seek(SeekFrom::Start(offset - last.len() as u64))?;
        file.read_exact(last).map_err(|_| Rewritten)?;
        Ok(true)
    }

    /// Adds the text of up to `wanted` bytes to `buffer`. Returns whether that was all there is for now.
    pub(super) fn append(&mut self, buffer: &mut Vec<u8>, wanted: usize, may_grow: bool) -> Result<bool> {
        let from = buffer.len();
        let is_all = self.bytes.append(buffer, wanted)?;
        let is_first = !self.has_begun && buffer.len() > from;
        if is_first {
            self.has_begun = true;
            let encoding = Encoding::for_bom(&buffer[from..]).map_or(self.encoding, |(marked, _)| marked);
            self.decoder = (encoding != UTF_8).then(|| encoding.new_decoder_with_bom_removal());
        }
        let is_last = self.has_ended() || (is_all && !may_grow && !self.is_open_pipe());
        if let Some(decoder) = &mut self.decoder {
            let encoded = buffer.split_off(from);
            decode(decoder, &encoded, buffer, is_last);
            if is_last {
                (self.bytes, self.decoder) = (Bytes::Ended, None);
            }
        }
        let new = &mut buffer[from..];
        if is_first {
            self.returns_end_lines = do_returns_end_lines(new);
        }
        if self.returns_end_lines {
            new.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        Ok(is_all)
    }
}

impl Bytes {
    fn append(&mut self, buffer: &mut Vec<u8>, wanted: usize) -> Result<bool> {
        let from = buffer.len();
        let (length, has_ended) = match self {
            Bytes::File(file, last) => {
                let start = file.stream_position()?;
                let length = Read::by_ref(file).take(wanted as u64).read_to_end(buffer)?;
                // Checked after the read, so that what was read is known to follow on.
                let mut found = vec![0; last.len()];
                if file.read_exact_at(&mut found, start - last.len() as u64).is_err() || found != *last {
                    return Err(Rewritten.into());
                }
                last.extend_from_slice(&buffer[buffer.len() - length.min(WATCHED_BYTES)..]);
                last.drain(..last.len().saturating_sub(WATCHED_BYTES));
                (length, false)
            }
            Bytes::Compressed(reader) => {
                let length = reader.take(wanted as u64).read_to_end(buffer);
                let length = length.context("it is damaged, cut short, or not compressed as its name says")?;
                (length, length < wanted)
            }
            // One read, so that a slow writer's records are not kept waiting for a chunk to fill.
            Bytes::Pipe(pipe) => {
                buffer.resize(from + wanted.min(PIPE_BYTES), 0);
                let length = pipe.read(&mut buffer[from..])?;
                buffer.truncate(from + length);
                (length, length == 0 && wanted > 0)
            }
            Bytes::Ended => (0, true),
        };
        if has_ended {
            *self = Bytes::Ended;
        }
        Ok(length < wanted)
    }
}

/// Whether the first line of `start` ends in a carriage return alone. A line feed may still be in a quoted cell, or at
/// the very end, where an editor has put it.
fn do_returns_end_lines(start: &[u8]) -> bool {
    let mut is_quoted = false;
    let is_line_end = |byte: &u8| {
        is_quoted ^= *byte == b'"';
        !is_quoted && matches!(byte, b'\r' | b'\n')
    };
    // After a quote that is never closed, any line end will do.
    let end = start.iter().position(is_line_end).or_else(|| memchr::memchr2(b'\r', b'\n', start));
    end.and_then(|end| start[end..].iter().find(|byte| **byte != b'\r')).is_some_and(|next| *next != b'\n')
}

fn decode(decoder: &mut Decoder, mut encoded: &[u8], buffer: &mut Vec<u8>, is_last: bool) {
    let mut text = [0; 4096];
    loop {
        let (result, read, written) = decoder.decode_to_utf8_without_replacement(encoded, &mut text, is_last);
        buffer.extend_from_slice(&text[..written]);
        encoded = &encoded[read..];
        match result {
            DecoderResult::InputEmpty => return,
            DecoderResult::Malformed(..) => buffer.push(UNDECODABLE),
            DecoderResult::OutputFull => {}
        }
    }
}

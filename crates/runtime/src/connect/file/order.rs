//! Refuses files that are not in order of time, before any of their records is taken.
//!
//! A few dozen samples show whether there is cause for doubt. Only then is all of it tried on a copy of the gate, so
//! that repeats, strays and mistyped years count exactly as they would in the run.

use anyhow::{Result, bail};
use samewise_core::span::Span;
use samewise_core::time::Timestamp;

use super::open_file::OpenFile;
use super::source::FileSource;
use crate::connect::{Chunk, Source, SourceRequest};
use crate::engine::Input;
use crate::epoch::{Cursor, Outcome};
use crate::gate::Trial;

const SAMPLES: u64 = 64;
const SAMPLE_BYTES: usize = 8 << 10;
/// Sampled times are judged by the median of this many, so that one mistyped year casts no doubt.
const GROUP: usize = 8;
/// A chunk is refused if a quarter of its records, and this many, are out of order.
const MANY: usize = 5;

/// Checks the unread part of the files at `uri`, which is one of `sources`, the names of `input`'s partitions.
pub(crate) fn check_order(uri: &str, input: &Input, sources: &[String], cursors: &[Cursor]) -> Result<()> {
    let request = SourceRequest { uri, shape: (input.shape)(), is_reference: false, follow: false };
    // Opening a pipe again would take its records.
    let (path, _) = super::parse::<crate::decode::Notation>(uri)?;
    if path.as_os_str() == super::STANDARD || !(path.is_file() || super::listing::is_many(&path)) {
        return Ok(());
    }
    // What cannot be read is for the run to report, or to wait for.
    let Ok(mut files) = FileSource::new(&request) else { return Ok(()) };
    let times = files.survey(cursors, drop).and_then(|()| sample_times(&mut files, input.trial));
    if !times.is_ok_and(|times| casts_doubt(times, input.terms.late)) {
        return Ok(());
    }

    let mut gate = (input.trial.gate)(input.name);
    gate.load(&input.gate.borrow_mut().save()?)?;
    gate.open(sources);
    let partition = sources.iter().position(|source| source == uri).unwrap_or_default();
    for other in (0..gate.progress().partitions.len()).filter(|other| *other != partition) {
        gate.advance(Some(other), Timestamp::MAX, &mut Outcome::default());
    }
    while let Ok(Some(chunk)) = files.next() {
        let mut outcome = Outcome::default();
        gate.admit(partition, input.decoder.decode(&chunk.format, &chunk.bytes), 0, Timestamp::MIN, &mut outcome);
        gate.drain();
        refuse_disorder(&chunk, &outcome)?;
    }
    Ok(())
}

fn sample_times(files: &mut FileSource, trial: Trial) -> Result<Vec<Timestamp>> {
    let step = (files.unread.iter().map(|(_, left)| left).sum::<u64>() / SAMPLES).max(SAMPLE_BYTES as u64);
    let mut times = vec![];
    for (path, _) in &files.unread {
        let mut file = OpenFile::open(path, &files.options)?;
        file.resume(&mut files.known, false)?;
        let (start, length) = (file.framer.consumed.bytes.saturating_sub(1), file.metadata.len());
        let end = length.checked_sub(SAMPLE_BYTES as u64).filter(|end| *end > start && step > SAMPLE_BYTES as u64);
        let offsets = (start..end.unwrap_or(length).max(start + 1)).step_by(step as usize).chain(end);
        for offset in offsets {
            let Some((format, bytes)) = file.framer.sample(offset, SAMPLE_BYTES)? else {
                // It is compressed or encoded, so it must be read through.
                while let Some(Chunk { format, bytes, .. }) = file.framer.next(false)? {
                    let size = format.whole_records(&bytes[..bytes.len().min(SAMPLE_BYTES)]);
                    times.extend((trial.times)(&format, &bytes[..size]).into_iter().flatten());
                }
                break;
            };
            times.extend((trial.times)(&format, &bytes).into_iter().flatten());
        }
    }
    Ok(times)
}

/// Whether time goes back by more than `late`.
fn casts_doubt(mut times: Vec<Timestamp>, late: Span) -> bool {
    let (size, mut newest) = ((times.len() / SAMPLES as usize).clamp(1, GROUP), Timestamp::MIN);
    times.chunks_mut(size).any(|group| {
        let median = *group.select_nth_unstable(group.len() / 2).1;
        newest = newest.max(median);
        median < newest - late
    })
}

fn refuse_disorder(chunk: &Chunk, outcome: &Outcome) -> Result<()> {
    let count = Trial::out_of_order(outcome).count();
    let Some(case) = Trial::out_of_order(outcome).last().filter(|_| count >= MANY && 4 * count > outcome.records)
    else {
        return Ok(());
    };
    let records = chunk.format.records(&chunk.bytes);
    let start = records.get(case.place.unwrap_or_default().index()).map_or(0, |record| record.start);
    let line = chunk.origin.line + memchr::memchr_iter(b'\n', &chunk.bytes[..start]).count() as u64;
    bail!(
        "{} is not in order of time, so nothing was taken: {count} of {} records from line {} would be set aside. \
         For one, line {line} is {}: {}\nTo sort it first, add --unsorted. To go on and set them aside, add \
         --allow-many-rejects.",
        chunk.origin.source,
        outcome.records,
        chunk.origin.line,
        case.kind,
        case.reason
    )
}

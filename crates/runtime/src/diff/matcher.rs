//! Pairs the rows of two sides by key, in bounded memory.
//!
//! A row waits in memory for its partner. When too many wait, they and all later rows are dealt into temporary files
//! by key, and each file is then matched alone.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Seek, Write};
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use crossbeam_channel::bounded;

const MOST_WAITING_BYTES: usize = 16 << 20;
/// What a waiting row takes beyond its text.
const ROW_BYTES: usize = 128;
const FILE_BITS: u32 = 6;
/// Rows that have been dealt this often and still do not fit must share their key.
const MOST_DEALS: u32 = 3;
const NO_ROOM: &str = "cannot write a temporary file: free some space, or set TMPDIR to a larger disk";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Side {
    Before,
    After,
}

pub(super) struct KeyedRow<'a> {
    /// A hash of its output and its identity.
    pub(super) key: [u64; 2],
    pub(super) side: Side,
    pub(super) output: usize,
    /// Its position on its side of its output, from 1.
    pub(super) number: u64,
    pub(super) text: Cow<'a, str>,
}

/// Takes the row before and the row after. At least one is there.
pub(super) type Paired<'a> = dyn FnMut(Option<&KeyedRow<'_>>, Option<&KeyedRow<'_>>) -> Result<()> + 'a;

pub(super) struct Matcher {
    /// Rows that share a key are all of one side, and are paired in turn.
    waiting: BTreeMap<([u64; 2], u64), KeyedRow<'static>>,
    bytes: usize,
    most_bytes: usize,
    /// Each with how many rows it has.
    files: Vec<(BufWriter<File>, usize)>,
    deals: u32,
}

impl Matcher {
    pub(super) fn new() -> Matcher {
        Matcher::holding(MOST_WAITING_BYTES, 0)
    }

    fn holding(most_bytes: usize, deals: u32) -> Matcher {
        Matcher { waiting: BTreeMap::new(), bytes: 0, most_bytes, files: vec![], deals }
    }

    pub(super) fn offer(&mut self, row: KeyedRow<'_>, paired: &mut Paired<'_>) -> Result<()> {
        if !self.files.is_empty() {
            return self.deal(&row);
        }
        let first = self.waiting.range((row.key, 0)..).next();
        let partner = first.filter(|(_, first)| first.key == row.key && first.side != row.side).map(|(at, _)| *at);
        if let Some(partner) = partner.and_then(|at| self.waiting.remove(&at)) {
            self.bytes -= partner.text.len() + ROW_BYTES;
            let (before, after) = if row.side == Side::Before { (row, partner) } else { (partner, row) };
            return paired(Some(&before), Some(&after));
        }
        self.bytes += row.text.len() + ROW_BYTES;
        self.waiting.insert((row.key, row.number), KeyedRow { text: row.text.into_owned().into(), ..row });
        if self.bytes > self.most_bytes && self.waiting.len() > 1 { self.spill() } else { Ok(()) }
    }

    fn spill(&mut self) -> Result<()> {
        let most = self.most_bytes >> 20;
        ensure!(
            self.deals < MOST_DEALS,
            "over {most} MiB of rows share one key: compare by fields that tell them apart"
        );
        let file = |_| Ok((BufWriter::with_capacity(64 << 10, tempfile::tempfile().context(NO_ROOM)?), 0));
        self.files = (0..1 << FILE_BITS).map(file).collect::<Result<_>>()?;
        std::mem::take(&mut self.waiting).values().try_for_each(|row| self.deal(row))
    }

    fn deal(&mut self, row: &KeyedRow<'_>) -> Result<()> {
        let (file, rows) = &mut self.files[(row.key[1] >> (FILE_BITS * self.deals)) as usize % (1 << FILE_BITS)];
        *rows += 1;
        let head = [row.key[0], row.key[1], row.side as u64, row.output as u64, row.number, row.text.len() as u64];
        file.write_all(bytemuck::bytes_of(&head)).and_then(|()| file.write_all(row.text.as_bytes())).context(NO_ROOM)
    }

    fn pair_file(mut self, mut file: impl Read, rows: usize, paired: &mut Paired<'_>) -> Result<()> {
        let mut text = vec![];
        for _ in 0..rows {
            text.clear();
            let (row, _) = read(&mut file, &mut text)?;
            self.offer(KeyedRow { text: str::from_utf8(&text)?.into(), ..row }, paired)?;
        }
        self.finish(paired)
    }

    /// Pairs the rows that were dealt into files, and hands over those that have no partner.
    pub(super) fn finish(self, paired: &mut Paired<'_>) -> Result<()> {
        let (files, most_bytes, deals) = (self.files, self.most_bytes, self.deals);
        std::thread::scope(|scope| {
            // Each file is read while the one before it is paired.
            let (opened, received) = bounded(0);
            scope
                .spawn(move || files.into_iter().all(|(file, rows)| opened.send(open(file, rows, most_bytes)).is_ok()));
            received.into_iter().try_for_each(|dealt| match dealt? {
                Dealt::Sorted(rows, texts) => pair_sorted(rows, &texts, paired),
                Dealt::TooLarge(file, rows) => Matcher::holding(most_bytes, deals + 1).pair_file(file, rows, paired),
            })
        })?;
        let mut alone: Vec<_> = self.waiting.into_values().collect();
        alone.sort_by_key(|row| (row.output, row.number, row.side));
        alone.iter().try_for_each(|row| match row.side {
            Side::Before => paired(Some(row), None),
            Side::After => paired(None, Some(row)),
        })
    }
}

/// Reads a row that was dealt. Its text is added to `texts`, at the range that is returned.
fn read(file: &mut impl Read, texts: &mut Vec<u8>) -> Result<(KeyedRow<'static>, Range<usize>)> {
    let mut head = [0u64; 6];
    file.read_exact(bytemuck::bytes_of_mut(&mut head))?;
    let [high, low, side, output, number, length] = head;
    let span = texts.len()..texts.len() + length as usize;
    texts.resize(span.end, 0);
    file.read_exact(&mut texts[span.clone()])?;
    let side = if side == Side::Before as u64 { Side::Before } else { Side::After };
    Ok((KeyedRow { key: [high, low], side, output: output as usize, number, text: "".into() }, span))
}

/// The rows of one file.
enum Dealt {
    /// Where they all fit in memory, sorting them is quicker than letting each wait.
    Sorted(Vec<(KeyedRow<'static>, Range<usize>)>, String),
    TooLarge(BufReader<File>, usize),
}

fn open(file: BufWriter<File>, count: usize, most_bytes: usize) -> Result<Dealt> {
    let mut file = BufReader::with_capacity(64 << 10, file.into_inner().context(NO_ROOM)?);
    let size = file.stream_position()? as usize;
    file.rewind()?;
    if size + count * ROW_BYTES > most_bytes {
        return Ok(Dealt::TooLarge(file, count));
    }
    let mut texts = Vec::with_capacity(size);
    let mut rows = (0..count).map(|_| read(&mut file, &mut texts)).collect::<Result<Vec<_>>>()?;
    rows.sort_unstable_by_key(|(row, _)| (row.key, row.side, row.number));
    Ok(Dealt::Sorted(rows, String::from_utf8(texts)?))
}

fn pair_sorted(rows: Vec<(KeyedRow<'static>, Range<usize>)>, texts: &str, paired: &mut Paired<'_>) -> Result<()> {
    let rows: Vec<_> = rows.into_iter().map(|(row, span)| KeyedRow { text: texts[span].into(), ..row }).collect();
    for rows in rows.chunk_by(|one, other| one.key == other.key) {
        let (before, after) = rows.split_at(rows.partition_point(|row| row.side == Side::Before));
        (0..before.len().max(after.len())).try_for_each(|turn| paired(before.get(turn), after.get(turn)))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    type Pair = (Option<u64>, Option<u64>);

    fn pairs(rows: &[(u64, Side)], most_bytes: usize) -> Result<Vec<Pair>> {
        let (mut matcher, mut pairs) = (Matcher::holding(most_bytes, 0), vec![]);
        let mut paired = |before: Option<&KeyedRow<'_>>, after: Option<&KeyedRow<'_>>| {
            assert!(before.iter().chain(&after).all(|row| row.text == row.number.to_string()));
            pairs.push((before.map(|row| row.number), after.map(|row| row.number)));
            Ok(())
        };
        for (number, (key, side)) in (0..).zip(rows) {
            let row = KeyedRow { key: [0, *key], side: *side, output: 0, number, text: u64::to_string(&number).into() };
            matcher.offer(row, &mut paired)?;
            assert!(matcher.waiting.len() * ROW_BYTES <= most_bytes);
        }
        matcher.finish(&mut paired)?;
        pairs.sort();
        Ok(pairs)
    }

    #[test]
    fn the_nth_row_of_a_key_meets_the_nth_of_the_other_side_however_little_memory_there_is() {
        let mut rng = fastrand::Rng::with_seed(1);
        let side = |before| if before { Side::Before } else { Side::After };
        let rows: Vec<_> = (0..4000).map(|_| (rng.u64(..1500), side(rng.bool()))).collect();
        let mut expected = vec![];
        for key in 0..1500 {
            let [mut before, mut after] = [true, false]
                .map(|is| (0..).zip(&rows).filter(move |(_, row)| **row == (key, side(is))).map(|(n, _)| n));
            expected.extend(std::iter::from_fn(|| Some((before.next(), after.next())).filter(|p| *p != (None, None))));
        }
        expected.sort();
        for waiting in [20, 200, 20_000] {
            assert_eq!(pairs(&rows, waiting * ROW_BYTES).unwrap(), expected, "with room for {waiting} rows");
        }
    }

    #[test]
    fn more_rows_of_one_key_than_fit_are_refused() {
        let error = pairs(&[(7, Side::Before); 100], 20 * ROW_BYTES).unwrap_err();
        assert!(error.to_string().contains("share one key"), "{error}");
    }
}

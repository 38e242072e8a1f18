//! Finds the rows and cells of CSV, 64 bytes at a time.

use std::ops::Range;

use wide::u8x16;

use super::split::{Quoted, follows_delimiter, quoted};

const BLOCK: usize = 64;
/// How many cell ends are written at once. Writing too many costs less than a wrong guess at how many there are.
const AT_ONCE: usize = 8;

pub(super) struct SplitRow<'r> {
    /// Without the line's end.
    pub(super) span: Range<usize>,
    /// Where each cell ends, counted from the row's start.
    pub(super) cell_ends: &'r [usize],
    /// Whether a quote opens a cell and does not close it.
    pub(super) broken: bool,
}

/// The rows of a chunk, other than blank ones.
pub(super) struct RowSplitter<'a> {
    bytes: &'a [u8],
    delimiter: u8,
    /// Where the next row starts.
    start: usize,
    /// Those of the last row, and then room for more.
    cell_ends: Vec<usize>,
}

impl<'a> RowSplitter<'a> {
    pub(super) fn new(bytes: &'a [u8], delimiter: u8) -> Self {
        RowSplitter { bytes, delimiter, start: 0, cell_ends: vec![] }
    }

    /// Where the next row starts.
    pub(super) fn position(&self) -> usize {
        self.start.min(self.bytes.len())
    }

    #[inline(always)]
    pub(super) fn next(&mut self) -> Option<SplitRow<'_>> {
        let (bytes, delimiter) = (self.bytes, self.delimiter);
        while self.start < bytes.len() {
            let start = self.start;
            let (line_end, delimiters, broken) = self.find_cells();
            self.start = line_end + 1;
            // A writer on Windows may turn the line feed of a CRLF into another CRLF.
            let ([row @ .., b'\r', b'\r'] | [row @ .., b'\r'] | row) = &bytes[start..line_end];
            self.cell_ends[delimiters] = row.len();
            if !row.iter().all(|byte| *byte == delimiter || byte.is_ascii_whitespace() || *byte == b'"') || broken {
                return Some(SplitRow {
                    span: start..start + row.len(),
                    cell_ends: &self.cell_ends[..=delimiters],
                    broken,
                });
            }
        }
        None
    }

    /// Notes the next row's delimiters. Returns where its line ends, how many it has, and whether it is broken.
    fn find_cells(&mut self) -> (usize, usize, bool) {
        let (bytes, delimiter, start) = (self.bytes, self.delimiter, self.start);
        let (mut at, mut count, mut broken) = (start, 0, false);
        while at < bytes.len() {
            let (delimiters, stops) = marks(&bytes[at..], delimiter);
            if self.cell_ends.len() <= count + BLOCK {
                self.cell_ends.resize(2 * (count + BLOCK), 0);
            }
            let mut before_stop = delimiters & stops.wrapping_sub(1) & !stops;
            let room = &mut self.cell_ends[count..count + BLOCK];
            count += before_stop.count_ones() as usize;
            for ends in room.as_chunks_mut::<AT_ONCE>().0 {
                for end in ends {
                    *end = at - start + before_stop.trailing_zeros() as usize;
                    before_stop &= before_stop.wrapping_sub(1);
                }
                if before_stop == 0 {
                    break;
                }
            }
            if stops == 0 {
                at += BLOCK;
                continue;
            }
            at += stops.trailing_zeros() as usize;
            if bytes[at] == b'\n' {
                return (at, count, broken);
            }
            let opens_cell = at == start || bytes[at - 1] == delimiter;
            let may_open = opens_cell || follows_delimiter(bytes, at, delimiter);
            match may_open.then(|| quoted(bytes, at, delimiter, false)) {
                Some(Quoted::Closed(end)) => at = end,
                _ => (at, broken) = (at + 1, broken || opens_cell),
            }
        }
        (bytes.len(), count, broken)
    }
}

/// A bit for each delimiter among the first bytes of `rest`, and one for each line end or quote.
#[inline(always)]
fn marks(rest: &[u8], delimiter: u8) -> (u64, u64) {
    let mut padded;
    let block: &[u8; BLOCK] = match rest.first_chunk() {
        Some(block) => block,
        None => {
            padded = [0; BLOCK];
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        }
    };
    let (delimiter, line_end, quote) = (u8x16::splat(delimiter), u8x16::splat(b'\n'), u8x16::splat(b'"'));
    let (mut delimiters, mut stops) = (0, 0);
    for lane in block.as_chunks().0.iter().rev() {
        let lane = u8x16::new(*lane);
        delimiters = delimiters << 16 | lane.cmp_eq(delimiter).move_mask() as u64;
        stops = stops << 16 | (lane.cmp_eq(line_end) | lane.cmp_eq(quote)).move_mask() as u64;
    }
    (delimiters, stops)
}

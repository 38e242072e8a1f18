//! `--unsorted`: gives the unread records of files in order of time.
//!
//! SQLite does the sorting, in a temporary database of its own. That spills beyond a fixed cache to files which have no
//! name, so none is left behind. After a crash the same records sort the same way, and those already taken are skipped.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail};
use crossbeam_channel::{Receiver, Sender, bounded};
use rusqlite::{Connection, params};
use samewise_core::time::Timestamp;
use serde::Deserialize;
use serde_json::json;
use xxhash_rust::xxh3::Xxh3;

use super::framer::CHUNK_BYTES;
use super::known::{AllSorted, FilePosition};
use super::source::FileSource;
use crate::connect::{Chunk, Source, SourceRequest};
use crate::decode::{Format, Gathered, asks_for_option};
use crate::epoch::{Cursor, Origin};
use crate::gate::Trial;

const SETUP: &str = "
    PRAGMA temp_store = FILE; PRAGMA cache_size = -32768; PRAGMA journal_mode = OFF;
    CREATE TABLE records (time INTEGER, file INTEGER, line INTEGER, offset INTEGER, fragile INTEGER, bytes BLOB);
    BEGIN;";
const SORT: &str = "SELECT file, line, offset, fragile, bytes FROM records ORDER BY time, rowid";

struct Sorted {
    name: String,
    remaining: Option<u64>,
    /// Until it is started, on a thread of its own.
    sort: Option<Sort>,
    chunks: Option<Receiver<Result<Option<Chunk>>>>,
}

struct Sort {
    files: FileSource,
    trial: Trial,
    allow_many_rejects: bool,
    cursors: Vec<Cursor>,
}

/// What is in the temporary database.
#[derive(Default)]
struct Loaded {
    /// Each file's name and format.
    files: Vec<(String, Format)>,
    positions: BTreeMap<String, FilePosition>,
    /// Of the records and their times, which tells this sort from any other.
    digest: Xxh3,
}

pub(crate) fn open(request: &SourceRequest<'_>, trial: Trial, allow_many_rejects: bool) -> Result<Box<dyn Source>> {
    let files = FileSource::new(request)?;
    let (name, sort) = (files.name(), Some(Sort { files, trial, allow_many_rejects, cursors: vec![] }));
    Ok(Box::new(Sorted { name, remaining: None, sort, chunks: None }))
}

impl Source for Sorted {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn resume(&mut self, cursors: &[Cursor]) -> Result<()> {
        let sort = self.sort.as_mut().expect("it is resumed before it is read");
        sort.files.resume(cursors)?;
        (sort.cursors, self.remaining) = (cursors.to_vec(), sort.files.remaining());
        Ok(())
    }

    fn next(&mut self) -> Result<Option<Chunk>> {
        let chunks = self.chunks.get_or_insert_with(|| {
            let ((sender, chunks), sort) = (bounded(1), self.sort.take().expect("it is started once"));
            std::thread::spawn(move || sender.send(sort.run(&sender).map(|()| None)).is_ok());
            chunks
        });
        chunks.recv().unwrap_or_else(|_| Err(anyhow!("the sort of {} panicked", self.name)))
    }

    fn is_live(&self) -> bool {
        false
    }

    fn remaining(&self) -> Option<u64> {
        self.remaining
    }
}

impl Sort {
    fn run(mut self, chunks: &Sender<Result<Option<Chunk>>>) -> Result<()> {
        let db = Connection::open("")?;
        let sorted = self.load(&db).and_then(|loaded| self.give(&db, loaded, chunks));
        sorted.map_err(|error| match error.is::<rusqlite::Error>() {
            true => error.context("cannot sort: that needs room for twice the input in TMPDIR, or else in /var/tmp"),
            false => error,
        })
    }

    fn load(&mut self, db: &Connection) -> Result<Loaded> {
        db.execute_batch(SETUP)?;
        let mut insert = db.prepare("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?)")?;
        let (mut loaded, mut time) = (Loaded::default(), Timestamp::MIN);
        while let Some(Chunk { bytes, format, origin, cursor }) = self.files.next()? {
            let Cursor { key, position } = cursor.expect("a file's chunk has a cursor");
            if loaded.positions.insert(key, FilePosition::deserialize(position)?).is_none() {
                loaded.files.push((origin.source.clone(), format.clone()));
            }
            let (mut line, mut counted) = (origin.line, 0);
            for (span, read) in format.records(&bytes).into_iter().zip((self.trial.times)(&format, &bytes)) {
                line += memchr::memchr_iter(b'\n', &bytes[counted..span.start]).count() as u64;
                counted = span.start;
                let (offset, record) = (origin.offset + span.start as u64, &bytes[span]);
                match &read {
                    Ok(own) => time = *own,
                    Err(reason) if asks_for_option(reason) && !self.allow_many_rejects => {
                        bail!("in {}, line {line}: {reason}", origin.source)
                    }
                    // A record that is no event stays with the one before it.
                    Err(_) => {}
                }
                let fragile = read.is_err() && record.contains(&b'"') && matches!(format, Format::Csv(_));
                insert.execute(params![time.as_micros(), loaded.files.len() - 1, line, offset, fragile, record])?;
                loaded.digest.update(&time.as_micros().to_le_bytes());
                loaded.digest.update(record);
            }
        }
        Ok(loaded)
    }

    fn give(&self, db: &Connection, loaded: Loaded, chunks: &Sender<Result<Option<Chunk>>>) -> Result<()> {
        let key = format!("sorted {:032x}", loaded.digest.digest128());
        let earlier = self.cursors.iter().find(|cursor| cursor.key == key);
        let mut taken = earlier.and_then(|cursor| cursor.position["taken"].as_u64()).unwrap_or(0);
        let send = |gathering: Gathering, position| {
            let cursor = Some(Cursor { key: key.clone(), position });
            chunks.send(Ok(Some(gathering.into_chunk(&loaded, cursor)))).ok().context("the run has ended")
        };
        let mut sort = db.prepare(&format!("{SORT} LIMIT -1 OFFSET {taken}"))?;
        let (mut rows, mut gathering) = (sort.query([])?, Gathering::default());
        while let Some(row) = rows.next()? {
            let (file, line, offset) = (row.get(0)?, row.get(1)?, row.get(2)?);
            if !gathering.has_room_for(file, &loaded) {
                send(std::mem::take(&mut gathering), json!({ "taken": taken }))?;
            }
            gathering.places.push((file, line, offset));
            gathering.is_closed = row.get(3)?;
            gathering.bytes.extend_from_slice(row.get_ref(4)?.as_blob()?);
            gathering.bytes.push(b'\n');
            taken += 1;
        }
        if gathering.places.is_empty() {
            return Ok(());
        }
        send(gathering, serde_json::to_value(AllSorted { files: loaded.positions.clone() })?)
    }
}

/// The records of the next chunk.
#[derive(Default)]
struct Gathering {
    bytes: Vec<u8>,
    places: Vec<(usize, u64, u64)>,
    /// Whether the last record may have an open quote, which one in a new neighbour must not close.
    is_closed: bool,
}

impl Gathering {
    fn has_room_for(&self, file: usize, loaded: &Loaded) -> bool {
        self.places.last().is_none_or(|(last, ..)| {
            let is_alike = *last == file || loaded.files[*last].1 == loaded.files[file].1;
            is_alike && !self.is_closed && self.bytes.len() < CHUNK_BYTES
        })
    }

    fn into_chunk(self, loaded: &Loaded, cursor: Option<Cursor>) -> Chunk {
        let (first, line, offset) = self.places[0];
        let (source, format) = loaded.files[first].clone();
        let sources = self.places.iter().map(|(file, ..)| (*file, &loaded.files[*file].0)).collect::<BTreeMap<_, _>>();
        let sources = sources.into_iter().map(|(file, name)| (file, name.clone())).collect();
        let format = Format::Gathered(Box::new(Gathered { format, sources, places: self.places }));
        Chunk { bytes: self.bytes, format, origin: Origin { source, line, offset }, cursor }
    }
}

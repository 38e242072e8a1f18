//! Opens and creates state folders.

use std::fs::{DirBuilder, File, TryLockError};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, OpenFlags};

use super::Head;
use super::sealed::{damaged, seal_json, unreadable, unseal_json};

/// The version of the stored format that this build reads and writes.
const FORMAT: i32 = 1;
/// "Same", in SQLite's header.
const APPLICATION_ID: i32 = 0x5361_6D65;
const DATABASE: &str = "journal.sqlite";
/// A database is made under this name first, so that a journal is never half made, and an empty one is damage.
pub(super) const DRAFT: &str = "journal.new";
/// A command that looks whether a run is live holds the lock for a moment.
const LOCK_PATIENCE: Duration = Duration::from_millis(100);

const SCHEMA: &str = "
    CREATE TABLE head (body BLOB NOT NULL);
    CREATE TABLE epochs (
        seq INTEGER PRIMARY KEY, clock INTEGER NOT NULL, step TEXT NOT NULL, digest INTEGER NOT NULL,
        checksum INTEGER NOT NULL, input BLOB NOT NULL);
    CREATE TABLE outputs (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, start INTEGER NOT NULL, epoch INTEGER NOT NULL,
        rows INTEGER NOT NULL, body BLOB NOT NULL, UNIQUE (name, start));
    CREATE TABLE cases (number INTEGER PRIMARY KEY, epoch INTEGER NOT NULL, body BLOB NOT NULL);
    CREATE TABLE rulings (number INTEGER PRIMARY KEY, body BLOB NOT NULL);
    CREATE TABLE builds (number INTEGER PRIMARY KEY, body BLOB NOT NULL);
    CREATE TABLE cursors (key TEXT PRIMARY KEY, body BLOB NOT NULL) WITHOUT ROWID;
    CREATE TABLE outbox (
        seat INTEGER NOT NULL, start INTEGER NOT NULL, until INTEGER NOT NULL, epoch INTEGER NOT NULL,
        body BLOB NOT NULL, UNIQUE (seat, start));
    CREATE TABLE checkpoints (epoch INTEGER PRIMARY KEY, build TEXT NOT NULL, lasting INTEGER NOT NULL, body BLOB NOT NULL);
";

/// An open state folder. It shows the journal up to its [`Head`], though a live run may have gone further.
pub(crate) struct Journal {
    pub(super) db: Connection,
    pub(crate) dir: PathBuf,
    pub(crate) head: Head,
    /// Held by the one writer, and released by the system however the process ends.
    _lock: Option<File>,
}

impl Journal {
    pub(crate) fn exists(dir: &Path) -> bool {
        dir.join(DATABASE).exists()
    }

    /// Opens an existing state folder to read, beside any writer.
    pub(crate) fn read(dir: &Path) -> Result<Journal> {
        must_exist(dir)?;
        Journal::at(&dir.join(DATABASE), dir, false)
    }

    /// Opens a state folder to write, making it if there is none.
    pub(crate) fn write(dir: &Path) -> Result<Journal> {
        let lock = lock(dir).with_context(|| format!("cannot open the state folder {}", dir.display()))?;
        if !Journal::exists(dir) {
            ensure!(!dir.join(format!("{DATABASE}-wal")).exists(), damaged(format_args!("{DATABASE} is missing")));
            create(dir).with_context(|| format!("cannot make a journal in {}; see to the disk", dir.display()))?;
        }
        Ok(Journal { _lock: Some(lock), ..Journal::at(&dir.join(DATABASE), dir, true)? })
    }

    pub(crate) fn write_existing(dir: &Path) -> Result<Journal> {
        must_exist(dir).and_then(|()| Journal::write(dir))
    }

    pub(super) fn at(database: &Path, dir: &Path, writes: bool) -> Result<Journal> {
        let flags = if writes { OpenFlags::SQLITE_OPEN_READ_WRITE } else { OpenFlags::SQLITE_OPEN_READ_ONLY };
        let db = connect(database, flags)?;
        db.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 67108864;")
            .map_err(unreadable)?;
        Ok(Journal { head: read_head(&db)?, db, dir: dir.to_owned(), _lock: None })
    }

    /// The room that it takes on the disk.
    pub(crate) fn bytes(&self) -> u64 {
        let size = |suffix| self.dir.join(format!("{DATABASE}{suffix}")).metadata().map_or(0, |file| file.len());
        size("") + size("-wal")
    }
}

fn must_exist(dir: &Path) -> Result<()> {
    ensure!(Journal::exists(dir), "{} is not a state folder: give the --state of an earlier `run`", dir.display());
    Ok(())
}

pub(super) fn private_file(path: &Path) -> std::io::Result<File> {
    File::options().create(true).truncate(false).write(true).mode(0o600).open(path)
}

/// Makes `bytes` the content of a file that only its owner can read, all at once.
pub(crate) fn replace_privately(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let draft = path.with_extension("new");
    let mut file = private_file(&draft)?;
    file.set_len(0)?;
    file.write_all(bytes)?;
    std::fs::rename(draft, path)
}

pub(super) fn lock(dir: &Path) -> Result<File> {
    DirBuilder::new().recursive(true).mode(0o700).create(dir)?;
    let (lock, start) = (private_file(&dir.join("lock"))?, Instant::now());
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(lock),
            Err(TryLockError::WouldBlock) if start.elapsed() < LOCK_PATIENCE => std::thread::sleep(LOCK_PATIENCE / 20),
            Err(TryLockError::WouldBlock) => bail!("another run is using it; stop that one first"),
            Err(TryLockError::Error(error)) => return Err(error.into()),
        }
    }
}

fn create(dir: &Path) -> Result<()> {
    // A folder that the user made for the purpose becomes private too; one that holds other files is theirs to set.
    if dir.read_dir()?.count() == 1 {
        // Not every owner of a mounted folder may change it, and the files are private either way.
        let _ = std::fs::set_permissions(dir, PermissionsExt::from_mode(0o700));
    }
    let draft = dir.join(DRAFT);
    private_file(&draft)?.set_len(0)?;
    let db = Connection::open(&draft)?;
    db.execute_batch(&format!(
        "PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA synchronous = OFF;
         PRAGMA journal_mode = MEMORY; BEGIN; PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};
         {SCHEMA}"
    ))?;
    let head = Head { id: format!("{:016x}", getrandom::u64().map_err(std::io::Error::other)?), ..Head::default() };
    db.execute("INSERT INTO head VALUES (?)", [seal_json("the head", &head)?])?;
    db.execute_batch("COMMIT; PRAGMA journal_mode = WAL")?;
    db.close().map_err(|(_, error)| error)?;
    publish(dir)
}

/// Makes the draft the folder's journal.
pub(super) fn publish(dir: &Path) -> Result<()> {
    File::open(dir.join(DRAFT))?.sync_all()?;
    std::fs::rename(dir.join(DRAFT), dir.join(DATABASE))?;
    for folder in dir.canonicalize()?.ancestors().take(2) {
        File::open(folder)?.sync_all()?;
    }
    Ok(())
}

fn connect(path: &Path, flags: OpenFlags) -> Result<Connection> {
    let db = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    let pragma = |name| db.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
    let is_ours = pragma("application_id").map_err(unreadable)? == APPLICATION_ID;
    ensure!(is_ours, damaged(format_args!("{} is not a Samewise journal", path.display())));
    let format = pragma("user_version").map_err(unreadable)?;
    ensure!(
        format == FORMAT,
        "the state folder has format {format}, and this build reads format {FORMAT}: use a newer build"
    );
    Ok(db)
}

fn read_head(db: &Connection) -> Result<Head> {
    let sealed = db.query_row("SELECT body FROM head", [], |row| row.get(0));
    unseal_json("the head", sealed.map_err(unreadable)?)
}

//! The checksum that every stored row has, and what is said when one fails.

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// What to do about a damaged state folder.
pub(super) fn damaged(what: impl std::fmt::Display) -> String {
    format!("the state folder is damaged: {what}. Restore it from a backup")
}

/// Tells a disk that fails now from damage that has been done.
pub(super) fn unreadable(error: rusqlite::Error) -> anyhow::Error {
    use rusqlite::ErrorCode::{CannotOpen, DatabaseBusy, DiskFull, PermissionDenied, SystemIoFailure};
    match error.sqlite_error_code() {
        Some(CannotOpen | DatabaseBusy | DiskFull | PermissionDenied | SystemIoFailure) => anyhow::anyhow!(
            "cannot use the journal: {error}. See to the disk and to who may use the folder, then run the same command again"
        ),
        _ => anyhow::anyhow!(damaged(error)),
    }
}

/// A checksum of `bytes` and of the `key` that they are stored under, so that they also fail under another key.
pub(super) fn checksum(key: &str, bytes: &[u8]) -> u64 {
    xxh3_64_with_seed(bytes, xxh3_64_with_seed(key.as_bytes(), 0))
}

/// Appends the checksum.
pub(super) fn seal(key: &str, mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(checksum(key, &bytes).to_le_bytes());
    bytes
}

pub(super) fn unseal(key: &str, mut sealed: Vec<u8>) -> Result<Vec<u8>> {
    let intact = sealed.split_last_chunk().is_some_and(|(bytes, sum)| checksum(key, bytes).to_le_bytes() == *sum);
    ensure!(intact, damaged(format_args!("{key} fails its checksum")));
    sealed.truncate(sealed.len() - size_of::<u64>());
    Ok(sealed)
}

pub(super) fn seal_json(key: &str, value: &impl Serialize) -> Result<Vec<u8>> {
    Ok(seal(key, serde_json::to_vec(value)?))
}

pub(super) fn unseal_json<T: DeserializeOwned>(key: &str, sealed: Vec<u8>) -> Result<T> {
    serde_json::from_slice(&unseal(key, sealed)?).with_context(|| damaged(format_args!("{key} cannot be read")))
}

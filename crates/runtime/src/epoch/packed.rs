//! Compression.

use std::cell::RefCell;

use anyhow::{Context, Result};

/// The fastest level that still entropy-codes: faster ones gain little time and cost much space.
const ZSTD_LEVEL: i32 = 1;

/// Compressed bytes. Nothing packs to nothing.
#[derive(Default)]
pub(crate) struct Packed(pub(crate) Vec<u8>);

impl Packed {
    pub(crate) fn new(bytes: &[u8]) -> Packed {
        thread_local! {
            static COMPRESSOR: RefCell<zstd::bulk::Compressor<'static>> =
                RefCell::new(compressor().expect("the settings are valid"));
        }
        if bytes.is_empty() {
            return Packed::default();
        }
        let packed = COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(bytes));
        let mut packed = packed.expect("the buffer has room for the worst case");
        // With room for a seal.
        packed.shrink_to(packed.len() + size_of::<u64>());
        Packed(packed)
    }

    pub(crate) fn unpacked_size(&self) -> Option<u64> {
        zstd::zstd_safe::get_frame_content_size(&self.0).ok().flatten()
    }

    /// Call this only once the checksum has been checked: it believes the stated size.
    pub(crate) fn unpack(&self) -> Result<Vec<u8>> {
        thread_local! {
            static DECOMPRESSOR: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
        }
        if self.0.is_empty() {
            return Ok(vec![]);
        }
        let size = self.unpacked_size().context("the journal has compressed bytes that state no size")?;
        let bytes = DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(&self.0, size as usize));
        bytes.context("the journal has bytes that do not decompress")
    }
}

fn compressor() -> std::io::Result<zstd::bulk::Compressor<'static>> {
    let mut compressor = zstd::bulk::Compressor::new(ZSTD_LEVEL)?;
    // Records repeat in long stretches, so this is a little quicker than the level's own, and no larger.
    compressor.set_parameter(zstd::zstd_safe::CParameter::MinMatch(7))?;
    Ok(compressor)
}

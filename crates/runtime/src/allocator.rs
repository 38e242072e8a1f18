//! The allocator that an app has by default.

use libmimalloc_sys::{mi_option_set_default, mi_option_t};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// `mi_option_purge_delay`, for which the bindings have no name.
const PURGE_DELAY: mi_option_t = 15;

/// Gives freed memory back after 150 ms. With mimalloc's own second, a long run holds up to a third more than a short
/// one; with much less, clearing pages that are needed again slows a run by a tenth.
pub(crate) fn release_memory_promptly() {
    // SAFETY: it sets one number, which other threads only read, and any value of which is valid.
    unsafe { mi_option_set_default(PURGE_DELAY, 150) };
}

//! What tells one build from another.

use std::sync::LazyLock;

use anyhow::{Result, anyhow};

/// A hash of this executable. Any change to the code, a dependency or the compiler changes it.
pub(crate) fn fingerprint() -> Result<&'static str> {
    static FINGERPRINT: LazyLock<std::io::Result<String>> = LazyLock::new(|| {
        // On Linux this is the running file even after a new build has taken its name.
        let path = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
        // BLAKE3's kernels are assembly, so this is quick in a debug build too.
        Ok(blake3::Hasher::new().update_reader(std::fs::File::open(path)?)?.finalize().to_hex()[..16].to_owned())
    });
    FINGERPRINT.as_deref().map_err(|error| anyhow!("cannot read this executable to fingerprint it: {error}"))
}

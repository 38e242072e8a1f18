//! What is known of Rust items by their paths. An entry covers everything inside its path, and the longest wins.

use crate::hazard::Hazard::{self, *};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Known {
    /// Judged by what it refers to.
    Ordinary,
    /// Takes input from outside.
    Source(Hazard),
    /// Cannot change an outcome, and calls nothing that can.
    Harmless,
    /// Only reports. The closures that it is given are still checked.
    Logging,
    /// Reaches these hazards in a way that cannot change its results. The user's closures are still checked.
    Trusted(&'static [Hazard]),
}

use Known::*;

/// Where hidden inputs come from. All of them would be found further down, at the C library or at a static; stopping
/// here gives a shorter chain and the right remedy.
const SOURCES: &[(Hazard, &[&str])] = &[
    (Clock, &["std::time::Instant::now", "std::time::Instant::elapsed"]),
    (Clock, &["std::time::SystemTime::now", "std::time::SystemTime::elapsed"]),
    (Randomness, &["getrandom::backends", "getrandom::imp", "std::random", "std::sys::random"]),
    (Randomness, &["getrandom::fill", "getrandom::getrandom", "getrandom::u32", "getrandom::u64"]),
    (Randomness, &["rand::rngs::thread", "fastrand::global_rng"]),
    (Environment, &["std::env"]),
    (Files, &["std::fs", "std::sys::fs"]),
    (Network, &["std::net", "std::os::unix::net", "std::sys::net"]),
    (Stdin, &["std::io::stdio::stdin"]),
    (Process, &["std::process", "std::os::unix::process"]),
    (Threads, &["std::thread"]),
    (Machine, &["std::thread::available_parallelism", "std::thread::functions::available_parallelism"]),
    (TimeZone, &["chrono::offset::local::inner", "iana_time_zone", "jiff::tz::system", "jiff::tz::db::db"]),
    (Backtrace, &["std::backtrace::Backtrace::fmt", "std::backtrace::Backtrace::status", "backtrace::backtrace"]),
    (Backtrace, &["eyre::fmt::debug"]),
    (HashSeed, &["ahash::random_state::get_fixed_seeds", "foldhash::seed::global"]),
];

/// The general rules: whole kinds of code that leave no trace in an outcome.
const RULES: &[(Known, &[&str])] = &[
    // A panic ends the run.
    (Harmless, &["core::panicking", "core::result::unwrap_failed", "std::process::abort", "std::rt"]),
    (
        Harmless,
        &["std::panicking::panic_count", "std::panicking::begin_panic", "std::panicking::catch_unwind::cleanup"],
    ),
    (Harmless, &["std::panic::resume_unwind", "std::thread::panicking", "std::thread::functions::panicking"]),
    // Allocation shows only through addresses.
    (Harmless, &["__rustc", "alloc::alloc::handle_alloc_error", "std::alloc"]),
    // Printing is logging.
    (Logging, &["std::io::stdio", "log", "tracing", "tracing_core"]),
    (Harmless, &["std::sys::stdio::unix::Stderr", "std::sys::stdio::unix::Stdout"]),
    // Waiting for a lock. Whether the lock is shared is judged at the static that holds it.
    (Harmless, &["std::sys::sync", "parking_lot_core", "once_cell::imp::initialize_or_wait"]),
    (Harmless, &["std::sys::pal::unix::futex", "std::thread::functions::yield_now"]),
    (Harmless, &["parking_lot::raw_mutex::RawMutex", "parking_lot::raw_rwlock::RawRwLock"]),
    // Likewise, the machinery of thread-locals.
    (Ordinary, &["std::thread::local"]),
    (Harmless, &["std::sys::thread_local::destructors"]),
    // A backtrace shows only when it is read, so an error may carry one.
    (Harmless, &["std::backtrace"]),
    // A hash seed shows only through a table's order or a hash's value.
    (Harmless, &["std::hash::random::RandomState::new", "std::hash::random::RandomState::default"]),
    (Harmless, &["ahash::random_state::RandomState::new", "foldhash::seed::gen_per_hasher_seed"]),
    // Libraries ask what the CPU supports in order to pick one of several equivalent routines.
    (Harmless, &["std_detect", "core_detect"]),
    // Hydro's graph holds tokens, which call into the compiler only inside a procedural macro.
    (Harmless, &["proc_macro"]),
    // The one way round the check.
    (Harmless, &["samewise::exemption::unchecked"]),
];

/// Items that no general rule clears, each with the reason why its results do not depend on what it reaches.
const TRUSTED: &[(&str, &[Hazard], &str)] = &[
    ("regex_automata", &[Global, ThreadLocal], "pools scratch space by thread; a match is the same with any of it"),
    ("regex_lite", &[Global], "pools scratch space; a match is the same with any of it"),
    ("ring", &[Global], "its statics remember what the CPU supports, which C code asks"),
    ("bytes", &[Global], "its atomics count references to bytes that never change"),
    ("samewise_core::zone::Zone::named", &[Global], "keeps each zone once parsed, from rules that are compiled in"),
    ("bumpalo", &[Global], "empty arenas share a placeholder that is never written"),
    ("eyre::capture_handler", &[Global, Backtrace, Environment], "the handler shows only in a report's `{:?}`"),
    ("globset::RequiredExtensionStrategyBuilder", &[HashOrder], "copies one table into another"),
    ("zstd_safe", &[Foreign, Global], "its C code has optional tracing hooks, and a static that stands in for null"),
    ("bigdecimal::arithmetic::funcs::exp2", &[PlatformMath], "is given only whole numbers, whose powers are exact"),
    ("dashmap::default_shard_amount", &[Machine, Global], "the number of shards shows only in iteration order"),
    ("num_bigint::biguint", &[PlatformMath], "floats size a buffer or give a first guess; the result is exact"),
];

pub(super) fn all() -> impl Iterator<Item = (&'static str, Known)> {
    let each = |known: Known, paths: &'static [&'static str]| paths.iter().map(move |path| (*path, known));
    let sources = SOURCES.iter().flat_map(move |(hazard, paths)| each(Source(*hazard), paths));
    let rules = RULES.iter().flat_map(move |(known, paths)| each(*known, paths));
    sources.chain(rules).chain(TRUSTED.iter().map(|(path, hazards, _why)| (*path, Trusted(hazards))))
}

/// Wraps the closure of each operator that promises an order, such as `flatten_ordered`. Below it, even the engine
/// may not walk a hash table.
pub(super) const IN_ORDER: &str = "samewise_core::probe::in_order";

/// The trait by which the engine saves an operator's state in a checkpoint, and loads it again.
pub(super) const CHECKPOINT: &str = "samewise_core::state::AnyState";

/// What the engine is built on. These share its trust when it calls them, and are checked when anything else does.
pub(super) const PLUMBING: &[&str] = &["hashbrown", "proc_macro2", "quote", "syn", "tokio"];

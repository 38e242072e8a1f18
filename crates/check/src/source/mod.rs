//! The source of the user's own crates: those that are not from a registry, a git repository or Samewise.

mod casts;
mod definitions;
mod tokens;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

pub(crate) use definitions::Definition;
pub(crate) use tokens::Token;

use crate::toolchain::{Library, Toolchain};

/// Samewise's own crates are libraries, even when a project takes them from a folder.
const SAMEWISE: &[&str] = &["samewise", "samewise_core", "samewise_build", "samewise_check"];

/// Hydro, and the part of Samewise that builds its graphs. They read the clock for metrics and walk hash tables, but
/// Hydro's types keep that from showing without a guard.
pub(crate) const ENGINE: &[&str] = &[
    "dfir_lang",
    "dfir_pipes",
    "dfir_rs",
    "hydro_lang",
    "lattices",
    "samewise",
    "sinktools",
    "stageleft",
    "variadics",
];

/// A position in the user's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    /// The index of the file in [`Sources::files`].
    pub(crate) file: usize,
    pub(crate) line: usize,
    /// In characters, from 0.
    pub(crate) column: usize,
}

pub(crate) struct SourceFile {
    path: PathBuf,
    /// The path as rustc would print it.
    pub(crate) shown: String,
    krate: String,
    pub(crate) text: String,
    /// Every token outside tests, macros' arguments included.
    pub(crate) tokens: Vec<Token>,
    definitions: OnceCell<Vec<Definition>>,
}

#[derive(Default)]
pub(crate) struct Sources {
    workspace: PathBuf,
    pub(crate) files: Vec<SourceFile>,
    crates: Vec<String>,
    /// The source folders of Hydro's crates.
    engine: Vec<PathBuf>,
}

impl Sources {
    pub(crate) fn read(toolchain: &Toolchain, libraries: &[Library]) -> Result<Sources> {
        let mut sources = Sources { workspace: toolchain.workspace.clone(), ..Sources::default() };
        let mut users = Vec::new();
        for library in libraries.iter().filter(|library| !library.is_standard()) {
            let paths: Vec<_> = files_of(library)?.iter().map(|path| toolchain.workspace.join(path)).collect();
            let Some(root) = paths.first() else { continue };
            if SAMEWISE.contains(&&*library.krate) {
                continue;
            } else if ENGINE.contains(&&*library.krate) {
                sources.engine.extend(root.parent().map(Path::to_owned));
            } else if !is_downloaded(root) {
                // What build scripts write is left out: stageleft's copy of the crate would list each guard twice.
                let generated = library.path.ancestors().nth(2).unwrap_or(&library.path).join("build");
                let written = |path: &PathBuf| path.extension() == Some("rs".as_ref()) && !path.starts_with(&generated);
                users.extend(paths.into_iter().filter(written).map(|path| (path, &library.krate)));
                sources.crates.push(library.krate.clone());
            }
        }
        users.sort();
        users.dedup();
        for (path, krate) in users {
            let text = std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
            sources.add(path, krate, text)?;
        }
        Ok(sources)
    }

    pub(crate) fn add(&mut self, path: PathBuf, krate: &str, text: String) -> Result<()> {
        let shown = path.strip_prefix(&self.workspace).unwrap_or(&path).display().to_string();
        let tokens = tokens::read(&text, self.files.len()).map_err(|error| anyhow!("cannot read {shown}: {error}"))?;
        let path = path.canonicalize().unwrap_or(path);
        self.files.push(SourceFile {
            path,
            shown,
            krate: krate.to_owned(),
            text,
            tokens,
            definitions: OnceCell::new(),
        });
        Ok(())
    }

    pub(crate) fn is_users(&self, krate: &str) -> bool {
        self.crates.iter().any(|users| users == krate)
    }

    pub(crate) fn is_engines(&self, path: &Path) -> bool {
        self.engine.iter().any(|folder| path.starts_with(folder))
    }

    /// The index of the user's file at `path`.
    pub(crate) fn file_at(&self, path: &Path) -> Option<usize> {
        let path = self.workspace.join(path).canonicalize().ok()?;
        self.files.iter().position(|file| file.path == path)
    }

    /// If a path starts at `place`, the place of its last two segments: `SystemTime` says more than `std`.
    pub(crate) fn past_modules(&self, place: Place) -> Place {
        let tokens = &self.files[place.file].tokens;
        let rest = &tokens[tokens.partition_point(|token| token.place < place)..];
        let qualifiers = rest.chunks_exact(3).take_while(|segment| segment[1..].iter().all(|token| token.text == ":"));
        qualifiers.last().map_or(place, |segment| segment[0].place)
    }

    /// The token at `place`, or the next one.
    pub(crate) fn token_at(&self, place: Place) -> Option<&Token> {
        let tokens = &self.files[place.file].tokens;
        tokens.get(tokens.partition_point(|token| token.place < place))
    }
}

/// The files that rustc read to compile `library`, its root first, from the list that it writes for cargo.
fn files_of(library: &Library) -> Result<Vec<PathBuf>> {
    let stem = library.path.file_stem().unwrap_or_default().to_string_lossy();
    let list = library.path.with_file_name(format!("{}.d", stem.strip_prefix("lib").unwrap_or(&stem)));
    let list = std::fs::read_to_string(&list).with_context(|| format!("cannot read {}", list.display()))?;
    let paths = list.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.strip_suffix(':'));
    Ok(paths.map(|path| path.replace("\\ ", " ").into()).collect())
}

/// Cargo names the files of a workspace's members relative to its root, and all others in full.
pub(crate) fn is_workspace_member(library: &Library) -> bool {
    files_of(library).is_ok_and(|files| files.first().is_some_and(|root| root.is_relative()))
}

/// Cargo leaves one of these marks on whatever it unpacks, checks out or vendors.
fn is_downloaded(path: &Path) -> bool {
    path.ancestors().any(|folder| [".cargo-ok", ".cargo-checksum.json"].iter().any(|mark| folder.join(mark).exists()))
}

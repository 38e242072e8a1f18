//! Whose code an item is.

use anyhow::{Result, ensure};

use super::Rules;
use super::known::PLUMBING;
use crate::PROBE_CRATE;
use crate::code::{Item, Kind};
use crate::source::{ENGINE, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    /// A crate whose source is the user's to change.
    User,
    /// Hydro, and the code that it generates.
    Engine,
    /// The standard library and the like, which work for whoever calls them.
    Plumbing,
    Library,
}

/// Where a reference is made.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub(crate) owner: Owner,
    /// The user's line, for the code of a `q!`.
    pub(crate) place: Option<Place>,
}

/// The sites of a function, each with the offset at which it starts.
pub(super) struct Sites(Vec<(u64, Site)>);

impl Sites {
    pub(super) fn at(&self, offset: u64) -> Site {
        self.0[self.0.partition_point(|(start, _)| *start <= offset).saturating_sub(1)].1
    }
}

impl Rules<'_> {
    pub(super) fn owner_of(&self, item: &Item) -> Owner {
        let (name, krate) = (&item.name, item.name.krate());
        if !name.mangled {
            Owner::Plumbing
        } else if self.sources.is_users(krate) || self.sources.is_users(name.trait_crate()) {
            Owner::User
        } else if ENGINE.contains(&krate) {
            Owner::Engine
        } else if matches!(krate, "core" | "alloc" | "std") || PLUMBING.contains(&krate) {
            Owner::Plumbing
        } else {
            Owner::Library
        }
    }

    /// One function of the probe mixes Hydro's glue with the code of `q!`s, so there each line has its own owner.
    pub(super) fn sites(&mut self, item: &Item) -> Result<Sites> {
        let whole = |owner| Ok(Sites(vec![(0, Site { owner, place: None })]));
        let in_probe = self.code.library_of(item).is_some_and(|library| library.krate == PROBE_CRATE);
        let is_probes = in_probe && (item.name.krate() == PROBE_CRATE || !item.name.mangled);
        if !is_probes || self.code.body(item)?.kind != Kind::Function {
            return whole(self.facts(item).owner);
        } else if item.name.path.split("::").nth(1) == Some("planted") {
            return whole(Owner::Library);
        }
        let rows = self.code.rows(item)?;
        // Only the helpers that rustc writes itself, such as `__rust_try`, have no source.
        ensure!(!rows.is_empty() || !item.name.mangled, "rustc wrote no line table for `{}`", item.name.full);
        let mut sites: Vec<(u64, Site)> = Vec::new();
        for run in rows.chunk_by(|one, next| std::rc::Rc::ptr_eq(&one.file, &next.file)) {
            let (path, before) = (&*run[0].file, sites.last().map(|(_, site)| site.owner));
            if let Some(file) = self.sources.file_at(path) {
                let site = |place| Site { owner: Owner::User, place: Some(place) };
                sites.extend(
                    run.iter().map(|row| (row.offset, site(Place { file, line: row.line, column: row.column }))),
                );
            } else if self.probe_file.ends_with(path) || self.sources.is_engines(path) {
                sites.push((run[0].offset, Site { owner: Owner::Engine, place: None }));
            } else if before != Some(Owner::User) && !is_standard(path) {
                // Otherwise this is a macro or an inlined function, and belongs to the code around it.
                sites.push((run[0].offset, Site { owner: Owner::Library, place: None }));
            }
        }
        if sites.is_empty() { whole(Owner::Plumbing) } else { Ok(Sites(sites)) }
    }
}

/// Whether `path` is in the standard library's source, as shipped or as installed by rustup.
fn is_standard(path: &std::path::Path) -> bool {
    path.starts_with("/rustc") || path.starts_with("/rust/deps") || path.iter().any(|part| part == "rustlib")
}

//! Decides, for each reference in the code, whether to report it, follow it or pass it by.

mod foreign;
mod hashing;
mod known;
mod owners;
mod statics;
mod trust;
mod unseen;

use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use known::Known;
pub(crate) use owners::{Owner, Site};
use statics::StaticUse;
pub(crate) use trust::Trust;

use crate::code::{Code, Item, Kind, Name, x86};
use crate::hazard::Hazard;
use crate::source::{ENGINE, Sources};

/// Where a reference leads.
pub(crate) enum Step {
    Into(Rc<Item>, Trust),
    /// Into the `Debug` of one of the user's types, which is only a supertrait's here.
    IfBoxesAreFormatted(Rc<Item>),
    Found(Source),
}

/// A hidden input.
#[derive(Clone)]
pub(crate) struct Source {
    pub(crate) hazard: Hazard,
    pub(crate) what: What,
    /// Why something that looks harmless is not.
    pub(crate) note: Option<&'static str>,
}

#[derive(Clone)]
pub(crate) enum What {
    Item(Rc<Item>),
    Instruction(&'static str),
}

/// What the name of an item says, worked out once.
#[derive(Clone, Copy)]
struct NameFacts {
    owner: Owner,
    known: Known,
    walks_a_table: bool,
    looks_up_by_hash: bool,
}

pub(crate) struct Rules<'a> {
    pub(crate) code: Code,
    sources: &'a Sources,
    probe_file: PathBuf,
    known: FxHashMap<&'static str, Known>,
    facts: Vec<Option<NameFacts>>,
    /// The statics that have been found to remember what the CPU supports.
    cpu_caches: Vec<usize>,
}

impl<'a> Rules<'a> {
    pub(crate) fn new(code: Code, sources: &'a Sources, probe_file: PathBuf) -> Rules<'a> {
        Rules { code, sources, probe_file, known: known::all().collect(), facts: Vec::new(), cpu_caches: Vec::new() }
    }

    /// Everything that `item` leads to, each with the site of the reference.
    pub(crate) fn steps(&mut self, item: &Rc<Item>, trust: Trust) -> Result<Vec<(Site, Step)>> {
        let body = self.code.body(item)?;
        let sites = self.sites(item)?;
        let trust_at = |site: &Site| trust.at(item, site.owner);
        let mut steps = Vec::new();
        let unseen = self.unseen_formatters(&body)?;
        for (offset, target) in body.references.iter().filter(|(offset, _)| !unseen.contains(offset)) {
            let site = sites.at(*offset);
            if !unseen::is_supertraits_debug(&body, target) {
                steps.extend(self.step(item, site.owner, target, trust_at(&site))?.map(|step| (site, step)));
            } else if self.facts(target).owner == Owner::User {
                steps.push((site, Step::IfBoxesAreFormatted(target.clone())));
            }
        }
        // The standard library's instructions are all behind functions that are known by name.
        let is_standard = self.code.library_of(item).is_some_and(|library| library.is_standard());
        let instructions = if body.kind == Kind::Function && !is_standard { body.bytes } else { &[] };
        for (offset, hazard, instruction) in x86::inputs(instructions) {
            let (site, what) = (sites.at(offset), What::Instruction(instruction));
            // A library asks the CPU what it supports in order to pick one of several equivalent routines.
            let dispatches = hazard == Hazard::Machine && site.owner != Owner::User;
            if !dispatches && !trust_at(&site).excuses(hazard) {
                steps.push((site, Step::Found(Source { hazard, what, note: None })));
            }
        }
        Ok(steps)
    }

    fn step(&mut self, caller: &Rc<Item>, owner: Owner, target: &Rc<Item>, trust: Trust) -> Result<Option<Step>> {
        let (mut facts, name) = (self.facts(target), &target.name);
        facts.looks_up_by_hash |= owner == Owner::Library && hashing::hashes_for_a_table(&mut self.code, caller, name)?;
        let trust = trust.inside(name, facts);
        let found = |hazard, note| {
            let source = Source { hazard, what: What::Item(target.clone()), note };
            Ok((!trust.excuses(hazard)).then_some(Step::Found(source)))
        };
        if owner == Owner::User
            && let Some(hazard) = hazard_in_users_hands(name)
        {
            return found(hazard, None);
        }
        if owner == Owner::User && hashing::draws_a_seed_for_no_table(&*self.code.body(caller)?, name) {
            return found(Hazard::HashSeed, None);
        }
        match facts.known {
            Known::Harmless => return Ok(None),
            Known::Source(Hazard::HashSeed) if self.only_draws_a_seed(caller)? => return Ok(None),
            Known::Source(hazard) => return found(hazard, None),
            _ if facts.walks_a_table && (owner == Owner::User || !hashing::keeps_a_table(&caller.name, name)) => {
                return found(Hazard::HashOrder, None);
            }
            _ if trust.is_internal() && self.cannot_hold_users_code(target) => return Ok(None),
            _ => {}
        }
        let hazard = match self.code.body(target)?.kind {
            Kind::Foreign => return found(Hazard::Foreign, None),
            Kind::Global => Hazard::Global,
            Kind::ThreadLocal => Hazard::ThreadLocal,
            Kind::Function | Kind::Constant => return Ok(Some(Step::Into(target.clone(), trust))),
        };
        if !trust.excuses(hazard)
            && let StaticUse::State(note) = self.judge_static(caller, target)?
        {
            return found(hazard, note);
        }
        Ok(Some(Step::Into(target.clone(), trust)))
    }

    /// Code that was compiled into the engine or a logger was compiled before the user's existed. And the engine
    /// gives tokio none, since the audit refuses the operators that would.
    fn cannot_hold_users_code(&self, item: &Item) -> bool {
        item.name.krate() == "tokio"
            || self.code.library_of(item).is_none_or(|library| {
                let krate = &*library.krate;
                let logs = self.known.get(krate) == Some(&Known::Logging);
                library.is_standard() || logs || ENGINE.contains(&krate) || known::PLUMBING.contains(&krate)
            })
    }

    /// foldhash inlines the making of a seed into its caller, where it would look like hashing.
    fn only_draws_a_seed(&mut self, caller: &Item) -> Result<bool> {
        Ok(self.code.body(caller)?.references.iter().any(|(_, target)| target.name.last() == "gen_per_hasher_seed"))
    }

    fn facts(&mut self, item: &Item) -> NameFacts {
        if let Some(Some(facts)) = self.facts.get(item.id) {
            return *facts;
        }
        let (name, owner) = (&item.name, self.owner_of(item));
        let theirs = owner != Owner::User;
        let facts = NameFacts {
            owner,
            // `tracing` keeps a static at each call, to remember whether anyone listens.
            known: match name.last() {
                "__CALLSITE" => Known::Harmless,
                _ if theirs => self.look_up(name),
                _ => Known::Ordinary,
            },
            walks_a_table: theirs && hashing::walks_a_table(name),
            looks_up_by_hash: theirs && hashing::looks_up_by_hash(name),
        };
        self.facts.resize(self.facts.len().max(item.id + 1), None);
        *self.facts[item.id].insert(facts)
    }

    fn look_up(&self, name: &Name) -> Known {
        if !name.mangled {
            return foreign::look_up(&name.path);
        } else if name.of_trait == "core::fmt::Pointer" {
            return Known::Source(Hazard::Address);
        } else if name.trait_name() == "IsTerminal" {
            return Known::Source(Hazard::Environment);
        } else if hashing::hashes_with_random_seed(name) {
            return Known::Source(Hazard::HashSeed);
        }
        let mut path = &*name.path;
        loop {
            match self.known.get(path) {
                // Holding or printing one of a module's types, such as its error, is not using the module.
                Some(Known::Source(_)) if path != name.path && name.trait_crate() == "core" => return Known::Ordinary,
                Some(known) => return *known,
                None => match path.rfind(':') {
                    Some(colon) => path = &path[..colon.saturating_sub(1)],
                    None => return Known::Ordinary,
                },
            }
        }
    }
}

/// What libraries use for their own ends, but in the user's code can only be meant for its value.
fn hazard_in_users_hands(name: &Name) -> Option<Hazard> {
    match (name.krate(), name.last()) {
        ("std_detect", _) | ("core", "__cpuid" | "__cpuid_count") => Some(Hazard::Machine),
        ("core", "hash" | "cmp" | "partial_cmp") if name.is_in("core::ptr") => Some(Hazard::Address),
        _ => None,
    }
}

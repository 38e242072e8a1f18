//! Tells the writable statics that are only caches from those that carry state between calls.
//!
//! Machine code has no types, so a static is known by its use: in unoptimised code, the call that follows a reference
//! to a static is the call that it is passed to.

use std::rc::Rc;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::known::Known;
use super::{Owner, Rules};
use crate::code::{Body, Item, Kind, Name, x86};
use crate::hazard::Hazard;

/// How far a cache's function may be from the question that it asks the CPU.
const CALLS_TO_CPU_DETECTION: usize = 5;

/// What a writable static is used as.
pub(super) enum StaticUse {
    /// Always gives the same value.
    Cache,
    /// Can change, with the reason if it looks like a cache.
    State(Option<&'static str>),
}

impl Rules<'_> {
    /// Judges the use that `user` makes of the writable static `cell`.
    pub(super) fn judge_static(&mut self, user: &Rc<Item>, cell: &Rc<Item>) -> Result<StaticUse> {
        if self.cpu_caches.contains(&cell.id) {
            return Ok(StaticUse::Cache);
        }
        let receivers = receivers(&*self.code.body(user)?, cell);
        // `lazy_static!` inlines its accessor, and is known by the name that it gives its static.
        let accessor = if cell.name.path.ends_with("::__stability::LAZY") {
            Some(user)
        } else {
            receivers.iter().find(|callee| initialises_once(&callee.name))
        };
        let Some(accessor) = accessor else {
            let counts = receivers.iter().any(|callee| callee.name.last().starts_with("fetch_"));
            let dispatches =
                !counts && self.facts(cell).owner != Owner::User && self.caches_cpu_features(user, cell)?;
            self.cpu_caches.extend(dispatches.then_some(cell.id));
            return Ok(if dispatches { StaticUse::Cache } else { StaticUse::State(None) });
        };
        if takes_its_initialiser(&accessor.name) {
            if self.initialiser_captures(accessor)? {
                return Ok(StaticUse::State(Some("its initialiser captures a variable, so the first caller decides")));
            }
            if self.can_be_set_elsewhere(user, cell)? {
                return Ok(StaticUse::State(Some("other code can set it first")));
            }
        }
        if locks_content(&*self.code.body(user)?, cell) || self.builds_mutable_content(accessor, cell)? {
            return Ok(StaticUse::State(Some("it is set once, but holds a lock, an atomic or a cell")));
        }
        Ok(StaticUse::Cache)
    }

    /// A closure that captures nothing has no size, so it is not passed at all.
    fn initialiser_captures(&mut self, accessor: &Item) -> Result<bool> {
        let body = self.code.body(accessor)?;
        let tracks_caller = accessor.name.is_in("std::sync::once::Once");
        match (x86::takes_an_argument(body.bytes, tracks_caller), body.references.first()) {
            (None, Some((_, callee))) if !tracks_caller && callee.id != accessor.id => {
                self.initialiser_captures(callee)
            }
            (answer, _) => Ok(answer.unwrap_or(false)),
        }
    }

    fn can_be_set_elsewhere(&mut self, user: &Item, cell: &Item) -> Result<bool> {
        for other in self.code.referrers(cell)? {
            let same = other.name.path == user.name.path;
            let sets = |callee: &Rc<Item>| {
                matches!(callee.name.last(), "set" | "try_insert") || (!same && initialises_once(&callee.name))
            };
            if receivers(&*self.code.body(&other)?, cell).iter().any(sets) {
                return Ok(true);
            }
        }
        Ok(self.sources.is_public_static(&cell.name))
    }

    /// Whether the initialiser, which `accessor` is given or `cell` holds, makes something that can change.
    fn builds_mutable_content(&mut self, accessor: &Rc<Item>, cell: &Rc<Item>) -> Result<bool> {
        let per_thread = self.code.body(cell)?.kind == Kind::ThreadLocal;
        let (mut seen, mut pending) = (FxHashSet::default(), vec![accessor.clone(), cell.clone()]);
        while let Some(item) = pending.pop() {
            let body = self.code.body(&item)?;
            // Another static is judged where it is used.
            if item.id != cell.id && matches!(body.kind, Kind::Global | Kind::ThreadLocal) {
                continue;
            }
            for (_, target) in &body.references {
                if !seen.insert(target.id) {
                    continue;
                }
                if makes_mutable(&target.name, per_thread) {
                    return Ok(true);
                }
                match self.facts(target).known {
                    Known::Trusted(hazards) if hazards.contains(&Hazard::Global) => {}
                    Known::Ordinary | Known::Trusted(_) => pending.push(target.clone()),
                    Known::Source(_) | Known::Harmless | Known::Logging => {}
                }
            }
        }
        Ok(false)
    }

    /// Whether `cell` remembers which of several equivalent routines suits this CPU: a function of its crate both
    /// refers to it and asks the CPU.
    fn caches_cpu_features(&mut self, user: &Rc<Item>, cell: &Rc<Item>) -> Result<bool> {
        let mut nearby = self.code.referrers(cell)?;
        nearby.push(user.clone());
        for item in [user, cell] {
            nearby.extend(self.code.body(item)?.references.iter().map(|(_, target)| target.clone()));
        }
        for item in nearby.iter().filter(|item| item.name.krate() == cell.name.krate()) {
            let refers = self.code.body(item)?.references.iter().any(|(_, target)| target.id == cell.id);
            if refers && self.asks_the_cpu(item, cell, CALLS_TO_CPU_DETECTION)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn asks_the_cpu(&mut self, function: &Item, cell: &Item, calls: usize) -> Result<bool> {
        if function.name.krate() == "std_detect" || function.name.last().starts_with("__cpuid") {
            return Ok(true);
        }
        // Another crate that asks does so for a cache of its own.
        if calls == 0 || ![cell.name.krate(), "core"].contains(&function.name.krate()) {
            return Ok(false);
        }
        let body = self.code.body(function)?;
        for (_, target) in body.references.iter().filter(|_| body.kind == Kind::Function) {
            if self.asks_the_cpu(target, cell, calls - 1)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn named_references(body: &Body) -> Vec<&Rc<Item>> {
    body.references.iter().map(|(_, target)| target).filter(|target| target.name.mangled).collect()
}

/// Whether `body` takes what is in `cell` straight to a lock or an atomic. This finds one that was made at compile
/// time, which no initialiser is seen to make.
fn locks_content(body: &Body, cell: &Item) -> bool {
    let changes = |name: &Name| is_shared_and_mutable(name.parent()) && !is_constructor(name);
    named_references(body).windows(3).any(|calls| calls[0].id == cell.id && changes(&calls[2].name))
}

/// The functions that `body` passes `cell` to.
fn receivers(body: &Body, cell: &Item) -> Vec<Rc<Item>> {
    named_references(body).windows(2).filter(|pair| pair[0].id == cell.id).map(|pair| pair[1].clone()).collect()
}

fn initialises_once(name: &Name) -> bool {
    let lazy = name.parent().starts_with("Lazy") && matches!(name.last(), "deref" | "force");
    lazy || takes_its_initialiser(name) || name.is_in("std::sys::thread_local::native::lazy::Storage")
}

fn takes_its_initialiser(name: &Name) -> bool {
    name.parent().starts_with("Once") && matches!(name.last(), "get_or_init" | "get_or_try_init" | "call_once")
}

/// Whether `name` makes a value that can change behind a shared reference.
fn makes_mutable(name: &Name, per_thread: bool) -> bool {
    let of = name.parent();
    let cell = matches!(of, "OnceLock" | "OnceCell") || (per_thread && of.ends_with("Cell"));
    (cell || is_shared_and_mutable(of)) && is_constructor(name)
}

fn is_shared_and_mutable(type_name: &str) -> bool {
    type_name.starts_with("Atomic") || type_name.ends_with("Mutex") || type_name.ends_with("RwLock")
}

fn is_constructor(name: &Name) -> bool {
    matches!(name.last(), "new" | "default" | "from")
}

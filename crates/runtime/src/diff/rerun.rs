//! Runs this build over a journal, and compares what it gives with what was emitted.

use std::cell::RefCell;
use std::collections::BTreeSet;

use anyhow::{Result, anyhow, ensure};
use crossbeam_channel::{Receiver, Sender, bounded};
use indicatif::ProgressBar;
use samewise_core::case::Case;
use samewise_core::deployment::Seat;
use serde_json::json;

use super::cells::Likeness;
use super::comparison::Comparison;
use super::members::{Members, WithMembers};
use super::requests::Departures;
use super::tally::Tally;
use super::{DiffSummary, Listing, Substitutes};
use crate::engine::{self, Engine, Outlet};
use crate::epoch::{Epoch, Outcome};
use crate::fingerprint::fingerprint;
use crate::journal::{Emitted, Journal};
use crate::recovery::Playback;
use crate::{App, recovery};

/// What was set aside is compared too, under a name that no output can have.
const SET_ASIDE: &str = "(set aside)";

/// Lists each difference in the history that is kept or, with `since_upgrade`, in its last era. The comparing has a
/// thread of its own, so that the graph does not wait for it.
pub(crate) fn rerun(
    app: &App,
    mut engine: Engine,
    journal: Journal,
    since_upgrade: bool,
    substitutes: Substitutes,
    listing: &mut Listing,
    progress: &ProgressBar,
) -> Result<DiffSummary> {
    let before = format!("as emitted in {}, last by build {}", journal.dir.display(), journal.head.build);
    let after = format!("recomputed by build {}{}", fingerprint()?, substitutes.in_words());
    let (first, last) =
        (if since_upgrade { journal.present_era().after } else { journal.head.pruned }, journal.head.epochs);
    ensure!(
        first == 0 || first < last,
        "nothing has been run since the last {}, so there is nothing to compare. Use a backup from before it",
        if first == journal.head.pruned { "prune" } else { "upgrade" }
    );
    let members = &RefCell::new(Members::beside(app, &journal, first)?);
    recovery::rewind(&mut engine, &journal, first).map_err(|error| match journal.head.handed_over > first {
        true => error.context("the history that is kept begins before an upgrade: add --since-upgrade"),
        false => error,
    })?;
    let notes = caveats(&journal, first, &substitutes);
    let mut feed = WithMembers(substitutes.over(Playback::new(&journal, &engine)?, &engine, last)?, members);
    let names =
        engine.output_names().into_iter().map(str::to_owned).chain(journal.head.outputs.keys().cloned()).collect();
    let (recorded, mut departures) = (journal.head.summary.effects.clone(), Departures::default());
    let tallies = std::thread::scope(|scope| {
        let listing = &mut *listing;
        let (outcomes, received) = bounded(4);
        let comparer = scope.spawn(move || compare(&journal, first, &names, &received, listing));
        let mut outlet =
            HandOver { outcomes, reached: engine.seq, first, last, progress, departures: &mut departures, members };
        let driven = engine::drive(&mut engine, &mut feed, &mut outlet).and_then(|()| outlet.finish());
        drop(outlet);
        let tallies = comparer.join().map_err(|_| anyhow!("the comparison panicked"))??;
        driven.map(|()| tallies)
    })?;
    let mut summary = DiffSummary::new(before, after, tallies, notes);
    departures.list(&engine, &recorded, listing, &mut summary)?;
    Ok(summary)
}

/// What a reader must know of a comparison that begins after the epoch `first`.
fn caveats(journal: &Journal, first: u64, substitutes: &Substitutes) -> Vec<String> {
    let (mut notes, upgrade) = (vec![], journal.head.handed_over);
    if first > 0 {
        let why = if first == journal.head.pruned { "pruned" } else { "before the last upgrade" };
        notes.push(format!(
            "Epochs 1 to {first} are {why}, and are not compared. The state that they left is taken as it was."
        ));
        notes.extend(substitutes.inputs().map(|name| {
            format!("The versions of {name} that were read in them stand. Replacements for those are set aside, and change no row.")
        }));
    }
    if upgrade > first {
        notes.push(format!(
            "The code was upgraded in epoch {upgrade}, so what that changed is listed too. --since-upgrade leaves it out."
        ));
    }
    notes
}

enum Handed {
    /// With the epoch that the journal has been played to.
    Outcome(u64, Box<Outcome>),
    /// With each member's journal, and the epoch that it has been played to.
    End(Vec<(Journal, u64)>),
}

struct HandOver<'a> {
    outcomes: Sender<Handed>,
    reached: u64,
    /// A pipeline with hidden state also replays the epochs up to this one, which are not compared.
    first: u64,
    last: u64,
    progress: &'a ProgressBar,
    departures: &'a mut Departures,
    members: &'a RefCell<Members>,
}

impl HandOver<'_> {
    fn pass_on(&self, mut outcome: Outcome) -> Result<()> {
        let mut members = self.members.borrow_mut();
        members.post(Seat::PROCESS, self.reached, std::mem::take(&mut outcome.sent));
        outcome.cases.append(&mut members.cases);
        self.send(Handed::Outcome(self.reached, Box::new(outcome)))
    }

    fn finish(&self) -> Result<()> {
        self.pass_on(Outcome::default())?;
        self.send(Handed::End(self.members.borrow_mut().finish()))
    }

    fn send(&self, handed: Handed) -> Result<()> {
        self.outcomes.send(handed).map_err(|_| anyhow!("the comparison has stopped"))
    }
}

impl Outlet for HandOver<'_> {
    fn take(&mut self, _: &Engine, epoch: Epoch, outcome: Outcome) -> Result<()> {
        if epoch.seq <= self.last {
            self.reached = epoch.seq;
            self.progress.set_position(epoch.seq);
        }
        if self.reached <= self.first {
            return Ok(());
        }
        self.departures.note(&epoch, &outcome);
        self.pass_on(outcome)
    }
}

fn compare(
    journal: &Journal,
    first: u64,
    names: &BTreeSet<String>,
    outcomes: &Receiver<Handed>,
    listing: &mut Listing,
) -> Result<Vec<Tally>> {
    let mut comparison = Comparison::new(listing);
    let mut outputs = vec![];
    for name in names {
        outputs.push((name, comparison.output(name, Likeness::Exact), Emitted::after(journal, name, first)?));
    }
    let (set_aside, mut cases) =
        (comparison.output(SET_ASIDE, Likeness::OfCases), journal.cases().skip(journal.cases_until(first)?));
    let members = loop {
        // If the engine failed, the rows that it did not reach must not be listed as removed.
        let Ok(handed) = outcomes.recv() else { return Ok(vec![]) };
        let (seq, outcome) = match handed {
            Handed::Outcome(seq, outcome) => (seq, outcome),
            Handed::End(members) => break members,
        };
        for (name, index, emitted) in &mut outputs {
            let before = emitted.next_until(seq)?.map(|(_, text)| text).unwrap_or_default();
            let after = outcome.pieces.iter().find(|piece| piece.output == **name).map_or(&[][..], |piece| &piece.text);
            comparison.offer_lines(*index, &before, str::from_utf8(after)?)?;
        }
        for after in &outcome.cases {
            let before = cases.next().transpose()?.as_ref().map(as_row).unwrap_or_default();
            comparison.offer_lines(set_aside, &before, &as_row(after))?;
        }
    };
    let mut offer = |before: Result<Case>| comparison.offer_lines(set_aside, &as_row(&before?), "");
    cases.try_for_each(&mut offer)?;
    for (journal, played) in &members {
        journal.cases().take(journal.cases_until(*played)?).try_for_each(&mut offer)?;
    }
    comparison.finish()
}

fn as_row(Case { id, kind, at, reason, .. }: &Case) -> String {
    format!("{{\"_id\":\"{id}\",\"kind\":\"{kind}\",\"at\":{},\"reason\":{}}}", json!(at), json!(reason))
}

//! What `explain` reports.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use anyhow::Result;
use samewise_core::case::Place;
use samewise_core::host::Cause;
use samewise_core::time::Timestamp;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::EmittedRow;
use super::goal::Crossing;
use super::lineage::Lineage;
use super::trace::Trace;
use crate::epoch::{Judgement, Record, Ruling, Step};
use crate::fingerprint::fingerprint;
use crate::journal::{Journal, RecordFinder};
use crate::row::Inert;

const TOO_OLD: &str = "some of what went into this row is from before a prune or an upgrade";

#[derive(Serialize)]
pub(crate) struct Explanation {
    output: String,
    row: Box<RawValue>,
    epoch: u64,
    emitted_at: Timestamp,
    /// The build that emitted the row, and the one that explained it.
    build: Option<String>,
    explained_by: &'static str,
    #[serde(flatten)]
    grounds: Grounds,
}

/// What went into a row.
#[derive(Default, Serialize)]
pub(super) struct Grounds {
    records: Vec<Record>,
    /// Later deliveries of those records.
    duplicates: Vec<Record>,
    /// Records that were set aside for using one of their ids.
    conflicts: Vec<Record>,
    references: Vec<Record>,
    #[serde(serialize_with = "write_counted")]
    readings: Vec<Reading>,
    #[serde(serialize_with = "write_counted")]
    decisions: Vec<Decision>,
    /// The operators whose state also counted. The earlier events that made it are not listed.
    untraced_state: Vec<String>,
    /// What this explanation leaves out.
    notes: Vec<&'static str>,
    /// For each other part of the deployment, what is still to be traced there, and the epoch by which it had sent it.
    #[serde(skip)]
    pub(super) senders: BTreeMap<usize, (u64, Vec<Crossing>)>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Reading {
    at: &'static str,
    kind: &'static str,
    value: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Decision {
    at: &'static str,
    branch: &'static str,
    reason: String,
}

#[derive(Serialize)]
struct Counted<T> {
    #[serde(flatten)]
    what: T,
    times: usize,
}

/// Each distinct item, in the order of their first appearance.
fn counted<T: Ord>(items: &[T]) -> Vec<Counted<&T>> {
    let (mut distinct, mut known) = (Vec::<Counted<&T>>::new(), BTreeMap::new());
    for item in items {
        let at = *known.entry(item).or_insert_with(|| {
            distinct.push(Counted { what: item, times: 0 });
            distinct.len() - 1
        });
        distinct[at].times += 1;
    }
    distinct
}

fn write_counted<T: Ord + Serialize, S: Serializer>(items: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    counted(items).serialize(serializer)
}

/// The rulings by which any of the records were given again. Each is in the epoch after its record.
fn resubmissions(journal: &Journal, lineage: &Lineage) -> Result<Vec<Reading>> {
    let alone = lineage.records.keys().chain(&lineage.references).filter(|place| place.index() == 0);
    let (mut rulings, kept) = (vec![], journal.head.pruned + 1..=journal.head.epochs);
    for next in alone.map(|place| place.epoch() + 1).filter(|next| kept.contains(next)) {
        if let Step::Ruling(Ruling { id, judgement: Judgement::Resubmit, signature, .. }) = journal.epoch(next)?.step {
            let value = format!("the reject {id} was resubmitted by {}: {}", signature.by, signature.reason);
            rulings.push(Reading { at: "rule", kind: "ruling", value });
        }
    }
    Ok(rulings)
}

impl Grounds {
    pub(super) fn new(journal: &Journal, lineage: &Lineage, trace: &Trace, cut_short: bool) -> Result<Self> {
        let mut finder = RecordFinder::new(journal);
        let mut find = |places: Vec<&Place>| {
            places.into_iter().filter_map(|place| finder.find_kept(*place).transpose()).collect::<Result<Vec<_>>>()
        };
        let references = find(lineage.references.iter().collect())?;
        let events: HashSet<_> = lineage.records.values().map(|arrival| arrival.event).collect();
        let duplicates = trace.dropped.duplicates.iter().filter(|(_, event)| events.contains(event));
        let is_ours = |earlier: &Option<Place>| earlier.is_some_and(|place| lineage.records.contains_key(&place));
        let conflicts = trace.dropped.set_aside.iter().filter(|(_, earlier)| is_ours(earlier));

        let remarks = || lineage.remarks.iter().map(|index| &trace.links[*index].0);
        let readings = remarks().filter_map(|link| match &link.cause {
            Cause::Reading(kind, value) => Some(Reading { at: link.at, kind, value: value.clone() }),
            _ => None,
        });
        let decisions = remarks().filter_map(|link| match &link.cause {
            Cause::Decision(branch, reason) => Some(Decision { at: link.at, branch, reason: reason.clone() }),
            _ => None,
        });
        let notes = [
            (
                lineage.passes_hydro,
                "the way to this row leads through Hydro's own operators; what they read is not traced",
            ),
            (!lineage.partial.is_empty(), TOO_OLD),
            (references.len() < lineage.references.len(), "a version of reference data that it used has been pruned"),
            (cut_short, "more duplicates may have come long after the row; --all-duplicates looks for them"),
        ];
        let mut grounds = Grounds {
            records: find(lineage.records.keys().collect())?,
            duplicates: find(duplicates.map(|(place, _)| place).collect())?,
            conflicts: find(conflicts.map(|(place, _)| place).collect())?,
            references,
            readings: readings.chain(resubmissions(journal, lineage)?).collect(),
            decisions: decisions.collect(),
            untraced_state: lineage.remembering.clone(),
            notes: notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect(),
            senders: BTreeMap::new(),
        };
        for (received_in, crossing) in &lineage.received {
            if let Step::Received { from, epoch, .. } = journal.epoch(*received_in)?.step {
                grounds.note_sent(from, epoch, [*crossing]);
            }
        }
        Ok(grounds)
    }

    pub(super) fn too_old() -> Grounds {
        Grounds { notes: vec![TOO_OLD], ..Grounds::default() }
    }

    /// Whether the row began before the history that was replayed.
    pub(super) fn is_partial(&self) -> bool {
        self.notes.contains(&TOO_OLD)
    }

    /// Adds what another part's journal shows. A record that was reached by two ways is listed once.
    pub(super) fn add(&mut self, other: Grounds) {
        let own = [&mut self.records, &mut self.duplicates, &mut self.conflicts, &mut self.references];
        for (own, others) in own.into_iter().zip([other.records, other.duplicates, other.conflicts, other.references]) {
            let known: HashSet<_> = own.iter().map(Record::to_string).collect();
            own.extend(others.into_iter().filter(|record| !known.contains(&record.to_string())));
        }
        self.readings.extend(other.readings);
        self.decisions.extend(other.decisions);
        self.notes.retain(|note| !other.notes.contains(note));
        self.notes.extend(other.notes);
        other.senders.into_iter().for_each(|(from, (epoch, crossings))| self.note_sent(from, epoch, crossings));
    }

    fn note_sent(&mut self, from: usize, epoch: u64, crossings: impl IntoIterator<Item = Crossing>) {
        let (last, all) = self.senders.entry(from).or_default();
        *last = epoch.max(*last);
        all.extend(crossings);
    }
}

impl Explanation {
    pub(super) fn new(journal: &Journal, row: EmittedRow, grounds: Grounds) -> Result<Explanation> {
        Ok(Explanation {
            emitted_at: journal.epoch(row.epoch)?.clock,
            build: journal.build_at(row.epoch)?,
            explained_by: fingerprint()?,
            output: row.output,
            epoch: row.epoch,
            row: RawValue::from_string(row.text)?,
            grounds,
        })
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Explanation { output, row, epoch, emitted_at, explained_by, grounds, .. } = self;
        let build = self.build.as_deref().unwrap_or("unknown");
        writeln!(f, "{output} {}", Inert(row.get()))?;
        writeln!(f, "  emitted    at {emitted_at}, in epoch {epoch}, by build {build}")?;
        if build != *explained_by {
            writeln!(f, "  explained  by build {explained_by}, which gives the same row")?;
        }
        let times = |times: usize| if times > 1 { format!(" ({times} times)") } else { String::new() };
        for Counted { what: Decision { at, branch, reason }, times: count } in counted(&grounds.decisions) {
            writeln!(f, "  decision   `{at}` took the branch {branch}: {}{}", Inert(reason), times(count))?;
        }
        for Counted { what: Reading { at, kind, value }, times: count } in counted(&grounds.readings) {
            writeln!(f, "  {kind:10} {}, at `{at}`{}", Inert(value), times(count))?;
        }
        let lists = [
            ("reference", &grounds.references),
            ("record", &grounds.records),
            ("duplicate", &grounds.duplicates),
            ("conflict", &grounds.conflicts),
        ];
        for (label, records) in lists {
            records.iter().try_for_each(|record| writeln!(f, "  {label:10} {} {record}", record.input))?;
        }
        for operator in &grounds.untraced_state {
            writeln!(f, "  state      `{operator}` also remembers earlier events, which are not listed")?;
        }
        grounds.notes.iter().try_for_each(|note| writeln!(f, "  note       {note}"))
    }
}

//! Stops a run before it commits an epoch that looks like a mistake: a wrong file is better refused than set aside.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use samewise_core::case::{Case, CaseKind};
use samewise_core::contract::Invalid;

use crate::decode::asks_for_option;
use crate::engine::Engine;
use crate::epoch::{Epoch, Outcome, Records, Step};

/// Fewer cases than these in an epoch are set aside whatever their share.
const MANY_UNREADABLE: usize = 5;
const MANY: usize = 100;

/// Refuses an epoch that breaks a contract which says to stop or, unless `allow_many`, is mostly set aside.
pub(crate) fn screen(engine: &Engine, epoch: &Epoch, outcome: &Outcome, allow_many: bool) -> Result<()> {
    let Step::Records { input, origin, .. } = &epoch.step else { return Ok(()) };
    let mut by_kind = BTreeMap::<CaseKind, Vec<&Case>>::new();
    let is_here = |case: &&Case| case.at == *input && case.place.is_some_and(|place| place.epoch() == epoch.seq);
    outcome.cases.iter().filter(is_here).for_each(|case| by_kind.entry(case.kind).or_default().push(case));
    let example = |case: &Case| -> Result<String> {
        let record = Records::of(epoch)?.get(case.place.unwrap_or_default().index())?;
        Ok(format!("line {} is {}: {}", record.line, case.kind, case.reason))
    };
    let source = &origin.source;

    let unreadable =
        || [CaseKind::Malformed, CaseKind::Invalid].into_iter().filter_map(|kind| by_kind.get(&kind)).flatten();
    if let (Some(case), Invalid::Stop) = (unreadable().next(), engine.input(input)?.terms.invalid) {
        bail!(
            "in {source}, {}\nThe contract of `{input}` says to stop at that. Mend it, and run again.",
            example(case)?
        );
    }
    if let Some(case) = unreadable().find(|case| asks_for_option(&case.reason)).filter(|_| !allow_many) {
        bail!(
            "in {source}, {}\nNothing from line {} on was taken. Quote the name, and join options with `&`. To go on \
             and set such records aside, add --allow-many-rejects.",
            example(case)?,
            origin.line
        );
    }
    let (all, unreadable) = (by_kind.values().map(Vec::len).sum::<usize>(), unreadable().count());
    let is_most = |count: usize, many: usize| count >= many && 2 * count > outcome.records;
    let Some((kind, cases)) = by_kind.iter().max_by_key(|(_, cases)| cases.len()) else { return Ok(()) };
    if allow_many || !(is_most(all, MANY) || is_most(unreadable, MANY_UNREADABLE)) {
        return Ok(());
    }
    let cause = match kind {
        CaseKind::Late => {
            "It is not in order of time (--unsorted sorts a file), or it is older than what this state folder has read."
        }
        CaseKind::Ahead => {
            "It is not in order of time (--unsorted sorts a file), or records before it are missing. If the gap is \
             real, first run with --through TIME and no --input but up-to-date reference data."
        }
        CaseKind::Conflict => "It uses ids that other records have had.",
        _ => "It is the wrong file, or its fields are written in another way.",
    };
    bail!(
        "{all} of {} records of {source}, from line {}, would be set aside, so none of them was taken. For one, {}\n\
         {cause} To go on and set them aside, add --allow-many-rejects.",
        outcome.records,
        origin.line,
        example(cases[0])?
    )
}

/// Refuses an epoch that would withhold a request though nobody has said which ones are too old.
pub(super) fn screen_requests(outcome: &Outcome) -> Result<()> {
    let Some((effect, occurred)) = outcome.unchosen_old_request else { return Ok(()) };
    bail!(
        "`{effect}` has a request about {occurred}, from before this state folder began, so it may have been sent \
         already. It was neither sent nor stored.\nTo load old events without sending anything for them, run with \
         `--effects-from start`. To send for those from some time on, run with `--effects-from TIME`."
    )
}

//! `rule`, `pause` and `resume`: what a person can put in the journal.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::NonEmptyStringValueParser;
use samewise_core::case::{Case, CaseKind};
use samewise_core::effect::Signature;
use samewise_core::id::EventId;
use serde::Serialize;

use super::args::StateArgs;
use super::{Exit, report};
use crate::App;
use crate::engine::Engine;
use crate::epoch::{self};
use crate::epoch::{Judgement, Origin, Ruling, Step};
use crate::journal::{Filed, Journal, RecordFinder};
use crate::live::{Inbox, Instruction};
use crate::names::unknown;

#[derive(Clone, clap::Args)]
pub(super) struct Signed {
    #[command(flatten)]
    pub(super) common: StateArgs,
    /// Who decides this
    #[arg(long, value_name = "WHO", value_parser = NonEmptyStringValueParser::new())]
    by: String,
    /// Why
    #[arg(long, value_name = "WHY", value_parser = NonEmptyStringValueParser::new())]
    reason: String,
}

/// Journal a person's ruling on a case of `review` or `rejects`, whether the run is live or stopped
#[derive(Clone, clap::Args)]
#[command(group = clap::ArgGroup::new("verdict").required(true), after_help = "Example:\n  \
    rule 5c1f…9e --state state --resend --by accounts --reason 'the receiver has no trace of it'")]
pub(super) struct Rule {
    /// The case's id or, with --set-aside, the event's
    id: EventId,
    #[command(flatten)]
    pub(super) signed: Signed,
    /// Give the answer that a request in doubt got, or that a decision needs. Text needs no quotes
    #[arg(long, value_name = "JSON", group = "verdict")]
    answer: Option<String>,
    /// Send a request in doubt again, under the same key
    #[arg(long, group = "verdict")]
    resend: bool,
    /// Close the case with nothing more done
    #[arg(long, group = "verdict")]
    dismiss: bool,
    /// Give a reject's record to its input again. It must keep the contract now
    #[arg(long, group = "verdict")]
    resubmit: bool,
    /// Resubmit this in its place, written as its source writes records
    #[arg(long, value_name = "TEXT", requires = "resubmit")]
    record: Option<String>,
    /// Keep an event on which the pipeline panics from going on
    #[arg(long, group = "verdict")]
    set_aside: bool,
}

/// Stop an effect's attempts, whether the run is live or stopped. Its requests wait
#[derive(Clone, clap::Args)]
#[command(after_help = "Example:\n  pause submit --state state --by operations --reason 'the receiver is down'")]
pub(super) struct Pause {
    /// The effect's name
    effect: String,
    #[command(flatten)]
    pub(super) signed: Signed,
}

/// Let a paused effect go on
#[derive(Clone, clap::Args)]
#[command(after_help = "Example:\n  resume submit --state state --by operations --reason 'the receiver is back'")]
pub(super) struct Resume {
    /// The effect's name
    effect: String,
    #[command(flatten)]
    pub(super) signed: Signed,
}

impl Rule {
    pub(super) fn execute(self, app: &App) -> Result<Exit> {
        let (inbox, signature) = (Inbox::open(&self.signed.common.state)?, self.signed.signature()?);
        let (mut case, mut record, mut judgement) = (None, None, Judgement::SetAside);
        if !self.set_aside {
            let filed = self.open_case(&inbox.journal)?;
            judgement = self.judgement_on(&filed.case, &Engine::new(app.program)?)?;
            record = self.resubmit.then(|| self.record(&filed.case, &inbox.journal)).transpose()?;
            case = Some(filed.number);
        }
        let step = Step::Ruling(Ruling { id: self.id, case, judgement, signature });
        self.signed.give(app, inbox, &Instruction { record, step })
    }

    /// Whether the part of a deployment whose folder is `dir` has the case. Any of them may meet an event.
    pub(super) fn concerns(&self, dir: &Path) -> bool {
        let is_it = |case: Result<Case>| case.is_ok_and(|case| case.id == self.id);
        self.set_aside || Journal::read(dir).is_ok_and(|journal| journal.cases().any(is_it))
    }

    fn open_case(&self, journal: &Journal) -> Result<Filed> {
        let mut last_ruled = None;
        for filed in journal.filed_cases() {
            match filed? {
                Filed { case, .. } if case.id != self.id => {}
                Filed { ruled: Some(ruled), .. } => last_ruled = Some(ruled),
                open => return Ok(open),
            }
        }
        let id = self.id;
        let ruled = last_ruled.with_context(|| format!("there is no case {id}: `review` and `rejects` list them"))?;
        bail!("the case {id} is closed: {} ruled on it at {}", ruled.ruling.signature.by, ruled.time)
    }

    fn judgement_on(&self, case: &Case, engine: &Engine) -> Result<Judgement> {
        let judgement = match &self.answer {
            Some(json) if serde_json::from_str::<serde::de::IgnoredAny>(json).is_ok() => {
                Judgement::Answer(json.clone())
            }
            Some(text) => {
                ensure!(!text.starts_with(['{', '[', '"']), "--answer {text} is not JSON");
                Judgement::Answer(serde_json::to_string(text)?)
            }
            None if self.resend => Judgement::Resend,
            None if self.resubmit => Judgement::Resubmit,
            None => Judgement::Dismiss,
        };
        if case.kind == CaseKind::Undecidable {
            engine.wiring.effects.check_judgement(
                &case.at,
                case.evidence.as_deref().unwrap_or_default(),
                &judgement,
            )?;
        } else {
            ensure!(self.dismiss || self.resubmit, "this case is a reject, so give --resubmit or --dismiss");
        }
        Ok(judgement)
    }

    fn record(&self, case: &Case, journal: &Journal) -> Result<(Step, Vec<u8>)> {
        let place = case.place.context("this reject is not one record, so it can only be dismissed")?;
        let mut step = journal.epoch(place.epoch())?.step;
        if let Step::Records { origin, .. } = &mut step {
            *origin = Origin { source: format!("the ruling on {}", case.id), line: 1, offset: 0 };
        }
        let mut bytes = match &self.record {
            Some(text) => text.clone().into_bytes(),
            None => hex::decode(RecordFinder::new(journal).find(place)?.hex)?,
        };
        bytes.push(b'\n');
        Ok((step, bytes))
    }
}

impl Pause {
    pub(super) fn execute(self, app: &App) -> Result<Exit> {
        self.signed.set_paused(app, self.effect, true)
    }
}

impl Resume {
    pub(super) fn execute(self, app: &App) -> Result<Exit> {
        self.signed.set_paused(app, self.effect, false)
    }
}

impl Signed {
    fn signature(&self) -> Result<Signature> {
        ensure!(!self.by.trim().is_empty() && !self.reason.trim().is_empty(), "--by and --reason must not be blank");
        Ok(Signature { by: self.by.clone(), reason: self.reason.clone() })
    }

    fn set_paused(&self, app: &App, effect: String, paused: bool) -> Result<Exit> {
        let effects = Engine::new(app.program)?.wiring.effects;
        ensure!(effects.names().any(|name| name == effect), unknown("effect", &effect, effects.names()));
        let step = Step::Pause(epoch::Pause { effect, paused, signature: self.signature()? });
        self.give(app, Inbox::open(&self.common.state)?, &Instruction { record: None, step })
    }

    fn give(&self, app: &App, inbox: Inbox<'_>, instruction: &Instruction) -> Result<Exit> {
        let live = inbox.give(app.program, instruction)?;
        report::print(self.common.json, &Journaled { journaled: &instruction.step, live })?;
        Ok(Exit::Done)
    }
}

#[derive(Serialize)]
struct Journaled<'a> {
    journaled: &'a Step,
    /// Whether a live run took it.
    live: bool,
}

impl fmt::Display for Journaled<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.live { "journaled by the live run" } else { "journaled; the next `run` goes on from it" })
    }
}

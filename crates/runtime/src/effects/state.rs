//! The engine's side of effects and rulings. It does no I/O, and reads no clock but the epoch's.

use anyhow::Result;
use samewise_core::host::Host;
use samewise_core::item::Item;
use samewise_core::time::Timestamp;

use super::ledger::Ledger;
use super::ports::Ports;
use super::request::Request;
use super::turn::{Turn, request_id};
use crate::epoch::{EffectsFrom, Epoch, Outcome, Requested, Step};

#[derive(Default)]
pub(crate) struct Effects {
    pub(super) ports: Ports,
    pub(crate) ledger: Ledger,
    /// Whether the current epoch has given the graph an answer.
    pub(super) has_answered: bool,
}

impl Effects {
    pub(super) fn turn<'a>(&'a mut self, name: &str, host: &'a Host, now: Timestamp) -> Option<Turn<'a>> {
        let ((name, declared), desk) = (self.ports.effects.get_key_value(name)?, self.ledger.desks.get_mut(name)?);
        Some(Turn { name, declared, desk, ports: &self.ports, host, now, has_answered: &mut self.has_answered })
    }

    fn each_turn(&mut self, host: &Host, now: Timestamp, mut work: impl FnMut(Turn<'_>)) {
        let names: Vec<_> = self.ports.effects.keys().copied().collect();
        names.into_iter().for_each(|name| work(self.turn(name, host, now).expect("each effect has a desk")));
    }

    /// Takes an epoch's step, before the graph runs. A step about a request that this code has not made does nothing.
    pub(crate) fn take_step(&mut self, epoch: &Epoch, host: &Host, outcome: &mut Outcome) -> Result<()> {
        let now = epoch.clock;
        self.ledger.began.get_or_insert(now);
        let before = std::mem::replace(&mut self.ledger.reached, now);
        self.each_turn(host, now, |mut turn| turn.answer_withheld());
        match &epoch.step {
            Step::Start(start) => {
                self.ledger.from = start.effects_from.or(self.ledger.from);
                self.each_turn(host, now, |mut turn| turn.doubt_all_under_way());
                if start.restored {
                    let since = self.ledger.gap.as_ref().map_or(before, |gap| gap.start);
                    self.ledger.gap = Some(since..now);
                    self.each_turn(host, now, |mut turn| {
                        let outstanding: Vec<_> = turn.desk.requests().map(|request| request.id).collect();
                        outstanding.into_iter().for_each(|id| turn.presume_sent(id, since));
                    });
                }
            }
            Step::Attempts { effect, attempts } => {
                if let Some(mut turn) = self.turn(effect, host, now) {
                    outcome.calls.extend(attempts.iter().filter_map(|attempt| turn.begin(*attempt)));
                }
            }
            Step::Replies { effect, replies } => {
                if let Some(mut turn) = self.turn(effect, host, now) {
                    replies.iter().for_each(|heard| turn.hear(heard.attempt, &heard.reply));
                }
            }
            Step::Pause(pause) => {
                self.ledger.desks.get_mut(&pause.effect).into_iter().for_each(|desk| desk.paused = pause.paused);
            }
            Step::Ruling(ruling) => self.rule(ruling, host, now)?,
            _ => {}
        }
        Ok(())
    }

    /// Moves every timeline of answers on to `next`. Once arrival time has ended, the end follows each late answer
    /// again, so that nothing holds that answer back.
    pub(crate) fn advance(&mut self, next: Timestamp, was_closed: bool, closes: bool) {
        if std::mem::take(&mut self.has_answered) || !was_closed {
            let progress = || if was_closed || closes { Item::End } else { Item::Mark(next) };
            self.ports.answers.values().for_each(|answers| answers.put(progress()));
        }
    }

    /// Takes the requests that the graph has made.
    pub(crate) fn take_requests(&mut self, host: &Host, now: Timestamp, outcome: &mut Outcome) {
        let (from, is_chosen) = match self.ledger.from {
            Some(EffectsFrom::Time(time)) => (time, true),
            other => (self.ledger.began.unwrap_or(now), other.is_some()),
        };
        let gap = self.ledger.gap.clone();
        self.each_turn(host, now, |mut turn| {
            while let Some((event, frozen)) = turn.declared.requests.take() {
                let request = Request::new(request_id(turn.name, event), event, frozen, now);
                outcome.requests.push(Requested { id: request.id, content: request.content });
                let occurred = request.frozen.occurred;
                if occurred < from && !is_chosen && !turn.declared.best_effort {
                    outcome.unchosen_old_request.get_or_insert((turn.name, occurred));
                }
                let id = request.id;
                turn.admit(request, occurred < from);
                gap.iter().filter(|gap| occurred < gap.end).for_each(|gap| turn.presume_sent(id, gap.start));
            }
        });
    }
}

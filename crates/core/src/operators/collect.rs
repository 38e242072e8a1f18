//! The receiving end of an exchange: puts what several senders post in the order that one process would have had.

use serde::{Deserialize, Serialize};

use super::inflow::{self, Inflow};
use super::route::{Envelope, Posted};
use crate::deployment::Seat;
use crate::host::Cause;
use crate::id::EventId;
use crate::item::Stamp;
use crate::site::Site;
use crate::slot::{Emitted, Operator};
use crate::state::{Pending, State};
use crate::stored::Stored;
use crate::time::Timestamp;

/// Who sends to a [`Collect`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Senders {
    /// The process.
    Process,
    /// Every member.
    Members,
    /// Every member, and each sends what falls due at a time before its mark of that time.
    PromptMembers,
}

/// The events that wait for every sender to be complete beyond their time.
#[derive(Serialize, Deserialize)]
#[serde(bound = "T: Stored")]
pub struct Collect<T> {
    senders: Vec<Inflow<(Envelope, T)>>,
    passed_on: Timestamp,
}

impl<T> Default for Collect<T> {
    fn default() -> Self {
        Collect { senders: vec![], passed_on: Timestamp::MIN }
    }
}

impl<T: Stored> State for Collect<T> {
    fn pending(&self) -> Pending {
        Pending { waiting: self.senders.iter().map(|sender| sender.events.len()).sum(), ..Pending::default() }
    }
}

fn pass_on<T>(site: &Site, (Envelope(time, rank, id, branch, order), value): (Envelope, T), out: &mut Emitted<T>) {
    let (time, branch) = (Timestamp::from_micros(time), branch.map(|name| site.host.facts().branch(&name)));
    out.event(Stamp { time, rank, id: EventId(id), branch, ticket: site.ticket(time, || order) }, value);
}

/// `is_ready` takes an event's time and rank.
fn release<T>(
    site: &Site,
    senders: &mut [Inflow<(Envelope, T)>],
    is_ready: impl Fn(Timestamp, i64) -> bool,
    out: &mut Emitted<T>,
) {
    let mut ready = vec![];
    for Inflow { events, .. } in senders {
        let count = events.iter().take_while(|(head, _)| is_ready(Timestamp::from_micros(head.0), head.1)).count();
        ready.extend(events.drain(..count));
    }
    // Each sender's events are in order, so this only merges.
    ready.sort_by(|(a, _), (b, _)| (a.0, a.1).cmp(&(b.0, b.1)).then_with(|| site.seating().compare(&a.4, &b.4)));
    ready.into_iter().for_each(|event| pass_on(site, event, out));
}

impl<T: Stored> Operator<(u32, Posted<T>), Senders> for Collect<T> {
    type Out = T;

    fn step(&mut self, site: &Site, (from, message): (u32, Posted<T>), senders: &Senders, out: &mut Emitted<T>) {
        let seat = site.host.seat();
        let (count, index) = match senders {
            Senders::Process => (1, Seat::PROCESS),
            Senders::Members | Senders::PromptMembers => (seat.members, from as usize + 1),
        };
        self.senders.resize_with(count, Inflow::new);
        let sender = &mut self.senders[from as usize];
        match message {
            Posted::Event(envelope, value) => {
                if index != seat.index {
                    site.link(EventId(envelope.2), || Cause::Received);
                }
                return match count {
                    1 => pass_on(site, (envelope, value), out),
                    _ => sender.events.push_back((envelope, value)),
                };
            }
            Posted::Mark(time) => sender.mark = Timestamp::from_micros(time),
            Posted::End => sender.ended = true,
        }
        // A window that ends at the very time given to `--through` is out in that run, as in one process.
        let is_prompt = |rank| *senders == Senders::PromptMembers && rank == i64::MIN;
        inflow::advance(&mut self.senders, &mut self.passed_on, out, |senders, before, out| {
            let is_ready = |time, rank| before.is_none_or(|mark| time < mark || (time == mark && is_prompt(rank)));
            release(site, senders, is_ready, out);
        });
    }
}

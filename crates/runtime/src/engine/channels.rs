//! The ends of Hydro's network channels. What the graph sends is part of an epoch's outcome, and what it receives is
//! an epoch's input, so each part of a deployment recovers and replays alone.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow};
use futures_core::Stream;
use hydro_lang::location::{MembershipEvent, TaglessMemberId};
use samewise_core::deployment::Seat;
use samewise_core::stored::{self, Stored};
use xxhash_rust::xxh3::xxh3_64;

use super::Wiring;
use crate::epoch::{BATCH_BYTES, Messages};
use crate::mailbox::{Mailbox, pull};

type Deliver = Box<dyn Fn(TaglessMemberId, &[u8]) -> Result<()>>;

#[derive(Default)]
pub(crate) struct Channels {
    /// Absent if the app runs alone.
    pub(crate) seat: Option<Seat>,
    /// How many bytes this engine has sent to each seat.
    pub(crate) sent: Vec<u64>,
    receivers: BTreeMap<[u8; 4], Deliver>,
    outbox: Rc<RefCell<Outbox>>,
}

#[derive(Default)]
struct Outbox {
    /// The batches for each seat.
    batches: Vec<Vec<Vec<u8>>>,
    /// The graph cannot be told of a failure, so the first is kept for the engine.
    failure: Option<anyhow::Error>,
}

fn channel_id(name: &str) -> [u8; 4] {
    (xxh3_64(name.as_bytes()) as u32).to_le_bytes()
}

impl Wiring {
    /// Tells the host where it stands, and gives the ids of the members.
    pub fn take_seat(&mut self, lanes: &[(&'static str, &[&'static str])]) -> Vec<TaglessMemberId> {
        let seat = self.channels.seat.unwrap_or_default();
        self.host.take_seat(seat, lanes);
        self.channels.sent = vec![0; seat.members + 1];
        self.channels.outbox.borrow_mut().batches = vec![vec![]; seat.members + 1];
        (0..seat.members as u32).map(TaglessMemberId::from_raw_id).collect()
    }

    /// Adds the news of who the members are. All join before the first epoch, and none leaves.
    pub fn membership(&mut self) -> impl Stream<Item = (TaglessMemberId, MembershipEvent)> + Unpin + use<> {
        let mut members = 0..self.host.seat().members as u32;
        pull(move || Some((TaglessMemberId::from_raw_id(members.next()?), MembershipEvent::Joined)))
    }

    /// Adds the sending end of a channel, which takes a member or else sends to the process.
    pub fn send<T: Stored>(&mut self, name: &'static str) -> impl FnMut(Option<TaglessMemberId>, T) + use<T> {
        let (outbox, channel) = (self.channels.outbox.clone(), channel_id(name));
        move |member, message| {
            let Outbox { batches, failure } = &mut *outbox.borrow_mut();
            let (index, members) = (member.map_or(Seat::PROCESS, |id| id.get_raw_id() as usize + 1), batches.len() - 1);
            let batches =
                batches.get_mut(index).ok_or_else(|| anyhow!("there is no member {} among {members}", index - 1));
            if let Err(error) = batches.and_then(|batches| append(batches, channel, &message)) {
                failure.get_or_insert(error.context(format!("cannot send on the channel `{name}`")));
            }
        }
    }

    /// Adds the receiving end of a channel. Each message comes after its sender, if that is a member.
    pub fn receive<T: Stored>(
        &mut self,
        name: &'static str,
    ) -> impl Stream<Item = (TaglessMemberId, T)> + Unpin + use<T> {
        let messages = Mailbox::default();
        let mailbox = messages.clone();
        let deliver = move |from, bytes: &[u8]| {
            let message =
                stored::load(bytes).with_context(|| format!("a message of `{name}` does not fit its type"))?;
            mailbox.put((from, message));
            Ok(())
        };
        self.channels.receivers.insert(channel_id(name), Box::new(deliver));
        pull(move || messages.take())
    }
}

fn append(batches: &mut Vec<Vec<u8>>, channel: [u8; 4], message: &impl Stored) -> Result<()> {
    if batches.last().is_none_or(|batch| batch.len() >= BATCH_BYTES) {
        batches.push(vec![]);
    }
    let batch = batches.last_mut().expect("one was just added");
    batch.extend_from_slice([channel, [0; 4]].as_flattened());
    let start = batch.len();
    stored::append(message, batch)?;
    let length = u32::try_from(batch.len() - start).context("a message is over 4 GiB")?;
    batch[start - 4..start].copy_from_slice(&length.to_le_bytes());
    Ok(())
}

impl Channels {
    /// Hands the graph what the seat `from` has sent.
    pub(super) fn deliver(&self, from: usize, mut bytes: &[u8]) -> Result<()> {
        let sender = TaglessMemberId::from_raw_id(from.saturating_sub(1) as u32);
        while let Some((channel, rest)) = bytes.split_first_chunk() {
            let (length, rest) = rest.split_first_chunk().context("a message is cut short")?;
            let (message, rest) =
                rest.split_at_checked(u32::from_le_bytes(*length) as usize).context("a message is cut short")?;
            let deliver = self.receivers.get(channel).context("a message came on a channel that this build has not")?;
            deliver(sender.clone(), message)?;
            bytes = rest;
        }
        Ok(())
    }

    /// Delivers what a member has sent to itself, which needs no journal. Returns whether there was any.
    pub(super) fn deliver_own(&self) -> Result<bool> {
        let Some(seat) = self.seat else { return Ok(false) };
        let own = std::mem::take(&mut self.outbox.borrow_mut().batches[seat.index]);
        own.iter().try_for_each(|batch| self.deliver(seat.index, batch))?;
        Ok(!own.is_empty())
    }

    /// Takes what has been sent to the others.
    pub(super) fn take_sent(&mut self) -> Result<Vec<Messages>> {
        let Outbox { batches, failure } = &mut *self.outbox.borrow_mut();
        failure.take().map_or(Ok(()), Err)?;
        let to_each = batches.iter_mut().enumerate();
        let sent = to_each.flat_map(|(to, batches)| batches.drain(..).map(move |bytes| Messages { to, bytes }));
        Ok(sent.inspect(|messages| self.sent[messages.to] += messages.bytes.len() as u64).collect())
    }
}

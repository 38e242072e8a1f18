//! Feeds the engine from the journal.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use crossbeam_channel::Receiver;

use crate::engine::{Engine, Feed};
use crate::epoch::{Epoch, Step};
use crate::journal::Journal;
use crate::pool::{self, Promise};

/// The journal's epochs after the engine's last, decoded ahead of it.
pub(crate) struct Playback(Receiver<Promise<Result<Epoch>>>);

impl Playback {
    pub(crate) fn new(journal: &Journal, engine: &Engine) -> Result<Playback> {
        Playback::until(journal, engine, journal.head.epochs)
    }

    pub(crate) fn until(journal: &Journal, engine: &Engine, last: u64) -> Result<Playback> {
        let mut rest = engine.seq + 1..=last;
        if rest.is_empty() {
            return Ok(Playback(crossbeam_channel::bounded(0).1));
        }
        let decoders: BTreeMap<_, _> = engine.inputs().iter().map(|input| (input.name, input.decoder)).collect();
        let journal = Journal::read(&journal.dir)?;
        Ok(Playback(pool::read_ahead(move || {
            let epoch = match journal.epoch(rest.next()?) {
                Ok(epoch) => epoch,
                failed => return Some(Promise::Kept(failed)),
            };
            let Step::Records { input, format, .. } = epoch.step.clone() else { return Some(Promise::Kept(Ok(epoch))) };
            let decoder = decoders.get(&*input).copied();
            let size = epoch.input.unpacked_size().unwrap_or(0) as usize;
            let unpacked = Promise::start(size, move || (epoch.input.unpack(), epoch));
            Some(Promise::offer(size, move || {
                let (bytes, epoch) = unpacked.wait();
                let decoder =
                    decoder.with_context(|| format!("the journal has the input `{input}`, and this build has not"))?;
                Ok(Epoch { decoded: Some(decoder.decode(&format, &bytes?)), ..epoch })
            }))
        })))
    }
}

impl Feed for Playback {
    fn next(&mut self, _: &Engine) -> Result<Option<Epoch>> {
        self.0.recv().ok().map(Promise::wait).transpose()
    }
}

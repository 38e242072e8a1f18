//! Reads one source ahead of the engine.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use crossbeam_channel::Receiver;

use crate::connect::{Chunk, Hearing, Source};
use crate::engine::Input;
use crate::epoch::{Epoch, Packed, Step};
use crate::gate::Decoder;
use crate::pool::{self, Promise};

/// A source that is being read, and the partition that it feeds.
pub(crate) struct Reader {
    /// The index of its input among the engine's.
    pub(super) input: usize,
    pub(super) partition: usize,
    pub(super) is_live: bool,
    /// Disconnected when the source has ended.
    pub(super) epochs: Receiver<Promise<Result<Epoch>>>,
    pub(super) hearing: Hearing,
    pub(super) last_advanced: Instant,
}

impl Reader {
    pub(crate) fn start(index: usize, input: &Input, partition: usize, mut source: Box<dyn Source>) -> Reader {
        let (name, decoder, is_live, mut failed) = (input.name, input.decoder, source.is_live(), false);
        let hearing = Hearing::new();
        let of_thread = hearing.clone();
        let epochs = pool::read_ahead(move || {
            of_thread.attach();
            if failed {
                return None;
            }
            // A source that panicked must not look like one that ended.
            let next = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| source.next()));
            match next.unwrap_or_else(|_| Err(anyhow::anyhow!("the source of `{name}` panicked"))).transpose()? {
                Ok(chunk) => {
                    of_thread.heard();
                    let receipt = source.receipt();
                    Some(prepare(chunk, name, partition, decoder).then(|epoch| Ok(Epoch { receipt, ..epoch? })))
                }
                Err(error) => {
                    failed = true;
                    Some(Promise::Kept(Err(error)))
                }
            }
        });
        Reader { input: index, partition, is_live, epochs, hearing, last_advanced: Instant::now() }
    }
}

/// Starts compressing and decoding `chunk`.
fn prepare(chunk: Chunk, input: &str, partition: usize, decoder: Decoder) -> Promise<Result<Epoch>> {
    let Chunk { bytes, format, origin, cursor } = chunk;
    let step = Step::Records { input: input.to_owned(), partition, origin, format: format.clone() };
    let (size, bytes) = (bytes.len(), Arc::new(bytes));
    let to_pack = bytes.clone();
    let packed = Promise::start(size, move || Packed::new(&to_pack));
    let decoded = Promise::offer(size, move || decoder.decode(&format, &bytes));
    decoded.then(move |decoded| Ok(Epoch { input: packed.wait(), decoded: Some(decoded), cursor, ..Epoch::new(step) }))
}

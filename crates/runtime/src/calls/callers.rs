//! Makes the calls whose attempts are committed. Each effect has a thread, so that none can hold another up.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::time::Duration;

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, Sender};
use futures_util::FutureExt;
use samewise_core::span::Span;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::Handlers;
use super::handler::{Function, Functions};
use crate::clock::now;
use crate::effects::Effects;
use crate::epoch::{Outgoing, Purpose, Replied, Reply};
use crate::names::unknown;

/// The longest answer that is journaled, and the most of a reason.
pub(super) const MOST_ANSWER_BYTES: usize = 1 << 20;
const MOST_REASON_BYTES: usize = 1000;

/// What the liaison is told.
pub(crate) enum News {
    Replies(&'static str, Vec<Replied>),
    /// No more calls will be made.
    Stopped,
}

/// The channels need no bounds, as the engine starts no more attempts than each policy's `concurrency`.
pub(crate) struct Callers {
    effects: BTreeMap<&'static str, UnboundedSender<Vec<Outgoing>>>,
    sender: Sender<News>,
    pub(crate) news: Receiver<News>,
}

impl Callers {
    /// `addresses` are the `--effect` arguments.
    pub(crate) fn start(handlers: &Handlers, effects: &Effects, addresses: &[(String, String)]) -> Result<Callers> {
        let mut named = addresses.iter().map(|(name, _)| &**name).chain(handlers.0.keys().copied());
        if let Some(name) = named.find(|name| effects.names().all(|known| known != *name)) {
            return Err(unknown("effect", name, effects.names()));
        }
        let (sender, news) = crossbeam_channel::unbounded();
        let mut callers = Callers { effects: BTreeMap::new(), sender, news };
        for (name, declared) in effects.declared() {
            let uri = addresses.iter().rfind(|(given, _)| given == name).map(|(_, uri)| &**uri);
            let functions = handlers.open(name, declared, uri).with_context(|| format!("the effect `{name}`"))?;
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let ((calls, queue), news, timeout) =
                (unbounded_channel(), callers.sender.clone(), declared.policy.timeout);
            std::thread::spawn(move || runtime.block_on(serve(name, functions, timeout, queue, news)));
            callers.effects.insert(name, calls);
        }
        Ok(callers)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.effects.is_empty()
    }

    /// Starts `calls`. Their epochs must be on the disk.
    pub(crate) fn call(&self, calls: impl Iterator<Item = Outgoing>) {
        let mut by_effect = BTreeMap::<_, Vec<_>>::new();
        calls.for_each(|call| by_effect.entry(call.effect).or_default().push(call));
        for (effect, calls) in by_effect {
            self.effects[effect].send(calls).expect("an effect's thread lasts as long as its channel");
        }
    }
}

/// If the journal fails, the engine must not wait for replies to calls that were never made.
impl Drop for Callers {
    fn drop(&mut self) {
        _ = self.sender.send(News::Stopped);
    }
}

async fn serve(
    name: &'static str,
    functions: Functions,
    timeout: Span,
    mut queue: UnboundedReceiver<Vec<Outgoing>>,
    news: Sender<News>,
) {
    let (replies, mut gathered) = unbounded_channel();
    // Replies that come in one turn of the runtime go on together, and so share an epoch.
    tokio::spawn(async move {
        let mut batch = vec![];
        while gathered.recv_many(&mut batch, usize::MAX).await > 0 {
            _ = news.send(News::Replies(name, std::mem::take(&mut batch)));
        }
    });
    while let Some(calls) = queue.recv().await {
        for call in calls {
            let function = match call.attempt.purpose {
                Purpose::Send => &functions.send,
                Purpose::LookUp => functions.look_up.as_ref().unwrap_or(&NO_LOOK_UP),
            };
            let (function, replies, attempt) = (function.clone(), replies.clone(), call.attempt);
            tokio::spawn(
                async move { _ = replies.send(Replied { attempt, reply: make(function, call, timeout).await }) },
            );
        }
    }
}

/// For a look-up that an earlier build had planned.
static NO_LOOK_UP: std::sync::LazyLock<Function> = std::sync::LazyLock::new(|| {
    std::sync::Arc::new(|_, _| Box::pin(async { Reply::Refused("this build has no look-up".to_owned()) }))
});

async fn make(function: Function, call: Outgoing, timeout: Span) -> Reply<Option<String>> {
    if now() > call.deadline {
        return Reply::not_done("its key was about to expire by the time that the attempt was committed");
    }
    let reply = AssertUnwindSafe(async { function(call.key, call.body).await }).catch_unwind();
    let mut reply = match tokio::time::timeout(Duration::from(timeout), reply).await {
        Ok(Ok(Reply::Done(Some(answer)))) if answer.len() > MOST_ANSWER_BYTES => {
            Reply::Unknown(format!("the answer is over the limit of {} MiB", MOST_ANSWER_BYTES >> 20))
        }
        Ok(Ok(reply)) => reply,
        Ok(Err(_)) => Reply::Unknown("the handler panicked".to_owned()),
        Err(_) => Reply::Unknown(format!("no reply within {timeout}")),
    };
    if let Reply::Refused(reason) | Reply::NotDone { reason, .. } | Reply::Unknown(reason) = &mut reply {
        reason.truncate(reason.floor_char_boundary(MOST_REASON_BYTES));
    }
    reply
}

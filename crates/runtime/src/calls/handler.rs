//! What an app gives to carry an effect out.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use futures_core::future::BoxFuture;
use samewise_core::effect::Effect;

use crate::effects::Declared;
use crate::epoch::Reply;

/// One attempt at a request.
#[non_exhaustive]
pub struct Call<Q> {
    /// The request.
    pub request: Q,
    /// The request as it was frozen.
    pub json: String,
    /// Its idempotency key: the same in every attempt, after any restart.
    pub key: String,
}

/// Takes a key and a request, and gives an answer, all as text.
pub(super) type Function = Arc<dyn Fn(String, String) -> BoxFuture<'static, Reply<Option<String>>> + Send + Sync>;

pub(super) struct Functions {
    pub(super) send: Function,
    pub(super) look_up: Option<Function>,
}

/// The async functions that carry out requests of type `Q`. Each effect has a thread with a tokio runtime of its own,
/// which they must not block. A call that panics or outlasts the policy's timeout is in doubt.
pub struct Handler<Q>(Functions, PhantomData<Q>);

impl<Q: Effect> Handler<Q> {
    /// A handler that makes one attempt with `send`. It must not retry on its own.
    pub fn new<F>(send: impl Fn(Call<Q>) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Reply<Q::Answer>> + Send + 'static,
    {
        Handler(Functions { send: erased(send, Some), look_up: None }, PhantomData)
    }

    /// Adds a way to ask what came of a request in doubt, without applying it. `Done(None)` is "not found".
    pub fn with_look_up<F>(mut self, look_up: impl Fn(Call<Q>) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Reply<Option<Q::Answer>>> + Send + 'static,
    {
        self.0.look_up = Some(erased(look_up, |found| found));
        self
    }
}

fn erased<Q: Effect, R: 'static, F: Future<Output = Reply<R>> + Send + 'static>(
    function: impl Fn(Call<Q>) -> F + Send + Sync + 'static,
    found: fn(R) -> Option<Q::Answer>,
) -> Function {
    Arc::new(move |key, json| {
        let request = serde_json::from_str(&json).expect("it was read back when it was frozen");
        let reply = function(Call { request, json, key });
        Box::pin(async move {
            reply.await.and_then(|answer| match found(answer).as_ref().map(serde_json::to_string).transpose() {
                Ok(json) => Reply::Done(json),
                Err(error) => Reply::Unknown(format!("the answer cannot be written as JSON: {error}")),
            })
        })
    })
}

type Open = Box<dyn Fn(Option<&str>) -> Result<Functions>>;

/// The handlers of an app, by effect.
#[derive(Default)]
pub(crate) struct Handlers(pub(super) BTreeMap<&'static str, (TypeId, Open)>);

impl Handlers {
    pub(crate) fn add<Q: Effect>(&mut self, name: &'static str, handler: Handler<Q>) {
        let Functions { send, look_up } = handler.0;
        let open = move |uri: Option<&str>| {
            ensure!(uri.is_none(), "its handler takes no address: leave out --effect {name}=…");
            Ok(Functions { send: send.clone(), look_up: look_up.clone() })
        };
        self.0.insert(name, (TypeId::of::<Q>(), Box::new(open)));
    }

    pub(crate) fn add_at<Q: Effect>(
        &mut self,
        name: &'static str,
        open: impl Fn(&str) -> Result<Handler<Q>> + 'static,
    ) {
        let open = move |uri: Option<&str>| {
            Ok(open(uri.with_context(|| format!("it has no address: add --effect {name}=URI"))?)?.0)
        };
        self.0.insert(name, (TypeId::of::<Q>(), Box::new(open)));
    }

    pub(super) fn open(&self, name: &str, declared: &Declared, uri: Option<&str>) -> Result<Functions> {
        let (request, request_name) = declared.request_type;
        let functions = match (self.0.get(name), uri) {
            (Some((handled, open)), uri) => {
                ensure!(*handled == request, "its requests are `{request_name}`, and its handler takes another type");
                open(uri)?
            }
            #[cfg(feature = "http")]
            (None, Some(url)) => super::Http::new(url)?.untyped(),
            #[cfg(feature = "http")]
            (None, None) => bail!("it has no handler: add --effect {name}=URL, or give the app one with `App::effect`"),
            #[cfg(not(feature = "http"))]
            (None, _) => bail!("it has no handler: use `App::effect`, or the `http` feature of samewise-runtime"),
        };
        match (declared.policy.has_look_up, functions.look_up.is_some()) {
            (true, false) => bail!("its policy has a look-up, so its handler needs `with_look_up`"),
            (false, true) => bail!("its handler has a look-up, so its policy needs `has_look_up: true`"),
            _ => Ok(functions),
        }
    }
}

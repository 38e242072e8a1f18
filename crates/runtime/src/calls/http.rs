//! The built-in HTTP client. Its job is to tell what certainly was not applied from what may have been.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow, ensure};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER};
use reqwest::{Client, RequestBuilder, Url};
use samewise_core::effect::{Effect, read_answer};
use samewise_core::stored::Stored;
use serde_json::value::RawValue;

use super::callers::MOST_ANSWER_BYTES;
use super::handler::Functions;
use super::{Call, Handler};
use crate::epoch::Reply;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Shorter than servers keep a connection: a request on one that is just closing would be in doubt.
const IDLE_TIMEOUT: Duration = Duration::from_secs(2);

/// A JSON API at one URL. It follows no redirect and makes no retry of its own. Neither the URL nor the headers reach
/// the journal.
///
/// ```
/// let api = samewise_runtime::Http::new("https://example.com/charges")?.header("authorization", "Bearer TOKEN")?;
/// # anyhow::Ok(())
/// ```
#[derive(Clone)]
pub struct Http {
    client: Client,
    target: Arc<(Url, HeaderMap)>,
}

/// What a server sent back.
pub struct Response {
    /// Its status code.
    pub status: u16,
    /// Its body.
    pub body: Vec<u8>,
    retry_after: Option<Duration>,
}

impl Http {
    /// A client for `url`. It honours the usual proxy variables, except for a server on this machine.
    pub fn new(url: &str) -> Result<Http> {
        let url = Url::parse(url).context("its address is not a URL")?;
        ensure!(matches!(url.scheme(), "http" | "https"), "its address must start with http:// or https://");
        let mut client = Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .connect_timeout(CONNECT_TIMEOUT)
            .pool_idle_timeout(IDLE_TIMEOUT);
        if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            client = client.no_proxy();
        }
        Ok(Http { client: client.build()?, target: Arc::new((url, HeaderMap::new())) })
    }

    /// Adds a header to every request.
    pub fn header(mut self, name: &str, value: &str) -> Result<Http> {
        let mut value = HeaderValue::try_from(value).with_context(|| format!("the header `{name}` has a bad value"))?;
        value.set_sensitive(true);
        Arc::make_mut(&mut self.target).1.append(HeaderName::try_from(name)?, value);
        Ok(self)
    }

    /// A handler that posts each request, and takes the response as [`Response::reply`] does.
    pub fn handler<Q: Effect>(self) -> Handler<Q> {
        Handler::new(move |call| {
            let response = self.post(&call);
            async { response.await.and_then(Response::reply) }
        })
    }

    /// Posts the frozen request, with its `Idempotency-Key`. Any whole response is `Done`, whatever its status.
    pub fn post<Q>(&self, call: &Call<Q>) -> impl Future<Output = Reply<Response>> + use<Q> {
        self.post_json(&call.key, call.json.clone())
    }

    /// Gets what is at one more path segment, which is escaped. Any whole response is `Done`, whatever its status.
    pub fn get(&self, segment: &str) -> impl Future<Output = Reply<Response>> + use<> {
        let mut url = self.target.0.clone();
        url.path_segments_mut().expect("an HTTP URL has a path").pop_if_empty().push(segment);
        exchange(self.client.get(url).headers(self.target.1.clone()))
    }

    fn post_json(&self, key: &str, json: String) -> impl Future<Output = Reply<Response>> + use<> {
        let request = self.client.post(self.target.0.clone()).headers(self.target.1.clone());
        exchange(request.header(CONTENT_TYPE, "application/json").header("idempotency-key", key).body(json))
    }

    /// Like [`Http::handler`], for an effect whose types only the engine knows.
    pub(super) fn untyped(self) -> Functions {
        let answer = |response: Response| {
            // What is not JSON is kept as text, for the engine to hand to a person if the answer matters.
            let text = || serde_json::Value::from(String::from_utf8_lossy(&response.body)).to_string();
            let json = response.json().and_then(|json| serde_json::from_str::<&RawValue>(json).ok());
            response.verdict().and_then(|()| Reply::Done(Some(json.map_or_else(text, |json| json.get().to_owned()))))
        };
        let send = Arc::new(move |key: String, json| {
            let response = self.post_json(&key, json);
            Box::pin(async move { response.await.and_then(answer) }) as _
        });
        Functions { send, look_up: None }
    }
}

async fn exchange(request: RequestBuilder) -> Reply<Response> {
    let read = async {
        let mut response = request.send().await?;
        let retry_after = response.headers().get(RETRY_AFTER).and_then(|value| wait_of(value.to_str().ok()?));
        let mut body = vec![];
        while let Some(chunk) = response.chunk().await? {
            if body.len() + chunk.len() > MOST_ANSWER_BYTES {
                return Ok(Reply::Unknown(format!("the response is over {} MiB", MOST_ANSWER_BYTES >> 20)));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(Reply::Done(Response { status: response.status().as_u16(), body, retry_after }))
    };
    read.await.unwrap_or_else(|error: reqwest::Error| {
        let never_left = error.is_connect() || error.is_builder();
        let reason = format!("{:#}", anyhow!(error.without_url()));
        if never_left { Reply::not_done(reason) } else { Reply::Unknown(reason) }
    })
}

/// Reads `Retry-After`: seconds, or a date.
fn wait_of(value: &str) -> Option<Duration> {
    let until = || Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    value.parse().ok().map(Duration::from_secs).or_else(until)
}

impl Response {
    /// What the status says of the request, and for a success the body as an `A`.
    ///
    /// | Status | Reply |
    /// |---|---|
    /// | 2xx | `Done`, or `Unknown` if the body is not an `A` |
    /// | 408, 425, 429, and 503 with `Retry-After` | `NotDone` |
    /// | any other 4xx but 409 | `Refused` |
    /// | 3xx, 409, any other 5xx | `Unknown` |
    pub fn reply<A: Stored>(self) -> Reply<A> {
        self.verdict().and_then(|()| self.read())
    }

    /// The body as an `A`, whatever the status: `Done`, or else `Unknown`.
    pub fn read<A: Stored>(&self) -> Reply<A> {
        let unreadable = |error| Reply::Unknown(format!("the body cannot be read ({error}): {}", self.describe()));
        read_answer(self.json().unwrap_or_default()).map_or_else(unreadable, Reply::Done)
    }

    fn json(&self) -> Option<&str> {
        if self.body.is_empty() { Some("null") } else { str::from_utf8(&self.body).ok() }
    }

    fn verdict(&self) -> Reply<()> {
        match (self.status, self.retry_after) {
            (200..300, _) => Reply::Done(()),
            // A gateway may also say 503 when it has lost the reply, but then it names no wait.
            (408 | 425 | 429, retry_after) | (503, retry_after @ Some(_)) => {
                Reply::NotDone { reason: self.describe(), retry_after }
            }
            // A conflict may be with an earlier attempt.
            (400..=408 | 410..=499, _) => Reply::Refused(self.describe()),
            _ => Reply::Unknown(self.describe()),
        }
    }

    fn describe(&self) -> String {
        format!("HTTP {} {}", self.status, String::from_utf8_lossy(&self.body)).trim_end().to_owned()
    }
}

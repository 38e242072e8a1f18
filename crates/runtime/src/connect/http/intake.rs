//! Takes posted events, and answers each request once they are durable.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use crossbeam_channel::{Receiver, Sender, unbounded};
use futures_util::StreamExt;
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use super::body::Framing;
use super::server::{JSON, Refusal};
use crate::decode::{Format, MOST_RECORD_BYTES, Shape};
use crate::epoch::Verdict;

const MOST_BODY_BYTES: usize = MOST_RECORD_BYTES;
const MOST_EVENTS: usize = 10_000;
/// The most that requests without an answer may hold. Beyond it they get 429.
const ROOM_BYTES: usize = 32 << 20;
/// What a request counts for beyond its body.
const REQUEST_BYTES: usize = 4 << 10;
/// What a line counts for beyond its bytes. The shortest may become a case, with its reason, and a verdict.
const LINE_BYTES: usize = 256;
const BODY_TIME: Duration = Duration::from_secs(30);
const JSON_LINES: [&str; 3] = ["application/x-ndjson", "application/jsonl", "application/jsonlines"];

pub(super) struct Intake {
    /// Bounded by `room`.
    posts: Sender<Post>,
    room: Arc<Semaphore>,
    events_are_arrays: bool,
}

/// One request's records, as JSON Lines.
pub(super) struct Post {
    pub(super) lines: Vec<u8>,
    pub(super) asker: Asker,
    /// Where the request waits.
    pub(super) server: Handle,
}

pub(super) struct Asker {
    pub(super) records: usize,
    pub(super) verdicts: oneshot::Sender<Vec<Verdict>>,
    /// Held even if the client has left, since its records have not.
    _room: OwnedSemaphorePermit,
}

impl Intake {
    pub(super) fn new(shape: &Shape) -> (Intake, Receiver<Post>) {
        let (posts, receiver) = unbounded();
        (
            Intake {
                posts,
                room: Arc::new(Semaphore::new(ROOM_BYTES)),
                events_are_arrays: shape.schema["type"] == "array",
            },
            receiver,
        )
    }

    pub(super) async fn post(&self, request: Request) -> Result<Response, Refusal> {
        let kind = request.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()?.split(';').next());
        let is_given = |known: &&str| kind.is_some_and(|kind| kind.trim().eq_ignore_ascii_case(known));
        // A web page may post forms and plain text to any address, but not these.
        let kind = [JSON].into_iter().chain(JSON_LINES).find(is_given).ok_or_else(|| {
            let why =
                format!("the Content-Type is {JSON} for an event or an array, or {} for one a line", JSON_LINES[0]);
            Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, why)
        })?;
        if request.headers().get(CONTENT_ENCODING).is_some_and(|coding| coding != "identity") {
            return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "send the body with no Content-Encoding"));
        }
        let body = tokio::time::timeout(BODY_TIME, self.read(request.into_body())).await;
        let (body, mut room) =
            body.map_err(|_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body took too long"))??;
        let said = if kind == JSON { Framing::One } else { Framing::Lines };
        let (lines, framing) = said.split(body, self.events_are_arrays);
        if lines.trim_ascii().is_empty() {
            return Err(Refusal::new(StatusCode::BAD_REQUEST, "the body has no event"));
        }
        let count = memchr::memchr_iter(b'\n', &lines).count();
        if count > MOST_EVENTS {
            return Err(Refusal::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("send up to {MOST_EVENTS} events at once"),
            ));
        }
        room.merge(self.take_room(count * LINE_BYTES).ok_or_else(behind)?);

        let (verdicts, answer) = oneshot::channel();
        let asker = Asker { records: Format::JsonLines.records(&lines).len(), verdicts, _room: room };
        // If this fails the asker is dropped, which is seen below.
        _ = self.posts.send(Post { lines, asker, server: Handle::current() });
        let stopping = |_| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the run is stopping; send the events again");
        let verdicts = answer.await.map_err(stopping)?;
        let kind = match framing {
            _ if framing == said => kind,
            Framing::Lines => JSON_LINES[0],
            Framing::One | Framing::Array => JSON,
        };
        Ok(([(CONTENT_TYPE, kind)], framing.join(verdicts)).into_response())
    }

    fn take_room(&self, bytes: usize) -> Option<OwnedSemaphorePermit> {
        self.room.clone().try_acquire_many_owned(bytes.try_into().ok()?).ok()
    }

    /// Reads a body into the room that is left. One that is refused is still read, within reason, and dropped: a
    /// client that is cut off while it sends would not see why.
    async fn read(&self, body: Body) -> Result<(Vec<u8>, OwnedSemaphorePermit), Refusal> {
        let mut kept = self.take_room(REQUEST_BYTES).map(|room| (vec![], room));
        let (mut parts, mut size) = (body.into_data_stream(), 0);
        while let Some(part) = parts.next().await.filter(|_| size <= 4 * MOST_BODY_BYTES) {
            let part = part.map_err(|_| Refusal::new(StatusCode::BAD_REQUEST, "the body was cut short"))?;
            size += part.len();
            kept = kept.filter(|_| size <= MOST_BODY_BYTES).and_then(|(mut bytes, mut room)| {
                room.merge(self.take_room(part.len())?);
                bytes.extend_from_slice(&part);
                Some((bytes, room))
            });
        }
        kept.ok_or_else(|| match size > MOST_BODY_BYTES {
            true => Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, format!("send up to {} MiB", MOST_BODY_BYTES >> 20)),
            false => behind(),
        })
    }
}

fn behind() -> Refusal {
    Refusal::new(StatusCode::TOO_MANY_REQUESTS, "the run is behind; send the events again shortly")
}

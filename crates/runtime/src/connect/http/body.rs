//! Finds the events in a request's body, as clients really send them, and writes the verdicts in the same way.

use serde_json::value::RawValue;

use crate::connect::service::push_record;
use crate::epoch::Verdict;

const ACCEPTED: &[u8] = br#"{"verdict":"accepted"}"#;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Framing {
    One,
    Array,
    Lines,
}

impl Framing {
    /// The events of a body that is said to be framed so, as JSON Lines, and how it is framed in fact. An array is a
    /// batch unless `events_are_arrays`.
    pub(super) fn split(self, mut body: Vec<u8>, events_are_arrays: bool) -> (Vec<u8>, Framing) {
        let (text, mut lines) = (body.trim_ascii(), vec![]);
        let is_one = self == Framing::One || memchr::memchr(b'\n', text).is_none();
        let batch = match text.first() {
            Some(b'[') if !events_are_arrays => serde_json::from_slice(text).ok().zip(Some(Framing::Array)),
            // As when JSON Lines are sent as JSON, or `curl -d` has dropped their line ends.
            Some(b'{') if is_one => {
                let values = serde_json::Deserializer::from_slice(text).into_iter().collect::<Result<Vec<_>, _>>();
                values.ok().filter(|values| values.len() > 1).zip(Some(Framing::Lines))
            }
            _ => None,
        };
        let is_object = |value: &&RawValue| value.get().starts_with('{');
        if let Some((events, framing)) = batch.filter(|(values, _)| values.is_empty() || values.iter().any(is_object)) {
            events.iter().for_each(|event| push_record(&mut lines, event.get().as_bytes()));
            return (lines, framing);
        } else if self == Framing::One && !text.is_empty() {
            push_record(&mut lines, &body);
            return (lines, self);
        } else if !body.ends_with(b"\n") {
            body.push(b'\n');
        }
        (body, self)
    }

    pub(super) fn join(self, verdicts: Vec<Verdict>) -> Vec<u8> {
        let (open, between, close) = if self == Framing::Array { ("[", b',', "]\n") } else { ("", b'\n', "\n") };
        let mut text = Vec::with_capacity((verdicts.len() + 1) * (ACCEPTED.len() + 1));
        text.extend_from_slice(open.as_bytes());
        for verdict in verdicts {
            match verdict {
                Verdict::Accepted => text.extend_from_slice(ACCEPTED),
                other => serde_json::to_writer(&mut text, &other).expect("a verdict is JSON"),
            }
            text.push(between);
        }
        text.pop();
        text.extend_from_slice(close.as_bytes());
        text
    }
}

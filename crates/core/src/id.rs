//! Identities: the occurrence ids that contracts declare, and the ids that events carry through a pipeline.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use crate::text::Text;
use crate::time::{Date, Timestamp};
use crate::words::padded_words;

/// What tells one occurrence of an event from another: text, an integer, a time, or a tuple of those.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an occurrence id",
    note = "return text, an integer, a time, a byte array, or a tuple of those"
)]
pub trait OccurrenceId {
    /// Appends bytes that sort as the id does, and that no other id of this type starts with.
    fn write(&self, out: &mut Vec<u8>);
}

impl OccurrenceId for str {
    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        // UTF-8 has no byte over 0xF4, so adding one frees 0 to end the text.
        if self.len() <= 24 {
            let end = out.len() + self.len();
            let word = |word: u64| (word + u64::from_le_bytes([1; 8])).to_le_bytes();
            let [a, b, c] = padded_words(self.as_bytes());
            out.extend_from_slice([word(a), word(b), word(c)].as_flattened());
            out.truncate(end);
        } else {
            out.extend(self.bytes().map(|byte| byte + 1));
        }
        out.push(0);
    }
}

impl<const N: usize> OccurrenceId for [u8; N] {
    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self);
    }
}

impl<T: OccurrenceId + ?Sized> OccurrenceId for &T {
    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        T::write(self, out);
    }
}

macro_rules! written_as {
    ($($($type:ty),+ => |$id:ident| $as:expr;)+) => {$($(
        impl OccurrenceId for $type {
            #[inline]
            fn write(&self, out: &mut Vec<u8>) {
                let $id = self;
                OccurrenceId::write(&$as, out);
            }
        }
    )+)+};
}

// Integers are widened, so that widening a field keeps its ids.
written_as! {
    String, Text => |id| **id;
    u128 => |id| id.to_be_bytes();
    u64 => |id| id.to_be_bytes();
    i64 => |id| (id ^ i64::MIN).to_be_bytes();
    u8, u16, u32 => |id| u64::from(*id);
    i8, i16, i32 => |id| i64::from(*id);
    Timestamp => |id| id.as_micros();
    Date => |id| Timestamp::from(*id);
}

macro_rules! tuples {
    ($(($($part:ident $at:tt),+))+) => {$(
        impl<$($part: OccurrenceId),+> OccurrenceId for ($($part,)+) {
            #[inline]
            fn write(&self, out: &mut Vec<u8>) {
                $(self.$at.write(out);)+
            }
        }
    )+};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

/// The name of an input, operator or output, hashed once so that ids can be derived from it cheaply.
#[derive(Clone, Copy, Debug)]
pub struct Namespace(u64);

impl Namespace {
    /// The namespace called `name`.
    pub fn new(name: &str) -> Namespace {
        Namespace(xxh3_64(name.as_bytes()))
    }

    /// The id that `bytes` have here.
    #[inline]
    pub fn id(self, bytes: &[u8]) -> EventId {
        let hash = xxh3_128_with_seed(bytes, self.0);
        EventId([(hash >> 64) as u64, hash as u64])
    }

    /// The id of the `index`th thing that is made here from `parent`.
    #[inline]
    pub fn child(self, parent: EventId, index: u64) -> EventId {
        self.id([parent.0[0], parent.0[1], index].map(u64::to_le_bytes).as_flattened())
    }

    /// The id that `value` has here.
    pub fn id_of(self, value: &impl Serialize) -> EventId {
        let mut bytes = Vec::with_capacity(64);
        rmp_serde::encode::write(&mut bytes, value).expect("a key must serialize");
        self.id(&bytes)
    }
}

/// An event's identity: 128 bits that depend on what it was made from, never on when it arrived.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EventId(pub [u64; 2]);

impl EventId {
    /// The id as 32 hexadecimal digits.
    #[inline]
    pub fn to_hex(self) -> [u8; 32] {
        // Every row has an id, so this makes eight digits at once: a nibble to a byte, and then 0 to 9 or a to f.
        const ONES: u64 = 0x0101_0101_0101_0101;
        let digits = |part: u32| {
            let halves = (u64::from(part) << 16 | u64::from(part)) & 0x0000_FFFF_0000_FFFF;
            let bytes = (halves << 8 | halves) & 0x00FF_00FF_00FF_00FF;
            let nibbles = (bytes << 4 | bytes) & (15 * ONES);
            let letters = (nibbles + 6 * ONES) >> 4 & ONES;
            (nibbles + u64::from(b'0') * ONES + u64::from(b'a' - b'9' - 1) * letters).to_be_bytes()
        };
        let [high, low] = self.0;
        let parts = [digits((high >> 32) as u32), digits(high as u32), digits((low >> 32) as u32), digits(low as u32)];
        parts.as_flattened().try_into().expect("four times eight")
    }
}

impl fmt::Display for EventId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}{:016x}", self.0[0], self.0[1])
    }
}

impl fmt::Debug for EventId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for EventId {
    type Err = String;

    fn from_str(text: &str) -> Result<EventId, String> {
        match u128::from_str_radix(text, 16) {
            Ok(id) if text.len() == 32 => Ok(EventId([(id >> 64) as u64, id as u64])),
            _ => Err(format!("`{text}` is not an id; an id is 32 hexadecimal digits")),
        }
    }
}

impl Serialize for EventId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(str::from_utf8(&self.to_hex()).expect("digits are ASCII"))
    }
}

impl<'de> Deserialize<'de> for EventId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<EventId, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

//! Reads records of every version that a contract knows as the present one.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use samewise_core::contract::{Contract, Payload};
use serde::de::{self, Deserialize, DeserializeOwned, IgnoredAny};

use super::{Format, RecordReader};

/// A [`RecordReader`] that upcasts. For a type without a version field it compiles to the plain one.
pub(crate) struct Upcasting<'a, T> {
    plain: RecordReader<'a, T>,
    format: &'a Format,
    bytes: &'a [u8],
    versions: Option<(RecordReader<'a, Version<T>>, Spans)>,
}

/// Where the records that are left lie.
type Spans = std::vec::IntoIter<Range<usize>>;

impl<'a, T: Contract> Upcasting<'a, T> {
    pub(crate) fn new(format: &'a Format, bytes: &'a [u8]) -> Self {
        let versions = T::VERSION_FIELD.map(|_| (RecordReader::new(format, bytes), format.records(bytes).into_iter()));
        Upcasting { plain: RecordReader::new(format, bytes), format, bytes, versions }
    }

    /// Adds the next record's event to `events`, or tells why it is none.
    #[inline(always)]
    pub(crate) fn read(&mut self, events: &mut Vec<T>) -> Option<Result<(), String>> {
        let Some((versions, spans)) = self.versions.as_mut().filter(|_| T::VERSION_FIELD.is_some()) else {
            return self.plain.read(events);
        };
        // The user's code runs last, so that the three stay in step if it panics.
        let (version, span, plain) = (next(versions)?, spans.next()?, next(&mut self.plain)?);
        let present = T::TERMS.version;
        let event = version.and_then(|Version(version, _)| match version {
            _ if version == present => plain,
            _ if version == 0 || version > present => {
                Err(format!("its version {version} is unknown: this build reads versions up to {present}"))
            }
            _ => T::upcast(version, &OldRecord { format: self.format, bytes: &self.bytes[span] })
                .map_err(|reason| format!("as version {version}: {reason}")),
        });
        Some(event.map(|event| events.push(event)))
    }
}

fn next<T: DeserializeOwned>(reader: &mut RecordReader<'_, T>) -> Option<Result<T, String>> {
    let mut one = Vec::with_capacity(1);
    Some(reader.read(&mut one)?.map(|()| one.pop().expect("an event was added")))
}

struct OldRecord<'a> {
    format: &'a Format,
    bytes: &'a [u8],
}

impl Payload for OldRecord<'_> {
    fn read<Old: DeserializeOwned>(&self) -> Result<Old, String> {
        next(&mut RecordReader::new(self.format, self.bytes)).unwrap_or_else(|| Err("it is empty".to_owned()))
    }
}

/// The version that a record of `T` states, or 1 if it states none.
struct Version<T>(u32, PhantomData<T>);

impl<T: Contract> Version<T> {
    /// Named as a struct's would be, so that its column is found as any other is.
    const FIELDS: &'static [&'static str] = T::VERSION_FIELD.as_slice();
}

impl<'de, T: Contract> Deserialize<'de> for Version<T> {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_struct("Version", Self::FIELDS, Version(1, PhantomData))
    }
}

impl<'de, T: Contract> de::Visitor<'de> for Version<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut only: A) -> Result<Self, A::Error> {
        Ok(Version(only.next_element::<Option<u32>>()?.flatten().unwrap_or(1), PhantomData))
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut fields: A) -> Result<Self, A::Error> {
        let wanted = T::VERSION_FIELD.unwrap_or_default();
        while let Some(field) = fields.next_key::<samewise_core::text::Text>()? {
            if field == wanted {
                self.0 = fields.next_value::<Option<u32>>()?.unwrap_or(1);
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(self)
    }
}

//! Reads a JSON object whose fields are spelled as CSV cells may be, such as `"12"` or `"1 Feb 2027"`. Only records
//! that need this come here, and those of a file with options.

use serde::de::value::MapDeserializer;
use serde::de::{self, DeserializeOwned, IntoDeserializer, Visitor};
use serde_json::de::StrRead;
use serde_json::value::RawValue;

use super::cell::Fault;
use super::header::fields_of;
use super::json::quote_long_numbers;
use super::notation::{DecimalMark, Notation, Spaces, asks_for_option};
use super::respelled::Respelled;
use super::scaled::{self, Scaled};
use crate::row::{Fields, text_of};

/// Reads a record of a file with `options`, or one that the plain way could not read.
#[cold]
pub(super) fn read<T: DeserializeOwned>(line: &str, options: Option<&Notation>) -> Result<T, String> {
    let as_written = || {
        // A float field refuses the text of a long number.
        let exact = quote_long_numbers(line).and_then(|quoted| scaled::from_str(&quoted).ok());
        exact.map_or_else(|| scaled::from_str(line), Ok).map_err(|error| error.to_string().replace("line 1 ", ""))
    };
    match by_field(line, options) {
        Some(Err(reason)) if options.is_none() => as_written().map_err(|_| reason),
        read => read.unwrap_or_else(as_written),
    }
}

/// Gives `None` unless `line` is an object and `T` a plain struct.
fn by_field<T: DeserializeOwned>(line: &str, options: Option<&Notation>) -> Option<Result<T, String>> {
    let Fields(fields) = Fields::of(line).ok().filter(|_| !fields_of::<T>().is_empty())?;
    let quoted: Vec<_> = fields.iter().map(|(_, json)| quote_long_numbers(json.get())).collect();
    let notation = &options.cloned().unwrap_or_default();
    let entries = fields.iter().zip(&quoted).map(|((name, json), quoted)| {
        (&**name, Field { name, json, exact: quoted.as_deref().unwrap_or(json.get()), notation })
    });
    Some(T::deserialize(MapDeserializer::new(entries)).map_err(|fault| match fault.to_string() {
        // It may have come from a service, which takes no options, and whose run one sender must not stop.
        reason if options.is_none() && asks_for_option(&reason) => reason + ", if it is in a file",
        reason => reason,
    }))
}

#[derive(Clone, Copy)]
struct Field<'de> {
    name: &'de str,
    json: &'de RawValue,
    /// The JSON with its long numbers as text, so that a decimal keeps their digits.
    exact: &'de str,
    notation: &'de Notation,
}

impl<'de> Field<'de> {
    fn is_text(&self) -> bool {
        self.json.get().starts_with('"')
    }

    fn as_cell<T>(&self, read: impl FnOnce(Respelled<'_>) -> Result<T, Fault>) -> Result<T, Fault> {
        // JSON's own numbers have a decimal point, whatever the file's text has.
        let of_numbers = &Notation { decimal: Some(DecimalMark::Point), ..Notation::default() };
        let (text, notation) = (text_of(self.json), if self.is_text() { self.notation } else { of_numbers });
        let text = if notation.spaces == Some(Spaces::Trim) { text.trim() } else { &text };
        read(Respelled { text, notation }).map_err(|fault| fault.in_column(self.name))
    }

    fn as_json<T>(
        &self,
        json: &'de str,
        read: impl FnOnce(Scaled<&mut serde_json::Deserializer<StrRead<'de>>>) -> serde_json::Result<T>,
    ) -> Result<T, Fault> {
        read(Scaled(&mut serde_json::Deserializer::from_str(json))).map_err(|error| {
            let place = format!(" at line {} column {}", error.line(), error.column());
            <Fault as de::Error>::custom(error.to_string().trim_end_matches(&place)).in_column(self.name)
        })
    }
}

impl<'de> IntoDeserializer<'de, Fault> for Field<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! whole_numbers {
    ($($deserialize:ident)+) => {$(
        fn $deserialize<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.as_cell(|cell| cell.$deserialize(visitor))
        }
    )+};
}

/// Times and decimals are among the types that ask for these.
macro_rules! texts {
    ($($deserialize:ident)+) => {$(
        fn $deserialize<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            match self.is_text() {
                true => self.as_cell(|cell| cell.deserialize_str(visitor)),
                false => self.as_json(self.exact, |json| json.$deserialize(visitor)),
            }
        }
    )+};
}

macro_rules! floats {
    ($($deserialize:ident $visit:ident $type:ident)+) => {$(
        fn $deserialize<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            // JSON has no NaN, and one sender's must not reach a sum.
            match self.is_text().then(|| self.as_cell(|cell| <$type as de::Deserialize>::deserialize(cell))).transpose()? {
                Some(number) if number.is_finite() => visitor.$visit(number),
                _ => self.as_json(self.json.get(), |json| json.$deserialize(visitor)),
            }
        }
    )+};
}

impl<'de> de::Deserializer<'de> for Field<'de> {
    type Error = Fault;

    whole_numbers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
    }
    texts! { deserialize_any deserialize_str deserialize_string }
    floats! { deserialize_f32 visit_f32 f32 deserialize_f64 visit_f64 f64 }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.exact == "null" { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Fault> {
        self.as_json(self.exact, |json| json.deserialize_enum("", &[], visitor))
    }

    serde::forward_to_deserialize_any! {
        bool char bytes byte_buf unit unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}

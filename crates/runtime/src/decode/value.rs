//! One value of a line that fits a pattern, read as serde_json would read it.

use serde::de::{self, Visitor};
use serde_json::Error;

use super::scaled::Scaled;

/// A string with no escapes, in its quotes, or else text that is yet to be checked.
pub(super) struct Value<'r>(pub(super) &'r str);

macro_rules! by_serde_json {
    ($($method:ident($($argument:ident: $type:ty),*))+) => {$(
        #[inline]
        fn $method<V: Visitor<'r>>(self, $($argument: $type,)* visitor: V) -> Result<V::Value, Error> {
            self.parse(|json| json.$method($($argument,)* visitor))
        }
    )+};
}

macro_rules! strings {
    ($($method:ident)+) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'r>>(self, visitor: V) -> Result<V::Value, Error> {
            match self.as_string() {
                Some(text) => visitor.visit_borrowed_str(text),
                None => self.parse(|json| json.$method(visitor)),
            }
        }
    )+};
}

impl<'r> Value<'r> {
    #[inline(always)]
    pub(super) fn as_string(&self) -> Option<&'r str> {
        self.0.strip_prefix('"')?.strip_suffix('"')
    }

    #[inline(never)]
    fn parse<T>(
        self,
        read: impl FnOnce(Scaled<&mut serde_json::Deserializer<serde_json::de::StrRead<'r>>>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut json = serde_json::Deserializer::from_str(self.0);
        let value = read(Scaled(&mut json))?;
        json.end().map(|()| value)
    }
}

impl<'r> de::Deserializer<'r> for Value<'r> {
    type Error = Error;

    #[inline(always)]
    fn deserialize_option<V: Visitor<'r>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0.as_bytes() {
            b"null" => visitor.visit_none(),
            [b'"' | b'-' | b'0'..=b'9', ..] => visitor.visit_some(self),
            _ => self.parse(|json| json.deserialize_option(visitor)),
        }
    }

    strings! { deserialize_any deserialize_str deserialize_string }

    by_serde_json! {
        deserialize_bool() deserialize_char() deserialize_f32() deserialize_f64()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_bytes() deserialize_byte_buf() deserialize_unit() deserialize_seq() deserialize_map()
        deserialize_identifier() deserialize_ignored_any()
        deserialize_unit_struct(name: &'static str) deserialize_newtype_struct(name: &'static str)
        deserialize_tuple(length: usize) deserialize_tuple_struct(name: &'static str, length: usize)
        deserialize_struct(name: &'static str, fields: &'static [&'static str])
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }
}

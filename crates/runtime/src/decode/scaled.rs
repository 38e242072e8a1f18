//! Gives a decimal a JSON number as it is written. serde_json would give it an `f64`, and `2.50` would become `2.5`.
//!
//! A decimal may be at any depth, so this wraps all that serde hands on, and changes nothing else.

use std::any::type_name;
use std::fmt;

use rust_decimal::Decimal;
use serde::de::{self, Deserialize, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};
use serde_json::value::RawValue;

use crate::row::text_of;

/// serde_json's deserializer, or anything that passes between it and a type.
pub(super) struct Scaled<X>(pub(super) X);

pub(super) fn from_str<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    let mut json = serde_json::Deserializer::from_str(json);
    let value = T::deserialize(Scaled(&mut json))?;
    json.end().map(|()| value)
}

macro_rules! deserialize {
    ($($method:ident($($argument:ident: $type:ty),*))+) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $($argument: $type,)* visitor: V) -> Result<V::Value, D::Error> {
            self.0.$method($($argument,)* Scaled(visitor))
        }
    )+};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Scaled<D> {
    type Error = D::Error;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        // A user's own visitor of decimals may not take text.
        if typeid::of::<V::Value>() == typeid::of::<Decimal>() && type_name::<V>().starts_with("rust_decimal::") {
            let json = <&RawValue>::deserialize(self.0)?;
            return match json.get().as_bytes() {
                [b'"' | b'-' | b'0'..=b'9', ..] => visitor.visit_str(&text_of(json)),
                _ => Err(de::Error::invalid_type(de::Unexpected::Other(json.get()), &visitor)),
            };
        }
        self.0.deserialize_any(Scaled(visitor))
    }

    deserialize! {
        deserialize_str() deserialize_string() deserialize_char() deserialize_bool()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_f32() deserialize_f64() deserialize_bytes() deserialize_byte_buf() deserialize_option()
        deserialize_unit() deserialize_seq() deserialize_map() deserialize_identifier() deserialize_ignored_any()
        deserialize_unit_struct(name: &'static str) deserialize_newtype_struct(name: &'static str)
        deserialize_tuple(length: usize) deserialize_tuple_struct(name: &'static str, length: usize)
        deserialize_struct(name: &'static str, fields: &'static [&'static str])
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }
}

macro_rules! visit {
    ($($method:ident($($value:ident: $type:ty)?))+) => {$(
        #[inline]
        fn $method<E: de::Error>(self, $($value: $type)?) -> Result<V::Value, E> {
            self.0.$method($($value)?)
        }
    )+};
}

macro_rules! visit_within {
    ($($method:ident($access:path))+) => {$(
        #[inline]
        fn $method<A: $access>(self, within: A) -> Result<V::Value, A::Error> {
            self.0.$method(Scaled(within))
        }
    )+};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Scaled<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.expecting(f)
    }

    // serde_json calls no others.
    visit! {
        visit_bool(value: bool) visit_i64(value: i64) visit_i128(value: i128) visit_u64(value: u64)
        visit_u128(value: u128) visit_f64(value: f64) visit_str(value: &str) visit_borrowed_str(value: &'de str)
        visit_bytes(value: &[u8]) visit_borrowed_bytes(value: &'de [u8]) visit_none() visit_unit()
    }
    visit_within! {
        visit_some(Deserializer<'de>) visit_newtype_struct(Deserializer<'de>)
        visit_seq(de::SeqAccess<'de>) visit_map(de::MapAccess<'de>) visit_enum(de::EnumAccess<'de>)
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Scaled<S> {
    type Value = S::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        self.0.deserialize(Scaled(deserializer))
    }
}

impl<'de, A: de::SeqAccess<'de>> de::SeqAccess<'de> for Scaled<A> {
    type Error = A::Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        self.0.next_element_seed(Scaled(seed))
    }
}

impl<'de, A: de::MapAccess<'de>> de::MapAccess<'de> for Scaled<A> {
    type Error = A::Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        self.0.next_key_seed(seed)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.0.next_value_seed(Scaled(seed))
    }
}

impl<'de, A: de::EnumAccess<'de>> de::EnumAccess<'de> for Scaled<A> {
    type Error = A::Error;
    type Variant = Scaled<A::Variant>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self::Variant), A::Error> {
        self.0.variant_seed(seed).map(|(name, variant)| (name, Scaled(variant)))
    }
}

impl<'de, A: de::VariantAccess<'de>> de::VariantAccess<'de> for Scaled<A> {
    type Error = A::Error;

    fn unit_variant(self) -> Result<(), A::Error> {
        self.0.unit_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        self.0.newtype_variant_seed(Scaled(seed))
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, A::Error> {
        self.0.tuple_variant(length, Scaled(visitor))
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, A::Error> {
        self.0.struct_variant(fields, Scaled(visitor))
    }
}

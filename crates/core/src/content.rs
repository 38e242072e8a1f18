//! Hashes an event's content, to tell a duplicate from a conflict.
//!
//! The hash follows the values that the event serializes. It leaves out the width of integers, the order of fields, and
//! optional fields that are absent, so that such changes to a type keep the hashes in a checkpoint valid.

use rapidhash::v3::{DEFAULT_RAPID_SECRETS, rapidhash_v3_inline};
use rust_decimal::Decimal;
use serde::Serialize;
use serde::ser::{self, Serializer};

/// The hash of `event`, or why it does not serialize. Part of the stored format.
#[inline(always)]
pub fn hash(event: &impl Serialize) -> Result<u64, String> {
    let mut hasher = Hasher(0);
    hasher.value(event).map_err(|error| error.to_string())?;
    Ok(hasher.0)
}

/// Takes each value straight from the event: encoding it first costs more than the hashing does.
struct Hasher(u64);

type Error = serde::de::value::Error;
type Done = Result<(), Error>;

/// Markers that keep different structures of the same values apart.
const ABSENT: u64 = 0x9E37_79B9_7F4A_7C15;
const OPEN: u64 = 0xC2B2_AE3D_27D4_EB4F;
const CLOSE: u64 = 0x1656_67B1_9E37_79F9;

/// Inlined, so that the hash of a field's name is a constant. Version 3 of rapidhash is fixed for good.
#[inline(always)]
fn of_bytes(bytes: &[u8]) -> u64 {
    rapidhash_v3_inline::<true, true, false>(bytes, &DEFAULT_RAPID_SECRETS)
}

impl Hasher {
    /// A decimal serializes as text, which is slow to make. Its sign, scale and digits tell the same values apart.
    #[inline(always)]
    fn value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        if typeid::of::<T>() != typeid::of::<Decimal>() {
            return value.serialize(self);
        }
        // SAFETY: `T` is `Decimal` but for lifetimes, and `Decimal` has none.
        let decimal = unsafe { &*std::ptr::from_ref(value).cast::<Decimal>() };
        let bits = u128::from_le_bytes(Decimal::serialize(decimal));
        self.word(bits as u64)?;
        self.word((bits >> 64) as u64)
    }

    /// For a given state this is one-to-one in `word`, and the other way round, so one changed word always shows.
    #[inline(always)]
    fn word(&mut self, word: u64) -> Done {
        let mixed = (self.0 ^ word).wrapping_mul(ABSENT);
        self.0 = (mixed ^ mixed >> 32).wrapping_mul(OPEN).rotate_left(29);
        Ok(())
    }

    #[inline(always)]
    fn open(&mut self, variant: &str) -> Result<&mut Self, Error> {
        self.word(of_bytes(variant.as_bytes()) ^ OPEN).map(|()| self)
    }

    #[inline(always)]
    fn field(&mut self, name: &str, value: &(impl Serialize + ?Sized)) -> Done {
        let start = of_bytes(name.as_bytes());
        let (mut field, mut absent) = (Hasher(start), Hasher(start));
        field.value(value)?;
        absent.word(ABSENT)?;
        // A sum, so that the order of the fields plays no part.
        self.0 = self.0.wrapping_add(field.0.wrapping_sub(absent.0));
        Ok(())
    }
}

macro_rules! words {
    ($($method:ident($value:ident: $type:ty) => $word:expr;)+) => {$(
        #[inline(always)]
        fn $method(self, $value: $type) -> Done {
            self.word($word)
        }
    )+};
}

impl Serializer for &mut Hasher {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    words! {
        serialize_bool(value: bool) => value.into();
        serialize_i8(value: i8) => value as u64;
        serialize_i16(value: i16) => value as u64;
        serialize_i32(value: i32) => value as u64;
        serialize_i64(value: i64) => value as u64;
        serialize_i128(value: i128) => of_bytes(&value.to_le_bytes());
        serialize_u8(value: u8) => value.into();
        serialize_u16(value: u16) => value.into();
        serialize_u32(value: u32) => value.into();
        serialize_u64(value: u64) => value;
        serialize_u128(value: u128) => of_bytes(&value.to_le_bytes());
        serialize_f32(value: f32) => f64::from(value).to_bits();
        serialize_f64(value: f64) => value.to_bits();
        serialize_char(value: char) => value.into();
        serialize_str(value: &str) => of_bytes(value.as_bytes());
        serialize_bytes(value: &[u8]) => of_bytes(value);
        serialize_unit_struct(_name: &'static str) => CLOSE;
    }

    #[inline(always)]
    fn serialize_none(self) -> Done {
        self.word(ABSENT)
    }

    #[inline(always)]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        self.value(value)
    }

    fn serialize_unit(self) -> Done {
        self.word(CLOSE)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Done {
        self.serialize_str(variant)
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Done {
        self.value(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: &str, _: u32, variant: &str, value: &T) -> Done {
        self.open(variant)?.value(value)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self, Error> {
        self.open("")
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, Error> {
        self.open("")
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Self, Error> {
        self.open("")
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, variant: &str, _: usize) -> Result<Self, Error> {
        self.open(variant)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self, Error> {
        self.open("")
    }

    #[inline(always)]
    fn serialize_struct(self, _: &str, _: usize) -> Result<Self, Error> {
        self.word(OPEN).map(|()| self)
    }

    fn serialize_struct_variant(self, _: &str, _: u32, variant: &str, _: usize) -> Result<Self, Error> {
        self.open(variant)
    }

    #[inline(always)]
    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! compounds {
    ($($compound:ident { $($method:ident($($name:ident)?)),+ })+) => {$(
        impl ser::$compound for &mut Hasher {
            type Ok = ();
            type Error = Error;

            $(#[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Done {
                compounds!(@part self, value $(, $name)?)
            })+

            #[inline(always)]
            fn end(self) -> Done {
                self.word(CLOSE)
            }
        }
    )+};
    (@part $hasher:ident, $value:ident) => { $hasher.value($value) };
    (@part $hasher:ident, $value:ident, $name:ident) => { $hasher.field($name, $value) };
}

compounds! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key(), serialize_value() }
    SerializeStruct { serialize_field(name) }
    SerializeStructVariant { serialize_field(name) }
}

//! Points in time.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;

pub use jiff::civil::Date;
use jiff::civil::DateTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::span::Span;

/// A point in time, to the microsecond, written in UTC as `2027-01-31T08:26:00Z`.
///
/// It is read from ISO 8601 text: a date, then optionally a time (after `T` or a space) and an offset. Without an
/// offset the time is UTC. Arithmetic saturates.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

/// Text that is not a time.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a time; write it like 2027-01-31, 2027-01-31 08:26:00 or 2027-01-31T08:26:00+01:00")]
pub struct NotATime(String);

impl Timestamp {
    /// Before every other time.
    pub const MIN: Timestamp = Timestamp(i64::MIN);
    /// After every other time.
    pub const MAX: Timestamp = Timestamp(i64::MAX);

    /// `micros` microseconds after the start of 1970.
    pub const fn from_micros(micros: i64) -> Timestamp {
        Timestamp(micros)
    }

    /// `millis` milliseconds after the start of 1970.
    pub const fn from_millis(millis: i64) -> Timestamp {
        Timestamp(Span::millis(millis).as_micros())
    }

    /// `seconds` seconds after the start of 1970.
    pub const fn from_seconds(seconds: i64) -> Timestamp {
        Timestamp(Span::seconds(seconds).as_micros())
    }

    /// Microseconds since the start of 1970.
    pub const fn as_micros(self) -> i64 {
        self.0
    }

    /// The date in UTC.
    pub fn date(self) -> Date {
        Offset::UTC.to_datetime(self.into()).date()
    }

    /// The latest whole multiple of `size` since the start of 1970 that is not after this time.
    ///
    /// # Panics
    /// If `size` is zero.
    pub fn floor(self, size: Span) -> Timestamp {
        Timestamp(self.0.saturating_sub(self.0.rem_euclid(size.as_micros())))
    }

    /// Reads `2027-01-31 08:26:00`, with `T` and `Z` or without: nearly every time in real inputs, and a fraction of
    /// the general parser's cost.
    #[inline(always)]
    fn from_common_form(text: &[u8]) -> Option<Timestamp> {
        let (text, [] | [b'Z']) = text.split_first_chunk::<19>()? else { return None };
        let (date, time) = (pairs(text, b"0000-00-")?, pairs(&text[11..], b"00:00:00")?);
        let &[.., tens @ b'0'..=b'9', ones @ b'0'..=b'9', b' ' | b'T'] = &text[..11] else { return None };
        let (year, month, day) = (date(0) * 100 + date(2), date(5), u32::from((tens - b'0') * 10 + (ones - b'0')));
        let (hour, minute, second) = (time(0), time(3), time(6));
        let days_in_month = match month {
            2 => 28,
            1..=12 => 30 + (month + month / 8) % 2,
            _ => 0,
        };
        // Leap days, leap seconds and the outermost years are left to the general parser.
        let is_date = (1..9999).contains(&year) && (1..=days_in_month).contains(&day);
        if !(is_date && hour < 24 && minute < 60 && second < 60) {
            return None;
        }
        // With years that start in March, a leap day comes last. 1970 starts on their day 719,468.
        let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
        let days =
            i64::from(year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 1) - 719_468;
        Some(Timestamp((days * 86_400 + i64::from(hour * 3600 + minute * 60 + second)) * 1_000_000))
    }

    fn from_any_form(text: &str) -> Result<Timestamp, NotATime> {
        match text.trim() {
            "-infinity" => Ok(Timestamp::MIN),
            "infinity" => Ok(Timestamp::MAX),
            text => match text.parse::<jiff::Timestamp>() {
                Ok(time) => Ok(time.into()),
                Err(_) => Timestamp::from_utc(text).ok_or_else(|| NotATime(text.to_owned())),
            },
        }
    }

    /// Reads a time with no offset, or one on the last day of 9999, which is beyond jiff's timestamps.
    fn from_utc(text: &str) -> Option<Timestamp> {
        let parts = Pieces::parse(text.strip_suffix(" UTC").unwrap_or(text)).ok()?;
        let is_utc = parts.time_zone_annotation().is_none()
            && parts.to_numeric_offset().is_none_or(|offset| offset == Offset::UTC);
        is_utc.then(|| parts.date().to_datetime(parts.time().unwrap_or_default()).into())
    }
}

/// If `text` starts like `form`, in which 0 stands for any digit: the number that the two digits at a place make.
#[inline(always)]
fn pairs(text: &[u8], form: &[u8; 8]) -> Option<impl Fn(u32) -> u32> {
    let digits = u64::from_le_bytes(*text.first_chunk()?) ^ u64::from_le_bytes(*form);
    // Adding these sets a byte's top bit if it is over 9, or for punctuation over 0.
    let headroom = u64::from_le_bytes(form.map(|byte| if byte == b'0' { 0x7F - 9 } else { 0x7F }));
    let fits = (digits | digits.wrapping_add(headroom)) & u64::from_le_bytes([0x80; 8]) == 0;
    let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8);
    fits.then_some(move |place: u32| u32::from((pairs >> (8 * place)) as u8))
}

impl FromStr for Timestamp {
    type Err = NotATime;

    #[inline(always)]
    fn from_str(text: &str) -> Result<Timestamp, NotATime> {
        Timestamp::from_common_form(text.as_bytes()).map_or_else(|| Timestamp::from_any_form(text), Ok)
    }
}

impl From<jiff::Timestamp> for Timestamp {
    fn from(time: jiff::Timestamp) -> Timestamp {
        Timestamp(time.as_microsecond())
    }
}

/// Takes the date and time as UTC.
impl From<DateTime> for Timestamp {
    fn from(civil: DateTime) -> Timestamp {
        // The last day of 9999, a common stand-in for "never", is beyond jiff's timestamps.
        let beyond = if civil.year() > 0 { Timestamp::MAX } else { Timestamp::MIN };
        Offset::UTC.to_timestamp(civil).map_or(beyond, Timestamp::from)
    }
}

/// Midnight in UTC.
impl From<Date> for Timestamp {
    fn from(date: Date) -> Timestamp {
        DateTime::from(date).into()
    }
}

/// Times beyond the years -9999 to 9999 give the nearest end.
impl From<Timestamp> for jiff::Timestamp {
    fn from(time: Timestamp) -> jiff::Timestamp {
        let beyond = if time.0 > 0 { jiff::Timestamp::MAX } else { jiff::Timestamp::MIN };
        jiff::Timestamp::from_microsecond(time.0).unwrap_or(beyond)
    }
}

impl Add<Span> for Timestamp {
    type Output = Timestamp;

    #[inline]
    fn add(self, span: Span) -> Timestamp {
        if span == Span::FOREVER { Timestamp::MAX } else { Timestamp(self.0.saturating_add(span.as_micros())) }
    }
}

impl Sub<Span> for Timestamp {
    type Output = Timestamp;

    #[inline]
    fn sub(self, span: Span) -> Timestamp {
        if span == Span::FOREVER { Timestamp::MIN } else { Timestamp(self.0.saturating_sub(span.as_micros())) }
    }
}

impl Sub for Timestamp {
    type Output = Span;

    #[inline]
    fn sub(self, earlier: Timestamp) -> Span {
        Span::micros(self.0.saturating_sub(earlier.0))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match jiff::Timestamp::from_microsecond(self.0) {
            Ok(time) => time.fmt(f),
            Err(_) => f.write_str(if self.0 > 0 { "infinity" } else { "-infinity" }),
        }
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Timestamp {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() { serializer.collect_str(self) } else { serializer.serialize_i64(self.0) }
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Timestamp, D::Error> {
        struct FromText;

        impl de::Visitor<'_> for FromText {
            type Value = Timestamp;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a time such as \"2027-01-31T08:26:00Z\" (read a count since 1970 into an integer field)")
            }

            #[inline]
            fn visit_str<E: de::Error>(self, text: &str) -> Result<Timestamp, E> {
                text.parse().map_err(E::custom)
            }
        }

        if deserializer.is_human_readable() {
            deserializer.deserialize_str(FromText)
        } else {
            i64::deserialize(deserializer).map(Timestamp)
        }
    }
}

impl schemars::JsonSchema for Timestamp {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Timestamp".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": "string", "format": "date-time" })
    }
}

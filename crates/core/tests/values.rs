//! Text, ids and times take shortcuts. These compare them with the plain way.

use samewise_core::id::{EventId, OccurrenceId};
use samewise_core::text::Text;
use samewise_core::time::Timestamp;

/// Texts of every length up to well beyond the inline form, which differ in few places.
fn texts() -> Vec<String> {
    let letters = || "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars();
    let ends = ["", "\0", "\u{7F}", "é", "\u{10FFFF}"];
    (0..60).flat_map(|length| ends.map(|end| letters().take(length).chain(end.chars()).collect())).collect()
}

#[test]
fn a_text_is_its_string_at_every_length() {
    let strings = texts();
    let copies: Vec<Text> = strings.iter().map(|string| Text::from(string.as_str())).collect::<Vec<_>>().clone();
    for (string, copy) in strings.iter().zip(&copies) {
        assert_eq!(**copy, **string);
        for other in &strings {
            let text = Text::from(other.as_str());
            assert_eq!((*copy == text, copy.cmp(&text)), (string == other, string.cmp(other)));
        }
    }
}

#[test]
fn a_text_id_is_written_as_its_bytes_plus_one_and_a_zero() {
    for text in texts() {
        let mut written = vec![7];
        text.write(&mut written);
        assert_eq!(written, [7].into_iter().chain(text.bytes().map(|byte| byte + 1)).chain([0]).collect::<Vec<_>>());
    }
}

#[test]
fn an_event_id_has_the_digits_that_it_shows() {
    let id = EventId([0x0123_4567_89AB_CDEF, 0xF0E1_D2C3_B4A5_9600]);
    assert_eq!(id.to_hex(), id.to_string().as_bytes());
}

#[test]
fn a_time_in_the_common_form_is_what_the_general_parser_reads() {
    let years = [0, 1, 4, 100, 1600, 1900, 1969, 1970, 2000, 2024, 2027, 2100, 9998, 9999];
    let times = [
        "00:00:00", "23:59:59", "24:00:00", "08:60:00", "08:26:60", "08:26:61", "0a:26:00", "08:2::00", "08;26:00",
        "08:26é0",
    ];
    let mut read = 0;
    for (year, month, day) in years.into_iter().flat_map(|year| (0..14 * 33).map(move |at| (year, at / 33, at % 33))) {
        for time in times {
            let text = format!("{year:04}-{month:02}-{day:02} {time}");
            // A space in front keeps it from the shortcut.
            let general = format!(" {text}").parse::<Timestamp>().ok();
            assert_eq!(text.parse().ok(), general, "{text}");
            read += usize::from(general.is_some());
        }
    }
    assert!(read > 2 * 365 * years.len());
}

#[test]
fn the_last_day_of_9999_means_never_however_utc_is_written() {
    for text in ["9999-12-31", "9999-12-31 23:59:59", "9999-12-31 23:59:59 UTC", "9999-12-31T23:59:59.999Z"] {
        assert_eq!(text.parse().ok(), Some(Timestamp::MAX), "{text}");
    }
}

#[test]
fn a_time_that_names_a_zone_is_not_taken_for_utc() {
    let read = |text: &str| text.parse::<Timestamp>().ok().map(|time| time.to_string());
    assert_eq!(read("2027-01-31T08:26:00+01:00[Europe/Paris]").as_deref(), Some("2027-01-31T07:26:00Z"));
    assert_eq!(read("2027-01-31T08:26:00[Europe/Paris]"), None);
    assert_eq!(["2027-02-01T10:00:00+02:00Z", "2027-02-01T10:00:00+02:00 UTC"].map(read), [None, None]);
}

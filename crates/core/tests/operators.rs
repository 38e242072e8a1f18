//! Operators and contracts in rare cases: after an upgrade, after `--final`, and with unusual types.

use samewise_core::host::Host;
use samewise_core::id::EventId;
use samewise_core::item::{Item, Stamp};
use samewise_core::operators::running::{Latest, Running};
use samewise_core::span::Span;
use samewise_core::time::Timestamp;

const ID: [u64; 2] = [0, 1];

fn event<T>(value: T) -> Item<T> {
    Item::Event(Stamp::new(Timestamp::default(), 0, EventId(ID)), value)
}

/// The values of one key, each followed by the end, as the answers after `--final` are.
fn after_final(values: &[i64]) -> impl Iterator<Item = Item<((), i64)>> {
    values.iter().flat_map(|value| [event(((), *value)), Item::End])
}

#[test]
fn a_running_total_goes_on_after_final() {
    let mut totals = Host::default().slot::<Running<(), i64>, _>("totals", true);
    let logic = (Span::FOREVER, |sum: &mut i64, value: i64| *sum += value);
    let entries = after_final(&[3, 4]).flat_map(|item| totals.step(item, &logic)).filter_map(Item::into_value);
    assert_eq!(entries.map(|entry| entry.value).collect::<Vec<_>>(), [3, 7]);
}

#[test]
fn an_old_version_is_no_news_after_final() {
    let mut latest = Host::default().slot::<Latest<(), i64>, _>("latest", true);
    let logic = (Span::FOREVER, |version: &i64| *version);
    let entries = after_final(&[2, 1, 3]).flat_map(|item| latest.step(item, &logic)).filter_map(Item::into_value);
    assert_eq!(entries.map(|entry| entry.value).collect::<Vec<_>>(), [2, 3]);
}

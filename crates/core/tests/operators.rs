//! Operators and contracts in rare cases: on members, after an upgrade, after `--final`, and with unusual types.

use samewise_core::case::CaseKind;
use samewise_core::contract::{Contract, Delivery, Invalid, Terms};
use samewise_core::deployment::Seat;
use samewise_core::described::Described;
use samewise_core::host::Host;
use samewise_core::id::{EventId, OccurrenceId};
use samewise_core::item::{Item, Stamp};
use samewise_core::operators::collect::Collect;
use samewise_core::operators::once::Once;
use samewise_core::operators::route::Route;
use samewise_core::operators::running::{Latest, Running};
use samewise_core::span::Span;
use samewise_core::stored::{self, Stored};
use samewise_core::time::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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

#[test]
fn of_an_exchange_only_the_receiving_end_is_reported() {
    let host = Host::default();
    host.take_seat(Seat { index: 1, members: 2 }, &[("shops lane", &["shops", "totals route"])]);
    let _ends = (host.slot::<Collect<u8>, u8>("shops", false), host.slot::<Route, u8>("totals route", false));
    let states = host.states();
    let reported: Vec<_> = states.iter().filter(|named| !named.is_bookkeeping).map(|named| named.name).collect();
    assert_eq!((states.len(), reported), (3, vec!["shops"]));
}

/// Gives any payload a contract.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Sent<T>(T);

impl<T: Stored + JsonSchema + Send> Contract for Sent<T> {
    type Owner = ();
    const VERSION_FIELD: Option<&str> = Some("v");
    const TERMS: Terms = Terms {
        version: 1,
        receivers: &["tests"],
        delivery: Delivery::AtLeastOnce,
        late: Span::ZERO,
        ahead: Span::FOREVER,
        remember_ids: Span::FOREVER,
        invalid: Invalid::SetAside,
        non_delivery: "the test fails",
    };

    fn id(&self) -> impl OccurrenceId {
        1
    }

    fn time(&self) -> Timestamp {
        Timestamp::default()
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Sale {
    v: u32,
    cents: i64,
}

/// How many events go on and which cases are raised when `sale` meets `checkpoint`, and the checkpoint after that.
fn once<T: Stored + JsonSchema + Send>(checkpoint: &[u8], sale: T) -> ((usize, Vec<CaseKind>), Vec<u8>) {
    let host = Host::default();
    let mut once = host.slot::<Once, _>("once", false);
    host.states()[0].state.load(checkpoint).unwrap();
    let passed = once.step(event(Sent(sale)), &()).count();
    let cases = host.take_cases().iter().map(|case| case.kind).collect();
    ((passed, cases), host.states()[0].state.save().unwrap())
}

#[test]
fn members_know_a_repeat_after_its_type_has_gained_an_optional_field() {
    #[derive(Serialize, Deserialize, JsonSchema)]
    struct Noted {
        cents: i64,
        note: Option<String>,
        v: u32,
    }

    let (first, checkpoint) = once(&stored::save(&Once::default()).unwrap(), Sale { v: 1, cents: 300 });
    assert_eq!(first, (1, vec![]));
    assert_eq!(once(&checkpoint, Noted { cents: 300, note: None, v: 1 }).0, (0, vec![]));
    assert_eq!(once(&checkpoint, Noted { cents: 301, note: None, v: 1 }).0, (0, vec![CaseKind::Conflict]));
}

#[test]
fn a_version_field_may_be_in_the_structs_that_an_enum_holds() {
    #[derive(Serialize, Deserialize, JsonSchema)]
    #[serde(tag = "type")]
    enum Trade {
        Sale(Sale),
        Refund(Sale),
    }

    #[derive(Serialize, Deserialize, JsonSchema)]
    #[serde(untagged)]
    enum Endless {
        Number(u8),
        Again(Box<Endless>),
    }

    assert_eq!(Described::new::<Sent<Trade>>("trades", false).omissions().count(), 0);
    assert_eq!(Described::new::<Sent<Endless>>("numbers", false).omissions().count(), 1);
}

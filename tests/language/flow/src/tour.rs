//! The examples in the operators' documentation, word for word.

use samewise::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

// Laid out as in the documentation.
#[rustfmt::skip]
pub fn pipeline(p: &Pipeline<'_>) {
    let [sales, refunds] = ["sales", "refunds"].map(|name| p.input::<Sale>(name, nondet!(/** none is late */)));
    let vat = p.input::<Vat>("vat", nondet!(/** none is late */));
    let (sales, refunds, vat) = (|| sales.clone(), || refunds.clone(), || vat.clone().into_reference("vat"));

    sales().map(q!(|sale| sale.cents)).output("map");
    sales().filter(q!(|sale| sale.cents >= 500)).map(q!(|sale| sale.id)).output("filter");
    sales().filter_map(q!(|sale| (sale.shop == "west").then_some(sale.cents))).output("filter_map");
    refunds().flat_map(q!(|refund| vec![refund.cents, -refund.cents])).output("flat_map");
    refunds().map(q!(|refund| refund.cents)).with_time().output("with_time");
    refunds().key_by(q!(|refund| refund.shop.clone())).map(q!(|refund| refund.cents)).entries().output("key_by");
    by_shop(sales()).tumbling("hours", 1.hours(), q!(|sum: &mut i64, sale| *sum += sale.cents)).output("tumbling");
    by_shop(refunds()).sliding("last_hour", 1.hours(), 30.minutes(), q!(|sum: &mut i64, sale| *sum += sale.cents)).output("sliding");
    by_shop(sales()).calendar("days", Period::Day, "Pacific/Honolulu", q!(|sum: &mut i64, sale| *sum += sale.cents)).output("calendar");
    by_shop(sales()).session("rushes", 20.minutes(), q!(|sum: &mut i64, sale| *sum += sale.cents)).output("session");
    by_shop(sales()).spread("shops").tumbling("whole_days", 1.days(), q!(|sum: &mut i64, sale| *sum += sale.cents)).gather("totals").map(q!(|day| (day.key, day.value))).output("spread");
    by_shop(sales()).decide("records", q!(|best: &mut i64, sale| {
        if sale.cents <= *best {
            return Decision::skip("ordinary", "the shop has had a larger sale");
        }
        *best = sale.cents;
        Decision::emit("record", "it is the shop's largest sale", sale.id)
    })).output("decide");
    sales().join_as_of(&vat(), q!(|sale, vat| sale.cents * vat.percent / 100)).output("join_as_of");
    sales().join_as_of(&vat().max_age(15.minutes()), q!(|sale, _| sale.id)).output("max_age");
    by_shop(refunds()).join_as_of(
        &sales().into_reference("last_sale").key_by(q!(|sale| sale.shop.clone())),
        q!(|refund, sale| (refund.cents, sale.id)),
    ).output("keyed_as_of");
    sales().merge("cash", refunds()).map(q!(|event| event.cents)).output("merge");
    sales().split(q!(|sale| sale.shop == "west")).1.map(q!(|sale| sale.id)).output("split");
    sales()
        .map(q!(|sale| if sale.cents > 400 { Either::Left(sale.shop) } else { Either::Right(sale.id) }))
        .fork()
        .0.output("fork");
    by_shop(sales())
        .join_within("refunded", by_shop(refunds()), Span::ZERO, 15.minutes())
        .map(q!(|(sale, refund)| (sale.id, refund.cents))).output("join_within");
    by_shop(sales())
        .left_join_within("settled", by_shop(refunds()), Span::ZERO, 15.minutes())
        .map(q!(|(sale, refund)| (sale.id, refund.is_some()))).output("left_join_within");
    by_shop(sales()).map(q!(|sale| sale.cents)).filter(q!(|cents| *cents == 500)).entries().output("keyed_filter");
    by_shop(sales()).running("so_far", 30.minutes(), q!(|sum: &mut i64, sale| *sum += sale.cents)).output("running");
    by_shop(sales())
        .latest_by_version("largest", Span::FOREVER, q!(|sale| sale.cents))
        .map(q!(|entry| (entry.key, entry.value.cents))).output("latest_by_version");
    by_shop(sales())
        .tumbling("daily", 1.days(), q!(|sum: &mut i64, sale| *sum += sale.cents))
        .top("best_shop", 1, q!(|day| day.value))
        .map(q!(|best| (best.rank, best.value.key, best.value.value))).output("top");
    by_shop(sales()).machine::<Quiet>("quiet").output("machine");
    by_shop(sales()).aggregate::<Till>("tills").0.output("aggregate");
    by_shop(sales()).project::<Takings>("takings").output("project");
    by_shop(refunds()).policy(
        "cover",
        &by_shop(sales()).project::<Takings>("cash_in"),
        q!(|refund, takings| Decision::emit("paid", "the till covers it", takings.0 + refund.cents)),
    ).output("policy");
    by_shop(sales())
        .map(q!(|sale| Update::<Takings, _>::Change(sale.id, sale)))
        .replicate("copy", 2.hours())
        .1.output("replicate");
    sales().on_arrival("arrived", nondet!(/** only the order is used */)).map(q!(|sale| sale.id)).output("on_arrival");
    sales().map(q!(|sale| sale.id)).sample("display", 1.seconds(), nondet!(/** only the last is shown */)).output("sample");
    sales().map(q!(|sale| sale.id)).batch("uploads", 3, 1.minutes(), nondet!(/** each is uploaded once */)).output("batch");
    refunds().map(q!(|refund| refund.id)).with_clock(nondet!(/** it only dates the report */)).output("with_clock");
    sales().with_draw("audit", nondet!(/** any sale may be audited */)).map(q!(|(_, draw)| draw.below(10))).output("with_draw");
    refunds()
        .with_setting(&p.setting("fee", 25_i64, nondet!(/** a new fee holds for later refunds */)))
        .map(q!(|(refund, fee)| refund.cents + fee)).output("with_setting");
}

pub fn by_shop(sales: Timeline<'_, Sale>) -> KeyedTimeline<'_, Text, Sale> {
    sales.key_by(q!(|sale| sale.shop.clone()))
}

#[derive(Default, Serialize, Deserialize)]
pub struct Quiet {}

impl Machine for Quiet {
    type Key = Text;
    type Event = Sale;
    type Timer = ();
    type Output = (Text, Timestamp);

    fn on_event(&mut self, _: Sale, turn: &mut Turn<'_, Self>) {
        turn.set_timer((), turn.now() + 30.minutes());
    }

    fn on_timer(&mut self, (): (), turn: &mut Turn<'_, Self>) {
        turn.emit((turn.key().clone(), turn.now()));
        turn.forget();
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Till(i64);

impl Aggregate for Till {
    type Command = Sale;
    type Event = i64;

    fn expected_version(_: &Sale) -> Option<u64> {
        None
    }

    fn decide(&self, sale: &Sale) -> Result<Vec<i64>, Refusal> {
        if self.0 + sale.cents > 1000 { Err(Refusal::new("full", "empty it first")) } else { Ok(vec![sale.cents]) }
    }

    fn apply(&mut self, cents: &i64) {
        self.0 += cents;
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Takings(pub i64);

impl Projection for Takings {
    type Event = Sale;

    fn apply(&mut self, sale: Sale) {
        self.0 += sale.cents;
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Sale {
    pub id: u64,
    pub time: Timestamp,
    pub shop: Text,
    pub cents: i64,
}

impl Contract for Sale {
    type Owner = crate::Tests;
    const TERMS: Terms = crate::TERMS;

    fn id(&self) -> impl OccurrenceId {
        self.id
    }

    fn time(&self) -> Timestamp {
        self.time
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Vat {
    pub from: Timestamp,
    pub percent: i64,
}

impl Contract for Vat {
    type Owner = crate::Tests;
    const TERMS: Terms = crate::TERMS;

    fn id(&self) -> impl OccurrenceId {
        self.from
    }

    fn time(&self) -> Timestamp {
        self.from
    }
}

//! What each customer orders each day.

stageleft::stageleft_no_entry_crate!();

use samewise::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Runs when the app is built, and describes the dataflow. The code in `q!` runs later, on each event.
pub fn pipeline(p: &Pipeline<'_>) {
    p.input::<Order>("orders", nondet!(/** an order over an hour late is set aside for the bookkeeper */))
        .key_by(q!(|order| order.customer.clone()))
        .tumbling("days", 1.days(), q!(Total::add))
        .output("totals");
}

/// The system that sends orders.
pub struct Shop;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Order {
    pub id: Text,
    pub time: Timestamp,
    pub customer: Text,
    pub cents: i64,
}

impl Contract for Order {
    type Owner = Shop;

    const TERMS: Terms = Terms {
        version: 1,
        receivers: &["billing"],
        delivery: Delivery::AtLeastOnce,
        late: Span::hours(1),
        // An order that is dated ahead makes the next ones late, so keep this to the longest real gap.
        ahead: Span::days(30),
        remember_ids: Span::days(7),
        invalid: Invalid::SetAside,
        non_delivery: "the shop sends the day's file again",
    };

    fn id(&self) -> impl OccurrenceId {
        &self.id
    }

    fn time(&self) -> Timestamp {
        self.time
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Total {
    pub orders: u64,
    pub cents: i128,
}

impl Total {
    pub fn add(&mut self, order: Order) {
        self.orders += 1;
        self.cents += i128::from(order.cents);
    }
}

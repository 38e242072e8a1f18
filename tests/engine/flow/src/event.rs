use rust_decimal::Decimal;
use samewise::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub struct Tests;

/// An event that may be `LATE` seconds late.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Event<const LATE: i64> {
    pub id: Text,
    pub time: Timestamp,
    #[serde(default)]
    pub key: Text,
    #[serde(default)]
    pub value: i64,
    #[serde(default)]
    pub rank: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exact: Option<Decimal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub float: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parts: Option<Vec<Part>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub enum Part {
    Fee(Decimal),
    Weighed { price: Decimal, kilos: f32 },
}

impl<const LATE: i64> Contract for Event<LATE> {
    type Owner = Tests;

    const TERMS: Terms = Terms {
        version: 1,
        receivers: &["tests"],
        delivery: Delivery::AtLeastOnce,
        late: Span::seconds(LATE),
        ahead: Span::days(1),
        remember_ids: Span::hours(1),
        invalid: Invalid::SetAside,
        non_delivery: "the test fails",
    };

    fn id(&self) -> impl OccurrenceId {
        &self.id
    }

    fn time(&self) -> Timestamp {
        self.time
    }

    fn tie_break(&self) -> i64 {
        self.rank
    }

    fn validate(&self) -> Result<(), String> {
        if self.key == "invalid" { Err("the key is invalid".to_owned()) } else { Ok(()) }
    }
}

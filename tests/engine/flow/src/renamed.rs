//! An event whose fields have had other names, and that has had another version.

use samewise::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::event::{Event, Tests};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Letter {
    pub id: Text,
    pub time: Timestamp,
    pub version: u32,
    #[serde(alias = "Sender")]
    pub sender: Text,
    pub receiver: Text,
}

impl Contract for Letter {
    type Owner = Tests;

    const TERMS: Terms = Terms { version: 2, ..Event::<0>::TERMS };
    const VERSION_FIELD: Option<&str> = Some("version");

    fn id(&self) -> impl OccurrenceId {
        &self.id
    }

    fn time(&self) -> Timestamp {
        self.time
    }

    fn upcast(_: u32, old: &impl Payload) -> Result<Self, String> {
        let Event::<0> { id, time, key, .. } = old.read()?;
        Ok(Letter { id, time, version: 2, sender: key, receiver: "unknown".into() })
    }
}

pub fn pipeline(p: &Pipeline<'_>) {
    p.input::<Letter>("letters", nondet!(/** the tests check what is set aside */)).output("letters");
}

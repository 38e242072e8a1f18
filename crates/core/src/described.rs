//! Contracts as data, for the `contracts` command.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::contract::{Contract, Delivery, Invalid};
use crate::span::Span;

/// A [`Contract`], and where a pipeline meets it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Described {
    /// The input or output.
    pub name: String,
    /// Whether the pipeline publishes these events, rather than receiving them.
    pub published: bool,
    /// The event's type.
    pub event: String,
    /// The system that sends it.
    pub owner: String,
    /// The systems that read it.
    pub receivers: Vec<String>,
    /// The payload's version.
    pub version: u32,
    /// The field in which each record states its version.
    pub version_field: Option<String>,
    /// The type of its occurrence id.
    pub id: String,
    /// How often it may arrive.
    pub delivery: Delivery,
    /// How far behind it may be.
    #[serde(rename = "late_micros")]
    pub late: Span,
    /// How far ahead it may be.
    #[serde(rename = "ahead_micros")]
    pub ahead: Span,
    /// How long its id is remembered, beyond `late`.
    #[serde(rename = "remember_ids_micros")]
    pub remember_ids: Span,
    /// What happens to an invalid record.
    pub invalid: Invalid,
    /// Who answers for one that never arrives.
    pub non_delivery: String,
    /// The payload's JSON Schema.
    pub schema: serde_json::Value,
}

impl Described {
    /// The contract of `T`, at the input or output `name`.
    pub fn new<T: Contract>(name: &str, published: bool) -> Described {
        fn returned<T: 'static, R>(_: impl Fn(&'static T) -> R) -> String {
            short_name::<R>()
        }
        let terms = T::TERMS;
        Described {
            name: name.to_owned(),
            published,
            event: short_name::<T>(),
            owner: short_name::<T::Owner>(),
            receivers: terms.receivers.iter().map(|receiver| (*receiver).to_owned()).collect(),
            version: terms.version,
            version_field: T::VERSION_FIELD.map(str::to_owned),
            id: returned(T::id),
            delivery: terms.delivery,
            late: terms.late,
            ahead: terms.ahead,
            remember_ids: terms.remember_ids,
            invalid: terms.invalid,
            non_delivery: terms.non_delivery.to_owned(),
            schema: schemars::schema_for!(T).into(),
        }
    }

    /// What the contract leaves out, though its parts are all there for the compiler.
    pub fn omissions(&self) -> impl Iterator<Item = &'static str> {
        let lacks_field = |field: &String| !has_property(&self.schema, field);
        [
            (self.version == 0, "a `version`: they count from 1"),
            (self.receivers.iter().all(|receiver| receiver.trim().is_empty()), "`receivers`: name who reads it"),
            (self.non_delivery.trim().is_empty(), "`non_delivery`: say who does what when an event never arrives"),
            (self.version_field.iter().any(lacks_field), "the field that `VERSION_FIELD` names: add it to the type"),
        ]
        .into_iter()
        .filter_map(|(is_missing, part)| is_missing.then_some(part))
    }
}

/// Whether `schema`, or one that it is made of, has `field`.
fn has_property(schema: &serde_json::Value, field: &str) -> bool {
    let (mut parts, mut followed) = (vec![schema], BTreeSet::new());
    while let Some(part) = parts.pop() {
        if part["properties"].get(field).is_some() {
            return true;
        }
        parts.extend(["oneOf", "anyOf", "allOf"].into_iter().filter_map(|kind| part[kind].as_array()).flatten());
        // A type may hold itself, so each reference is followed once.
        let reference = part["$ref"].as_str().filter(|reference| followed.insert(*reference));
        parts.extend(reference.and_then(|reference| schema.pointer(reference.strip_prefix('#')?)));
    }
    false
}

/// The name of `T` without paths or references, as in `(Text, u64)`.
fn short_name<T>() -> String {
    let parts = std::any::type_name::<T>().split_inclusive(['<', '(', '[', ' ', '&']);
    parts.filter_map(|part| part.rsplit("::").next()).collect::<String>().replace('&', "")
}

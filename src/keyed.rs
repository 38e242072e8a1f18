//! Timelines whose events are grouped by a key.

use hydro_lang::prelude::{KeyedStream, Process, Unbounded, q};
use samewise_core::operators::stateless;
use samewise_core::stored::Key;

use crate::clock::{Clock, EventTime};
use crate::staged::{Quoted, Staged};
use crate::timeline::Timeline;

/// A [`Timeline`] whose events each have a key. Its operators keep state per key.
#[must_use = "a timeline does nothing until it reaches an output"]
pub struct KeyedTimeline<'a, K, T, C = EventTime> {
    pub(crate) entries: Timeline<'a, (K, T), C>,
}

impl<K: Clone, T: Clone, C> Clone for KeyedTimeline<'_, K, T, C> {
    fn clone(&self) -> Self {
        KeyedTimeline { entries: self.entries.clone() }
    }
}

impl<'a, T, C: Clock> Timeline<'a, T, C> {
    /// Groups the events by `key`, for windows, decisions and joins.
    ///
    /// ```
    /// # tour::example! {
    /// refunds().key_by(q!(|refund| refund.shop.clone())).map(q!(|refund| refund.cents)).entries()
    /// => [["east", -300]]
    /// # }
    /// ```
    #[track_caller]
    pub fn key_by<K: Key, F>(self, key: impl Quoted<'a, F, ()>) -> KeyedTimeline<'a, K, T, C>
    where
        F: Fn(&T) -> K + Copy + 'a,
    {
        let (host, key) = (self.pipeline.host, Staged::by_ref(key));
        let entries = self.stateless("key_by", None, |items, at| {
            items.filter_map(q!(move |item| stateless::filter_map(host, at, item, |_, value| Some((
                key(&value),
                value
            )))))
        });
        KeyedTimeline { entries }
    }
}

impl<'a, K, T, C: Clock> KeyedTimeline<'a, K, T, C> {
    /// The events with their keys, as a plain timeline.
    pub fn entries(self) -> Timeline<'a, (K, T), C> {
        self.entries
    }

    /// Replaces each event's value. Its key, time and id stay.
    #[track_caller]
    pub fn map<U, F>(self, f: impl Quoted<'a, F, ()>) -> KeyedTimeline<'a, K, U, C>
    where
        F: Fn(T) -> U + Copy + 'a,
    {
        let (host, f) = (self.entries.pipeline.host, Staged::by_value(f));
        let entries = self.entries.stateless("map", None, |items, at| {
            items.filter_map(q!(move |item| stateless::filter_map(host, at, item, |_, (key, value)| Some((
                key,
                f(value)
            )))))
        });
        KeyedTimeline { entries }
    }

    /// Keeps the events for whose value `keep` holds.
    ///
    /// ```
    /// # tour::example! {
    /// by_shop(sales()).map(q!(|sale| sale.cents)).filter(q!(|cents| *cents == 500)).entries()
    /// => [["west", 500]]
    /// # }
    /// ```
    #[track_caller]
    pub fn filter<F>(self, keep: impl Quoted<'a, F, ()>) -> KeyedTimeline<'a, K, T, C>
    where
        F: Fn(&T) -> bool + Copy + 'a,
    {
        let (host, keep) = (self.entries.pipeline.host, Staged::by_ref(keep));
        let entries = self.entries.stateless("filter", None, |items, at| {
            items.filter_map(q!(move |item| stateless::filter_map(host, at, item, |_, (key, value)| keep(&value)
                .then_some((key, value)))))
        });
        KeyedTimeline { entries }
    }

    /// The events as a Hydro keyed stream, in the same order within each key.
    #[track_caller]
    pub fn into_keyed_stream(self) -> KeyedStream<K, T, Process<'a>, Unbounded> {
        self.entries.into_stream().into_keyed()
    }
}

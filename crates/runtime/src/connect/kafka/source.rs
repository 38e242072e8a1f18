//! Reads each partition's committed messages, from an offset that is kept in the journal and not in a consumer group.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rdkafka::consumer::Consumer as _;
use rdkafka::error::KafkaError;
use rdkafka::{Message, Offset};
use serde::Deserialize;

use super::cluster::{self, Cluster, Consumer, TIMEOUT};
use super::errors::may_pass;
use super::native;
use super::partition::{Partition, Position};
use crate::connect::hearing::Hindrance;
use crate::connect::service::{Uri, Waiting};
use crate::connect::{Chunk, Link, Source, SourceRequest};
use crate::epoch::Cursor;

/// Each has a client of its own.
const MOST_PARTITIONS: usize = 128;
/// How often a followed topic's partitions are counted.
const RECOUNT: Duration = Duration::from_secs(30);
/// How often a silent partition's leader is asked for a sign of life.
const PROBE: Duration = Duration::from_secs(2);
/// How often an open transaction is looked at.
const POLL: Duration = Duration::from_millis(50);

struct PartitionSource {
    consumer: Consumer,
    topic: String,
    index: i32,
    count: usize,
    counted: Instant,
    probed: Instant,
    /// Where a run that ends stops reading.
    end: Option<i64>,
    /// The offset to read from, until reading has begun.
    start: Option<i64>,
    has_ended: bool,
    /// Whether the client may still hold errors from an outage that is over.
    has_old_errors: bool,
    skips_lost: bool,
    partition: Partition,
    link: Link,
    waiting: Waiting,
    /// Until the broker has answered a fetch, its silence says nothing.
    first_fetch: Option<Hindrance>,
}

pub(super) fn open(request: &SourceRequest<'_>) -> Result<Vec<Box<dyn Source>>> {
    let mut uri = Uri::parse(request.uri)?;
    let skips_lost = match uri.take("lost").as_deref() {
        None | Some("stop") => false,
        Some("skip") => true,
        Some(_) => bail!("`lost` is `stop` or `skip`"),
    };
    let cluster = Cluster::new(uri)?;
    let (surveyor, topic) = (cluster.surveyor()?, &cluster.topic);
    let count = cluster::partition_count(&surveyor, topic).with_context(|| cluster.name.clone())?;
    ensure!(count <= MOST_PARTITIONS, "`{topic}` has {count} partitions, and the limit is {MOST_PARTITIONS}");
    let cluster_id =
        surveyor.client().fetch_cluster_id(TIMEOUT).context("the broker does not give its cluster's id")?;
    let open = |index: i32| -> Result<Box<dyn Source>> {
        let name = format!("{}#{index}", cluster.name);
        let extent = (!request.follow).then(|| cluster::extent(&surveyor, topic, index).with_context(|| name.clone()));
        Ok(Box::new(PartitionSource {
            consumer: cluster.consumer(count)?,
            topic: topic.clone(),
            index,
            count,
            counted: Instant::now(),
            probed: Instant::now(),
            end: extent.transpose()?.map(|(_, end)| end),
            start: None,
            has_ended: false,
            has_old_errors: false,
            skips_lost,
            link: Link::new(&name),
            waiting: Waiting::default(),
            first_fetch: None,
            partition: Partition::new(name, format!("kafka {cluster_id} {topic} {index}")),
        }))
    };
    (0..count as i32).map(open).collect()
}

impl PartitionSource {
    fn extent(&mut self) -> Result<(i64, i64)> {
        self.link.retry(may_pass, || cluster::extent(&self.consumer, &self.topic, self.index))
    }

    /// The client ends a partition at its first open transaction, though committed messages may come after that.
    fn is_held_before(&mut self, end: i64) -> Result<bool> {
        let settled = if end > self.partition.position.next { self.extent()?.1 } else { end };
        let why = || format!("messages wait for the transaction at offset {settled}, which is still open");
        self.waiting.tell(&mut self.link, (settled < end).then(why));
        Ok(settled < end)
    }

    /// A partition is silent too behind an open transaction, or when it has no leader, or one that does not answer.
    fn look_into_silence(&mut self) -> Result<()> {
        let is_held = self.is_held_before(native::last_known_end(&self.consumer, &self.topic, self.index)?)?;
        if !is_held && self.probed.elapsed() > PROBE {
            self.extent()?;
            self.probed = Instant::now();
        }
        Ok(())
    }

    /// Takes one message or event from the client.
    fn poll(&mut self) -> Result<()> {
        // A live run takes at once what has come. For one that ends, a fuller chunk is worth the wait.
        let is_urgent = self.end.is_none() && self.partition.has_gathered();
        let may_be_old = std::mem::take(&mut self.has_old_errors);
        // Without a wait, a log line between two old errors would look like their end.
        let wait = match (may_be_old, is_urgent) {
            (true, _) => Duration::from_millis(10),
            (false, true) => Duration::ZERO,
            (false, false) => Duration::from_millis(500),
        };
        let polled = self.consumer.poll(wait);
        let error = match polled {
            Some(Ok(message)) if self.end.is_some_and(|end| message.offset() >= end) => {
                self.has_ended = true;
                self.partition.pass_to(message.offset());
                return Ok(());
            }
            Some(Ok(message)) => {
                self.first_fetch = None;
                self.waiting.tell(&mut self.link, None);
                self.partition.take(message.offset(), message.payload().unwrap_or_default())?;
                if self.end == Some(message.offset() + 1) {
                    self.has_ended = true;
                    self.partition.cut();
                }
                return Ok(());
            }
            Some(Err(error)) => error,
            None => {
                drop(polled);
                self.partition.cut();
                if self.end.is_none() && self.partition.ready.is_empty() {
                    self.look_into_silence()?;
                }
                return Ok(());
            }
        };
        if let KafkaError::PartitionEOF(_) = error {
            let reached = self.consumer.position()?.elements().first().map(|own| own.offset());
            self.partition.pass_to(if let Some(Offset::Offset(offset)) = reached { offset } else { 0 });
            (self.has_ended, self.first_fetch) = (self.end.is_some(), None);
            return Ok(());
        }
        let error = self.consumer.context().explain(error);
        if !may_pass(&error) {
            return Err(error);
        }
        self.has_old_errors = true;
        if may_be_old {
            return Ok(());
        }
        // The client connects again by itself. Asking until a broker answers shows for how long it cannot.
        self.link.troubled(format!("{error:#}"));
        self.extent()?;
        self.link.recovered();
        Ok(())
    }

    /// A partition that nobody reads would lose its events in silence.
    fn recount(&mut self) -> Result<()> {
        if self.index == 0 && self.end.is_none() && self.counted.elapsed() > RECOUNT {
            let count = self.link.retry(may_pass, || cluster::partition_count(&self.consumer, &self.topic))?;
            ensure!(count == self.count, "the topic now has {count} partitions: run the same command again");
            self.counted = Instant::now();
        }
        Ok(())
    }
}

impl Source for PartitionSource {
    fn name(&self) -> String {
        self.partition.name.clone()
    }

    fn resume(&mut self, cursors: &[Cursor]) -> Result<()> {
        let (low, high) = self.extent()?;
        let cursor = cursors.iter().find(|cursor| cursor.key == self.partition.key);
        let start = Position { next: low, last: None };
        let mut position = cursor.map_or(Ok(start), |cursor| Position::deserialize(&cursor.position))?;
        if !(low..=high).contains(&position.next) {
            let loss = format!(
                "{} was read up to offset {}, but now has the offsets {low} to {high}: messages were deleted",
                self.name(),
                position.next
            );
            ensure!(self.skips_lost, "{loss}. To go on from the first that is left, add lost=skip to the URI");
            tracing::warn!("{loss}");
            position = start;
        }
        let last = position.last.map(|(offset, _)| offset).filter(|offset| *offset >= low);
        (self.partition.position, self.start) = (position, Some(last.unwrap_or(position.next)));
        if cursor.is_none() && low == high {
            // So that messages which come and are deleted before the next run are missed.
            self.partition.push_chunk();
        }
        Ok(())
    }

    fn next(&mut self) -> Result<Option<Chunk>> {
        if let Some(start) = self.start.take() {
            self.first_fetch = Some(Hindrance::begin());
            while self.end.map_or(Ok(false), |end| self.is_held_before(end))? {
                std::thread::sleep(POLL);
            }
            cluster::read_from(&self.consumer, &self.topic, self.index, start)?;
        }
        while self.partition.ready.is_empty() && !self.has_ended {
            let counted = if self.partition.has_gathered() { Ok(()) } else { self.recount() };
            counted.and_then(|()| self.poll()).with_context(|| format!("cannot read {}", self.partition.name))?;
        }
        Ok(self.partition.ready.pop_front())
    }

    fn is_live(&self) -> bool {
        self.end.is_none()
    }
}

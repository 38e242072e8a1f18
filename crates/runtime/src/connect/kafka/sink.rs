//! Writes rows to a topic, and their position to a compacted topic beside it, in one transaction.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rdkafka::Message;
use rdkafka::consumer::Consumer as _;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::producer::Producer as _;

use super::cluster::{self, Cluster, Consumer, Producer, TIMEOUT};
use super::errors::may_pass;
use super::native::{BY_KEY, Topic};
use crate::connect::service::{Mark, Uri, WriteBehind, lines};
use crate::connect::{History, Link, Rows, Sink};
use crate::row::{Fields, id_of, text_of};

/// How long a transaction's messages may take to be stored.
const SENDING: Duration = Duration::from_secs(30);
/// The client's own waits go in steps of 100 ms, or spin.
const STEP: Duration = Duration::from_micros(250);
/// One epoch may give any number of rows, and a broker aborts a transaction that takes too long.
const TRANSACTION_BYTES: usize = 16 << 20;
/// So many rows are dealt out to their partitions at a time. The client is quicker with messages that lie together.
const ROWS_AT_ONCE: usize = 2048;

struct TopicSink {
    topics: Topics,
    link: Link,
    /// The same for each run of a state folder, so that a new producer ends what a killed one left open.
    transactional_id: String,
    producer: Option<Producer>,
    mark: Option<Mark>,
}

struct Topics {
    cluster: Cluster,
    consumer: Consumer,
    partitions: usize,
    /// The topic whose partition 0 holds the marks.
    marks: String,
    /// The field that gives each message its key, unless that is its `_id`.
    key: Option<String>,
}

pub(super) fn open(uri: &str) -> Result<Box<dyn Sink>> {
    let mut uri = Uri::parse(uri)?;
    let key = uri.take("key");
    let cluster = Cluster::new(uri)?;
    let (consumer, marks) = (cluster.consumer(1)?, format!("{}.position", cluster.topic));
    let partitions = cluster::partition_count(&consumer, &cluster.topic).with_context(|| cluster.name.clone())?;
    cluster::partition_count(&consumer, &marks).with_context(|| {
        format!("the sink keeps its position in `{marks}`, a topic with one partition and cleanup.policy=compact")
    })?;
    let (link, topics) = (Link::new(&cluster.name), Topics { cluster, consumer, partitions, marks, key });
    Ok(WriteBehind::boxed(TopicSink { topics, link, transactional_id: String::new(), producer: None, mark: None }))
}

impl Topics {
    /// A producer that has settled any earlier one's transaction, and the mark that stands after that.
    fn connect(&self, transactional_id: &str) -> Result<(Producer, Option<Mark>)> {
        let producer = self.cluster.producer(transactional_id)?;
        producer.init_transactions(TIMEOUT)?;
        let (low, high) = cluster::extent(&self.consumer, &self.marks, 0)?;
        // The last offsets may all be markers, or aborted.
        let (mut from, mut mark) = (high, None);
        while mark.is_none() && from > low {
            from = low.max(from - 8 - (high - from));
            mark = self.last_mark_from(from)?;
        }
        ensure!(mark.is_some() || low == 0, "the position in `{}` was deleted, as it is not compacted", self.marks);
        Ok((producer, mark))
    }

    fn last_mark_from(&self, offset: i64) -> Result<Option<Mark>> {
        cluster::read_from(&self.consumer, &self.marks, 0, offset)?;
        let (mut last, deadline) = (None, Instant::now() + TIMEOUT);
        loop {
            match self.consumer.poll(TIMEOUT).unwrap_or(Err(KafkaError::MessageConsumption(Code::OperationTimedOut))) {
                Ok(message) => last = message.payload().map(serde_json::from_slice),
                Err(KafkaError::PartitionEOF(_)) => break,
                // An outage that is over leaves many such events behind.
                Err(KafkaError::MessageConsumption(Code::BrokerTransportFailure | Code::AllBrokersDown))
                    if Instant::now() < deadline => {}
                Err(error) => return Err(self.consumer.context().explain(error)),
            }
        }
        self.consumer.unassign()?;
        last.transpose().with_context(|| format!("`{}` holds something other than a position", self.marks))
    }

    fn is_empty(&self) -> Result<bool> {
        let extent = |index| cluster::extent(&self.consumer, &self.cluster.topic, index as i32);
        (0..self.partitions)
            .map(extent)
            .try_fold(true, |is_empty, extent| extent.map(|(low, high)| is_empty && low == high))
    }

    fn key_of<'a>(&self, row: &'a str) -> Result<Cow<'a, str>> {
        let Some(key) = &self.key else { return Ok(id_of(row).into()) };
        Ok(text_of(Fields::of(row)?.get(key).with_context(|| format!("a row has no field `{key}` to be its key"))?))
    }

    fn commit(&self, producer: &Producer, text: &[u8], mark: &Mark) -> Result<()> {
        let deadline = Instant::now() + SENDING;
        let wait = || {
            producer.poll(Duration::ZERO);
            std::thread::sleep(STEP);
            if Instant::now() < deadline { Ok(()) } else { Err(KafkaError::Flush(Code::OperationTimedOut)) }
        };
        let explain = |error| producer.context().explain(error);
        let send = |topic: &Topic<'_>, partition, mut messages: &[(Cow<'_, str>, &str)]| loop {
            messages = &messages[topic.queue(partition, messages).map_err(explain)?..];
            if messages.is_empty() {
                return anyhow::Ok(());
            }
            wait().map_err(explain)?;
        };
        producer.begin_transaction()?;
        let (topic, mut rows) = (Topic::open(producer, &self.cluster.topic)?, lines(text)?.peekable());
        let deals_out = !self.cluster.has_own_partitioner();
        let mut by_partition = vec![vec![]; self.partitions];
        while rows.peek().is_some() {
            for row in rows.by_ref().take(ROWS_AT_ONCE) {
                let key = self.key_of(row)?;
                by_partition[if deals_out { topic.partition_of(&key, self.partitions) } else { 0 }].push((key, row));
            }
            for (partition, messages) in (0..).zip(&mut by_partition).filter(|(_, messages)| !messages.is_empty()) {
                send(&topic, if deals_out { partition } else { BY_KEY }, messages)?;
                messages.clear();
            }
        }
        send(&Topic::open(producer, &self.marks)?, 0, &[("position".into(), &serde_json::to_string(mark)?)])?;
        while producer.flush(Duration::ZERO).is_err() {
            wait().map_err(explain)?;
        }
        producer.commit_transaction(TIMEOUT).map_err(explain)
    }
}

impl TopicSink {
    fn transact(&mut self, rows: Rows<'_>) -> Result<()> {
        let mark = self.mark.as_mut().expect("it has been resumed");
        let next = mark.after(rows);
        self.link.retry(may_pass, || {
            let (producer, stored) = match self.producer.take() {
                Some(producer) => (producer, Some(mark.clone())),
                // The attempt that failed may have committed though its answer was lost.
                None => self.topics.connect(&self.transactional_id)?,
            };
            if mark.is_still_to_write(&next, stored.as_ref())? {
                // Aborting lets readers go on at once. If that fails too, the next producer does it.
                let abort = |_: &_| _ = producer.abort_transaction(Duration::from_secs(1));
                self.topics.commit(&producer, rows.text, &next).inspect_err(abort)?;
            }
            self.producer = Some(producer);
            Ok(())
        })?;
        *mark = next;
        Ok(())
    }
}

impl Sink for TopicSink {
    fn resume(&mut self, history: &History<'_>) -> Result<u64> {
        let topics = &self.topics;
        self.transactional_id = format!("samewise-{}-{}", history.state_id(), topics.cluster.topic);
        let (producer, mark) = self.link.retry(may_pass, || {
            let (producer, stored) = topics.connect(&self.transactional_id)?;
            let (first, remedy) = (Mark::first(history), format!("make it and `{}` anew", topics.marks));
            if let Some(mark) = stored.filter(|mark| mark.position > 0 || *mark == first) {
                mark.check(history, &remedy)?;
                return Ok((producer, mark));
            }
            ensure!(
                topics.is_empty()?,
                "it holds messages that did not come from this state folder. Give another topic, or {remedy}"
            );
            // From here on, what an aborted transaction leaves in the topic is known to be ours.
            topics.commit(&producer, b"", &first)?;
            Ok((producer, first))
        })?;
        self.producer = Some(producer);
        Ok(self.mark.insert(mark).position)
    }

    fn write(&mut self, Rows { mut start, mut text }: Rows<'_>) -> Result<()> {
        while !text.is_empty() {
            let beyond = text.get(TRANSACTION_BYTES..).and_then(|rest| memchr::memchr(b'\n', rest));
            let (part, rest) = text.split_at(beyond.map_or(text.len(), |end| TRANSACTION_BYTES + end + 1));
            self.transact(Rows { start, text: part })?;
            (start, text) = (start + part.len() as u64, rest);
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

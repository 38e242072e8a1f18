//! Settings and clients.

use std::time::Duration;

use anyhow::{Context, Error, Result, bail, ensure};
use rdkafka::config::FromClientConfigAndContext;
use rdkafka::consumer::{BaseConsumer, Consumer as _};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::producer::BaseProducer;
use rdkafka::{ClientConfig, Offset, TopicPartitionList};

use super::errors::{LastError, may_pass};
use crate::connect::service::Uri;

/// How long one request may take.
pub(super) const TIMEOUT: Duration = Duration::from_secs(10);

/// What exactly-once rests on, so that no URI can change it.
const FOR_CONSUMERS: [(&str, &str); 5] = [
    ("isolation.level", "read_committed"),
    ("enable.auto.commit", "false"),
    ("enable.partition.eof", "true"),
    ("auto.offset.reset", "error"),
    ("allow.auto.create.topics", "false"),
];
/// A producer needs most brokers anyway. Waiting to need each cost its start 30 ms, and at times 500.
const EAGER: (&str, &str) = ("enable.sparse.connections", "false");
const TRANSACTIONAL_ID: &str = "transactional.id";

pub(super) type Producer = BaseProducer<LastError>;

/// Closing one takes 100 ms or more, so that is left to another thread.
pub(super) struct Consumer(Option<BaseConsumer<LastError>>);

impl std::ops::Deref for Consumer {
    type Target = BaseConsumer<LastError>;

    fn deref(&self) -> &Self::Target {
        self.0.as_ref().expect("it is taken only when it is dropped")
    }
}

impl Drop for Consumer {
    fn drop(&mut self) {
        let client = self.0.take();
        std::thread::spawn(move || drop(client));
    }
}

/// A topic, and how to reach it.
#[derive(Clone)]
pub(super) struct Cluster {
    /// With the topic, and without the login.
    pub(super) name: String,
    pub(super) topic: String,
    config: ClientConfig,
}

impl Cluster {
    /// Takes the options that are left in `uri` as librdkafka's settings.
    pub(super) fn new(mut uri: Uri) -> Result<Cluster> {
        let is_topic = |letter: char| letter.is_ascii_alphanumeric() || "._-".contains(letter);
        ensure!(
            !uri.hosts.is_empty() && !uri.path.is_empty() && uri.path.chars().all(is_topic),
            "name a broker and a topic, as in kafka://localhost:9092/orders"
        );
        // Or OpenSSL frees its tables when the process exits, under the threads that still use them.
        openssl_sys::init();
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", &uri.hosts).set("client.id", "samewise");
        // Half of the first also passes between the connections that a new client makes.
        config.set("reconnect.backoff.ms", "20").set("reconnect.backoff.max.ms", "5000");
        if let (Some(user), Some(password)) = (&uri.user, &uri.password) {
            config.set("security.protocol", "sasl_ssl").set("sasl.mechanisms", "PLAIN");
            config.set("sasl.username", user).set("sasl.password", password);
        } else {
            ensure!(uri.user.is_none() && uri.password.is_none(), "give a user and a password, or neither");
        }
        if let Some(file) = uri.take("config") {
            let text = std::fs::read_to_string(&file).with_context(|| format!("cannot read {file}"))?;
            let lines = (1..).zip(text.lines().map(str::trim));
            for (number, line) in lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
                let place = format!("line {number} of {file}");
                let (name, value) = line.split_once('=').with_context(|| format!("{place} is not NAME=VALUE"))?;
                set(&mut config, name.trim(), value.trim()).context(place)?;
            }
        }
        for option in &uri.options {
            set(&mut config, &option.name, &option.value).with_context(|| option.label())?;
        }
        Ok(Cluster { name: uri.name(), topic: uri.path, config })
    }

    /// One of `count` readers, which share the room for messages that were fetched ahead.
    pub(super) fn consumer(&self, count: usize) -> Result<Consumer> {
        let room_kib = ((8 << 10) / count).max(1 << 10).to_string();
        // The group is never joined, but the client wants one. The queue's default is 64 MiB, and a second's pause.
        let defaults = [
            ("group.id", "samewise"),
            ("enable.auto.offset.store", "false"),
            ("queued.max.messages.kbytes", &room_kib),
            ("fetch.queue.backoff.ms", "5"),
            // The end of a partition shows only when a fetch has waited this long.
            ("fetch.wait.max.ms", "50"),
        ];
        Ok(Consumer(Some(self.client(&defaults, &FOR_CONSUMERS)?)))
    }

    /// A client that reads nothing, and whose [`extent`]s count what open transactions have written and hold back.
    pub(super) fn surveyor(&self) -> Result<Consumer> {
        let fixed = [("isolation.level", "read_uncommitted"), ("allow.auto.create.topics", "false")];
        Ok(Consumer(Some(self.client(&[], &fixed)?)))
    }

    /// Whether the settings say how keys go to partitions.
    pub(super) fn has_own_partitioner(&self) -> bool {
        self.config.get("partitioner").is_some()
    }

    pub(super) fn producer(&self, id: &str) -> Result<Producer> {
        // A batch of this size stays in the cache while it is compressed.
        let defaults = [("compression.type", "lz4"), ("linger.ms", "2"), ("batch.size", "262144"), EAGER];
        self.client(&defaults, &[(TRANSACTIONAL_ID, id), ("delivery.report.only.error", "true")])
    }

    fn client<T: FromClientConfigAndContext<LastError>>(
        &self,
        defaults: &[(&str, &str)],
        fixed: &[(&str, &str)],
    ) -> Result<T> {
        let mut config = self.config.clone();
        for (name, value) in defaults.iter().filter(|(name, _)| self.config.get(name).is_none()).chain(fixed) {
            config.set(*name, *value);
        }
        Ok(config.create_with_context(LastError::default())?)
    }
}

/// librdkafka's own messages quote the value, which may be a secret.
fn set(config: &mut ClientConfig, name: &str, value: &str) -> Result<()> {
    let is_fixed = name == TRANSACTIONAL_ID || FOR_CONSUMERS.iter().any(|(fixed, _)| *fixed == name);
    ensure!(!is_fixed, "it cannot be changed: getting each record once rests on it");
    if ClientConfig::new().set(name, value).create_native_config().is_err() {
        bail!("librdkafka has no such setting, or does not take that value for it; see its CONFIGURATION.md");
    }
    config.set(if name == "sasl.mechanism" { "sasl.mechanisms" } else { name }, value);
    Ok(())
}

pub(super) fn partition_count(consumer: &Consumer, topic: &str) -> Result<usize> {
    let ask = |patience| consumer.fetch_metadata(Some(topic), patience).map_err(|error| explained(consumer, error));
    // The client would try a refused login again for all the time that it is given.
    let metadata = match ask(TIMEOUT / 10) {
        Err(error) if may_pass(&error) && !consumer.context().was_refused() => ask(TIMEOUT)?,
        answer => answer?,
    };
    let found = metadata.topics().first().context("the broker did not describe the topic")?;
    match found.error().map(Code::from) {
        None => Ok(found.partitions().len()),
        Some(Code::UnknownTopicOrPartition) => bail!("there is no topic `{topic}`: create it first"),
        Some(code) => Err(KafkaError::MetadataFetch(code).into()),
    }
}

/// A request that found no broker says only that. The cause, such as a refused password, is among the client's events.
fn explained(consumer: &Consumer, error: KafkaError) -> Error {
    if !consumer.assignment().is_ok_and(|assigned| assigned.count() > 0) {
        (0..1000).for_each(|_| drop(consumer.poll(Duration::ZERO)));
    }
    consumer.context().explain(error)
}

/// The first offset that a partition has, and the one after its last.
pub(super) fn extent(consumer: &Consumer, topic: &str, partition: i32) -> Result<(i64, i64)> {
    match consumer.fetch_watermarks(topic, partition, TIMEOUT) {
        // The client says this too when it has merely lost the partition's leader.
        Err(KafkaError::MetadataFetch(Code::UnknownPartition)) => {
            ensure!((partition as usize) < partition_count(consumer, topic)?, "the partition is gone");
            Err(KafkaError::MetadataFetch(Code::LeaderNotAvailable).into())
        }
        extent => extent.map_err(|error| explained(consumer, error)),
    }
}

pub(super) fn read_from(consumer: &Consumer, topic: &str, partition: i32, offset: i64) -> Result<()> {
    let mut list = TopicPartitionList::new();
    list.add_partition_offset(topic, partition, Offset::Offset(offset))?;
    Ok(consumer.assign(&list)?)
}

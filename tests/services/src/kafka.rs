//! librdkafka's mock cluster, the stand-in [`Broker`], or the real brokers that `SAMEWISE_TEST_KAFKA` names.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::message::BorrowedMessage;
use rdkafka::mocking::MockCluster;
use rdkafka::producer::{BaseProducer, BaseRecord, DefaultProducerContext, Producer};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

use crate::broker::Broker;

pub const TIMEOUT: Duration = Duration::from_secs(60);

pub struct Kafka {
    pub mock: Option<MockCluster<'static, DefaultProducerContext>>,
    pub stand_in: Option<Arc<Broker>>,
    brokers: String,
}

impl Kafka {
    /// The real brokers, if there are any, and else `otherwise`.
    pub fn real_or(otherwise: fn() -> Kafka) -> Kafka {
        let real = |brokers| Kafka { mock: None, stand_in: None, brokers };
        std::env::var("SAMEWISE_TEST_KAFKA").map_or_else(|_| otherwise(), real)
    }

    pub fn mock() -> Kafka {
        let mock = MockCluster::new(1).unwrap();
        Kafka { brokers: mock.bootstrap_servers(), mock: Some(mock), stand_in: None }
    }

    pub fn stand_in() -> Kafka {
        let broker = Broker::start(None);
        Kafka { brokers: format!("127.0.0.1:{}", broker.port), mock: None, stand_in: Some(broker) }
    }

    fn config(&self) -> ClientConfig {
        ClientConfig::new().set("bootstrap.servers", &self.brokers).set("reconnect.backoff.ms", "20").clone()
    }

    /// Makes a topic of a new name, and the topic for a sink's position beside it.
    pub fn topic(&self, partitions: i32) -> String {
        let topic = format!("samewise-test-{}", SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos());
        self.create(&topic, partitions);
        self.create(&format!("{topic}.position"), 1);
        topic
    }

    pub fn create(&self, topic: &str, partitions: i32) {
        if let Some(mock) = &self.mock {
            return mock.create_topic(topic, partitions, 1).unwrap();
        } else if let Some(broker) = &self.stand_in {
            return broker.create(topic, partitions);
        }
        let admin: AdminClient<_> = self.config().create().unwrap();
        let new = NewTopic::new(topic, partitions, TopicReplication::Fixed(1));
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        runtime.block_on(admin.create_topics([&new], &AdminOptions::new())).unwrap().remove(0).unwrap();
    }

    pub fn uri(&self, topic: &str) -> String {
        format!("kafka://{}/{topic}", self.brokers)
    }

    /// It compresses, since the mock keeps only 5 MiB of a partition.
    pub fn producer(&self, transactional_id: Option<&str>) -> BaseProducer {
        let mut config = self.config();
        config.set("compression.type", "lz4").set("enable.idempotence", "true");
        config.extend(transactional_id.map(|id| ("transactional.id".to_owned(), id.to_owned())));
        let producer: BaseProducer = config.create().unwrap();
        transactional_id.inspect(|_| producer.init_transactions(TIMEOUT).unwrap());
        producer
    }

    /// Gives `each` every committed message.
    pub fn consume(&self, topic: &str, mut each: impl FnMut(&BorrowedMessage<'_>)) {
        let mut config = self.config();
        config.set("group.id", "tests").set("enable.partition.eof", "true").set("enable.auto.commit", "false");
        let consumer: BaseConsumer =
            config.set("fetch.queue.backoff.ms", "5").set("fetch.wait.max.ms", "50").create().unwrap();
        let mut open = consumer.fetch_metadata(Some(topic), TIMEOUT).unwrap().topics()[0].partitions().len();
        let mut all = TopicPartitionList::new();
        (0..open).for_each(|index| all.add_partition_offset(topic, index as i32, Offset::Beginning).unwrap());
        consumer.assign(&all).unwrap();
        while open > 0 {
            match consumer.poll(TIMEOUT).expect("the broker answers") {
                Ok(message) => each(&message),
                Err(KafkaError::PartitionEOF(_)) => open -= 1,
                Err(error) => panic!("{error}"),
            }
        }
    }

    pub fn rows(&self, topic: &str) -> Vec<serde_json::Value> {
        let mut rows = vec![];
        self.consume(topic, |message| rows.push(serde_json::from_slice(message.payload().unwrap()).unwrap()));
        rows
    }
}

/// Deals `messages` out to the first `partitions` in turn, and waits until they are stored.
pub fn send(producer: &BaseProducer, topic: &str, partitions: i32, messages: &[impl AsRef<str>]) {
    for (message, partition) in messages.iter().zip((0..partitions).cycle()) {
        let record = || BaseRecord::<(), str>::to(topic).partition(partition).payload(message.as_ref());
        let is_queued = |_| producer.send(record()).inspect_err(|_| producer.poll(Duration::from_millis(5))).is_ok();
        assert!((0..10_000).any(is_queued), "the producer's queue stays full");
    }
    // The client's own wait spins, or goes in steps of 100 ms.
    let pause = |_: &_| {
        producer.poll(Duration::ZERO);
        std::thread::sleep(Duration::from_micros(100));
    };
    let is_flushed = |_| producer.flush(Duration::ZERO).inspect_err(pause).is_ok();
    assert!((0..10 * TIMEOUT.as_millis()).any(is_flushed), "the broker does not answer");
}

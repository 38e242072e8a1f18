//! The calls of librdkafka that the `rdkafka` crate has no method for.

use std::ffi::CString;
use std::marker::PhantomData;
use std::ptr::{NonNull, null_mut};

use anyhow::{Context, Result};
use rdkafka::bindings::{self as native, rd_kafka_message_t, rd_kafka_resp_err_t, rd_kafka_topic_t};
use rdkafka::consumer::Consumer as _;
use rdkafka::error::KafkaError;
use rdkafka::producer::Producer as _;

use super::cluster::{Consumer, Producer};

/// Leaves the choice to the client's partitioner.
pub(super) const BY_KEY: i32 = -1;

/// A producer's handle on one topic. Without one, each message looks its topic up under the client's lock.
pub(super) struct Topic<'a>(NonNull<rd_kafka_topic_t>, PhantomData<&'a Producer>);

impl<'a> Topic<'a> {
    pub(super) fn open(producer: &'a Producer, name: &str) -> Result<Self> {
        let name = CString::new(name)?;
        // SAFETY: the client is alive, the name is copied, and no settings stand for the client's own.
        let topic = unsafe { native::rd_kafka_topic_new(producer.client().native_ptr(), name.as_ptr(), null_mut()) };
        Ok(Topic(NonNull::new(topic).context("the topic's name or settings are not valid")?, PhantomData))
    }

    /// The partition, of `count`, that Java's client would choose for `key`.
    pub(super) fn partition_of(&self, key: &str, count: usize) -> usize {
        let (topic, start) = (self.0.as_ptr(), key.as_ptr().cast());
        // SAFETY: it only hashes the key, and ignores the last two.
        unsafe {
            native::rd_kafka_msg_partitioner_murmur2(topic, start, key.len(), count as i32, null_mut(), null_mut())
                as usize
        }
    }

    /// Queues copies of `messages`, each a key and a value, and says how many: those after find the queue full.
    pub(super) fn queue(&self, partition: i32, messages: &[(impl AsRef<str>, &str)]) -> Result<usize, KafkaError> {
        let mut batch: Vec<_> = messages.iter().map(|(key, value)| message(key.as_ref(), value)).collect();
        let (topic, count) = (self.0.as_ptr(), batch.len().try_into().expect("a transaction is not that large"));
        // SAFETY: the keys and values outlive the call, which only reads them, to copy them.
        unsafe {
            native::rd_kafka_produce_batch(topic, partition, native::RD_KAFKA_MSG_F_COPY, batch.as_mut_ptr(), count)
        };
        use rd_kafka_resp_err_t::{RD_KAFKA_RESP_ERR__QUEUE_FULL as FULL, RD_KAFKA_RESP_ERR_NO_ERROR as QUEUED};
        match batch.iter().map(|message| message.err).enumerate().find(|(_, error)| *error != QUEUED) {
            None => Ok(batch.len()),
            Some((queued, FULL)) => Ok(queued),
            Some((_, error)) => Err(KafkaError::MessageProduction(error.into())),
        }
    }
}

impl Drop for Topic<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the one release of the handle, and its client is still alive.
        unsafe { native::rd_kafka_topic_destroy(self.0.as_ptr()) }
    }
}

fn message(key: &str, value: &str) -> rd_kafka_message_t {
    rd_kafka_message_t {
        err: rd_kafka_resp_err_t::RD_KAFKA_RESP_ERR_NO_ERROR,
        rkt: null_mut(),
        partition: BY_KEY,
        payload: value.as_ptr().cast_mut().cast(),
        len: value.len(),
        key: key.as_ptr().cast_mut().cast(),
        key_len: key.len(),
        offset: 0,
        _private: null_mut(),
    }
}

/// The offset after a partition's last message, committed or not, as its latest fetch gave it.
pub(super) fn last_known_end(consumer: &Consumer, topic: &str, partition: i32) -> Result<i64> {
    let (client, topic, mut low, mut high) = (consumer.client().native_ptr(), CString::new(topic)?, 0, 0);
    // SAFETY: the client is alive, and it writes two numbers or, for a partition that it does not know, none.
    unsafe { native::rd_kafka_get_watermark_offsets(client, topic.as_ptr(), partition, &mut low, &mut high) };
    Ok(high)
}

"""The transport overrides private names. An override of a name that has moved does nothing."""

import inspect

import faust
import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.consumer.fetcher import Fetcher, FetchResult, PartitionRecords
from aiokafka.consumer.subscription_state import TopicPartitionState
from aiokafka.producer.message_accumulator import BatchBuilder
from faust.transport import consumer
from faust.transport.drivers import aiokafka as driver
from hypothesis import given
from hypothesis import strategies as st
from kafka.partitioner import murmur2

from earlyrisk.stream.kafka import transport
from earlyrisk.stream.kafka.routing import partitions_of


@pytest.mark.parametrize(
    ("ours", "theirs", "names"),
    [
        (transport._Thread, driver.AIOKafkaConsumerThread, "__post_init__ _create_worker_consumer"),
        (
            transport.BatchConsumer,
            driver.Consumer,
            "_new_consumer_thread getmany on_buffer_full seek_to_committed "
            "_filter_tps_with_pending_acks verify_all_partitions_active",
        ),
        (transport.BatchApp, faust.App, "_new_transport _create_directories"),
    ],
)
def test_overridden_methods_exist(ours, theirs, names):
    for name in names.split():
        own, original = (inspect.signature(getattr(each, name)) for each in (ours, theirs))
        assert name in vars(ours)
        assert list(own.parameters) == list(original.parameters)


@pytest.mark.parametrize(
    ("owner", "names"),
    [
        (consumer.Consumer, "_read_offset _acked _acked_index"),
        (AIOKafkaConsumer, "_subscription _coordinator _fetcher _client"),
        (Fetcher, "_records"),
        (FetchResult, "_partition_records"),
        (PartitionRecords, "next_fetch_offset _aborted_transactions _records_iterator"),
        (AIOKafkaProducer, "_sender"),
        (BatchBuilder, "_builder _relative_offset"),
        (TopicPartitionState, "lso"),
    ],
)
def test_used_attributes_exist(owner, names):
    for name in names.split():
        assert f"self.{name} =" in inspect.getsource(owner.__init__)


@given(st.lists(st.text(min_size=1)), st.integers(1, 100))
def test_users_go_where_kafkas_own_partitioner_puts_them(user_ids, count):
    expected = [(murmur2(user_id.encode()) & 0x7FFFFFFF) % count for user_id in user_ids]
    assert partitions_of(user_ids, count).tolist() == expected

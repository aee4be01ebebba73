"""What other people's producers and servers do must neither stop a worker nor go unsaid."""

import asyncio
import json
import resource
import time

import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import KafkaError

from earlyrisk.events import encode
from earlyrisk.state.redis_client import connect
from scripts.deployment import Deployment, wait_until
from tests.faults.forked import forked_worker
from tests.live.rig import (
    control,
    create_topic,
    diagnosis,
    posts,
    producer_for,
    settle,
    sizes,
    story,
    wait_for_problem,
)
from tests.made_up import SAD


def open_transaction(live, topic, key, value):
    producer = producer_for(live, transactional_id=f"{live.settings.namespace}-importer")
    producer.init_transactions()
    producer.begin_transaction()
    producer.produce(live.settings.topic(topic), value, key)
    assert producer.flush(30) == 0
    return producer


def test_an_open_transaction_is_named_and_waited_out(small):
    worker = forked_worker(small, "--stall-seconds", 5, _STALE_SECONDS=3).wait()
    settle(small, *posts("u", range(5)))
    producer = open_transaction(small, "posts", "u", encode(posts("u", [5])[0]))
    small.publish([control("opt_out", "u", 6)])

    wait_for_problem(worker, "-importer') holds back")
    assert worker.metric("lag") == 2
    assert "problem lag: an open transaction of producer" in diagnosis(small, 0)
    wait_until(lambda: worker.metric("open_transaction_seconds") > 9)
    assert worker.log.read_text().count("an open transaction") == 1

    producer.commit_transaction()
    small.drain()
    assert (sizes(small), story(small, "u")[-1]) == ({}, "opted_out")
    assert worker.wait().metric("open_transaction_seconds") == 0


def test_compressed_spam_takes_little_memory(small):
    """600 MB in batches of 200 MB, half of it forwarded. The spam benchmark has all in `text`."""
    worker = forked_worker(small).wait()
    settle(small, *posts("early", range(5)))
    before = worker.peak_megabytes()
    batches = {"batch_size": 200 << 20, "message_max_bytes": 200 << 20, "linger_ms": 5000}
    producer = producer_for(small, compression_type="zstd", **batches)
    for n in range(1200):
        fields = {"post_id": n, "user_id": n % 20, "created_at": 1.6e9, "text": ""}
        value = encode(fields | {"more": "spam " * 100_000})
        producer.produce(small.settings.topic("posts"), value, partition=0)
    assert producer.flush(60) == 0
    settle(small, *posts("neighbour", range(5)))
    assert sum(sizes(small).values()) == 1210
    assert worker.peak_megabytes() - before < 150


def test_many_partitions_fit_a_limit_on_address_space(live):
    worker = forked_worker(live, "--partitions", 24)
    resource.prlimit(worker.process.pid, resource.RLIMIT_AS, (4 << 30, 4 << 30))
    worker.wait()
    live.publish(post for user in range(200) for post in posts(user, range(2)))
    wait_until(lambda: worker.process.poll() or worker.metric("posts_total") == 400)
    assert worker.process.poll() is None, worker.log.read_text()


def test_with_redis_full_alerts_and_erasures_go_on(tmp_path, kafka, own_redis, toy_model_file):
    with Deployment(tmp_path, kafka.address, own_redis.url, toy_model_file) as live:
        worker = forked_worker(live, "--partitions", 1, "--stall-seconds", 5, _STALE_SECONDS=6)
        worker.wait()
        settle(live, *posts("leaver", [day / 10 for day in range(200)]), *posts("stayer", [0]))
        (client := connect(live.settings)).config_set("maxmemory", 1)

        live.publish([control("opt_out", "leaver", 21), *posts("stayer", range(1, 5))])
        wait_until(lambda: b"leaver" not in live.redis_bytes())
        live.publish(posts("later", range(5)))
        wait_until(lambda: story(live, "later"))
        wait_for_problem(worker, "not making progress: Redis is out of memory")
        assert worker.metric("reopened_total") == 1

        client.config_set("maxmemory", 0)
        live.drain()
        assert sizes(live) == {"stayer": 5, "later": 5}
        assert story(live, "leaver")[-1] == "opted_out"
        assert [story(live, user).count("raised") for user in ("stayer", "later")] == [1, 1]


def test_with_the_cache_full_too_posts_wait_in_kafka(tmp_path, kafka, own_redis, toy_model_file):
    with Deployment(tmp_path, kafka.address, own_redis.url, toy_model_file) as live:
        worker = forked_worker(live, "--partitions", 1, "--cache-mb", 0).wait()
        (client := connect(live.settings)).config_set("maxmemory", 1)
        live.publish(posts("first", range(5)))
        wait_until(lambda: worker.metric("errors_total", server="redis") >= 2)
        live.publish(posts("second", range(5)))
        wait_until(lambda: worker.metric("lag") == 5)
        client.config_set("maxmemory", 0)
        live.drain()
        assert (sizes(live), worker.metric("reopened_total")) == ({"first": 5, "second": 5}, 0)
        assert worker.metric("raised_lately") == pytest.approx(2, abs=0.01)
        assert worker.metric("last_raised_timestamp_seconds") == pytest.approx(time.time(), abs=60)


def test_a_ledger_with_an_emptied_marker_is_read(small):
    """The broker's own cleaner empties it, and aiokafka's own reading is the witness."""
    eager = {"segment.ms": "50", "delete.retention.ms": "1", "min.cleanable.dirty.ratio": "0"}
    create_topic(small, "ledger", 2, eager | {"cleanup.policy": "compact"})
    abandoned = open_transaction(small, "ledger", "u", b"never committed")
    producer_for(small, transactional_id=f"{small.settings.namespace}-importer").init_transactions()
    producer, topic = producer_for(small), small.settings.topic("ledger")

    async def read_with_aiokafka():
        options = {"isolation_level": "read_committed", "auto_offset_reset": "earliest"}
        async with AIOKafkaConsumer(bootstrap_servers=small.settings.kafka, **options) as consumer:
            consumer.assign([TopicPartition(topic, number) for number in range(2)])
            await consumer.getmany(timeout_ms=300)

    def is_emptied():
        producer.produce(topic, None, "u")  # the cleaner leaves the newest segment alone
        producer.flush()
        try:
            asyncio.run(read_with_aiokafka())
        except KafkaError as error:
            return "did not contain any records" in str(error)

    wait_until(is_emptied, 60)
    del abandoned
    worker = forked_worker(small).wait()
    assert worker.metric("errors_total") == 0
    settle(small, *posts("u", range(5)))
    assert story(small, "u")[0] == "raised"


def test_a_databases_rows_reach_the_window(small):
    worker, producer = forked_worker(small), producer_for(small)
    rows = [
        {"post_id": n, "user_id": 42, "created_at": time.time_ns() // 1000, "text": SAD}
        for n in range(3)
    ]
    changes = [(row["post_id"], {"op": "c", "after": row}) for row in rows]
    changes += [(0, {"op": "d", "before": rows[0]}), (0, None), (1, None)]
    for key, change in changes:
        value = change and json.dumps({"schema": {}, "payload": change})
        producer.produce(small.settings.topic("posts"), value, json.dumps({"post_id": key}))
    assert producer.flush(30) == 0
    wait_until(lambda: worker.metric("posts_total") == len(changes))
    small.drain()
    assert sizes(small) == {"42": 2}
    (rejection,) = small.read("rejected")
    assert "tombstone names no post" in rejection["reason"]

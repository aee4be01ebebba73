"""The worker away from a backlog: latency, idle cost, memory, and time to take over.

python -m bench.speed.limits [--model FILE]
"""

import argparse
import json
import threading
import time
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import psutil
import redis
from confluent_kafka import Consumer, Producer, TopicPartition

from bench.inputs.workloads import TWEETS
from bench.speed.contenders import Contender, Earlyrisk
from bench.speed.throughput import Bench, backlog, open_bench
from earlyrisk.events import encode
from earlyrisk.models.bundle import load_model
from earlyrisk.training.replay import with_policy
from scripts.deployment import wait_until

RATES, SECONDS = (10_000, 1000, 100), 30


def trickle(worker: Contender, first: int, rate: int, seconds: int) -> np.ndarray:
    """Milliseconds from each triggering post's hand-over to its alert at a committed reader."""
    settings, posts = worker.live.settings, worker.workload.posts_from(first, rate * seconds)
    brokers = {"bootstrap.servers": settings.kafka}
    records = [(encode(post), post.user_id) for post in posts]
    producer = Producer(brokers | {"partitioner": "murmur2_random", "linger.ms": 5})
    consumer = Consumer(brokers | {"group.id": "latency", "isolation.level": "read_committed"})
    consumer.assign([TopicPartition(settings.topic("alerts"), number, -1) for number in range(6)])
    producer.list_topics(settings.topic("posts"))
    consumer.poll(2)
    sent, received = [], []

    def listen() -> None:
        while time.monotonic() < start + seconds + 3:
            if message := consumer.poll(0.5):
                received.append((time.monotonic(), message.value()))

    start, topic = time.monotonic(), settings.topic("posts")
    (listener := threading.Thread(target=listen)).start()
    while len(sent) < len(records):
        now = time.monotonic()
        for value, key in records[len(sent) : int((now - start) * rate)]:
            producer.produce(topic, value, key)
            sent.append(now)
        producer.poll(0)
        time.sleep(0.005)
    producer.flush()
    listener.join()
    consumer.close()
    sent_at = {(post.user_id, post.created_at): at for post, at in zip(posts, sent, strict=True)}
    alerts = ((at, json.loads(value)) for at, value in received)
    delays = (at - sent_at[a["user_id"], datetime.fromisoformat(a["at"])] for at, a in alerts)
    return 1000 * np.fromiter(delays, float)


def latency_and_idle(bench: Bench) -> None:
    low = (0.55,) * 4  # or these made-up users would raise too few alerts to time
    model = with_policy(load_model(bench.model), thresholds=low, thresholds_without_network=low)
    bench = bench._replace(model=bench.folder / "eager.model")
    model.save(bench.model)
    with bench.running(Earlyrisk, TWEETS) as worker:
        backlog(bench, worker, 0, 200_000)  # warms the broker and the worker
        first = 200_000
        for rate in RATES:
            before = worker.cpu_seconds()
            delays = trickle(worker, first, rate, SECONDS)
            load, first = (worker.cpu_seconds() - before) / SECONDS, first + rate * SECONDS
            middle, tail = np.percentile(delays, [50, 99]) if len(delays) else (np.nan, np.nan)
            print(
                f"At {rate:,} posts/s: post to alert p50 {middle:.0f} ms, p99 {tail:.0f} ms", end=""
            )
            print(f" over {len(delays):,} alerts; the worker uses {load:.0%} of a core", flush=True)
        time.sleep(3)
        before = worker.cpu_seconds()
        time.sleep(SECONDS)
        print(f"Idle: {(worker.cpu_seconds() - before) / SECONDS:.1%} of a core", flush=True)


def redis_memory(bench: Bench) -> None:
    client = redis.from_url(bench.redis.url)
    for window, users in ((1, 50_000), (20, 50_000), (1000, 1000)):
        with bench.running(Earlyrisk, replace(TWEETS, window=window, users=users)) as worker:
            keys = [key for store in worker.live.stores() for key in store.keys]
            used = sum(client.memory_usage(key, 0) for key in keys) / users
            ids = sum(len(post.post_id) for post in worker.workload.full_window(0))
        allowed = 600 + 100 * window + ids
        print(f"Redis, {window:,} posts a window: {used:,.0f} B a user, of {allowed:,} allowed")


def a_million_users(bench: Bench) -> None:
    with bench.running(Earlyrisk, replace(TWEETS, users=1_000_000)) as worker:
        for first in (0, 1_000_000):
            backlog(bench, worker, first, 1_000_000)
        old = worker.live.workers[0]
        peak = old.peak_megabytes()
        psutil.Process(old.process.pid).terminate()
        old.process.wait()
        worker.stage(worker.workload.posts_from(2_000_000, 10_000)).commit_transaction()
        new = worker.live.worker()
        wait_until(lambda: "taking over" in new.get("/readyz")[1] or new.is_up())
        given = time.monotonic()
        wait_until(lambda: new.metric("posts_total"))
        print(f"A million users: the worker peaks at {peak:,.0f} MB;", end=" ")
        print(f"a new one has committed posts {time.monotonic() - given:.1f} s after joining")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="in place of one trained with every part on")
    with open_bench(parser.parse_args().model) as servers:
        for measure in (latency_and_idle, redis_memory, a_million_users):
            measure(servers)

"""The batched script: confluent-kafka, scikit-learn on a batch at a time, MGET and MSET."""

import gc
import os
import sys
from pathlib import Path

import redis
from confluent_kafka import Consumer, Producer

from bench.peers.two_step import TwoStep, Window, decode_post, decode_window, encode_window

BATCH = 5000


def main(training: Path) -> None:
    model, namespace = TwoStep(training), os.environ["EARLYRISK_NAMESPACE"]
    store = redis.from_url(os.environ["EARLYRISK_REDIS"])
    brokers = {"bootstrap.servers": os.environ["EARLYRISK_KAFKA"]}
    group = {"group.id": namespace, "auto.offset.reset": "earliest", "enable.auto.commit": False}
    consumer, producer = (
        Consumer(brokers | group | {"fetch.queue.backoff.ms": 10}),
        Producer(brokers),
    )
    consumer.subscribe([f"{namespace}.posts"], on_assign=lambda *_: print(0, flush=True))
    gc.freeze()
    gc.set_threshold(100_000)
    while True:
        if not (messages := consumer.consume(BATCH, 0.1)):
            continue
        posts = [decode_post(message.value()) for message in messages]
        users = list({post.user_id for post in posts})
        keys = [f"{namespace}:{user}" for user in users]
        stored = (decode_window(value) if value else Window() for value in store.mget(keys))
        windows = dict(zip(users, stored, strict=True))
        for user, alert in model.judge(posts, windows):
            producer.produce(f"{namespace}.alerts", alert, user)
        producer.flush()
        store.mset(dict(zip(keys, map(encode_window, windows.values()), strict=True)))
        consumer.commit()
        print(len(posts), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

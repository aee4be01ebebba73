"""Publishes traffic at a steady rate through every fault, with a client that is not ours."""

import math
import random
import threading
import time

from confluent_kafka import Producer

from earlyrisk.events import encode
from tests.faults.traffic import is_keyed

_TICK_SECONDS = 0.2
_TRICKLE = 20  # events in a tick, once the quota is used up


class Feeder(threading.Thread):
    def __init__(self, settings, traffic, per_second, partitions):
        super().__init__(daemon=True)
        self.traffic, self.invalid, self._errors = traffic, 0, []
        self._topic, self._partitions = settings.topic("posts"), partitions
        self.quota = math.inf  # of posts, so that a slow machine does not get more of them
        self._per_tick = round(per_second * _TICK_SECONDS)
        self._random, self._stopping = random.Random(0), threading.Event()
        self._producer = Producer(
            {
                "bootstrap.servers": settings.kafka,
                "enable.idempotence": True,
                "message.timeout.ms": 0,
                "partitioner": "murmur2",
                "queue.buffering.max.messages": 0,
                "reconnect.backoff.max.ms": 500,
                "delivery.report.only.error": True,
                "on_delivery": lambda error, _: self._errors.append(error),
                "log_level": 0,
            }
        )

    def run(self):
        due = time.monotonic()
        while not self._stopping.wait((due := due + _TICK_SECONDS) - time.monotonic()):
            self._tick(self._per_tick if self.traffic.posts < self.quota else _TRICKLE)

    def stop(self):
        self._stopping.set()
        self.join()

    def finish(self, posts=0):
        """Return once the brokers have everything, and at least this many posts."""
        self.stop()
        while self.traffic.posts < posts:
            self._tick(self._per_tick)
        assert (self._producer.flush(120), self._errors) == (0, [])

    def _tick(self, events):
        for event in self.traffic.more(events):
            if is_keyed(event.user_id):
                self._producer.produce(self._topic, encode(event), event.user_id)
            else:
                self._anywhere(encode(event))
        self._anywhere(b"not an event")
        self.invalid += 1

    def _anywhere(self, value):
        partition = self._random.randrange(self._partitions)
        self._producer.produce(self._topic, value, partition=partition)

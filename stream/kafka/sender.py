"""Sending many records at once, without a future for each."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from itertools import islice
from typing import Any

import numpy as np
from aiokafka import AIOKafkaProducer
from aiokafka.producer.message_accumulator import BatchBuilder

from earlyrisk.errors import InputError, KafkaUnavailableError
from earlyrisk.settings import Settings
from earlyrisk.stream.kafka.clients import client_options, close_briefly, kafka_errors
from earlyrisk.stream.kafka.routing import partitions_of

_BATCH_BYTES = 900_000
_CAUTIOUS_BYTES = 60_000  # for a topic whose limit is not known
_FRAMING_BYTES = 100  # of a batch with one record
TIMEOUT_SECONDS = 20
_NO_HEADERS: list[Any] = []


class Outbox:
    """Records by topic and partition, each list in the order that it is to be written."""

    def __init__(self) -> None:
        self.queues: dict[tuple[str, int], list[tuple[bytes | None, bytes | None]]]
        self.queues = defaultdict(list)

    def add(self, topic: str, partition: int, key: bytes | None, value: bytes | None) -> None:
        self.queues[topic, partition].append((key, value))

    def add_by_user(
        self, topic: str, partitions: int, user_ids: Sequence[str], values: Sequence[bytes]
    ) -> None:
        homes = partitions_of(user_ids, partitions)
        records = list(zip(map(str.encode, user_ids), values, strict=True))
        for home in np.bincount(homes).nonzero()[0].tolist():
            chosen = np.flatnonzero(homes == home).tolist()
            self.queues[topic, home].extend(map(records.__getitem__, chosen))


class _Batch(BatchBuilder):  # type: ignore[misc]
    def fill(self, records: Iterable[tuple[bytes | None, bytes | None]], timestamp: int) -> int:
        """Take as many as fit, and at least one. It takes half as long as `append` for each."""
        append, count = self._builder.append, 0
        for key, value in records:
            if append(count, timestamp, key, value, _NO_HEADERS) is None:
                break
            count += 1
        self._relative_offset = count
        return count


class Sender:
    """With a transactional id, `start` fences every earlier holder of that id."""

    def __init__(self, settings: Settings, transactional_id: str | None = None) -> None:
        self.limits: Mapping[str, int] = {}  # from `Topics.batch_limits`
        self._transactional = transactional_id is not None
        self._producer = AIOKafkaProducer(
            **client_options(settings),
            enable_idempotence=True,
            transactional_id=transactional_id,
            transaction_timeout_ms=TIMEOUT_SECONDS * 1000,
            request_timeout_ms=TIMEOUT_SECONDS * 1000,
            retry_backoff_ms=20,
        )

    async def start(self) -> None:
        async with self._waiting_for(
            "begin a transaction",
            "enough brokers are up for transaction.state.log.replication.factor and .min.isr",
        ):
            await self._producer.start()

    def fits(self, topic: str, size: int) -> bool:
        """Whether a record with this many bytes of key and value can be sent."""
        return topic not in self.limits or size + _FRAMING_BYTES <= self.limits[topic]

    async def send(self, outbox: Outbox) -> dict[tuple[str, int], int]:
        """Return once the brokers have it all, with the offset of each queue's last batch.

        After an error a transaction may or may not have committed: read the ledger to know.
        """
        batches = {place: self._batches(place[0], q) for place, q in outbox.queues.items()}
        async with self._waiting_for(
            "take a write", "every partition has a leader, and min.insync.replicas in sync"
        ):
            if self._transactional:
                await self._producer.begin_transaction()
            offsets = await asyncio.gather(*(self._send(*p, own) for p, own in batches.items()))
            if self._transactional:
                await self._producer.commit_transaction()
        return dict(zip(outbox.queues, offsets, strict=True))

    async def close(self) -> None:
        # aiokafka's stop() waits for unsent records, which may be for ever.
        with suppress(Exception):
            async with asyncio.timeout(0.5):
                await self._producer.stop()
        if (task := self._producer._sender.sender_task) is not None:
            task.cancel()
        await close_briefly(self._producer.client.close())

    @asynccontextmanager
    async def _waiting_for(self, action: str, condition: str) -> AsyncIterator[None]:
        """aiokafka retries such refusals for ever, and tells nobody of them."""
        with kafka_errors():
            try:
                async with asyncio.timeout(TIMEOUT_SECONDS):
                    yield
            except TimeoutError:
                if not self._producer.client.cluster.brokers():
                    raise
                raise KafkaUnavailableError(
                    f"Kafka did not {action} in {TIMEOUT_SECONDS} s; check that {condition}"
                ) from None

    def _batches(self, topic: str, queue: list[Any]) -> list[Any]:
        now = int(time.time() * 1000)
        batches: list[Any] = []
        size = min(_BATCH_BYTES, self.limits.get(topic, _CAUTIOUS_BYTES))
        start = 0
        while start < len(queue):
            if not self.fits(topic, needed := sum(map(len, filter(None, queue[start])))):
                raise InputError(
                    f"a record of {needed:,} bytes does not fit {topic}, whose "
                    f"max.message.bytes is {self.limits[topic]:,}; raise that to 1048588"
                )
            batches.append(_Batch(size, 0, is_transactional=self._transactional))
            start += batches[-1].fill(islice(queue, start, None), now)
        return batches

    async def _send(self, topic: str, partition: int, batches: list[Any]) -> int:
        written = None
        for batch in batches:
            written = await (await self._producer.send_batch(batch, topic, partition=partition))
        return int(written.offset) if written else -1


@asynccontextmanager
async def open_sender(
    settings: Settings, transactional_id: str | None = None
) -> AsyncIterator[Sender]:
    sender = Sender(settings, transactional_id)
    try:
        await sender.start()
        yield sender
    finally:
        await sender.close()

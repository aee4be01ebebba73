"""Sending many records at once, without a future for each."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

import numpy as np
from aiokafka import AIOKafkaProducer

from earlyrisk.settings import Settings
from earlyrisk.stream.kafka.clients import client_options, close_briefly, kafka_errors
from earlyrisk.stream.kafka.routing import partitions_of

_BATCH_BYTES = 900_000  # under the broker's default limit
TIMEOUT_SECONDS = 20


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
        for home in np.unique(homes).tolist():
            chosen = np.flatnonzero(homes == home).tolist()
            self.queues[topic, home].extend(map(records.__getitem__, chosen))


class Sender:
    """With a transactional id, `start` fences every earlier holder of that id."""

    def __init__(self, settings: Settings, transactional_id: str | None = None) -> None:
        self._transactional = transactional_id is not None
        self._producer = AIOKafkaProducer(
            **client_options(settings),
            enable_idempotence=True,
            transactional_id=transactional_id,
            transaction_timeout_ms=TIMEOUT_SECONDS * 1000,
            request_timeout_ms=TIMEOUT_SECONDS * 1000,
            max_batch_size=_BATCH_BYTES,
            retry_backoff_ms=20,
        )

    async def start(self) -> None:
        with kafka_errors():
            async with asyncio.timeout(TIMEOUT_SECONDS):
                await self._producer.start()

    async def send(self, outbox: Outbox) -> dict[tuple[str, int], int]:
        """Return once the brokers have it all, with the offset of each queue's last batch.

        After an error a transaction may or may not have committed: read the ledger to know.
        """
        with kafka_errors():
            async with asyncio.timeout(TIMEOUT_SECONDS):
                if self._transactional:
                    await self._producer.begin_transaction()
                sends = (self._send(*place, queue) for place, queue in outbox.queues.items())
                offsets = await asyncio.gather(*sends)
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

    async def _send(self, topic: str, partition: int, queue: list[Any]) -> int:
        now = int(time.time() * 1000)
        batches = [self._producer.create_batch()]
        append = batches[-1].append
        for key, value in queue:
            if append(timestamp=now, key=key, value=value) is None:
                batches.append(self._producer.create_batch())
                append = batches[-1].append
                append(timestamp=now, key=key, value=value)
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

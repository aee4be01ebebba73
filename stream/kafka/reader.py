"""Committed records of a few partitions, read outside any consumer group."""

import asyncio
from collections.abc import AsyncIterator
from itertools import chain

from aiokafka import AIOKafkaConsumer, TopicPartition

from earlyrisk.settings import Settings
from earlyrisk.stream.kafka.clients import client_options, close_briefly, kafka_errors
from earlyrisk.stream.kafka.fetches import Fetches
from earlyrisk.stream.kafka.records import Record
from earlyrisk.stream.kafka.sender import TIMEOUT_SECONDS


async def read_committed(
    settings: Settings,
    places: list[TopicPartition],
    from_start: bool = True,
    follow: bool = False,
    at_least_until: int = 0,
) -> AsyncIterator[list[Record]]:
    """Up to the present end, unless `follow`, which also waits out any outage."""
    wait_ms = 500 if follow else 20
    consumer = AIOKafkaConsumer(
        **client_options(settings),
        isolation_level="read_committed",
        auto_offset_reset="earliest" if from_start else "latest",
        enable_auto_commit=False,
        fetch_max_wait_ms=wait_ms,
    )

    async def more(ends: dict[TopicPartition, int]) -> list[Record]:
        for place, end in ends.items():
            while follow or await consumer.position(place) < max(end, at_least_until):
                found = await fetches.take(places, wait_ms / 1000)
                if records := list(chain.from_iterable(found.values())):
                    return records
        return []

    with kafka_errors():
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                await consumer.start()
                fetches = Fetches(consumer)
                consumer.assign(places)
                ends = await consumer.end_offsets(places)
            while found := await asyncio.wait_for(more(ends), None if follow else TIMEOUT_SECONDS):
                yield found
        finally:
            await close_briefly(consumer.stop())

"""Reading a topic from given offsets, for callers that are threads rather than coroutines."""

import asyncio
import time
from collections.abc import Awaitable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from aiokafka import AIOKafkaConsumer, TopicPartition

from earlyrisk.homes.home import POLL_SECONDS
from earlyrisk.settings import Settings
from earlyrisk.stream.kafka.clients import client_options, close_briefly, kafka_errors
from earlyrisk.stream.kafka.fetches import Fetches
from earlyrisk.stream.kafka.records import Records
from earlyrisk.stream.kafka.sender import TIMEOUT_SECONDS

_FETCH_BYTES = 1 << 16  # a broker sends a whole batch, however large
_Result = TypeVar("_Result")


def read_from(
    settings: Settings, name: str, starts: dict[int, int], follow: bool = True
) -> Iterator[dict[int, Records]]:
    """Committed records by partition, from these offsets on. While following, there may be none."""
    places = [TopicPartition(settings.topic(name), number) for number in starts]
    wait = POLL_SECONDS if follow else 0.02
    with _reader(settings, places, fetch_max_wait_ms=int(1000 * wait)) as reader:
        ends, heard_at = reader.run(reader.consumer.end_offsets(places)), time.monotonic()
        for place in places:
            reader.consumer.seek(place, starts[place.partition])
        while follow or any(reader.position(place) < ends[place] for place in places):
            if found := reader.take(places, wait):
                heard_at = time.monotonic()
            elif time.monotonic() - heard_at > TIMEOUT_SECONDS:
                reader.run(reader.consumer.end_offsets(places))  # a fetch never tells of an outage
                heard_at = time.monotonic()
            yield {place.partition: records for place, records in found.items() if records}


def fetch(settings: Settings, partition: int, offsets: Sequence[int]) -> dict[int, bytes]:
    """The records of the posts topic at these offsets, but those that retention has removed."""
    place, wanted = TopicPartition(settings.topic("posts"), partition), set(offsets)
    found: dict[int, bytes] = {}
    if not wanted:
        return found
    options = {"fetch_max_wait_ms": 1, "max_partition_fetch_bytes": _FETCH_BYTES}
    with _reader(settings, [place], **options) as reader:
        passed = reader.run(reader.consumer.beginning_offsets([place]))[place]
        for offset in sorted(wanted):
            if offset >= passed:
                reader.consumer.seek(place, offset)
                if not (records := reader.take([place], TIMEOUT_SECONDS / 2).get(place)):
                    raise TimeoutError
                found |= {each.offset: each.value for each in records if each.offset in wanted}
                passed = records[-1].offset + 1
    return found


class _Reader:
    """A consumer outside any group, whose loop runs only during a call."""

    def __init__(self, runner: asyncio.Runner) -> None:
        self._runner = runner

    async def start(self, places: list[TopicPartition], options: dict[str, Any]) -> None:
        self.consumer = AIOKafkaConsumer(
            isolation_level="read_committed",
            auto_offset_reset="earliest",
            enable_auto_commit=False,
            **options,
        )
        await self.consumer.start()
        self._fetches = Fetches(self.consumer)
        self.consumer.assign(places)

    def run(self, call: Awaitable[_Result]) -> _Result:
        return self._runner.run(asyncio.wait_for(call, TIMEOUT_SECONDS))

    def position(self, place: TopicPartition) -> int:
        return int(self.run(self.consumer.position(place)))

    def take(self, places: list[TopicPartition], seconds: float) -> dict[Any, Records]:
        return self.run(self._fetches.take(places, seconds))


@contextmanager
def _reader(settings: Settings, places: list[TopicPartition], **options: int) -> Iterator[_Reader]:
    options = client_options(settings) | options
    with asyncio.Runner() as runner, kafka_errors():
        reader = _Reader(runner)
        try:
            reader.run(reader.start(places, options))
            yield reader
        finally:
            runner.run(close_briefly(reader.consumer.stop()))

"""Has an aiokafka consumer hand over pieces of many records, in place of single ones.

It overrides private names of aiokafka; tests/live/test_transport.py fails when one moves.
"""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

from aiokafka import TopicPartition
from aiokafka.consumer.fetcher import FetchResult
from aiokafka.protocol.fetch import FetchRequest

from earlyrisk.errors import StateError
from earlyrisk.stream.kafka.batches import PIECE_BYTES, pieces_of
from earlyrisk.stream.kafka.records import Records, joined

_PIECES_AT_ONCE = 8


class _Unread:
    """In place of aiokafka's PartitionRecords."""

    def __init__(self, place: TopicPartition, data: bytes, theirs: Any) -> None:
        self.next_fetch_offset = theirs.next_fetch_offset
        theirs._records_iterator = None  # a cycle, which would keep the bytes until a collection
        self._place = place
        self._pieces = pieces_of(data, self.next_fetch_offset, theirs._aborted_transactions)

    def __iter__(self) -> Iterator[Records]:
        try:
            for piece in self._pieces:
                self.next_fetch_offset = piece.end
                yield piece.records
        except StateError as error:
            raise StateError(f"in {self._place.topic}-{self._place.partition}, {error}") from None


class Fetches(OrderedDict[TopicPartition, Any]):
    """What a started consumer has fetched, by partition. Read it only with `take`.

    Once it has caught up, it asks a broker for more only after `linger_seconds`.
    """

    def __init__(self, consumer: Any, linger_seconds: float = 0) -> None:
        super().__init__()
        self._consumer, self._linger_seconds = consumer, linger_seconds
        self._data: dict[TopicPartition, bytes] = {}
        self._due: dict[int, float] = {}  # by broker
        self._send, consumer._client.send = consumer._client.send, self._send_and_keep
        consumer._fetcher._records = self

    async def take(
        self, places: list[TopicPartition], seconds: float
    ) -> dict[TopicPartition, Records]:
        """A few megabytes of records at most, waiting up to `seconds` for the first."""
        found = await self._consumer.getmany(
            *places, timeout_ms=1000 * seconds, max_records=_PIECES_AT_ONCE
        )
        for place in found.keys() & self.keys():
            self.move_to_end(place)  # so that a flooded partition does not starve the others
        return {place: joined(pieces) for place, pieces in found.items()}

    def __setitem__(self, place: TopicPartition, result: Any) -> None:
        if isinstance(result, FetchResult):
            data = self._data.pop(place)
            result._partition_records = _Unread(place, data, result._partition_records)
        super().__setitem__(place, result)

    async def _send_and_keep(self, broker: int, request: Any, **options: Any) -> Any:
        """aiokafka files a fetch's results before anything else runs, but hides their bytes."""
        if not isinstance(request, FetchRequest):
            return await self._send(broker, request, **options)
        if (early := self._due.get(broker, 0) - time.monotonic()) > 0:
            await asyncio.sleep(early)
        response = await self._send(broker, request, **options)
        self._data = {
            TopicPartition(topic, part[0]): part[-1] or b""
            for topic, parts in response.topics
            for part in parts
        }
        if 0 < max(map(len, self._data.values()), default=0) < PIECE_BYTES // 2:
            self._due[broker] = time.monotonic() + self._linger_seconds
        return response

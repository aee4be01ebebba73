"""A Faust transport that delivers one event for each poll, in place of one for each record.

Faust keeps the lifecycle, the group and its rebalances; the agent says where each partition is to
be read from. This module and fetches.py override private names of Faust and aiokafka, which are
pinned exactly; tests/live/test_transport.py fails when one moves.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

import faust
import uvloop
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import KafkaError, OffsetOutOfRangeError
from faust.app import base
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, ConsumerMessage

from earlyrisk.errors import UnavailableError
from earlyrisk.stream.kafka.clients import kafka_errors
from earlyrisk.stream.kafka.fetches import Fetches
from earlyrisk.stream.kafka.records import Records

SESSION_SECONDS = 10
_POLL_SECONDS = 1.0
_LINGER_SECONDS = 0.04  # each batch has a fixed cost, about that of fifty posts


class Fetched(NamedTuple):
    partition: int
    start: int  # where reading began; it and `end` allow for gaps in the offsets
    end: int
    caught_up: bool
    records: Records | None


class Poll(NamedTuple):
    assigned: set[int]
    positions: dict[int, int]  # of the partitions being read, after this poll
    seeks: int  # how many requests to `follow` came before it
    fetched: list[Fetched]
    out_of_range: set[int]  # partitions whose position is no longer in the log


class _Thread(driver.AIOKafkaConsumerThread):
    """Its coroutines run on the consumer's own thread, which keeps the heartbeats going."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._positions: dict[int, int] = {}
        self._assignment: Any = None  # the one that the positions were set in
        self.watching: asyncio.Task[None] | None = None
        self._seeks = 0
        self._committing: asyncio.Task[None] | None = None

    def _create_worker_consumer(self, transport: Any) -> Any:
        app: Any = self.app
        return AIOKafkaConsumer(
            **app.client_options,
            group_id=app.conf.id,
            isolation_level="read_committed",
            enable_auto_commit=False,
            auto_offset_reset="none",
            session_timeout_ms=SESSION_SECONDS * 1000,
            heartbeat_interval_ms=1000,
            max_poll_interval_ms=2**62,  # a standby, or a shadow at its limit, never polls
            request_timeout_ms=15_000,
            fetch_max_wait_ms=500,
            metadata_max_age_ms=30_000,
        )

    async def on_start(self) -> None:
        while True:
            with suppress(UnavailableError), kafka_errors():
                await super().on_start()
                break
            await asyncio.sleep(1)
        self._fetches = Fetches(self._ensure_consumer(), _LINGER_SECONDS)
        self.watching = asyncio.create_task(self._watch_group())

    async def _watch_group(self) -> None:
        """After an error aiokafka stays out of the group until someone has taken that error."""
        while True:
            with suppress(UnavailableError), kafka_errors():
                self._ensure_consumer()._coordinator.check_errors()
            await asyncio.sleep(1)

    def _current_consumer(self) -> Any:
        """A rebalance, even amid a poll, moves aiokafka to the group's offsets: forget ours."""
        consumer = self._ensure_consumer()
        subscription = consumer._subscription.subscription
        if (assignment := subscription and subscription.assignment) is not self._assignment:
            self._assignment, self._positions = assignment, {}
        return consumer

    async def follow(self, topic: str, offsets: dict[int, int | None], done: dict[int, int]) -> int:
        consumer = self._current_consumer()
        for partition, offset in offsets.items():
            place = TopicPartition(topic, partition)
            self._positions.pop(partition, None)
            if offset is not None and place in consumer.assignment():
                consumer.seek(place, offset)
                consumer.resume(place)
                self._positions[partition] = offset
        self._seeks += bool(offsets)
        if done and (self._committing is None or self._committing.done()):
            self._committing = asyncio.create_task(self._show_progress(topic, done))
        return self._seeks

    async def _show_progress(self, topic: str, done: dict[int, int]) -> None:
        """For tools that watch the group's lag. Nothing resumes from these offsets."""
        with suppress(KafkaError):
            places = {TopicPartition(topic, number): offset for number, offset in done.items()}
            await self._ensure_consumer().commit(places)

    async def poll(self, topic: str) -> Poll:
        consumer = self._current_consumer()
        seeks, followed = self._seeks, [TopicPartition(topic, p) for p in self._positions]
        found, out_of_range = {}, set()
        consumer.pause(*consumer.assignment().difference(followed))
        with suppress(UnavailableError), kafka_errors():
            try:
                async with asyncio.timeout(2 * _POLL_SECONDS):  # or it would wait out a rebalance
                    if followed:
                        found = await self._fetches.take(followed, _POLL_SECONDS)
            except OffsetOutOfRangeError as error:
                out_of_range = {place.partition for place in error.args[0]}
        if not found:
            await asyncio.sleep(0.01 if followed else 0.1)  # an error may come back at once
        fetched, assigned = [], self._current_consumer().assignment()
        for place in assigned:
            state = self._assignment.state_value(place)
            start = self._positions.get(place.partition)
            if start is None or not state.has_valid_position:
                continue
            if state.position != start or place in found:
                span = (start, state.position, state.position >= (state.lso or 0))
                fetched.append(Fetched(place.partition, *span, found.get(place)))
                self._positions[place.partition] = state.position
        numbers = {place.partition for place in assigned}
        return Poll(numbers, dict(self._positions), seeks, fetched, out_of_range)


class BatchConsumer(driver.Consumer):
    _thread: _Thread
    _numbers = count()

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(
            self, loop=self.loop, thread_loop=uvloop.new_event_loop(), beacon=self.beacon
        )

    @property
    def _topic(self) -> str:
        app: Any = self.app
        return str(app.posts_topic)

    async def follow(self, offsets: dict[int, int | None], done: dict[int, int]) -> int:
        """Read partitions from these offsets, or not at all for None. Returns a Poll's `seeks`."""
        return int(await self._thread.call_thread(self._thread.follow, self._topic, offsets, done))

    @property
    def refusal(self) -> BaseException | None:
        """Why the group will not have this worker, if it will not."""
        watching = self._thread.watching
        return watching.exception() if watching and watching.done() else None

    async def leave(self) -> None:
        """Leave the group at once, so that the others need not wait out the session."""
        if (consumer := self._thread._consumer) is not None:
            await self._thread.call_thread(consumer._coordinator.close)

    async def getmany(self, timeout: float) -> AsyncIterator[tuple[TP, Any]]:
        if not self.flow_active:
            await self.wait(self.can_resume_flow.wait())
        poll = await self._thread.call_thread(self._thread.poll, self._topic)
        # Faust may drop an event at a rebalance; the agent then sees a gap, and seeks again.
        if self.flow_active and poll.assigned:
            tp = TP(self._topic, min(poll.assigned))
            self._read_offset[tp] = None  # turns off Faust's own tracking of gaps
            generation = self.app.consumer_generation_id
            number = next(self._numbers)
            yield (
                tp,
                ConsumerMessage(
                    *tp, number, 0.0, 0, None, None, poll, None, 0, 0, tp, generation_id=generation
                ),
            )

    def on_buffer_full(self, tp: TP) -> None:
        """The blocking put is the back-pressure. Faust's pause would sleep a second at a time."""

    async def seek_to_committed(self) -> dict[TP, int]:
        """The agent says where to read from."""
        return {}

    def _filter_tps_with_pending_acks(self, topics: Any = None) -> Any:
        """Faust commits nothing: an acknowledged event may still have failed."""
        self._acked.clear()
        self._acked_index.clear()
        return []

    async def verify_all_partitions_active(self) -> None:
        """The worker's own watchdog does this."""


class _Transport(driver.Transport):
    Consumer = BatchConsumer


class Untouched(faust.Schema[Any, Any]):
    """Hands the agent the Poll as it is."""

    def loads_key(self, app: Any, message: Any, **options: Any) -> None:
        return None

    def loads_value(self, app: Any, message: Any, **options: Any) -> Any:
        return message.value


class BatchApp(faust.App):
    class BootStrategy(base.BootStrategy):
        enable_kafka_producer = False

    def __init__(self, group: str, posts_topic: str, client_options: dict[str, Any]) -> None:
        self.posts_topic, self.client_options = posts_topic, client_options
        super().__init__(
            group,
            stream_buffer_maxsize=1,
            stream_wait_empty=False,
            web_enabled=False,
            topic_disable_leader=True,
            topic_allow_declare=False,
            table_standby_replicas=0,
        )

    def _new_transport(self) -> _Transport:
        return _Transport(self.conf.broker_consumer, self)

    def _create_directories(self) -> None:
        """There are no tables, so nothing is kept on disk."""

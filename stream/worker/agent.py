"""What the Faust agent does with each poll: keep the assigned partitions open, fed and settled."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

from earlyrisk.errors import RedisFullError, UnavailableError
from earlyrisk.state.store import StaleError
from earlyrisk.stream.kafka.transport import BatchConsumer, Fetched, Poll
from earlyrisk.stream.worker import metrics
from earlyrisk.stream.worker.context import Context
from earlyrisk.stream.worker.health import Health
from earlyrisk.stream.worker.partition import Partition

_RETRY_SECONDS = 1.0
_BEHIND_SECONDS = 0.5  # after a backlog, as the posts that were forwarded from it may make another
_SAVING_SECONDS = 0.01  # after this much of it, posts that are waiting come first


class Agent:
    def __init__(self, context: Context, consumer: BatchConsumer, health: Health) -> None:
        self._context, self._consumer, self._health = context, consumer, health
        self._partitions: dict[int, Partition] = {}
        self._failed: set[int] = set()
        self._retry_at: dict[int, float] = {}
        self._seeks = 0
        self._behind_until = 0.0
        self._shown: dict[int, int] = {}
        self._lock = asyncio.Lock()

    async def on_poll(self, poll: Poll) -> None:
        async with self._lock:
            self._failed |= self._partitions.keys() - (poll.assigned - poll.out_of_range)
            await self._close_failed()
            self._track(poll)
            due = {n for n in poll.assigned if self._retry_at.get(n, 0) <= time.monotonic()}
            await asyncio.gather(*map(self._open, due - self._partitions.keys()))

            if self._context.options.shadow:
                for number, partition in self._partitions.items():
                    with self._surviving(number):
                        self._health.limits[number] = partition.store.live_offset()
            for fetched in poll.fetched:
                self._handle(fetched)
            await self._settle(is_busy=bool(poll.fetched))
            await self._close_failed()
            await self._steer(poll)
            self._track(poll)

    async def release(self) -> None:
        """The group has left this worker no partition, so no poll will come."""
        await self.on_poll(Poll(set(), {}, 0, [], set()))

    async def finish(self) -> None:
        """Commit and save what is in hand, and take no more."""
        await self._lock.acquire()
        await self._settle(final=True)

    def _handle(self, fetched: Fetched) -> None:
        partition = self._partitions.get(number := fetched.partition)
        if partition is None or number in self._failed or fetched.start != partition.position:
            return
        with self._surviving(number):
            # A shadow stays behind the live workers, so that its windows can be promoted.
            if fetched.end > (limit := self._health.limits.get(number, fetched.end)):
                records = fetched.records and fetched.records.split_at(limit)[0]
                end = max(limit, fetched.start)
                fetched = fetched._replace(end=end, caught_up=True, records=records)
            partition.handle(fetched)
        if not fetched.caught_up:
            self._behind_until = time.monotonic() + _BEHIND_SECONDS

    async def _open(self, number: int) -> None:
        self._partitions[number] = partition = Partition(self._context, number)
        with self._surviving(number):
            await partition.open()

    async def _settle(self, is_busy: bool = False, final: bool = False) -> None:
        """Commit and save, each where it is due. A save holds up every partition's alerts."""
        sound = [each for number, each in self._partitions.items() if number not in self._failed]
        saving, seconds, share = [], 0.0, self._share
        is_behind = time.monotonic() < self._behind_until
        for partition in sorted(sound, key=lambda each: each.saved_at):
            has_turn = not is_busy or seconds < _SAVING_SECONDS
            if (
                final
                or partition.must_save(share)
                or (has_turn and partition.is_save_due(is_behind))
            ):
                saving.append(partition)
                seconds += partition.saving_seconds
        committing = (each for each in sound if each.is_commit_due(each in saving))
        await asyncio.gather(*map(self._commit, committing))
        for partition in saving:
            if partition.number not in self._failed:
                with self._surviving(partition.number):
                    partition.save(share)
                    self._health.faults.pop(partition.number, None)

    async def _commit(self, partition: Partition) -> None:
        with self._surviving(partition.number):
            await partition.commit()

    async def _close_failed(self) -> None:
        await asyncio.gather(*(self._partitions.pop(number).close() for number in self._failed))
        self._failed.clear()

    async def _steer(self, poll: Poll) -> None:
        """Have the consumer read each open partition from its position, and no other."""
        wanted = {
            number: partition.position
            for number, partition in self._partitions.items()
            if partition.position < self._health.limits.get(number, partition.position + 1)
            and not partition.is_waiting_for_room(self._share)
        }
        moves: dict[int, int | None] = {}
        if poll.seeks >= self._seeks:  # an older poll says nothing of the last seek
            numbers = wanted.keys() | poll.positions.keys()
            moves = {n: wanted.get(n) for n in numbers if wanted.get(n) != poll.positions.get(n)}
        saved = self._saved()
        if moves or saved != self._shown:
            self._seeks, self._shown = await self._consumer.follow(moves, saved), saved

    @property
    def _share(self) -> int:
        """Of the cache, for each partition."""
        return self._context.options.cache_bytes // max(1, len(self._partitions))

    def _track(self, poll: Poll) -> None:
        positions = {number: each.position for number, each in self._partitions.items()}
        self._health.track({n: positions.get(n) for n in poll.assigned}, self._saved())

    def _saved(self) -> dict[int, int]:
        return {number: each.store.offset or 0 for number, each in self._partitions.items()}

    @contextmanager
    def _surviving(self, number: int) -> Iterator[None]:
        try:
            yield
        except (StaleError, UnavailableError) as error:
            self._health.note_fault(number, error)
            if isinstance(error, RedisFullError) and self._partitions[number].goes_on_unsaved:
                return
            metrics.REOPENED.inc()
            self._failed.add(number)
            self._retry_at[number] = time.monotonic() + _RETRY_SECONDS

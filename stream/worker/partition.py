"""One partition's records through the engine, and their results to Kafka and then Redis.

The order is what makes each alert go out once. Alerts, forwards, rejections, standings and the
watermark commit in one Kafka transaction. Only then are windows and their offset saved, so Redis is
never ahead of the watermark, and whatever it lacks can be replayed in silence. After any error the
partition is thrown away and taken over afresh; only a full Redis is waited out, from memory.
"""

import time
from collections.abc import Iterable

import numpy as np

from earlyrisk.errors import RedisFullError
from earlyrisk.events import encode
from earlyrisk.models import times
from earlyrisk.state.codec import summary_of
from earlyrisk.state.redis_store import IDLE_SECONDS
from earlyrisk.stream.engine.batch import score_batch, unscored_of
from earlyrisk.stream.engine.engine import Engine
from earlyrisk.stream.kafka.ledger import Ledger
from earlyrisk.stream.kafka.records import Records
from earlyrisk.stream.kafka.sender import Sender
from earlyrisk.stream.kafka.transport import Fetched
from earlyrisk.stream.worker import metrics
from earlyrisk.stream.worker.context import Context
from earlyrisk.stream.worker.intake import Intake
from earlyrisk.stream.worker.pending import Pending
from earlyrisk.stream.worker.takeover import erasures_in, take_over
from earlyrisk.stream.worker.tally import timed

_SAVE_SECONDS = 2.0  # a crash replays the work since the last save
# In a backlog alerts are late already, and each commit and save can cover more posts.
_BACKLOG_COMMIT_SECONDS, _BACKLOG_SAVE_SECONDS = 1.0, 8.0
_SWEEP_SECONDS = 30.0
_TRANSACTION_BYTES = 8 << 20


class Partition:
    def __init__(self, context: Context, number: int) -> None:
        self._context, self.number = context, number
        self._shadow = context.options.shadow
        self._ledger = Ledger(context.settings, number, self._shadow)
        self._sender = Sender(context.settings, self._ledger.transactional_id)
        self.store = context.store(number)
        self._intake = Intake(context, number, self._sender)
        self._erased: list[str] = []
        self._caught_up = self._is_redis_full = False
        self._expiries: dict[str, int] = {}  # of the open episodes
        self._last_told_at = times.LONG_AGO
        self.saved_at = self._swept_at = time.monotonic()
        self.saving_seconds = 0.0  # that the last save took
        self._sweep_cursor = 0

    async def open(self) -> None:
        context = self._context
        resumed = await take_over(context, self.number, self._sender, self._ledger, self.store)
        position, self.watermark, standings = resumed
        self.engine = Engine(context.model, self.store, standings, context.options.needs_opt_in)
        self.engine.position, self.engine.watermark = position, self.watermark.offset
        self._pending = Pending(context, self.number, self.engine.watermark)
        self._note_episodes(standings)
        self._report()

    async def close(self) -> None:
        await self._sender.close()

    @property
    def position(self) -> int:
        return self.engine.position

    def handle(self, fetched: Fetched) -> None:
        if fetched.records:
            self._process(fetched.records)
        self.engine.position, self._caught_up = fetched.end, fetched.caught_up

    def is_commit_due(self, saves_next: bool) -> bool:
        pending = self._pending
        urgent = self._caught_up or pending.size > _TRANSACTION_BYTES
        urgent |= time.monotonic() - pending.begun_at >= _BACKLOG_COMMIT_SECONDS
        has_output = bool(pending.outbox.queues or pending.changed)
        return (saves_next or (has_output and urgent)) and self.position > self.watermark.offset

    async def commit(self) -> None:
        pending = self._pending
        for user_id in pending.changed:
            self._ledger.write_standing(pending.outbox, user_id, self.engine.standings[user_id])
        self.watermark.offset = self.position
        self.watermark.traffic.add(pending.tally.traffic(), time.time())
        self._ledger.write_watermark(pending.outbox, self.watermark)
        with timed("commit"):
            await self._sender.send(pending.outbox)
        pending.tally.publish()
        self._note_episodes(pending.changed)
        self._pending = Pending(self._context, self.number, self.engine.watermark)

    def is_save_due(self, worker_is_behind: bool) -> bool:
        in_backlog = min(_BACKLOG_SAVE_SECONDS, self._context.options.stall_seconds / 3)
        interval = _SAVE_SECONDS if self._caught_up and not worker_is_behind else in_backlog
        return time.monotonic() - self.saved_at >= min(interval, _SWEEP_SECONDS)

    def must_save(self, cache_bytes: int) -> bool:
        return not self._is_redis_full and not self.engine.windows.fits_in(cache_bytes)

    def is_waiting_for_room(self, cache_bytes: int) -> bool:
        return self._is_redis_full and self.engine.windows.bytes_used > cache_bytes

    @property
    def goes_on_unsaved(self) -> bool:
        """Not with an erasure in hand: a takeover carries that out even in a full Redis."""
        return self._is_redis_full and not self._erased

    def save(self, cache_bytes: int) -> None:
        """The caller has committed."""
        started = time.monotonic()
        try:
            if sweeps := started - self._swept_at >= _SWEEP_SECONDS:
                self._sweep()
            if sweeps or self._is_redis_full or self.position != (self.store.offset or 0):
                self._save(cache_bytes)
            else:
                self.store.read([])  # notices a lost Redis even when there is no traffic
            self._is_redis_full = False
        except RedisFullError:
            self._is_redis_full = True
            raise
        finally:
            self.saved_at = time.monotonic()
            self.saving_seconds = self.saved_at - started
            self._report()

    def _process(self, records: Records) -> None:
        context, pending = self._context, self._pending
        with timed("decode"):
            events, offsets, arrivals = self._intake.take(records, pending)
        if not events:
            return
        with timed("score"):
            unscored = unscored_of(events, context.options.timezone)
            del events  # while they are still in the processor's cache
            batch = score_batch(unscored, context.model, arrivals)
        with timed("judge"):
            result = self.engine.process(batch, offsets)
        for index, reason in result.refused.items():
            pending.reject(int(offsets[index]), reason)
        if result.alerts:
            topic = "shadow-alerts" if self._shadow else "alerts"
            user_ids = [alert.user_id for alert in result.alerts]
            pending.send(topic, user_ids, list(map(encode, result.alerts)))
        pending.changed |= result.changed
        self._erased += result.erased
        if offsets[-1] >= pending.watermark:
            pending.tally.add(batch, result, int(offsets.searchsorted(pending.watermark)))

    def _save(self, cache_bytes: int) -> None:
        with timed("save"):
            self._erase_elsewhere(self._erased)  # before the offset passes the erasures
            self.engine.save(int(time.time()), cache_bytes)
        self._erased.clear()

    def _sweep(self) -> None:
        """Drop a few users who have been idle for as long as the log keeps posts."""
        self._swept_at = time.monotonic()
        self._sweep_cursor, heads = self.store.scan(self._sweep_cursor)
        before = int(time.time()) - IDLE_SECONDS
        idle = [name.decode() for name, head in heads if summary_of(head).saved_at < before]
        self.engine.drop_idle(idle)
        # A shadow may have saved an erased user again, and stopped before it came to the erasure.
        self._erase_elsewhere(self.engine.standings)

    def _erase_elsewhere(self, user_ids: Iterable[str]) -> None:
        if not self._shadow:
            standings = {user_id: self.engine.standings[user_id] for user_id in user_ids}
            self.store.erase(erasures_in(standings), here=False)

    def _note_episodes(self, user_ids: Iterable[str]) -> None:
        for user_id in user_ids:
            if (episode := self.engine.standings[user_id].episode).is_open:
                self._expiries[user_id] = episode.expires_at
                self._last_told_at = max(self._last_told_at, episode.told_at)
            else:
                self._expiries.pop(user_id, None)

    def _report(self) -> None:
        expiries = np.fromiter(self._expiries.values(), np.int64, len(self._expiries))
        current = int(np.count_nonzero(expiries > self._last_told_at))
        metrics.OPEN_EPISODES.labels(self.number).set(current)
        metrics.USERS.labels(self.number).set(self.store.users)
        now, traffic = time.time(), self.watermark.traffic
        metrics.INCOMPLETE.labels(self.number).set(now < self.watermark.incomplete_until)
        metrics.RAISED_LATELY.labels(self.number).set(traffic.count("raised", now))
        metrics.LAST_RAISED.labels(self.number).set(traffic.last_at("raised", now))

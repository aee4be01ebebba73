"""Every change to the embedded log.

Events are judged first and written after, in one transaction with their alerts and standings. So
each alert is stored once, and what the engine turns away (a post without consent, a replay of a
deleted one, an outdated version) never reaches the disk. Any process may write: each starts afresh
from the file when another has.

Windows are saved in that transaction too, unless it only adds posts: those can be replayed.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import compress, repeat, takewhile

import msgspec
import numpy as np
from msgspec import Struct

from earlyrisk.errors import ModelError, StateError
from earlyrisk.events import Event, Post, encode
from earlyrisk.homes.folder import Folder
from earlyrisk.homes.log import Entry, Log, LogStore, events_in
from earlyrisk.models import times
from earlyrisk.models.bundle import Model, load_model
from earlyrisk.models.compiled import Array
from earlyrisk.settings import CONSENT, RETENTION_DAYS, TIMEZONE
from earlyrisk.state.window import ADDED, DELETED, EDITED, RESTORED
from earlyrisk.stream.engine import judge
from earlyrisk.stream.engine.batch import Batch, make_batch
from earlyrisk.stream.engine.engine import Engine, Result
from earlyrisk.stream.engine.standing import Standing
from earlyrisk.stream.worker import metrics
from earlyrisk.stream.worker.tally import Drift, Tally, timed

logger = logging.getLogger("earlyrisk.serve")
_CHUNK = 10_000
_CACHE_BYTES = 320 << 20
_MOST_UNSAVED = 100_000  # posts; they are also saved whenever the retention is applied
_CAN_WAIT = np.isin(range(len(judge.OUTCOMES)), (ADDED, judge.NO_CONSENT, judge.REJECTED))
_IS_KEPT = np.isin(range(len(judge.OUTCOMES)), (ADDED, EDITED, DELETED, RESTORED, judge.CONTROL))


class Rules(Struct, frozen=True):
    """How a folder's events are judged. They are kept in it, so that every process judges alike."""

    model: str  # its id
    generation: str
    timezone: str
    needs_opt_in: bool


class Rulebook:
    """The folder's present rules, and their model."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._model: Model | None = None

    def stored(self, log: Log) -> Rules | None:
        stored = log.fact("rules")
        return msgspec.json.decode(stored, type=Rules) if stored else None

    def read(self, log: Log) -> tuple[Rules, Model]:
        if (rules := self.stored(log)) is None:
            raise self._folder.never_served()
        if self._model is None or self._model.id != rules.model:
            self._model = load_model(self._folder.model_file(rules.model))
        if (self._model.id, self._model.generation) != (rules.model, rules.generation):
            raise StateError(
                f"another release scored the posts in {self._folder.path}; "
                "start `earlyrisk serve` on it, which scores them again"
            )
        return rules, self._model

    def write(self, log: Log, rules: Rules, model: Model) -> None:
        try:
            load_model(path := self._folder.model_file(model.id))
        except ModelError:
            model.save(path)
            path.chmod(0o600)
        log.note(rules=encode(rules))
        self._model = model


class Writer:
    """For one thread at a time."""

    def __init__(self, folder: Folder, rulebook: Rulebook) -> None:
        self.log, self._folder, self._rulebook = Log(folder.log), folder, rulebook
        self._revision: int | None = None  # of the file, when the engine last agreed with it
        self._tally: Tally | None = None

    def adopt(self, model: Model, timezone: str | None, needs_opt_in: bool | None) -> None:
        """Judge by these from now on. None keeps what the folder has."""
        self.log.create()
        with self.log.writing():
            old = self._rulebook.stored(self.log) or Rules("", "", TIMEZONE, CONSENT.needs_opt_in)
            needs_opt_in = old.needs_opt_in if needs_opt_in is None else needs_opt_in
            new = Rules(model.id, model.generation, timezone or old.timezone, needs_opt_in)
            model.check_clock(new.timezone)
            self._rulebook.write(self.log, new, model)
            if new != old:
                self.log.note(revision=(self.log.fact("revision") or 0) + 1)
            if msgspec.structs.replace(old, model=model.id) != new:
                self._rebuild()
        if old.model not in ("", model.id):
            self._folder.model_file(old.model).unlink(missing_ok=True)

    def publish(self, events: Sequence[Event]) -> Result:
        with self._transaction():
            engine, arrival = self._engine, times.now()
            first = engine.position
            with timed("score"):
                batch = make_batch(events, engine.model, arrival, self._rules.timezone)
            with timed("judge"):
                result = engine.process(batch)
            with timed("save"):
                self._append(events, batch, result, first, arrival)
                self._wipe(events, batch, result, first)
                self.log.add_alerts(result.alerts, arrival)
                self.log.write_standings({user: engine.standings[user] for user in result.changed})
                self.log.note(last_event=arrival, end=engine.position)
                if self._must_save(result):
                    self._save()
        self._tally = self._tally or Tally(engine.model, self._drift)
        self._tally.add(batch, result, 0)
        if result.alerts:
            self.count()
        return result

    def count(self) -> None:
        """Bring the metrics up to date, which is too slow to do after every post."""
        if self._tally:
            self._tally.publish()
        self._tally = None

    def sweep(self) -> None:
        with self.log.writing():
            if self.log.fact("needs_sweep"):
                self.log.sweep()
                self.log.note(needs_sweep=False)

    def expire(self, now: int) -> bool:
        """Remove some of what is past its retention, and idle users' windows. True if more is."""
        cutoff = now - RETENTION_DAYS * times.DAY
        with self._transaction():
            self.log.drop_alerts(cutoff)
            self._save()
            old = self._arrived_before(cutoff)
            if old:
                end = old[-1].position + 1
                user_ids = {str(event.user_id) for event in events_in(old)}
                for user_id in user_ids:
                    self.log.wipe(user_id, end)
                self.log.drop_wiped(end)
                self.log.note(expired=end)
                self._engine.drop_idle([u for u in user_ids if not self.log.has_events_of(u)])
                self._save()
            self._report(now)
        return len(old) == _CHUNK

    def _arrived_before(self, cutoff: int) -> list[Entry]:
        start = self.log.fact("expired") or 0
        if all(entry.arrival >= cutoff for entry in self.log.entries(start, 1)):
            return []
        return list(
            takewhile(lambda entry: entry.arrival < cutoff, self.log.entries(start, _CHUNK))
        )

    def _report(self, now: int) -> None:
        engine = self._engine
        episodes = (standing.episode for standing in engine.standings.values())
        metrics.OPEN_EPISODES.labels(0).set(sum(episode.is_open_at(now) for episode in episodes))
        metrics.OFFSET.labels(0).set(engine.position)
        metrics.USERS.labels(0).set(engine.windows.store.users)
        metrics.LAG.labels(0).set(0)
        metrics.PROGRESS.labels(0).set(now / times.SECOND)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        known, self._revision = self._revision, None  # after a failure, the engine is ahead
        with self.log.writing():
            if (revision := self.log.fact("revision")) != known or known is None:
                self._load()
            yield
            self.log.note(revision=revision + 1)
        self._revision = revision + 1

    def _load(self) -> None:
        """Replay what the stored windows lack. After a change of rules, that is the whole log."""
        self._rules, model = self._rulebook.read(self.log)
        self._engine = engine = engine_on(self.log, self._rules, model, self.log.standings())
        self._drift = Drift(model.description.reference.score_shares)
        for entries in unsaved(self.log):
            events, result = replay(engine, entries, self._rules)
            for i in _where(result.judgements["outcome"] == judge.NO_CONSENT):
                user_id, post_id = str(events[i].user_id), str(events[i].post_id)
                self.log.wipe(user_id, entries[i].position + 1, post_id)
            if engine.windows.bytes_used > _CACHE_BYTES:
                self._save()

    def _must_save(self, result: Result) -> bool:
        windows = self._engine.windows
        return (
            not _CAN_WAIT[result.judgements["outcome"]].all()
            or self._engine.position - (windows.store.offset or 0) >= _MOST_UNSAVED
            or windows.bytes_used > _CACHE_BYTES
        )

    def _save(self) -> None:
        self._engine.save(times.now() // times.SECOND, _CACHE_BYTES)

    def _append(
        self, events: Sequence[Event], batch: Batch, result: Result, first: int, arrival: int
    ) -> None:
        is_kept = _IS_KEPT[result.judgements["outcome"]]
        positions = (first + np.flatnonzero(is_kept)).tolist()
        kept = list(compress(events, is_kept.tolist()))
        post_ids = [event.post_id if type(event) is Post else "" for event in kept]
        self.log.append(
            zip(positions, repeat(arrival), map(encode, kept)),
            zip(compress(batch.user_ids, is_kept.tolist()), post_ids, positions, strict=True),
        )

    def _wipe(self, events: Sequence[Event], batch: Batch, result: Result, first: int) -> None:
        """A deletion counts even if its post has left the window: the log keeps it for longer."""
        is_deletion = batch.records["deleted"] & ~batch.records["restores"] & ~batch.future
        for i in _where(is_deletion | (result.judgements["outcome"] == EDITED)):
            self.log.wipe(batch.user_ids[i], first + i, str(events[i].post_id))
        for user_id in result.erased:
            self.log.wipe(user_id, self._engine.standings[user_id].since + 1)
            self.log.note(needs_sweep=True)

    def _rebuild(self) -> None:
        """Make the windows anew from the log, without alerting again."""
        if self.log.end():
            logger.info(
                "scoring the stored posts again, for a new model, time zone or consent rule"
            )
        self.log.drop_windows()
        self._load()
        self._save()


def engine_on(log: Log, rules: Rules, model: Model, standings: dict[str, Standing]) -> Engine:
    """Its windows are as they were last saved."""
    engine = Engine(model, LogStore(log), standings, rules.needs_opt_in)
    engine.position = engine.watermark = log.end()
    return engine


def unsaved(log: Log) -> Iterator[list[Entry]]:
    return log.chunks(LogStore(log).offset or 0, _CHUNK)


def replay(engine: Engine, entries: list[Entry], rules: Rules) -> tuple[list[Event], Result]:
    """Below the watermark, so it raises no alert."""
    positions, arrivals = np.array([entry[:2] for entry in entries]).T.copy()
    events = events_in(entries)
    batch = make_batch(events, engine.model, arrivals, rules.timezone)
    return events, engine.process(batch, positions)


def _where(mask: Array) -> list[int]:
    return list(np.flatnonzero(mask).tolist())

"""The home that needs no server: a SQLite log in the data folder, judged as it is written."""

import threading
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timedelta
from itertools import islice

from earlyrisk.errors import InputError, UnavailableError
from earlyrisk.events import Control, Event, Post, encode, from_micros
from earlyrisk.homes.folder import Folder
from earlyrisk.homes.home import KEEPING, POLL_SECONDS, Chore, Home, Page, Progress
from earlyrisk.homes.log import Log, events_in
from earlyrisk.homes.writer import Rulebook, Rules, Writer, engine_on, replay, unsaved
from earlyrisk.models.bundle import Model
from earlyrisk.models.times import now
from earlyrisk.operations.history import History
from earlyrisk.operations.members import Member, by_risk, members_of
from earlyrisk.settings import RETENTION_DAYS
from earlyrisk.stream.engine.engine import Engine
from earlyrisk.stream.engine.snapshot import Snapshot
from earlyrisk.stream.engine.standing import Standing

_REPLAYED_USERS = 50  # for a sample of windows


class EmbeddedHome(Home):
    def __init__(self, folder: Folder) -> None:
        self.folder, self._rulebook = folder, Rulebook(folder)
        self._writer, self._writing = Writer(folder, self._rulebook), threading.Lock()
        self._alerted, self.name = threading.Condition(), str(folder.path)

    def adopt(
        self, model: Model, timezone: str | None = None, needs_opt_in: bool | None = None
    ) -> None:
        """Judge by these from now on, rebuilding the windows if need be. None keeps a setting."""
        with self._writing:
            self._writer.adopt(model, timezone, needs_opt_in)

    def rules(self) -> tuple[Rules, Model]:
        with self.reading() as log:
            return self._rulebook.read(log)

    def publish(self, events: Sequence[Event]) -> dict[int, str]:
        if not events:
            return {}
        with self._writing:
            result = self._writer.publish(events)
        if result.alerts:
            with self._alerted:
                self._alerted.notify_all()
        return result.refused

    def follow(self, cursor: str = "") -> Generator[Page, None, None]:
        if not (cursor or "0").isdecimal():
            raise InputError("EARLYRISK_DATABASE has followed a log in Kafka; give --kafka")
        number = int(cursor or 0)
        with closing(Log(self.folder.log)) as log:
            while True:
                with log.reading():
                    found, last = log.alerts_after(number), log.last_alert()
                number = max(found, default=max(number, last))
                yield Page(list(found.values()), str(number))
                with self._alerted:
                    with log.reading():
                        is_caught_up = log.last_alert() <= number
                    if is_caught_up:
                        self._alerted.wait(POLL_SECONDS)  # another process cannot wake us

    def tail(self, from_start: bool, follow: bool) -> Iterator[bytes]:
        with self.reading() as log:
            last = log.last_alert()
        for alerts, cursor in self.follow("" if from_start else str(last)):
            yield from map(encode, alerts)
            if not follow and (int(cursor) >= last or not alerts):
                return

    def history(self, user_id: str, with_alerts: bool = True) -> History:
        with self.reading() as log:
            engine = self._engine(log, user_id)
            engine.load([user_id])
            return History(user_id, engine, log.alerts_of(user_id) if with_alerts else [], unread=0)

    def members(self) -> list[Member]:
        with self.reading() as log:
            engine = self._engine(log)
            return by_risk(members_of(engine, engine.snapshots(), now()))

    def standings(self) -> dict[str, Standing]:
        with self.reading() as log:
            return log.standings()

    def events_of(self, user_id: str) -> list[Event]:
        with self.reading() as log:
            return events_in(log.entries_of(user_id))

    def settle(self, user_id: str, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not (is_flushed := self.flush()) and time.monotonic() < deadline:
            time.sleep(0.2)
        return is_flushed

    def holdings(self, user_id: str) -> dict[str, int]:
        events = self.events_of(user_id)
        with self.reading() as log:
            alerts = [alert for alert in log.alerts_of(user_id) if not alert.tells_of_withdrawal]
            standing = log.standings([user_id]).get(user_id, Standing())
        return {
            "posts, with their text and scores": sum(isinstance(each, Post) for each in events),
            "deletions, opt-ins and verdicts": sum(isinstance(each, Control) for each in events),
            "alerts": len(alerts),
            "episodes": len(standing.episodes) + bool(standing.by_hand),
        }

    def remains(self, erased_at: datetime) -> list[str]:
        until = erased_at + timedelta(days=RETENTION_DAYS)
        return [
            f"If they had an episode, a bare alert that it is over, until {until:%Y-%m-%d}.",
            "Stray bytes of scores or alerts, never of text, until `serve`'s hourly sweep.",
        ]

    def chores(self) -> list[Chore]:
        return [
            Chore(1, "wiping the log", self.flush),
            Chore(15, KEEPING, self.expire),
            Chore(3600, "sweeping the log", self.sweep),
        ]

    def flush(self) -> bool:
        """Take wiped text off the disk. False if a long reader, such as a backup, prevents it."""
        with self._writing:
            self._writer.count()
            return self._writer.log.flush()

    def sweep(self) -> None:
        with self._writing:
            self._writer.sweep()

    def expire(self, at: int | None = None) -> None:
        """Apply the retention, in steps short enough to let events in between."""
        has_more = True
        while has_more:
            with self._writing:
                has_more = self._writer.expire(at or now())
            time.sleep(0.01)

    def close(self) -> None:
        with suppress(UnavailableError):  # the next flush will do it
            self.flush()
        with self._writing:
            self._writer.log.close()

    @contextmanager
    def reading(self) -> Iterator[Log]:
        with closing(Log(self.folder.log)) as log, log.reading():
            yield log

    def _engine(self, log: Log, user_id: str | None = None) -> Engine:
        """With the window of this user, or of everyone, as it stands."""
        rules, model = self._rulebook.read(log)
        engine = engine_on(log, rules, model, log.standings(None if user_id is None else [user_id]))
        start = engine.windows.store.offset or 0
        for entries in unsaved(log) if user_id is None else [log.entries_of(user_id, start)]:
            if entries:
                replay(engine, entries, rules)
        return engine

    def _fetch(self, user_id: str, positions: Sequence[int]) -> dict[int, bytes]:
        with self.reading() as log:
            return log.records_at(positions)

    def _progress(self) -> Progress:
        with self.reading() as log:
            arrival = log.fact("last_event")
        return Progress(0, False, from_micros(arrival) if arrival else None)

    def _some_windows(self, most: int) -> list[Snapshot]:
        """Of those who posted last, which takes no replay of everyone's posts."""
        with self.reading() as log:
            latest = events_in(log.entries(log.end() - most, most))
            users = islice({str(event.user_id) for event in latest}, _REPLAYED_USERS)
            return [self._engine(log, user_id).snapshot(user_id) for user_id in users]

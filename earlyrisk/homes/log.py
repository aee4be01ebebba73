"""The embedded home's SQLite file: events, alerts, standings and windows.

Text is removed by overwriting its row in place. Deleting the row would let SQLite shuffle its
neighbours between pages, which leaves copies of them that even `secure_delete` does not wipe.
"""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from earlyrisk.errors import StateError, UnavailableError
from earlyrisk.events import Alert, Event, decode_alert, decode_all, encode
from earlyrisk.homes.folder import private_file
from earlyrisk.state.store import Changes
from earlyrisk.stream.engine.standing import Standing

_SCHEMA = """
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS events (position INTEGER PRIMARY KEY, arrival INTEGER, record BLOB);
CREATE TABLE IF NOT EXISTS authors (
    user_id TEXT, post_id TEXT, position INTEGER, PRIMARY KEY (user_id, post_id, position)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS alerts (number INTEGER PRIMARY KEY, user_id TEXT, record BLOB);
CREATE INDEX IF NOT EXISTS alerts_by_user ON alerts (user_id);
CREATE TABLE IF NOT EXISTS standings (user_id TEXT PRIMARY KEY, record BLOB) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS windows (name BLOB PRIMARY KEY, value BLOB);
"""
_WIPE = "UPDATE events SET record = zeroblob(length(record)) WHERE position = ?"
_IS_LIVE = "substr(record, 1, 1) != x'00'"
_BUSY_SECONDS = 20
_AT_ONCE = 500
# A deletion shuffles the rows of at most three pages, and these many fill more than that.
_WIPED_MARGIN = 512
_decode_standing = msgspec.json.Decoder(Standing).decode


class DiskUnavailableError(UnavailableError):
    server = "disk"


class Entry(NamedTuple):
    position: int
    arrival: int
    record: bytes


def events_in(entries: Iterable[Entry]) -> list[Event]:
    return decode_all([entry.record for entry in entries])[0]


@contextmanager
def disk_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise DiskUnavailableError(
            f"cannot use {path.name} ({error}); check the free space and rights in {path.parent}"
        ) from None
    except sqlite3.DatabaseError as error:
        if type(error) is not sqlite3.DatabaseError:
            raise
        raise StateError(f"{path} is damaged ({error}); restore it from a backup") from None


class Log:
    """One connection, for one thread at a time. Use it inside `reading` or `writing`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._flushed_wipes: int | None = None
        with disk_errors(path):
            self._db = sqlite3.connect(
                private_file(path), _BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._db.executescript(
                "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;"
                "PRAGMA cache_size = -65536; PRAGMA wal_autocheckpoint = 8192;"
            )

    def create(self) -> None:
        with disk_errors(self.path):
            self._db.executescript(f"PRAGMA journal_mode = WAL; {_SCHEMA}")

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """All that is read inside is of one moment."""
        with disk_errors(self.path), self._db:
            self._db.execute("BEGIN")
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All that is written inside is on the disk afterwards, or none of it is."""
        with disk_errors(self.path), self._db:
            self._begin_writing()
            yield

    def flush(self) -> bool:
        """Empty the write-ahead file, which still has what was wiped. False while it is read."""
        with disk_errors(self.path):
            if (wipes := self.fact("wipes")) == self._flushed_wipes:
                return True  # commits are quicker while that file need not grow again
            with self._waiting(milliseconds=100):  # writers wait for as long as this does
                if self._one("PRAGMA wal_checkpoint(TRUNCATE)"):
                    return False
        self._flushed_wipes = wipes
        return True

    def sweep(self) -> None:
        """Rewrite the tables whose rows do move, so that no stray copy of an erased one stays."""
        for table in ("alerts", "standings", "windows"):
            self._db.execute(f"CREATE TEMP TABLE kept AS SELECT * FROM {table}")
            self._db.execute(f"DELETE FROM {table}")
            self._db.execute(f"INSERT INTO {table} SELECT * FROM kept")
            self._db.execute("DROP TABLE kept")
        self._count_wipe()

    def copy_to(self, path: Path) -> None:
        """As it is at one moment, while others go on writing. It serves for any SQLite file."""
        with disk_errors(path), closing(sqlite3.connect(private_file(path))) as copy:
            self._db.backup(copy)

    def fact(self, name: str) -> Any:
        return self._one("SELECT value FROM facts WHERE name = ?", name)

    def note(self, **facts: object) -> None:
        self._db.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", facts.items())

    # Events

    def append(self, entries: Iterable[tuple[int, int, bytes]], authors: Iterable[Any]) -> None:
        """`authors` has the user, the post or "" for a control event, and the position of each."""
        self._db.executemany("INSERT INTO events VALUES (?, ?, ?)", entries)
        self._db.executemany("INSERT INTO authors VALUES (?, ?, ?)", authors)

    def entries(self, start: int, most: int) -> list[Entry]:
        query = f"SELECT * FROM events WHERE position >= ? AND {_IS_LIVE} ORDER BY position LIMIT ?"
        return list(map(Entry._make, self._db.execute(query, (start, most))))

    def chunks(self, start: int, size: int) -> Iterator[list[Entry]]:
        while entries := self.entries(start, size):
            yield entries
            start = entries[-1].position + 1

    def entries_of(self, user_id: str, start: int = 0) -> list[Entry]:
        query = (
            "SELECT events.* FROM authors JOIN events USING (position) "
            "WHERE user_id = ? AND authors.position >= ? ORDER BY position"
        )
        return list(map(Entry._make, self._db.execute(query, (user_id, start))))

    def end(self) -> int:
        """The next event's position. The fact `position` is how far the stored windows go."""
        return self.fact("end") or self.fact("position") or 0

    def records_at(self, positions: Sequence[int]) -> dict[int, bytes]:
        query = f"SELECT position, record FROM events WHERE {_IS_LIVE} AND position IN"
        return dict(self._among(query, positions))

    def wipe(self, user_id: str, before: int, post_id: str | None = None) -> None:
        """Remove the user's events before a position: all of them, or one post's versions."""
        which = "FROM authors WHERE user_id = ? AND position < ?"
        values: tuple[object, ...] = (user_id, before)
        if post_id is not None:
            which, values = f"{which} AND post_id = ?", (*values, post_id)
        self._db.executemany(_WIPE, self._db.execute(f"SELECT position {which}", values).fetchall())
        if self._db.execute(f"DELETE {which}", values).rowcount:
            self._count_wipe()

    def drop_wiped(self, before: int) -> None:
        """Free the rows before a position, all of which are wiped, but for a margin."""
        query = "SELECT position FROM events WHERE position < ? ORDER BY 1 DESC LIMIT 1 OFFSET ?"
        last = self._one(query, before, _WIPED_MARGIN)
        self._db.execute("DELETE FROM events WHERE position <= ?", (last,))

    def has_events_of(self, user_id: str) -> bool:
        return bool(self._one("SELECT 1 FROM authors WHERE user_id = ?", user_id))

    # Alerts

    def add_alerts(self, alerts: Iterable[Alert], arrival: int) -> None:
        """Numbered by the clock, so that a cursor holds even after an old backup is restored."""
        for alert in alerts:
            self.note(last_alert=(number := max(arrival, self.last_alert() + 1)))
            if alert.tells_of_withdrawal:
                self._db.execute("DELETE FROM alerts WHERE user_id = ?", (alert.user_id,))
            values = (number, alert.user_id, encode(alert))
            self._db.execute("INSERT INTO alerts VALUES (?, ?, ?)", values)

    def alerts_after(self, number: int) -> dict[int, Alert]:
        """The next few, by their numbers."""
        query = "SELECT number, record FROM alerts WHERE number > ? ORDER BY number LIMIT ?"
        rows = self._db.execute(query, (number, _AT_ONCE))
        return {number: decode_alert(record) for number, record in rows}

    def alerts_of(self, user_id: str) -> list[Alert]:
        query = "SELECT record FROM alerts WHERE user_id = ? ORDER BY number"
        return [decode_alert(record) for (record,) in self._db.execute(query, (user_id,))]

    def last_alert(self) -> int:
        return self.fact("last_alert") or 0

    def drop_alerts(self, arrived_before: int) -> None:
        self._db.execute("DELETE FROM alerts WHERE number < ?", (arrived_before,))

    # Standings

    def standings(self, user_ids: Sequence[str] | None = None) -> dict[str, Standing]:
        query = "SELECT * FROM standings"
        if user_ids is None:
            rows: Iterable[Any] = self._db.execute(query)
        else:
            rows = self._among(f"{query} WHERE user_id IN", user_ids)
        return {user_id: _decode_standing(record) for user_id, record in rows}

    def write_standings(self, standings: Mapping[str, Standing]) -> None:
        rows = zip(standings, map(encode, standings.values()), strict=True)
        self._db.executemany("INSERT OR REPLACE INTO standings VALUES (?, ?)", rows)

    # Windows

    def read_windows(self, names: Sequence[bytes]) -> dict[bytes, bytes]:
        return dict(self._among("SELECT * FROM windows WHERE name IN", names))

    def write_windows(self, changes: Changes) -> None:
        self._db.executemany(
            "INSERT INTO windows VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value",
            chain.from_iterable(values.items() for values in changes.written),
        )
        self._db.executemany("DELETE FROM windows WHERE name = ?", zip(changes.deleted))

    def heads_after(self, row: int) -> list[tuple[int, bytes, bytes]]:
        query = "SELECT rowid, * FROM windows WHERE rowid > ? AND +name < x'fe' ORDER BY 1 LIMIT ?"
        return self._db.execute(query, (row, _AT_ONCE)).fetchall()

    def drop_windows(self) -> None:
        self._db.execute("DELETE FROM windows")
        self.note(end=self.end(), position=0)

    def count_users(self) -> int:
        return int(self._one("SELECT count(*) FROM windows WHERE name < x'fe'"))

    def _begin_writing(self) -> None:
        """SQLite's own wait backs off so far that it misses the gaps in a long `publish`."""
        deadline = time.monotonic() + _BUSY_SECONDS
        with self._waiting(milliseconds=2):
            while not self._db.in_transaction:
                try:
                    self._db.execute("BEGIN IMMEDIATE")
                except sqlite3.OperationalError as error:
                    if "BUSY" not in error.sqlite_errorname or time.monotonic() > deadline:
                        raise

    @contextmanager
    def _waiting(self, milliseconds: int) -> Iterator[None]:
        self._db.execute(f"PRAGMA busy_timeout = {milliseconds}")
        try:
            yield
        finally:
            self._db.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")

    def _count_wipe(self) -> None:
        self.note(wipes=(self.fact("wipes") or 0) + 1)

    def _one(self, query: str, *values: object) -> Any:
        with closing(self._db.execute(query, values)) as rows:
            return next(rows, (None,))[0]

    def _among(self, query: str, values: Sequence[object]) -> Iterator[Any]:
        for start in range(0, len(values), _AT_ONCE):
            some = values[start : start + _AT_ONCE]
            yield from self._db.execute(f"{query} ({','.join('?' * len(some))})", some)


class LogStore:
    """The log's windows as an engine's store. In a transaction, it cannot go stale."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self.open()

    def open(self) -> None:
        self.offset: int | None = self._log.fact("position")

    @property
    def users(self) -> int:
        return self._log.count_users()

    def read(self, names: Sequence[bytes]) -> list[bytes | None]:
        return list(map(self._log.read_windows(names).get, names))

    def commit(self, offset: int, changes: Changes) -> None:
        self._log.write_windows(changes)
        self._log.note(position=offset)
        self.offset = offset

    def scan(self, cursor: int) -> tuple[int, Iterable[tuple[bytes, bytes]]]:
        rows = self._log.heads_after(cursor)
        return rows[-1][0] if rows else 0, [(name, value) for _, name, value in rows]

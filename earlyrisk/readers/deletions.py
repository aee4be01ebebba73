"""Deletions that do not name their post's author, or name the post by the id of an edit."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain
from typing import Any, NamedTuple, cast

from msgspec import msgpack

from earlyrisk.errors import RejectedError
from earlyrisk.events import Control, Event, Post, decode, encode, seconds
from earlyrisk.readers.builder import NOT_USERS, build, required_id
from earlyrisk.readers.dates import AmbiguousDateError, as_time
from earlyrisk.readers.json_records import Record
from earlyrisk.readers.limits import CHUNK
from earlyrisk.readers.report import Report
from earlyrisk.readers.sources import Source

_UNMATCHED = "the deletion names no author; give the export that holds its post as well"


class _Deletion(NamedTuple):
    platform: str
    id: str
    time: float  # 0 if it is not known
    user: str | None = None  # if it names one
    may_be_account: bool = False  # whether `id` may be an account's
    file: str = ""  # empty if it is usual for the post to be absent
    place: str = ""


class Deletions:
    """Finds their posts among those read, whichever came first, in bounded memory."""

    def __init__(self) -> None:
        # No name: SQLite spills to a private temporary file, and removes it.
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(
            "CREATE TABLE posts (platform, id, post, user, time);"
            "CREATE TABLE packed (posts);"  # as most exports have no deletion to look for them
            f"CREATE TABLE waiting ({', '.join(_Deletion._fields)});"
        )
        self._unsaved: list[tuple[Any, ...]] = []
        self._indexed: set[str] = set()

    def build(self, platform: str, fields: Record, source: Source, place: str) -> Event | None:
        """As `builder.build`, for a platform whose deletions need the posts."""
        user = fields.get("user_id")
        if user is None and fields.get("type") == "delete_post":
            post_id, may_be_account = required_id("post_id", fields), "may_be_account" in fields
            file = source.name.encode(errors="replace").decode()
            return self._match(
                _Deletion(platform, post_id, _time(fields), None, may_be_account, file, place)
            )
        # Deleting a post or an account blanks the author, and an earlier export may hold the post.
        if user in NOT_USERS and fields.get("post_id"):
            blanked = _Deletion(platform, required_id("post_id", fields), 0)
            if control := self._match(blanked):
                return control
        event = build(fields, source, place)
        if isinstance(event, Post):
            self.saw(platform, event, fields.get("edit_id"))
        elif event and event.type == "delete_post":
            time = seconds(event.created_at)
            return (
                self._match(_Deletion(platform, str(event.post_id), time, str(event.user_id)))
                or event
            )
        return event

    def saw(self, platform: str, post: Post, edit_id: str | None = None) -> None:
        self._unsaved.append((platform, post.post_id, post.post_id, post.user_id, post.created_at))
        if edit_id:
            self._unsaved.append((platform, edit_id, post.post_id, post.user_id, post.created_at))
        if len(self._unsaved) >= CHUNK:
            self._db.execute("INSERT INTO packed VALUES (?)", [msgpack.encode(self._unsaved)])
            self._unsaved.clear()

    def _match(self, deletion: _Deletion) -> Control | None:
        """Its event, if its post has been read. If not, `resolve` looks again."""
        control = self._control(deletion)
        if not control:
            self._db.execute("INSERT INTO waiting VALUES (?, ?, ?, ?, ?, ?, ?)", deletion)
        return control

    def resolve(self, report: Report) -> Iterator[Control]:
        for deletion in map(_Deletion._make, self._db.execute("SELECT * FROM waiting")):
            control = self._control(deletion)
            if control and not (deletion.user and control.post_id == deletion.id):  # sent already
                yield control
            elif deletion.file and not deletion.user:
                report.reject(deletion.file, deletion.place, _UNMATCHED)

    def close(self) -> None:
        self._db.close()

    def _control(self, deletion: _Deletion) -> Control | None:
        if found := self._find("id", deletion):
            post, user, time = found
            if deletion.user in (None, user):
                return Control(
                    "delete_post", user, datetime.fromtimestamp(max(time, deletion.time), UTC), post
                )
        elif deletion.may_be_account and self._find("user", deletion):
            at = datetime.fromtimestamp(deletion.time, UTC) if deletion.time else None
            erasure = {"type": "erase_user", "user_id": deletion.id, "created_at": at}
            return cast(Control, decode(encode(erasure)))  # which dates one that has no date
        return None

    def _find(self, column: str, deletion: _Deletion) -> tuple[str, str, float] | None:
        self._save()
        if column not in self._indexed:
            self._db.execute(f"CREATE INDEX by_{column} ON posts ({column}, platform)")
            self._indexed.add(column)
        query = f"SELECT post, user, time FROM posts WHERE {column} = ? AND platform = ? LIMIT 1"
        return next(self._db.execute(query, (deletion.id, deletion.platform)), None)

    def _save(self) -> None:
        packed = (msgpack.decode(posts) for (posts,) in self._db.execute("SELECT * FROM packed"))
        posts = chain(chain.from_iterable(packed), self._unsaved)
        rows = ((*names, seconds(time)) for *names, time in posts)
        self._db.executemany("INSERT INTO posts VALUES (?, ?, ?, ?, ?)", rows)
        self._db.execute("DELETE FROM packed")
        self._unsaved.clear()


def _time(fields: Record) -> float:
    with suppress(RejectedError, AmbiguousDateError):
        return as_time(fields.get("created_at"), None, UTC).timestamp()
    return 0

"""Deletions that name a post but not its author, as Twitter's and Mastodon's do."""

import sqlite3
from collections.abc import Iterator
from datetime import UTC, datetime

from earlyrisk.events import Control, Post, seconds
from earlyrisk.readers.report import Report

_UNMATCHED = "the deletion names no author; give the export that holds its post as well"


class Deletions:
    """Finds their authors among the posts read, whichever came first, in bounded memory."""

    def __init__(self) -> None:
        # No name: SQLite spills to a private temporary file, and removes it.
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(
            "CREATE TABLE posts (platform, post, user, time);"
            "CREATE TABLE deletions (platform, post, time, file, place);"
        )

    def saw(self, post: Post) -> None:
        row = (post.platform, post.post_id, post.user_id, seconds(post.created_at))
        self._db.execute("INSERT INTO posts VALUES (?, ?, ?, ?)", row)

    def add(self, platform: str, post: str, time: datetime | None, file: str, place: str) -> None:
        row = (
            platform,
            post,
            time.timestamp() if time else 0,
            file.encode(errors="replace").decode(),
            place,
        )
        self._db.execute("INSERT INTO deletions VALUES (?, ?, ?, ?, ?)", row)

    def resolve(self, report: Report) -> Iterator[Control]:
        matches = self._db.execute(
            "SELECT post, user, max(deletions.time, posts.time), file, place FROM deletions "
            "LEFT JOIN posts USING (platform, post) GROUP BY deletions.rowid"
        )
        for post_id, user, time, file, place in matches:
            if user is None:
                report.reject(file, place, _UNMATCHED)
            else:
                yield Control("delete_post", user, datetime.fromtimestamp(time, UTC), post_id)

    def close(self) -> None:
        self._db.close()

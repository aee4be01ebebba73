"""Posts in our own schema, which are decoded a block at a time with no Python for each.

Single records come here first too, whatever their file, so a post is read in one way only.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC
from functools import lru_cache
from itertools import repeat
from operator import attrgetter, countOf
from typing import Any

import msgspec

from earlyrisk.errors import RejectedError
from earlyrisk.events import Post, encode_lines
from earlyrisk.readers.builder import LONG_TITLE, add_label
from earlyrisk.readers.columns import Layout
from earlyrisk.readers.dates import YEARS, as_time
from earlyrisk.readers.in_groups import Group
from earlyrisk.readers.json_records import Record
from earlyrisk.readers.sources import Source

REQUIRED = frozenset(("post_id", "user_id", "created_at", "text"))
FEW = 32  # posts to try together among other records, since one odd record fails them all

_Checker = Callable[[bytes], list[Any]]
_POST_FIELDS = frozenset(Post.__struct_fields__)
_FIELDS = _POST_FIELDS | {"label"}
_REFUSED = (msgspec.DecodeError, UnicodeDecodeError, RecursionError, RejectedError)
_ODD_ID = re.compile(r"\[(?:deleted|removed)\]|[.,]\d+[eE]|[eE]\+")  # nobody's, or rounded
_user, _post, _title = map(attrgetter, ("user_id", "post_id", "title"))
_created, _edited, _images, _year = map(attrgetter, ("created_at", "edited_at", "images", "year"))


class _OnlyPost(Post, forbid_unknown_fields=True):
    """Has no key but a post's, and so needs no second reading for the others."""


_decode_posts = msgspec.json.Decoder(Post).decode_lines
_decode_only_posts = msgspec.json.Decoder(_OnlyPost).decode_lines


class NativeReader:
    """Gives None for whatever needs more than the strict decoder does."""

    def __init__(self, layout: Callable[[tuple[str, ...]], Layout]) -> None:
        self._layout = layout
        self._checker = lru_cache(256)(self._checker_for)

    def post(self, record: Record, source: Source, place: str) -> Post | None:
        posts = self._posts_of([record], source, place)
        return posts[0] if posts else None

    def __call__(self, group: Group, source: Source) -> Iterator[Post | None]:
        for at in range(0, len(group), FEW):
            records, place = [record for _, record in group[at : at + FEW]], group[at][0]
            posts = self._posts_of(records, source, f"{place} or later")
            yield from posts or repeat(None, len(records))

    def _posts_of(self, records: Sequence[Record], source: Source, place: str) -> list[Post] | None:
        """Records that have no keys but ours and those of the first."""
        if not self._checker(keys := tuple(records[0])):
            return None
        try:
            lines = encode_lines(records)
        except (TypeError, ValueError, OverflowError, RecursionError):  # they are no JSON
            return None
        return self.posts(lines, keys, source, place)

    def posts(
        self, lines: bytes, keys: tuple[str, ...], source: Source, place: str
    ) -> list[Post] | None:
        """Lines that have no keys but ours and `keys`."""
        if not (check := self._checker(keys)):
            return None
        try:
            posts, rest = _decoded(lines, keys, check)
            if not _are_plain(posts) or not _settle_times(posts):
                return None
        except _REFUSED:
            return None
        if countOf(labels := [each.label for each in rest], None) < len(labels):
            for user, label in set(zip(map(_user, posts), labels, strict=True)):
                add_label(user, label, source, place)
        return posts

    def _checker_for(self, keys: tuple[str, ...]) -> _Checker | None:
        """Decodes labels, and refuses new keys. None if a key means something, as `Likes` does."""
        others = set(keys) - _FIELDS
        layout = self._layout((*REQUIRED, *others))
        if not REQUIRED.issubset(keys) or layout.repeated or layout.columns.keys() != REQUIRED:
            return None
        ignored = {f"key{n}": key for n, key in enumerate(others | _FIELDS - {"label"})}
        fields = [("label", int | None, None), *((name, msgspec.Raw, None) for name in ignored)]
        try:
            kind = msgspec.defstruct(
                "Keys", fields, rename=ignored, forbid_unknown_fields=True, gc=False
            )
        except ValueError:  # a key holds a quote or a control character
            return None
        return msgspec.json.Decoder(kind).decode_lines


def _decoded(lines: bytes, keys: tuple[str, ...], check: _Checker) -> tuple[list[Post], list[Any]]:
    if not _POST_FIELDS.issuperset(keys):
        return _decode_posts(lines), check(lines)
    posts: list[Any] = _decode_only_posts(lines)
    for post in posts:
        post.__class__ = Post
    return posts, []


def _are_plain(posts: Sequence[Post]) -> bool:
    ids = "\n".join([*map(_user, posts), *map(_post, posts)])
    return not (
        countOf(map(_images, posts), None) < len(posts)
        or (any(map(ids.__contains__, "[.,+")) and _ODD_ID.search(ids))
        or max(map(len, filter(None, map(_title, posts))), default=0) > LONG_TITLE
    )


def _settle_times(posts: Sequence[Post]) -> bool:
    """Whether they are possible. Numbers become dates, since 20260301 is no count of seconds."""
    try:
        years = set(map(_year, map(_created, posts)))
        years.update(map(_year, filter(None, map(_edited, posts))))
    except AttributeError:
        for post in posts:
            for name in ("created_at", "edited_at"):
                if (time := getattr(post, name)) is not None:
                    if type(time) is float and not (1e8 <= time < 1e11 or time >= 1e12):
                        return False  # it may be a date without marks, which has no zone
                    setattr(post, name, as_time(time, None, UTC))
        return True
    return all(year in YEARS for year in years)

"""How a platform's records are recognised and read."""

from collections.abc import Callable
from typing import Any, NamedTuple

from earlyrisk.readers.json_records import Record
from earlyrisk.readers.sources import Source


class NotAPostError(Exception):
    """A sound record that is no member's post, such as a like. The argument names the kind."""


class Shape(NamedTuple):
    """A kind of record. `read` gives our fields, spelled loosely; `builder` checks them."""

    name: str
    platform: str
    keys: str  # that the record has: "user text|full_text" is `user` and one of the other two
    nested: str | None  # a key that must hold an object or a list
    read: Callable[[Record], Record]
    flat: bool = False  # whether a table's row can have this shape


class Page(NamedTuple):
    """A kind of record that holds other records."""

    keys: str
    nested: str
    items: Callable[[Record, Source], list[Any]]


def page_of(key: str) -> Page:
    return Page(key, key, lambda record, _: [record[key]])


def deletion(post_id: Any, time: Any, **user_id: Any) -> Record:
    """Without `user_id`, the author is looked for among the posts read."""
    return {"type": "delete_post", "post_id": post_id, "created_at": time, **user_id}

"""How a platform is declared: the shapes of its records, its pages, and its exported folders.

A value in a declaration is a path such as "user.id_str|user.id", which gives the first of them
that the record has, or a function of the record.
"""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property, lru_cache
from operator import methodcaller
from typing import Any, NamedTuple
from unicodedata import normalize

from earlyrisk.readers.cells import is_set
from earlyrisk.readers.columns import plain
from earlyrisk.readers.json_records import Record
from earlyrisk.readers.sources import Source

Getter = Callable[[Record], Any]
Value = str | Getter

# Why a sound record is passed over. The summary counts each.
PRIVATE = "private posts and messages"
PRIVATE_FILES = "files of private messages"
OTHER_FILES = "files of other kinds"
BOTS = "bots' posts"
NOTICES = "notices"
OTHER_EVENTS = "events other than posts"

# What reading a platform's record raises when a part is missing or of the wrong type.
MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError)


class NotAPostError(Exception):
    """A sound record that is no member's public post. The argument names the kind."""


def getter(value: Value) -> Getter:
    if not isinstance(value, str):
        return value
    first, _, others = value.partition("|")
    if others:
        get, otherwise = getter(first), getter(others)
        return lambda record: otherwise(record) if (v := get(record)) is None or v == "" else v
    key, _, inner = first.partition(".")
    if inner:
        get = getter(inner)
        return lambda record: get(v) if isinstance(v := record.get(key), dict) else None
    return methodcaller("get", key)


def always(value: Any) -> Getter:
    return lambda _: value


def through(read: Callable[[Any], Any], value: Value) -> Getter:
    """`read` of the value, if there is one."""
    get = getter(value)
    return lambda record: None if (found := get(record)) is None else read(found)


def flag(value: Value) -> Getter:
    """Whether the value says yes, as JSON or a table spells it."""
    get = getter(value)
    return lambda record: is_set(get(record))


def one_of(value: Value, *choices: Any) -> Getter:
    """Case and punctuation do not count."""
    get, words = getter(value), tuple(map(_word, choices))
    return lambda record: _word(get(record)) in words


def none_of(value: Value, *choices: Any) -> Getter:
    is_one = one_of(value, *choices)
    return lambda record: not is_one(record)


_plain = lru_cache(256)(plain)


def _word(value: Any) -> Any:
    return _plain(value) if isinstance(value, str) else value


def nested(value: Value) -> Getter:
    get = getter(value)
    return lambda record: isinstance(get(record), dict | list)


def length(value: Value) -> Getter:
    return through(lambda name: len(normalize("NFC", name).strip()) or None, value)


def deletion(post_id: Value, time: Value, **more: Value) -> dict[str, Value]:
    """Without `user_id`, the author is looked for among the posts read."""
    return {"type": always("delete_post"), "post_id": post_id, "created_at": time, **more}


def erasure(user_id: Value, time: Value) -> dict[str, Value]:
    return {"type": always("erase_user"), "user_id": user_id, "created_at": time}


def has_keys(wanted: str, keys: Collection[str]) -> bool:
    """Whether it has all of the space-separated terms, where `a|b` asks for either."""
    return all(any(key in keys for key in term.split("|")) for term in wanted.split())


@dataclass(frozen=True, eq=False)
class Shape:
    """A kind of record, and where it keeps each of our fields. `builder` checks the values."""

    name: str
    platform: str | None
    keys: str  # as `has_keys` takes them
    fields: Mapping[str, Value] = field(default_factory=dict)
    _: KW_ONLY
    when: Getter | None = None  # what else tells it from other records with those keys
    skip: Mapping[str, Value] = field(default_factory=dict)  # why to pass one over -> if this holds
    caveat: Getter | None = None  # what the summary should say of a file with such a record
    flat: bool = False  # whether a table's row can have this shape
    one_user: bool = False  # whether a file has one author; the record gets `_export`, its facts

    def read(self, record: Record) -> Record:
        for reason, holds in self.skip_getters.items():
            if holds(record):
                raise NotAPostError(reason)
        getters = self.field_getters.items()
        return {name: found for name, get in getters if (found := get(record)) is not None}

    @property
    def description(self) -> str:
        return f"read as {self.name}"

    @cached_property
    def skip_getters(self) -> dict[str, Getter]:
        return {reason: getter(value) for reason, value in self.skip.items()}

    @cached_property
    def field_getters(self) -> dict[str, Getter]:
        fields = {"platform": always(self.platform), **self.fields}
        return {name: getter(value) for name, value in fields.items()}


def passed_over(name: str, keys: str, reason: str, **more: Any) -> Shape:
    return Shape(name, None, keys, skip={reason: always(True)}, **more)


class Page(NamedTuple):
    """A kind of record that holds other records."""

    keys: str
    items: Callable[[Record, Source], list[Any]]
    when: Getter | None = None
    long: str = ""  # the keys whose lists may be read in parts, given the keys before them
    is_post: bool = False  # whether it has a post's fields itself


def holding(*lists: str, keys: str = "", long: bool = False) -> Page:
    """A page whose records are under any of these keys, and need nothing else from it."""

    def items(page: Record, _: Source) -> list[Any]:
        held = (page[key] for key in lists if isinstance(page.get(key), dict | list))
        return [item for each in held for item in (each if isinstance(each, list) else [each])]

    def holds_any(page: Record) -> bool:
        return any(isinstance(page.get(key), dict | list) for key in lists)

    return Page(f"{keys} {'|'.join(lists)}", items, holds_any, " ".join(lists) if long else "")


class Export(NamedTuple):
    """An exported folder. Its files are told apart by patterns for their paths inside it."""

    posts: str
    facts: Record  # for the files of posts, such as `user`
    private: str = "(?!)"

    def holds_posts(self, path: str) -> bool:
        return bool(path and re.fullmatch(self.posts, path))

    def is_private(self, path: str) -> bool:
        return bool(re.fullmatch(self.private, path)) and not self.holds_posts(path)

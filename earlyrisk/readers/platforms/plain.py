"""Tables and JSON of no known platform: where their posts are, and which to pass over."""

from collections.abc import Callable
from typing import Any

from earlyrisk.errors import RejectedError
from earlyrisk.readers.builder import read_field
from earlyrisk.readers.cells import is_set, plain_word
from earlyrisk.readers.columns import Layout
from earlyrisk.readers.json_records import Record
from earlyrisk.readers.platforms import reddit
from earlyrisk.readers.platforms.shape import BOTS, PRIVATE, NotAPostError, holding

_LISTS = "posts latest_posts statuses tweets comments children items results records messages"
_HIDDEN = ("private", "direct", "limited", "followers", "friends", "private_message", "dm")

# What follows `data` in Twitter's pages is needed to read it, so it is not read in parts.
WRAPPER = holding("data", *_LISTS.split())._replace(long=_LISTS)


def is_reddit(layout: Layout) -> bool:
    """Whether the text's column is named as Reddit names it."""
    return layout.columns["text"].lower() in ("body", "selftext")


def screen(fields: Record, is_reddit: bool) -> None:
    """Raises for a row that is no member's public post, and marks one that Reddit deleted."""
    visibility = fields.get("visibility")
    if _says("is_private", fields) or (visibility and plain_word(visibility) in _HIDDEN):
        raise NotAPostError(PRIVATE)
    if _says("is_bot", fields) or (is_reddit and _is_reddit_bot(fields)):
        raise NotAPostError(BOTS)
    if is_reddit and fields["text"] in reddit.GONE:
        fields["is_deleted"] = True


def _says(flag: str, fields: Record) -> bool:
    return flag in fields and read_field(flag, is_set, fields[flag])


def _is_reddit_bot(fields: Record) -> bool:
    user, text = fields["user_id"], fields["text"]
    return isinstance(user, str) and isinstance(text, str) and reddit.is_bot(user, text)


def records_at(path: list[str], value: Any) -> list[Any]:
    """What --records names. The path may lead through lists, and end at records keyed by id."""
    if isinstance(value, list):
        return [each for item in value for each in records_at(path, item)] if path else value
    if isinstance(value, dict) and path and path[0] not in value and "data" in value:
        return records_at(path, value["data"])  # it is unwrapped anyway, so may be left out
    if not isinstance(value, dict) or (path and path[0] not in value):
        raise RejectedError("there is no list of records where --records says")
    if path:
        return records_at(path[1:], value[path[0]] or [])
    return list(value.values()) if set(map(type, value.values())) == {dict} else [value]


def thread(record: Record, is_post: Callable[[Record], bool]) -> list[Any] | None:
    """A post without the replies that are nested in it, and then those."""
    for key in ("comments", "replies", "children"):
        if _holds_posts(record.get(key), is_post):
            return [{name: value for name, value in record.items() if name != key}, *record[key]]
    return None


def list_in(row: Record, is_post: Callable[[Record], bool]) -> str | None:
    """The key to suggest for --records."""
    lists = [key for key, value in row.items() if _holds_posts(value, bool) and key != "errors"]
    return max(lists, key=lambda key: is_post(row[key][0]), default=None)


def _holds_posts(value: Any, is_post: Callable[[Record], bool]) -> bool:
    return isinstance(value, list) and bool(value) and type(value[0]) is dict and is_post(value[0])

"""Loosely spelled fields to a valid event. Tables, platforms and corpora all end here."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, tzinfo
from hashlib import blake2b
from typing import Any, TypeVar, get_args
from unicodedata import normalize

import msgspec

from earlyrisk.errors import InputError, RejectedError
from earlyrisk.events import (
    MAX_RECORD_BYTES,
    WITHDRAWALS,
    Control,
    ControlType,
    Event,
    Post,
    decode,
    encode,
    reason_for,
    zone,
)
from earlyrisk.readers import cells
from earlyrisk.readers.columns import plain
from earlyrisk.readers.dates import AmbiguousDateError, as_time, lacks_time_of_day
from earlyrisk.readers.images import load_images
from earlyrisk.readers.json_records import Record
from earlyrisk.readers.optional import optional_fields
from earlyrisk.readers.report import Problem
from earlyrisk.readers.sources import Source

T = TypeVar("T")

NOT_USERS = ("[deleted]", "[removed]")
_CONTROL_TYPES = get_args(ControlType)
_POST_TYPES = ("post", "comment", "reply", "submission", "tweet", "message", "status")
LONG_TITLE = 30_000  # with a shorter one, no post is too large a record
_ROOM = 100  # bytes that `publish` may add to a record
# What tables hold where nothing was deleted: a false flag, or a null date.
_NEVER = re.compile(r"0+(\.0+)?|f|false|falsch|faux|n|no|否|(000[01]|1970)-0[01]-0[01].*", re.I)


def build(fields: Record, source: Source, place: str) -> Event | None:
    """None if it is nobody's post. Raises RejectedError if it cannot be used."""
    user = required_id("user_id", fields)
    if user in NOT_USERS:
        source.pass_over("posts of deleted accounts")
        return None
    add_label(user, fields.get("label"), source, place)
    kind = _kind(fields)
    try:
        if kind in _CONTROL_TYPES:
            return _control(kind, user, fields, source)
        if kind not in _POST_TYPES:
            raise RejectedError(
                f"unknown `type`; use post or one of {', '.join(_CONTROL_TYPES)}, "
                "or pass over the column with --map type="
            )
        if _is_deleted(fields):
            return _deletion(user, fields, source, place)
        return _post(user, fields, source, place)
    except AmbiguousDateError as error:
        raise InputError(f"{source.name}, {place}: {error}") from None


def is_control(fields: Record) -> bool:
    return _kind(fields) in _CONTROL_TYPES


def is_standing_post(fields: Record) -> bool:
    return _kind(fields) in _POST_TYPES and not _is_deleted(fields)


def _kind(fields: Record) -> str:
    kind = fields.get("type")
    return "post" if kind is None or cells.is_missing(kind) else plain(kind)


def add_label(user: str, value: Any, source: Source, place: str) -> None:
    if cells.is_missing(value):
        return
    report = source.report
    try:
        label = cells.as_label(value)
        if report.seen_labels.setdefault(user, label) != label:
            raise RejectedError("differs from the same user's earlier one")
    except RejectedError as error:
        report.seen_labels[user] = None
        report.label_problem = report.label_problem or Problem(
            source.name, place, f"`label` {error}"
        )


def _control(kind: str, user: str, fields: Record, source: Source) -> Event:
    control: Record = {"type": kind, "user_id": user}
    # A withdrawal is refused only if it names nobody.
    forgiven = (RejectedError, AmbiguousDateError) if kind in WITHDRAWALS else ()
    for name in ("post_id", "episode_id", "verdict", "event_id", "alert_id", "reviewer"):
        with suppress(*forgiven):
            if value := read_field(name, cells.as_id, fields.get(name)):
                control[name] = value
    with suppress(*forgiven):
        control["created_at"] = _created_at(fields, source)
    return decode(encode(control))


def _is_deleted(fields: Record) -> bool:
    """Tables mark a deleted row with a flag, a time or a word, under either name."""
    marks = (fields.get("is_deleted"), fields.get("deleted_at"))
    return any(not (cells.is_missing(m) or _NEVER.fullmatch(str(m))) for m in filter(None, marks))


def _deletion(user: str, fields: Record, source: Source, place: str) -> Control:
    """Of a row that is still in its table, marked as deleted."""
    post_id = read_field("post_id", cells.as_id, fields.get("post_id"))
    post_id = post_id or str(_post(user, fields, source, place).post_id)
    try:
        time = as_time(fields.get("deleted_at"), source.options.date_order, _zone(fields, source))
    except (RejectedError, AmbiguousDateError):
        time = _created_at(fields, source)
    return Control("delete_post", user, time, post_id)


def _zone(fields: Record, source: Source) -> tzinfo:
    """Of dates that name none."""
    return zone(fields.get("zone") or source.options.timezone)


def _post(user: str, fields: Record, source: Source, place: str) -> Post:
    post, problems = optional_fields(fields)
    local = zone(post["timezone"]) if "timezone" in post else _zone(fields, source)
    time = _created_at(fields, source, local)
    if not cells.is_missing(edited := fields.get("edited_at")):
        try:
            post["edited_at"] = as_time(edited, source.options.date_order, local)
        except RejectedError as error:
            problems.append(f"`edited_at` {error}")
    text = read_field("text", cells.as_text, fields.get("text"))
    title = post.get("title")
    post_id = read_field("post_id", cells.as_id, fields.get("post_id"))
    post.update(
        post_id=post_id or stable_id(user, time, title, text),
        user_id=user,
        created_at=time,
        text=text,
    )
    try:
        event = msgspec.convert(post, Post)
    except msgspec.ValidationError as error:
        raise RejectedError(reason_for(error)) from None
    if event.images is not None:
        load_images(event, source, place)
    if len(title or "") > LONG_TITLE and len(encode(event)) > MAX_RECORD_BYTES - _ROOM:
        raise RejectedError(f"the post is over {MAX_RECORD_BYTES:,} bytes as a record")
    for problem in problems:
        source.report.omit(source.name, place, problem)
    if not (text or title or event.is_repost):
        source.report.notes["posts without text"] += 1
    return event


def stable_id(user: str, time: datetime, title: str | None, text: str) -> str:
    """The same for a post however its file was saved, ordered or split."""
    content = normalize("NFKC", f"{user}\0{time.timestamp()}\0{title or ''}\0{text}")
    return blake2b("".join(content.split()).encode(), digest_size=8).hexdigest()


def _created_at(fields: Record, source: Source, local: tzinfo | None = None) -> datetime:
    local = local or _zone(fields, source)
    value = fields.get("created_at")
    if cells.is_missing(value):
        raise RejectedError("`created_at` is empty")
    value = with_clock(value, fields.get("time_of_day"))
    time = read_field("created_at", as_time, value, source.options.date_order, local)
    note_midnights(source, lacks_time_of_day(value))
    return time


def with_clock(date: Any, clock: Any) -> Any:
    """For a table that has the date and the time of day in two columns."""
    if cells.is_missing(clock) or cells.is_missing(date):
        return date
    day = str(date).removesuffix(" 00:00:00")  # a spreadsheet's date is a midnight
    return date if ":" in day else f"{day} {clock}"


def note_midnights(source: Source, count: int) -> None:
    if count:
        source.report.notes["dates without a time of day, taken as midnight"] += count


def required_id(name: str, fields: Record) -> str:
    if value := read_field(name, cells.as_id, fields.get(name)):
        return value
    raise RejectedError(f"`{name}` is empty")


def read_field(name: str, read: Callable[..., T], *arguments: Any) -> T:
    try:
        return read(*arguments)
    except RejectedError as error:
        raise RejectedError(f"`{name}` {error}") from None

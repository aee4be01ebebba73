"""The messages of the public contract: posts and control events in, alerts and rejections out."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Annotated, Any, Literal, TypeVar, cast, get_args
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Meta, Struct

from earlyrisk.envelopes import find_mark, unframed, unwrapped
from earlyrisk.errors import InputError, RejectedError

MAX_RECORD_BYTES = 900_000  # under Kafka's default limit, so that any record can be forwarded
MAX_TEXT_CHARS = 100_000
MAX_ID_CHARS = 256
MAX_URL_CHARS = 2048
MAX_IMAGES = 32
VISUAL_SIZE = 21
MAX_AHEAD = timedelta(days=1)

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_MICROS, _LAST_MICROS = -62_135_596_800 * 10**6, 253_402_300_799 * 10**6
_YEAR_2200 = 7_258_118_400
_LEAST_MILLISECONDS = 10**11  # 1973 in milliseconds, 5138 in seconds
_WHOLE_NUMBER = re.compile(r"([0-9]+)[.,]0")
_UNDECODABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_EMPTY = "the record is empty"
_TOMBSTONE = (
    f"{_EMPTY}, and a tombstone names no post; "
    "have Debezium send deleted rows, as in docs/databases.md"
)

Id = Annotated[str, Meta(min_length=1, max_length=MAX_ID_CHARS)] | int
Text = Annotated[str, Meta(max_length=MAX_TEXT_CHARS)]
Name = Annotated[str, Meta(max_length=64)]
Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
Time = Annotated[datetime, Meta(tz=True)] | Annotated[float, Meta(ge=0, lt=_YEAR_2200 * 10**9)]
Visual = Annotated[list[Fraction], Meta(min_length=VISUAL_SIZE, max_length=VISUAL_SIZE)]
ControlType = Literal["delete_post", "restore_post", "erase_user", "opt_out", "opt_in", "review"]
Verdict = Literal["confirmed", "dismissed", "undone"]
Status = Literal["raised", "escalated", "updated", "cleared"]
Cause = Literal["risk_fell", "dismissed", "deleted", "lapsed", "erased", "opted_out"]
Priority = Literal["routine", "high", "urgent"]  # lowest first
Basis = Literal["pattern", "self_harm", "disclosure"]

BY_HAND = "by-hand"  # the `episode_id` of a verdict on someone who had no alert
WITHDRAWALS, WITHDRAWAL_CAUSES = ("erase_user", "opt_out"), ("erased", "opted_out")


class Profile(Struct, omit_defaults=True, gc=False):
    """The author's profile when the post was made."""

    followers: Count | None = None
    following: Count | None = None
    favorites: Count | None = None
    post_count: Count | None = None
    mutual_ratio: Fraction | None = None
    gender: Name | float | None = None
    name_length: Count | None = None


class Post(Struct, omit_defaults=True, gc=False):
    """A member's post. Times are RFC 3339, or epoch seconds, or ms, µs or ns."""

    post_id: Id
    user_id: Id
    created_at: Time
    text: Text
    title: Text | None = None
    edited_at: Time | None = None
    backfill: bool | None = None
    platform: Name | None = None
    timezone: Name | None = None
    is_repost: bool | None = None
    likes: int | None = None
    reposts: Count | None = None
    replies: Count | None = None
    visual: Annotated[list[Visual], Meta(max_length=MAX_IMAGES)] | None = None
    images: Annotated[list[str], Meta(max_length=MAX_IMAGES)] | None = None
    profile: Profile | None = None
    type: Literal["post"] | None = None
    url: Annotated[str, Meta(max_length=MAX_URL_CHARS)] | None = None

    def __post_init__(self) -> None:
        post_id, user_id = self.post_id, self.user_id
        # Most ids are normal already, and two calls would add a third to the time of decoding.
        if not (type(post_id) is str is type(user_id) and post_id.isalnum() and user_id.isalnum()):
            self.post_id, self.user_id = normal_id(post_id), normal_id(user_id)
        if self.timezone:
            zone(self.timezone)
        if self.visual and set(map(len, self.visual)) != {VISUAL_SIZE}:
            raise ValueError(f"`visual` needs {VISUAL_SIZE} numbers for each image")


class Control(Struct, omit_defaults=True, gc=False):
    """A deletion, an erasure, a change of consent, or a reviewer's verdict."""

    type: ControlType
    user_id: Id
    created_at: Time
    post_id: Id | None = None
    episode_id: Name | None = None
    verdict: Verdict | None = None
    event_id: Id | None = None  # tells a redelivery from a new request
    alert_id: Name | None = None  # the alert that the reviewer saw
    reviewer: Id | None = None

    def __post_init__(self) -> None:
        self.user_id = normal_id(self.user_id)
        if self.post_id is not None:
            self.post_id = normal_id(self.post_id)
        elif self.is_about_a_post:
            raise ValueError(f"{self.type} needs `post_id`")
        if self.type == "review" and not (self.episode_id and self.verdict):
            raise ValueError("review needs `episode_id` and `verdict`")

    @property
    def is_about_a_post(self) -> bool:
        return self.type in ("delete_post", "restore_post")

    @property
    def is_withdrawal(self) -> bool:
        return self.type in WITHDRAWALS


Event = Post | Control
_Event = TypeVar("_Event", Post, Control)


class Printable(Struct):
    def to_dict(self) -> dict[str, Any]:
        """As the commands print it in JSON."""
        return cast(dict[str, Any], msgspec.json.decode(encode(self)))


class Evidence(Struct):
    """The ids of the posts that weigh most, and the leading reasons in words."""

    post_ids: list[str]
    reasons: list[str]
    symptoms: dict[str, list[str]] = {}


class Alert(Printable, omit_defaults=True):
    """A person should look at this user. It is not a diagnosis."""

    schema: Literal[1]
    alert_id: str
    episode_id: str
    user_id: str
    status: Status
    risk: Fraction
    threshold: Fraction
    at: datetime
    expires_at: datetime
    posts_in_window: int
    model: str
    evidence: Evidence
    priority: Priority
    basis: list[Basis]
    cause: Cause | None = None

    @property
    def tells_of_withdrawal(self) -> bool:
        """If so, whoever holds the user's earlier alerts should delete them."""
        return self.cause in WITHDRAWAL_CAUSES


class Rejection(Struct):
    """Where a bad record is, and what is wrong with it."""

    reason: str
    topic: str
    partition: int
    offset: int


class _Times(Struct):
    created_at: Time
    edited_at: Time | None = None


_decode_post = msgspec.json.Decoder(Post).decode
_decode_posts = msgspec.json.Decoder(Post).decode_lines
_decode_fields = msgspec.json.Decoder(dict[str, Any]).decode
encode = msgspec.json.Encoder().encode
encode_lines = msgspec.json.Encoder().encode_lines


def decode(record: bytes | None) -> Event:
    """Parse one JSON record, or raise RejectedError with a reason that quotes none of it."""
    if not record:
        raise RejectedError(_EMPTY if record is not None else _TOMBSTONE)
    if len(record) > MAX_RECORD_BYTES:
        raise RejectedError(f"the record is over {MAX_RECORD_BYTES} bytes")
    record = unframed(record)
    try:
        if not find_mark(record):
            with suppress(msgspec.ValidationError):
                return _decode_post(record)
        fields = unwrapped(_decode_fields(record))
        return _loose_post(fields) if fields.get("type") in (None, "post") else _control(fields)
    except msgspec.DecodeError as error:
        raise RejectedError(reason_for(error)) from None
    except UnicodeDecodeError:
        raise RejectedError("the record is not UTF-8") from None
    except RecursionError:
        raise RejectedError("the record is nested too deeply") from None


def decode_all(records: Sequence[Any]) -> tuple[list[Event], dict[int, str]]:
    """The valid events in order, and the reason for each other record by its index."""
    events: list[Event] = []
    reasons: dict[int, str] = {}
    are_plain, unread = _are_plain(records), iter(records)
    while True:
        if are_plain:
            # At a record that is not simply a post, the list keeps the posts that came before.
            with suppress(*_UNDECODABLE, TypeError):
                events.extend(map(_decode_post, unread))
        if (index := len(events) + len(reasons)) == len(records):
            return events, reasons
        try:
            events.append(decode(records[index]))
        except RejectedError as error:
            reasons[index] = str(error)


def _are_plain(records: Sequence[Any]) -> bool:
    """Whether each of them that decodes as a post is one."""
    given = list(filter(None, records))
    return max(map(len, given), default=0) <= MAX_RECORD_BYTES and not find_mark(b"".join(given))


def decode_posts(lines: memoryview, count: int) -> list[Event] | None:
    """What `decode_all` would give if every record is simply a post, in less time; or else None.

    The records are joined by line breaks. Each starts with `{`, ends with `}` and is short enough.
    No JSON value can hold `}`, a line break and `{`, so no post can span two records.
    """
    with suppress(*_UNDECODABLE):
        if not find_mark(lines) and len(posts := _decode_posts(lines)) == count:
            return cast(list[Event], posts)
    return None


def decode_alert(record: bytes) -> Alert:
    """Release 0.1.0's alerts, which may still be on the topic, all came from the pattern."""
    fields = {"priority": "routine", "basis": ["pattern"]} | msgspec.json.decode(record)
    return msgspec.convert(fields, Alert)


def _loose_post(fields: dict[str, Any]) -> Post:
    """Takes 3.0 or "3" for a count, 0 or 1 for a flag, and images' numbers in one flat list."""
    visual = fields.get("visual")
    if isinstance(visual, list) and not any(isinstance(number, list) for number in visual):
        fields["visual"] = [visual[i : i + VISUAL_SIZE] for i in range(0, len(visual), VISUAL_SIZE)]
    return _loosely(fields, Post)


def _control(fields: dict[str, Any]) -> Control:
    if fields["type"] not in get_args(ControlType):
        raise RejectedError(f"unknown `type`; use one of {', '.join(get_args(ControlType))}")
    if fields["type"] not in WITHDRAWALS:
        return _loosely(fields, Control)
    # A withdrawal is refused only if it names nobody. Undated, it counts from its arrival.
    kept = {"type": fields["type"], "user_id": fields.get("user_id"), "created_at": _YEAR_2200}
    withdrawal = _loosely(kept, Control)
    for name in ("created_at", "event_id"):
        with suppress(msgspec.ValidationError):
            withdrawal = _loosely(kept | {name: fields.get(name)}, Control)
            kept[name] = fields.get(name)
    return withdrawal


def _loosely(fields: dict[str, Any], kind: type[_Event]) -> _Event:
    event = msgspec.convert(fields, kind, strict=False)
    msgspec.convert(fields, _Times)  # "20260301" must not pass for a count of seconds
    return event


def reason_for(error: msgspec.DecodeError) -> str:
    """msgspec's message, less the one kind that quotes a value."""
    message = str(error)
    if message.startswith("Invalid enum value"):
        return f"Unknown value - at {message.rpartition(' - at ')[2]}"
    return message


def seconds(time: datetime | float) -> float:
    """Epoch seconds of a `Time`."""
    if isinstance(time, datetime):
        return time.timestamp()
    while time >= _LEAST_MILLISECONDS:  # or microseconds, or nanoseconds
        time /= 1000
    return time


def from_micros(micros: int) -> datetime:
    """Kept within the years 1 to 9999, which a valid time's UTC offset can take it out of."""
    return EPOCH + timedelta(microseconds=min(max(micros, _FIRST_MICROS), _LAST_MICROS))


@lru_cache(maxsize=1024)
def zone(name: str) -> tzinfo:
    try:
        return UTC if name == "UTC" else ZoneInfo(name)  # times in the first are quicker to use
    except (KeyError, OSError, ValueError):
        raise ValueError("`timezone` is not an IANA name such as Asia/Shanghai") from None


def normal_id(value: str | int) -> str:
    """The one rule for the ids of users and posts: 7, "7", " 7 " and "7.0" are the same."""
    if type(value) is str and value.isalnum():
        return value
    text = str(value).strip()
    if not 0 < len(text) <= MAX_ID_CHARS:
        raise ValueError(f"an id is over {MAX_ID_CHARS} characters" if text else "an id is blank")
    if text.endswith((".0", ",0")) and (whole := _WHOLE_NUMBER.fullmatch(text)):
        return whole[1]
    return text


def checked_id(user_id: str | int) -> str:
    """For an id that a person has typed."""
    try:
        return normal_id(user_id)
    except ValueError as error:
        raise InputError(f"{error}; give the `user_id` of the posts") from None

"""Events as arrays: one record for each, with its text scored and then left behind."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache
from operator import attrgetter
from typing import Any

import numpy as np

from earlyrisk.events import MAX_AHEAD, Control, Event, Post, Profile, seconds, zone
from earlyrisk.models.bundle import Model
from earlyrisk.models.compiled import Array
from earlyrisk.models.packed import Packed, pack, pack_bytes
from earlyrisk.models.scorer import Scores, score_texts
from earlyrisk.state.records import (
    DAY,
    HOUR,
    LONG_AGO,
    MISSING,
    POST,
    PROFILE_COUNTS,
    RATIO_SCALE,
    VISUAL_SCALE,
)

FUTURE_REASON = "`created_at` is more than a day after its arrival"

_SECOND = 1_000_000
_NO_PROFILE = Profile()
_GENDERS = {"m": 0, "male": 0, "man": 0, "男": 0, "0": 0, "0.0": 0} | dict.fromkeys(
    ("f", "female", "woman", "女", "1", "1.0"), 1
)


@dataclass
class Batch:
    user_ids: list[str]
    records: Array  # POST; `extra` points into `extras`
    extras: Array
    backfill: Array
    controls: dict[int, Control]  # by index; deletions are records instead
    arrivals: Array
    future: Array  # to be rejected for their date
    scores: Scores

    def __len__(self) -> int:
        return len(self.records)


def full_texts(posts: Sequence[Post]) -> list[str]:
    return [f"{post.title}\n{post.text}" if post.title else post.text for post in posts]


def local_clock(posts: Sequence[Post], at: Array, timezone: str) -> tuple[Array, Array]:
    """Each post's local hour, and whether it is the weekend there."""
    default = zone(timezone)
    offsets = [
        _offset_in(zone(post.timezone), post.created_at)
        if post.timezone
        else (isinstance(post.created_at, datetime) and post.created_at.utcoffset())
        or (timezone != "UTC" and _offset_in(default, post.created_at))
        for post in posts
    ]
    local = at + _SECOND * _mapped(offsets, lambda offset: int(offset.total_seconds()))
    return (local // HOUR % 24).astype(np.uint8), (local // DAY + 3) % 7 >= 5


def micros(times: Sequence[datetime | float]) -> Array:
    try:
        in_seconds = np.fromiter(map(datetime.timestamp, times), float, len(times))  # type: ignore[arg-type]
    except TypeError:
        in_seconds = np.fromiter(map(seconds, times), float, len(times))
    return np.rint(in_seconds * _SECOND).astype(np.int64)


def platform_code(name: str | None) -> int:
    return zlib.crc32(name.strip().lower().encode()) if name else 0


def score_posts(posts: Sequence[Post], model: Model, timezone: str) -> tuple[Array, Scores]:
    """Records that hold each post's time and what its text scored."""
    records = np.zeros(len(posts), POST)
    records["at"] = at = micros([post.created_at for post in posts])
    records["hour"], weekend = local_clock(posts, at, timezone)
    records["is_repost"] = _numbers([post.is_repost for post in posts], 1)
    texts = full_texts(posts)
    records["length"] = np.minimum(np.fromiter(map(len, texts), np.int64, len(texts)), 0xFFFF)
    return records, score_texts(model.scorer, pack(texts), weekend, records)


def make_batch(
    events: Sequence[Event], model: Model, arrivals: Array | int, timezone: str = "UTC"
) -> Batch:
    """`arrivals` are epoch microseconds, one for each event or one for all."""
    controls: dict[int, Control] = {}
    posts: Any = events
    if Control in set(map(type, events)):
        controls = {i: event for i, event in enumerate(events) if isinstance(event, Control)}
        posts = list(events)
        for i, control in controls.items():
            posts[i] = Post(control.post_id or "", control.user_id, control.created_at, "")

    records, scores = score_posts(posts, model, timezone)
    _fill_optional(records, posts)
    extras = _fill_extras(records, posts)

    arrivals = np.broadcast_to(arrivals, len(posts))
    future = records["at"] > arrivals + MAX_AHEAD // timedelta(microseconds=1)
    for i, control in list(controls.items()):
        future[i] &= not control.is_withdrawal
        if control.type == "delete_post":
            mark = np.zeros(1, POST)
            for kept in ("at", "extra", "id_size"):
                mark[kept] = records[kept][i]
            mark["deleted"] = True
            records[i : i + 1].view(np.uint8)[:] = mark.view(np.uint8)
            del controls[i]
    backfill = _mapped([post.backfill for post in posts], int).astype(np.bool_)
    user_ids = [post.user_id for post in posts]
    return Batch(user_ids, records, extras, backfill, controls, arrivals, future, scores)


def _offset_in(timezone: tzinfo, time: datetime | float) -> timedelta | None:
    return _offset_at(timezone, seconds(time) // 900)


@lru_cache(maxsize=65536)
def _offset_at(timezone: tzinfo, quarter_hour: float) -> timedelta | None:
    """Clocks change only on a quarter hour. Absurd dates are brought within datetime's range."""
    return datetime.fromtimestamp(min(max(quarter_hour * 900, 0), 1e10), timezone).utcoffset()


def _mapped(values: list[Any], convert: Callable[[Any], int]) -> Array:
    """For a column with few distinct values. Empty ones give 0."""
    codes = {value: convert(value) if value else 0 for value in set(values)}
    if len(codes) == 1:
        return np.full(len(values), *codes.values())
    return np.fromiter(map(codes.__getitem__, values), np.int64, len(values))


def _numbers(values: list[Any], most: int, scale: int = 1) -> Array | int:
    if not values or (values[0] is None and values.count(None) == len(values)):
        return MISSING
    column = np.rint(np.array(values, float) * scale)
    return np.where(np.isnan(column), MISSING, np.minimum(column, most))


def _fill_optional(records: Array, posts: Sequence[Post]) -> None:
    edits = [post.edited_at for post in posts]
    records["edited_at"] = 0
    if edits.count(None) < len(edits):
        edited = [i for i, time in enumerate(edits) if time is not None]
        # Counted from long ago, so that any edit beats a post that was never edited.
        records["edited_at"][edited] = micros([t for t in edits if t is not None]) - LONG_AGO
    records["platform"] = _mapped([post.platform for post in posts], platform_code)
    records["reposts"] = _numbers([post.reposts for post in posts], 2**31 - 1)
    records["replies"] = _numbers([post.replies for post in posts], 2**31 - 1)

    profiles = [_NO_PROFILE if post.profile is None else post.profile for post in posts]
    records["has_profile"] = present = [profile is not _NO_PROFILE for profile in profiles]
    if not any(present):
        return

    def column(name: str) -> list[Any]:
        return list(map(attrgetter(name), profiles))

    for i, name in enumerate(PROFILE_COUNTS):
        records["profile"][:, i] = _numbers(column(name), 2**31 - 1)
    records["mutual_ratio"] = _numbers(column("mutual_ratio"), RATIO_SCALE, RATIO_SCALE)
    records["name_length"] = _numbers(column("name_length"), 127)
    genders = column("gender")
    codes = {gender: _GENDERS.get(str(gender).lower(), MISSING) for gender in set(genders)}
    records["gender"] = list(map(codes.__getitem__, genders)) if codes != {None: -1} else MISSING
    # Zeros where there is no profile, so that a record does not depend on the rest of its batch.
    for name in ("profile", "mutual_ratio", "name_length", "gender"):
        records[name][~records["has_profile"]] = 0


def _fill_extras(records: Array, posts: Sequence[Any]) -> Array:
    extras = [post.post_id.encode() for post in posts]
    packed: Packed = pack_bytes(extras)
    records["id_size"] = np.diff(packed.bounds)
    records["images"] = MISSING
    if pictured := [i for i, post in enumerate(posts) if post.visual is not None]:
        for i in pictured:
            records["images"][i] = len(visual := posts[i].visual)
            if visual:
                sums = np.rint(np.array(visual) * VISUAL_SCALE).sum(axis=0)
                extras[i] += sums.astype("<u2").tobytes()
        packed = pack_bytes(extras)
    records["extra"] = packed.bounds[:-1]
    return packed.data

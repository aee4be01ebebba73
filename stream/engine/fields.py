"""A post's fields other than its text, as the numbers of its record.

Each loop packs all that it needs from a post at once, which is several times quicker than a list
for each field.
"""

import struct
import zlib
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Annotated, Any, cast

import numpy as np

from earlyrisk.events import Post, seconds, zone
from earlyrisk.models.compiled import Array, borrowing
from earlyrisk.models.rows import Int64, Row, Rows, dtype_of
from earlyrisk.models.signal import MISSING
from earlyrisk.models.signals.network import RATIO_SCALE, VISUAL_SCALE
from earlyrisk.models.times import DAY, HOUR, LONG_AGO, SECOND
from earlyrisk.state.records import Posts
from earlyrisk.state.window import extra_size

_LARGEST = 2**31 - 1
_MALE, _FEMALE = ("m", "male", "man", "男", "0", "0.0"), ("f", "female", "woman", "女", "1", "1.0")


class _Common(Row):
    id_size: Int64
    images: Int64
    edited_at: Int64
    platform: Int64
    is_repost: Int64
    reposts: Int64
    replies: Int64
    has_profile: Int64
    backfill: Int64


class _Profile(Row):
    counts: Annotated[Array, "i8", 4]
    mutual_ratio: Int64
    gender: Int64
    name_length: Int64


_COMMON, _PROFILE = dtype_of(_Common), dtype_of(_Profile)
_pack_common = struct.Struct(f"{_COMMON.itemsize // 8}q").pack
_pack_profile = struct.Struct(f"{_PROFILE.itemsize // 8}q").pack


@lru_cache(maxsize=256)
def platform_code(name: str | None) -> int:
    return zlib.crc32(name.strip().lower().encode()) if name else 0


def micros(times: Sequence[datetime | float]) -> Array:
    try:
        in_seconds = np.fromiter(map(datetime.timestamp, times), "f8", len(times))  # type: ignore[arg-type]
    except TypeError:
        in_seconds = np.fromiter(map(seconds, times), "f8", len(times))
    return np.asarray(np.rint(in_seconds * SECOND), np.int64)


def local_clock(posts: Sequence[Post], at: Array, timezone: str) -> tuple[Array, Array]:
    """Each post's local hour, and whether it is the weekend there."""
    local = at.copy()
    if elsewhere := [
        i
        for i, post in enumerate(posts)
        if post.timezone or timezone != "UTC" or getattr(post.created_at, "tzinfo", UTC) is not UTC
    ]:
        # Clocks change only on a quarter hour.
        quarters = (at[elsewhere] // (HOUR // 4)).tolist()
        zones = [_zone_of(posts[i], timezone) for i in elsewhere]
        local[elsewhere] += np.fromiter(map(_offset_at, zones, quarters), np.int64, len(zones))
    return (local // HOUR % 24).astype(np.uint8), (local // DAY + 3) % 7 >= 5


def _zone_of(post: Post, default: str) -> tzinfo | None:
    time = post.created_at
    if not post.timezone and isinstance(time, datetime) and time.utcoffset():
        return time.tzinfo
    return zone(post.timezone or default)


@lru_cache(maxsize=65536)
def _offset_at(timezone: tzinfo, quarter: int) -> int:
    within_range = min(max(quarter * 900, 0), 10**10)
    offset = datetime.fromtimestamp(within_range, timezone).utcoffset() or timedelta()
    return offset // timedelta(microseconds=1)


def fill_fields(records: Posts, posts: Sequence[Post]) -> tuple[Array, Array]:
    """Returns the ids and images that the records point into, and which posts are backfill."""
    extras, rows, profiles = [], [], []
    for post in posts:
        post_id: Any = post.post_id  # a string, once the post has been made
        extra, visual, profile = post_id.encode(), post.visual, post.profile
        extras.append(extra + _visual_sums(visual) if visual else extra)
        rows.append(
            _pack_common(
                len(extra),
                MISSING if visual is None else len(visual),
                # Counted from long ago, so that any edit beats a post that was never edited.
                0 if post.edited_at is None else round(seconds(post.edited_at) * SECOND) - LONG_AGO,
                platform_code(post.platform) if post.platform else 0,
                MISSING if post.is_repost is None else post.is_repost,
                MISSING if post.reposts is None else post.reposts,
                MISSING if post.replies is None else post.replies,
                profile is not None,
                post.backfill is True,
            )
        )
        if profile is not None:
            profiles.append(
                _pack_profile(
                    MISSING if profile.followers is None else profile.followers,
                    MISSING if profile.following is None else profile.following,
                    MISSING if profile.favorites is None else profile.favorites,
                    MISSING if profile.post_count is None else profile.post_count,
                    MISSING
                    if (ratio := profile.mutual_ratio) is None
                    else round(ratio * RATIO_SCALE),
                    MISSING if profile.gender is None else _gender_code(profile.gender),
                    MISSING if profile.name_length is None else profile.name_length,
                )
            )
    _store(records, given := _joined(rows, _COMMON), _joined(profiles, _PROFILE))
    return np.frombuffer(b"".join(extras), np.uint8), given["backfill"].astype(np.bool_)


def _joined(rows: list[bytes], layout: np.dtype[Any]) -> Rows[Any]:
    return cast(Rows[Any], np.frombuffer(b"".join(rows), layout))


@borrowing
def _store(records: Posts, rows: Rows[_Common], profiles: Rows[_Profile]) -> None:
    extra = with_profile = 0
    for i in range(len(records)):
        record, row = records[i], rows[i]
        record.id_size, record.images, record.edited_at = row.id_size, row.images, row.edited_at
        record.platform, record.is_repost = row.platform, row.is_repost
        record.reposts, record.replies = min(row.reposts, _LARGEST), min(row.replies, _LARGEST)
        record.extra, record.has_profile = extra, row.has_profile != 0
        extra += extra_size(record)
        if record.has_profile:
            profile, with_profile = profiles[with_profile], with_profile + 1
            for count in range(len(record.profile)):
                record.profile[count] = min(profile.counts[count], _LARGEST)
            record.mutual_ratio, record.gender = profile.mutual_ratio, profile.gender
            record.name_length = min(profile.name_length, 127)


def _gender_code(gender: str | float) -> int:
    name = str(gender).strip().lower()
    return 0 if name in _MALE else 1 if name in _FEMALE else MISSING


def _visual_sums(visual: list[list[float]]) -> bytes:
    return bytes(np.rint(np.array(visual) * VISUAL_SCALE).sum(axis=0).astype("<u2"))

"""A post's optional fields. One that cannot be read is reported, and does not cost the post."""

import json
import re
from collections.abc import Callable
from typing import Annotated, Any

import msgspec

from earlyrisk.errors import RejectedError
from earlyrisk.events import (
    MAX_IMAGES,
    MAX_URL_CHARS,
    VISUAL_SIZE,
    Fraction,
    Name,
    Profile,
    Visual,
    zone,
)
from earlyrisk.readers import cells
from earlyrisk.readers.columns import PROFILE_COLUMNS
from earlyrisk.readers.json_records import Record

_FEW = msgspec.Meta(max_length=MAX_IMAGES)


def optional_fields(fields: Record) -> tuple[Record, list[str]]:
    """Those that can be read, with the profile's nested, and what is wrong with the rest."""
    post: Record = {}
    problems = []
    for name, value in fields.items():
        if name in OPTIONAL_FIELDS:
            try:
                if (result := optional_value(name, value)) is not None:
                    post[name] = result
            except RejectedError as error:
                problems.append(f"`{name}` {error}")
    if profile := {name: post.pop(name) for name in PROFILE_COLUMNS if name in post}:
        post["profile"] = profile
    return post, problems


def optional_value(name: str, value: Any) -> Any:
    """None if it is not given."""
    # A post may be titled "None", and an empty cell under `images` says that it has none.
    if cells.is_missing(value) and not (name == "title" or (name == "images" and value == "")):
        return None
    result = _READERS[name](value)
    return None if result == "" else result


def _checked(read: Callable[[Any], Any], kind: Any, wanted: str) -> Callable[[Any], Any]:
    def read_and_check(value: Any) -> Any:
        try:
            return msgspec.convert(read(value), kind)
        except (ValueError, RecursionError, msgspec.ValidationError):
            raise RejectedError(f"is not {wanted}") from None

    return read_and_check


def _nested(value: Any) -> Any:
    """A table's cell holds a list or an object as JSON, or as Python prints it."""
    if isinstance(value, str):
        return json.loads(value if '"' in value else value.replace("'", '"'))
    return value


def _paths(value: Any) -> Any:
    if isinstance(value, str) and not value.startswith("["):
        return [path.strip() for path in re.split("[;|\n]", value) if path.strip()]
    return _nested(value)


def _gender(value: Any) -> str | float:
    try:
        return cells.as_number(value)
    except RejectedError:
        return cells.as_text(value)


def _zone_name(value: Any) -> str:
    return str(zone(cells.as_text(value).strip()))


def _short(limit: int) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        if len(text := cells.as_text(value)) > limit:
            raise RejectedError(f"is over {limit:,} characters")
        return text

    return read


_COUNTS = "likes reposts replies followers following favorites post_count name_length"
_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(_COUNTS.split(), cells.as_count),
    "title": cells.as_text,
    "backfill": cells.as_flag,
    "is_repost": cells.as_flag,
    "platform": _short(64),
    "url": _short(MAX_URL_CHARS),
    "timezone": _checked(_zone_name, Name, "an IANA name such as Asia/Shanghai"),
    "gender": _checked(_gender, Name | float, "a short name or a number"),
    "mutual_ratio": _checked(cells.as_number, Fraction, "between 0 and 1"),
    "profile": _checked(_nested, Profile, "a profile in JSON"),
    "images": _checked(_paths, Annotated[list[str], _FEW], f"a list of up to {MAX_IMAGES} paths"),
    "visual": _checked(
        _nested, Annotated[list[Visual], _FEW], f"a list of {VISUAL_SIZE} numbers for each image"
    ),
}
OPTIONAL_FIELDS = frozenset(_READERS)

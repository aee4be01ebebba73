"""Callers' files, events and options, checked by the same rules as records from Kafka."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import cache, lru_cache
from itertools import chain, count, islice, repeat
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard, TypeVar

import msgspec
import numpy as np

from earlyrisk.errors import InputError, RejectedError
from earlyrisk.events import Control, Event, Post, Text, decode_all, zone
from earlyrisk.models.bundle import Model, load_model
from earlyrisk.settings import TIMEZONE

if TYPE_CHECKING:
    from pandas import DataFrame

    from earlyrisk.readers.options import DateOrder

ModelSource = str | PathLike[str] | Model | None
Events = Iterable[Event | Mapping[str, Any]]
_Item = TypeVar("_Item")

_CHUNK = 4000
_NO_JSON = (TypeError, ValueError, OverflowError, RecursionError)


def read(
    *paths: str | PathLike[str],
    columns: Mapping[str, str] | None = None,
    date_order: "DateOrder | None" = None,
    timezone: str = TIMEZONE,
    encoding: str | None = None,
) -> list[Event]:
    """The events in these files or folders, oldest first. Raises if any of it cannot be read.

    `columns` names the column that holds a field, as in `{"text": "story"}`.
    """
    from earlyrisk.readers import ReadOptions, read_in_time_order

    options = ReadOptions(columns or {}, date_order, timezone, encoding)
    return list(chain.from_iterable(read_in_time_order(map(Path, paths), options)))


def model_from(source: ModelSource, timezone: str) -> Model:
    """The model, if it can be used in this time zone."""
    try:
        zone(timezone)
    except ValueError as error:
        raise InputError(str(error)) from None
    if not isinstance(source, Model):
        source = _starter() if source is None else _model_at(Path(source))
    source.check_clock(timezone)
    return source


@cache
def _starter() -> Model:
    return load_model()


def _model_at(path: Path) -> Model:
    """A caller may name the same file with each post, and may replace it between two."""
    if not path.is_file():
        return load_model(path)  # which says so
    found = path.stat()
    return _loaded(path, (found.st_dev, found.st_ino, found.st_size, found.st_ctime_ns))


@lru_cache(2)
def _loaded(path: Path, _version: tuple[int, ...]) -> Model:
    return load_model(path)


def is_frame(value: object) -> TypeGuard["DataFrame"]:
    """Without importing pandas: whoever has a DataFrame has done that."""
    return isinstance(value, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def chunks_of(items: Iterable[_Item]) -> Iterator[list[_Item]]:
    """As many at a time as the processor's cache holds."""
    unread = iter(items)
    while chunk := list(islice(unread, _CHUNK)):
        yield chunk


def checked_chunks(events: "Events | DataFrame", timezone: str) -> Iterator[list[Event]]:
    """Copies of the events. Raises RejectedError, which names the first malformed one."""
    if is_frame(events):
        from earlyrisk.readers import ReadOptions, read_records

        return chunks_of(read_records(_rows_of(events), ReadOptions(timezone=timezone)))
    if isinstance(events, str | bytes | Mapping | Post | Control):
        raise InputError("give a list of events, even for one; `earlyrisk.read` reads a file")
    return map(_checked, chunks_of(events), count(0, _CHUNK))


def _checked(events: list[Any], first: int) -> list[Event]:
    records: list[bytes] = []
    try:
        records.extend(map(_encode, events))
    except _NO_JSON:
        raise RejectedError(f"event {first + len(records)}: it holds what JSON cannot") from None
    checked, reasons = decode_all(records)
    for index, reason in reasons.items():
        raise RejectedError(f"event {first + index}: {reason}")
    return checked


def checked_texts(given: list[Any]) -> list[str] | None:
    """None unless each is a string that a post could have as its text."""
    try:
        return _decode_texts(_encode(given)) if given and isinstance(given[0], str) else None
    except (*_NO_JSON, msgspec.ValidationError):
        return None


def _rows_of(frame: "DataFrame") -> Iterator[dict[Any, Any]]:
    """Column by column, which is several times quicker than `to_dict`."""
    names, columns = list(frame.columns), [column.tolist() for _, column in frame.items()]
    return map(dict, map(zip, repeat(names), zip(*columns, strict=True)))


def _plain(value: object) -> object:
    """numpy's and pandas's values, and subclasses of Python's, as msgspec takes them."""
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, str):
        return "".join(value)
    raise TypeError


_encode = msgspec.json.Encoder(enc_hook=_plain).encode
_decode_texts = msgspec.json.Decoder(list[Text]).decode

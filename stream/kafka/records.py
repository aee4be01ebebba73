"""Kafka's records as columns over their bytes, so that none needs an object of its own.

In a batch's body, each record is its size, a byte of attributes, its time and its offset as
differences from the batch's, and then its key, its value and its headers. Numbers are zigzag
varints, and a key or value is its size, or -1 for null, and its bytes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from earlyrisk.models.compiled import Array, compiled, inlined
from earlyrisk.models.packed import copy_span
from earlyrisk.models.rows import Int64, Row, Rows, copy_of, dtype_of, new_rows

_NULL = -1
_OPENING, _CLOSING, _LINE_BREAK = b"{}\n"
_MALFORMED = -(2**40)  # in place of a number that does not end


class Record(NamedTuple):
    offset: int
    timestamp: int  # epoch milliseconds
    key: Any  # bytes or None, as is the value
    value: Any


class Body(NamedTuple):
    """Some of one batch's records, unpacked. The last may be cut short."""

    data: bytes | memoryview
    records: int
    first_offset: int
    timestamp: int
    is_broker_time: bool  # then it is that of every record


class Place(Row):
    """A record, and where its key and value are. A null one ends before it starts."""

    offset: Int64
    timestamp: Int64
    is_broker_time: Int64
    key_start: Int64
    key_stop: Int64
    value_start: Int64
    value_stop: Int64


_PLACE = dtype_of(Place)


class MalformedError(Exception):
    """It carries the first offset of the batch."""


@dataclass(frozen=True)
class Records:
    data: bytes
    places: Rows[Place]

    @classmethod
    def of(cls, bodies: Sequence[Body]) -> "Records":
        data = b"".join([body.data for body in bodies])
        table = np.array([(len(body.data), *body[1:]) for body in bodies], np.int64).reshape(-1, 5)
        places = new_rows(_PLACE, sum(body.records for body in bodies))
        if (malformed := _find_places(np.frombuffer(data, np.uint8), table, places)) >= 0:
            raise MalformedError(bodies[malformed].first_offset)
        return cls(data, places)

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: int) -> Record:
        return next(iter(Records(self.data, self.places[index:][:1])))

    def __iter__(self) -> Iterator[Record]:
        times = self.places["timestamp"].tolist()
        return map(Record, self.offsets.tolist(), times, self._column("key"), self.values())

    @property
    def offsets(self) -> Array:
        return self.places["offset"]

    def values(self) -> list[Any]:
        return self._column("value")

    def json_lines(self, longest: int) -> memoryview | None:
        """The values, each with a line break, if all are in braces and none is longer than this."""
        lines = np.empty(len(self.data), np.uint8)
        size = _join_values(np.frombuffer(self.data, np.uint8), self.places, longest, lines)
        return lines.data[:size] if size >= 0 else None

    def chosen(self, indexes: Array) -> "Records":
        return Records(self.data, copy_of(self.places, indexes))

    def split_at(self, offset: int) -> tuple["Records", "Records"]:
        """Those before this offset, and the rest."""
        index = int(self.offsets.searchsorted(offset))
        return Records(self.data, self.places[:index]), Records(self.data, self.places[index:])

    def _column(self, name: str) -> list[bytes | None]:
        data, starts, stops = self.data, self.places[f"{name}_start"], self.places[f"{name}_stop"]
        spans = zip(starts.tolist(), stops.tolist(), strict=True)
        return [data[start:stop] if start <= stop else None for start, stop in spans]


def joined(parts: Sequence[Records]) -> Records:
    if len(parts) == 1:
        return parts[0]
    places, index, shift = new_rows(_PLACE, sum(map(len, parts))), 0, 0
    for part in parts:
        own = places[index : index + len(part)]
        own.view(np.int64)[:] = part.places.view(np.int64)
        for name in ("key_start", "key_stop", "value_start", "value_stop"):
            own[name] += shift
        index, shift = index + len(part), shift + len(part.data)
    return Records(b"".join(part.data for part in parts), places)


@inlined
def _number(data: Array, at: int, stop: int) -> tuple[int, int]:
    """The varint at this place, and the place after it."""
    value = np.uint64(0)
    for i in range(min(stop - at, 10)):
        value |= np.uint64(data[at + i] & 0x7F) << np.uint64(7 * i)
        if data[at + i] < 0x80:
            return int(
                np.int64(value >> np.uint64(1)) ^ -np.int64(value & np.uint64(1))
            ), at + i + 1
    return _MALFORMED, stop


@compiled
def whole_records(data: Array) -> tuple[int, int, int]:
    """How many records are whole, where they end, and where the next does if that is known."""
    count = at = 0
    while True:
        size, start = _number(data, at, len(data))
        if not 0 < size < 2**31:
            return count, at, 0
        if start + size > len(data):
            return count, at, start + size
        count, at = count + 1, start + size


@compiled
def _find_places(data: Array, bodies: Array, places: Rows[Place]) -> int:
    """Returns the index of the first malformed body, or -1."""
    index = end = 0
    for number in range(len(bodies)):
        size, count, first_offset, timestamp, is_broker_time = bodies[number]
        at, end = end, end + size
        for place in places[index : index + count]:
            size, start = _number(data, at, end)
            if not 0 < size < 2**31:
                return number
            stop = min(start + size, end)
            later, at = _number(data, start + 1, stop)
            further, at = _number(data, at, stop)
            key_size, at = _number(data, at, stop)
            if not _NULL <= key_size < size:
                return number
            place.offset, place.is_broker_time = first_offset + further, is_broker_time
            place.timestamp = timestamp if is_broker_time else timestamp + later
            place.key_start, place.key_stop = at, min(at + key_size, stop)
            value_size, at = _number(data, at + max(key_size, 0), stop)
            if _NULL <= value_size <= stop - at:
                place.value_start, place.value_stop = at, at + value_size
            elif start + size > end:
                # It was cut short for its length, and all that is left of it will be rejected.
                place.value_start, place.value_stop = start, stop
            else:
                return number
            at = stop
        index += count
    return -1


@compiled
def _join_values(data: Array, places: Rows[Place], longest: int, lines: Array) -> int:
    size = 0
    for place in places:
        start, stop = place.value_start, place.value_stop
        if not (
            0 < stop - start <= longest and data[start] == _OPENING and data[stop - 1] == _CLOSING
        ):
            return -1
        size = copy_span(data, start, stop, lines, size) + 1
        lines[size - 1] = _LINE_BREAK
    return size

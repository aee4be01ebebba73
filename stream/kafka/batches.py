"""The committed records in a fetch's bytes, unpacked a little at a time.

A megabyte of compressed spam can hold gigabytes, even in one batch.
"""

import gzip
import struct
import sys
from collections.abc import Callable, Iterator, Sequence
from io import SEEK_CUR, BufferedIOBase, BytesIO
from typing import Any, NamedTuple

import google_crc32c
import lz4.frame
import numpy as np
from aiokafka.codec import snappy_decode
from aiokafka.record.control_record import ABORT_MARKER, ControlRecord

from earlyrisk.errors import StateError
from earlyrisk.events import MAX_RECORD_BYTES
from earlyrisk.stream.kafka.records import Body, MalformedError, Records, whole_records

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PIECE_BYTES, _PIECE_RECORDS = 1 << 20, 10_000  # a piece ends once it has either
KEPT_BYTES = 2 * MAX_RECORD_BYTES  # of a longer record: its key and value, or enough to reject it

_HEADER = struct.Struct(">qi4xbIhiqqq6xi")
_SIZE_ENDS, _CHECKSUM_ENDS = 12, 21
_CODEC, _BROKER_TIME, _TRANSACTIONAL, _CONTROL = 0x07, 0x08, 0x10, 0x20  # in `attributes`
_UNPACKERS: dict[int, Callable[[BytesIO], Any]] = {
    1: gzip.open,
    2: lambda packed: BytesIO(snappy_decode(packed.read())),  # it packs at most 22 bytes into one
    3: lz4.frame.open,
    4: zstd.open,
}


class _Header(NamedTuple):
    first_offset: int
    size: int  # of all that follows it
    version: int
    checksum: int
    attributes: int
    last_offset: int  # counted from the first
    first_timestamp: int
    last_timestamp: int
    producer: int
    records: int

    @property
    def end(self) -> int:
        return self.first_offset + self.last_offset + 1

    def body(self, data: bytes | memoryview, records: int) -> Body:
        is_broker_time = bool(self.attributes & _BROKER_TIME)
        timestamp = self.last_timestamp if is_broker_time else self.first_timestamp
        return Body(data, records, self.first_offset, timestamp, is_broker_time)


class Piece(NamedTuple):
    records: Records
    end: int  # where reading goes on


def pieces_of(data: bytes, start: int, aborted: Sequence[tuple[int, int]]) -> Iterator[Piece]:
    """From offset `start`. `aborted` has the producer and first offset of aborted transactions."""
    bodies: list[Body] = []
    size, count, end = 0, 0, start
    try:
        for header, packed in _committed(data, aborted):
            for body in _unpacked(header, packed) if packed else ():
                if size >= PIECE_BYTES or count >= _PIECE_RECORDS:
                    if len((piece := _piece(bodies, start, end)).records):
                        yield piece
                    bodies, size, count = [], 0, 0
                bodies.append(body)
                size, count = size + len(body.data), count + body.records
            end = max(end, header.end)
        yield _piece(bodies, start, end)
    except MalformedError as error:
        raise StateError(_unreadable(error.args[0], "is damaged")) from None


def _piece(bodies: list[Body], start: int, end: int) -> Piece:
    """A fetch starts with a whole batch, and a piece may end amid one."""
    records = Records.of(bodies).split_at(start)[1]
    return Piece(records, max(end, int(records.offsets[-1]) + 1) if len(records) else end)


def _committed(
    data: bytes, aborted: Sequence[tuple[int, int]]
) -> Iterator[tuple[_Header, memoryview | None]]:
    """Every batch, with its body if its records count."""
    upcoming = sorted(aborted, key=lambda each: each[1], reverse=True)
    aborting: set[int] = set()
    for header, packed in _whole_batches(data):
        while upcoming and upcoming[-1][1] < header.end:
            aborting.add(upcoming.pop()[0])
        is_aborted = header.attributes & _TRANSACTIONAL and header.producer in aborting
        if is_aborted and header.attributes & _CONTROL:
            # Compaction may have emptied the marker of a transaction that it has removed.
            markers = Records.of([header.body(packed, header.records)])
            if all(ControlRecord.parse(marker.key) == ABORT_MARKER for marker in markers):
                aborting.discard(header.producer)
        yield header, None if is_aborted or header.attributes & _CONTROL else packed


def _whole_batches(data: bytes) -> Iterator[tuple[_Header, memoryview]]:
    """A fetch may end amid a batch."""
    at, view = 0, memoryview(data)
    while at + _HEADER.size <= len(data):
        header = _Header._make(_HEADER.unpack_from(data, at))
        if header.version != 2:
            why = "is in a format from before Kafka 0.11"
            raise StateError(_unreadable(header.first_offset, why))
        if (stop := at + _SIZE_ENDS + header.size) > len(data):
            return
        is_whole = google_crc32c.value(data[at + _CHECKSUM_ENDS : stop]) == header.checksum
        if not (is_whole and stop >= at + _HEADER.size and header.records >= 0):
            raise MalformedError(header.first_offset)
        yield header, view[at + _HEADER.size : stop]
        at = stop


def _unpacked(header: _Header, packed: memoryview) -> Iterator[Body]:
    if codec := header.attributes & _CODEC:
        yield from _in_parts(header, _UNPACKERS[codec](BytesIO(packed)))
    else:
        yield header.body(packed, min(header.records, len(packed)))


def _in_parts(header: _Header, unpacker: BufferedIOBase) -> Iterator[Body]:
    data = b""
    while more := unpacker.read(PIECE_BYTES // 4):
        count, stop, following = whole_records(np.frombuffer(data := data + more, np.uint8))
        if len(data) - stop > KEPT_BYTES:
            if not following:
                break
            unpacker.seek(following - len(data), SEEK_CUR)
            count, stop = count + 1, len(data)
        yield header.body(data[:stop], count)
        data = data[stop:]
    if data:
        raise MalformedError(header.first_offset)


def _unreadable(offset: int, why: str) -> str:
    return f"the batch at offset {offset} {why}; see docs/recovery.md"

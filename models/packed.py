"""Many strings as one array of bytes, which is how kernels take them."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from earlyrisk.models.compiled import Array, borrowing, inlined


class Packed(NamedTuple):
    """String `i` is `data[bounds[i]:bounds[i + 1]]`."""

    data: Array
    bounds: Array


def pack_bytes(values: Sequence[bytes]) -> Packed:
    sizes = np.fromiter(map(len, values), np.int64, len(values))
    return Packed(np.frombuffer(b"".join(values), np.uint8), _bounds(sizes))


def _bounds(sizes: Array) -> Array:
    bounds = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, dtype=np.int64, out=bounds[1:])
    return bounds


def _packed(data: Array, bounds: Array) -> Packed:
    data.flags.writeable = False  # as from `pack`, or every kernel would be compiled twice
    return Packed(data, bounds)


def pack(strings: Iterable[str]) -> Packed:
    return pack_bytes(list(map(str.encode, strings)))


def unpack(packed: Packed, errors: str = "strict") -> list[str]:
    return [each.decode("utf-8", errors) for each in unpack_bytes(packed)]


def unpack_bytes(packed: Packed) -> list[bytes]:
    data = packed.data.tobytes()
    return [data[start:stop] for start, stop in pairwise(packed.bounds.tolist())]


def concatenated(parts: Sequence[Packed]) -> Packed:
    sizes = np.concatenate([np.diff(part.bounds) for part in parts])
    return _packed(np.concatenate([part.data for part in parts]), _bounds(sizes))


def selected(packed: Packed, places: Array) -> Packed:
    starts = packed.bounds[places]
    return gathered(packed.data, starts, packed.bounds[places + 1] - starts)


def gathered(data: Array, starts: Array, sizes: Array) -> Packed:
    """Strings that lie all over `data`."""
    bounds, source = _bounds(sizes), data.view()
    source.flags.writeable = False  # or the kernel would be compiled twice
    _gather(source, np.ascontiguousarray(starts), bounds, own := np.empty(bounds[-1], np.uint8))
    return _packed(own, bounds)


def spliced(packed: Packed, spans: Array, pieces: Packed) -> Packed:
    """With piece `j` in place of the bytes `spans[j, 0]:spans[j, 1]`.

    The spans are in order, and each is a part of one string that is not empty.
    """
    data = np.empty(len(packed.data) + len(pieces.data), np.uint8)
    bounds = np.zeros(len(packed.bounds), np.int64)
    return _packed(data[: _splice(packed, spans, pieces, data, bounds)], bounds)


@inlined
def copy_span(source: Array, start: int, stop: int, target: Array, at: int) -> int:
    for i in range(stop - start):  # unsigned, so that the loop is vectorised
        target[np.uint64(at + i)] = source[np.uint64(start + i)]
    return at + stop - start


@borrowing
def _gather(source: Array, starts: Array, bounds: Array, data: Array) -> None:
    for i, start in enumerate(starts):
        copy_span(source, start, start + bounds[i + 1] - bounds[i], data, bounds[i])


@borrowing
def _splice(packed: Packed, spans: Array, pieces: Packed, data: Array, bounds: Array) -> int:
    read = written = j = 0
    for i in range(1, len(bounds)):
        while j < len(spans) and spans[j, 0] < packed.bounds[i]:
            written = copy_span(packed.data, read, spans[j, 0], data, written)
            written = copy_span(pieces.data, pieces.bounds[j], pieces.bounds[j + 1], data, written)
            read, j = spans[j, 1], j + 1
        bounds[i] = written + packed.bounds[i] - read
    return copy_span(packed.data, read, len(packed.data), data, written)

"""The ids of the users in memory, each with a slot.

A dict would take several times the room, and miss the processor's cache three times for each post.
"""

import secrets
from typing import NamedTuple

import numpy as np

from earlyrisk.models.compiled import Array, borrowing, inlined
from earlyrisk.models.packed import Packed, pack_bytes, selected, unpack_bytes
from earlyrisk.models.vectors import prefetch
from earlyrisk.state.room import grown

ABSENT = -1
_SEED = secrets.randbits(63)  # so that nobody can choose ids that collide


class _Table(NamedTuple):
    """Open addressing. Slot `i` has the id `data[bounds[i]:bounds[i + 1]]`."""

    cells: Array  # each a slot, or ABSENT
    data: Array
    bounds: Array
    seed: int


class Names:
    def __init__(self) -> None:
        self._count = 0
        cells = np.full(16, ABSENT, np.int32)
        self._table = _Table(cells, np.empty(0, np.uint8), np.zeros(1, np.int64), _SEED)

    def __len__(self) -> int:
        return self._count

    @property
    def bytes_used(self) -> int:
        return self._table.cells.nbytes + 8 * self._count + int(self._table.bounds[self._count])

    def find(self, names: Packed) -> Array:
        """The slot of each, or ABSENT."""
        _find(*self._table, *names, slots := np.empty(len(names.bounds) - 1, np.int64))
        return slots

    def add(self, names: list[bytes]) -> None:
        """Give the next slots to these, which are distinct and absent."""
        (cells, data, bounds, seed), new = self._table, pack_bytes(names)
        first, used = self._count, bounds[self._count]
        self._count += len(names)
        data, bounds = grown(data, used + len(new.data)), grown(bounds, self._count + 1)
        data[used : used + len(new.data)] = new.data
        bounds[first : self._count + 1] = used + new.bounds
        if 2 * self._count > len(cells):
            cells, first = np.full(4 << self._count.bit_length(), ABSENT, np.int32), 0
        self._table = _Table(cells, data, bounds, seed)
        _enter(*self._table, first, self._count)

    def __getitem__(self, slot: int) -> str:
        _, data, bounds, _ = self._table
        return data[bounds[slot] : bounds[slot + 1]].tobytes().decode()

    def of(self, slots: Array) -> list[bytes]:
        return unpack_bytes(selected(Packed(self._table.data, self._table.bounds), slots))


@inlined
def _first_cell(cells: Array, seed: int, data: Array, start: int, stop: int) -> int:
    hashed = np.uint64(seed)
    for i in range(start, stop):
        hashed = (hashed ^ np.uint64(data[i])) * np.uint64(0x9E3779B97F4A7C15)
        hashed ^= hashed >> np.uint64(32)
    return int(np.int64(hashed) & (len(cells) - 1))


@borrowing
def _enter(cells: Array, data: Array, bounds: Array, seed: int, first: int, stop: int) -> None:
    for slot in range(first, stop):
        cell = _first_cell(cells, seed, data, bounds[slot], bounds[slot + 1])
        while cells[cell] != ABSENT:
            cell = (cell + 1) & (len(cells) - 1)
        cells[cell] = slot


@inlined
def _is_same(data: Array, start: int, stop: int, other: Array, at: int, end: int) -> bool:
    differs = stop - start != end - at
    for i in range(0 if differs else stop - start):
        differs |= data[start + i] != other[at + i]
    return not differs


@borrowing
def _find(
    cells: Array, data: Array, bounds: Array, seed: int, wanted: Array, spans: Array, slots: Array
) -> None:
    for i in range(len(slots)):
        slots[i] = _first_cell(cells, seed, wanted, spans[i], spans[i + 1])
    for cell in slots:  # with no branch to wait for, these loads overlap
        prefetch(data, bounds[max(cells[cell], 0)])
    for i, cell in enumerate(slots):
        start, stop = spans[i], spans[i + 1]
        while cells[cell] != ABSENT and not _is_same(
            data, bounds[cells[cell]], bounds[cells[cell] + 1], wanted, start, stop
        ):
            cell = (cell + 1) & (len(cells) - 1)
        slots[i] = cells[cell]

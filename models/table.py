"""A read-only hash table from an n-gram's hash to its row in a model's arrays.

It is a perfect hash, by hash and displace: a key's bucket holds a shift that sends each of the
bucket's keys to a slot of its own. A look-up then has no loop and no branch to mispredict, so the
processor can wait on the memory of many look-ups at once.

The table is one int32 array: a shift for every four slots, then each slot's check and row.
"""

import numpy as np

from earlyrisk.errors import ModelError
from earlyrisk.models.compiled import Array, compiled, inlined
from earlyrisk.models.vectors import prefetch

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_SLOTS_PER_BUCKET = np.uint64(4)
_WORDS_PER_BUCKET = np.uint64(9)
_MOST_SHIFTS = 100_000


def build_table(keys: Array) -> Array:
    """Map each of the uint64 `keys` to its position; a repeated key, to its last."""
    distinct, from_end = np.unique(keys[::-1], return_index=True)
    table = np.zeros((len(distinct) // 3 + 1) * int(_WORDS_PER_BUCKET), np.int32)
    buckets = _buckets_of(table, distinct)
    # The fullest buckets choose first.
    order = np.lexsort((buckets, -np.bincount(buckets)[buckets]))
    if not _fill(table, distinct[order], (len(keys) - 1 - from_end)[order], buckets[order]):
        raise ModelError("its n-grams cannot be told apart")
    return table


@inlined
def _scaled(hashed: np.uint64, size: np.uint64) -> np.uint64:
    return ((hashed * _GOLDEN) >> _HALF) * size >> _HALF


@inlined
def _bucket_count(table: Array) -> np.uint64:
    return np.uint64(len(table)) // _WORDS_PER_BUCKET


@inlined
def _slot(table: Array, key: np.uint64, shift: int) -> np.uint64:
    buckets = _bucket_count(table)
    shifted = (key ^ (key >> _HALF)) * (np.uint64(2 * shift + 1) * _GOLDEN) ^ key >> np.uint64(7)
    shifted += np.uint64(shift)  # or no shift would move the key 0
    return buckets + np.uint64(2) * _scaled(shifted, buckets * _SLOTS_PER_BUCKET)


@inlined
def _slot_of(table: Array, key: np.uint64) -> np.uint64:
    return _slot(table, key, table[_scaled(key, _bucket_count(table))])


@inlined
def find(table: Array, key: np.uint64) -> int:
    """The key's row, or -1."""
    slot = _slot_of(table, key)
    return int(table[slot + np.uint64(1)] * (table[slot] == np.int32(key)) - 1)


@inlined
def expect(table: Array, grams: Array, count: int) -> None:
    """Start to load what `look_up` will need of a large table, while other work goes on."""
    for i in range(count):
        prefetch(table, _slot_of(table, grams[i]["hash"]))


@inlined
def look_up(table: Array, grams: Array, count: int) -> None:
    """Set each n-gram's `row`. In a loop of their own, the look-ups overlap and never branch."""
    for i in range(count):
        grams[i]["row"] = find(table, grams[i]["hash"])


@compiled
def find_all(table: Array, keys: Array) -> Array:
    rows = np.empty(len(keys), np.int32)
    for i in range(len(keys)):
        rows[i] = find(table, keys[i])
    return rows


@compiled
def _buckets_of(table: Array, keys: Array) -> Array:
    buckets = np.empty(len(keys), np.int64)
    for i in range(len(keys)):
        buckets[i] = _scaled(keys[i], _bucket_count(table))
    return buckets


@compiled
def _fill(table: Array, keys: Array, rows: Array, buckets: Array) -> bool:
    start = at = 0
    while at < len(keys):
        start = start if buckets[start] == buckets[at] else at
        shift = table[buckets[at]]
        slot = np.int64(_slot(table, keys[at], shift))
        if not table[slot + 1]:
            table[slot], table[slot + 1] = np.int32(keys[at]), rows[at] + 1  # 0 marks a free slot
            at += 1
            continue
        for placed in range(start, at):
            table[np.int64(_slot(table, keys[placed], shift)) + 1] = 0
        table[buckets[at]], at = shift + 1, start
        if shift == _MOST_SHIFTS:
            return False
    return True

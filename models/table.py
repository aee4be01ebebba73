"""A read-only hash table from an n-gram's hash to its row in a model's arrays."""

import numpy as np

from earlyrisk.models.compiled import Array, compiled, inlined

SLOT = np.dtype([("check", np.uint32), ("row", np.int32)])
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def build_table(keys: Array) -> Array:
    """Map each of the distinct uint64 `keys` to its position."""
    table = np.zeros(1 << (3 * len(keys)).bit_length(), SLOT)
    table["row"] = -1
    _fill(table, np.array(keys, np.uint64))
    return table


@inlined
def _probe(table: Array, key: np.uint64) -> int:
    mask = np.uint64(len(table) - 1)
    slot = ((key * _GOLDEN) >> np.uint64(36)) & mask
    while table[slot]["row"] >= 0 and table[slot]["check"] != np.uint32(key):
        slot = (slot + np.uint64(1)) & mask
    return int(slot)


@inlined
def find(table: Array, key: np.uint64) -> int:
    """The key's row, or -1."""
    return int(table[_probe(table, key)]["row"])


@compiled
def find_all(table: Array, keys: Array) -> Array:
    rows = np.empty(len(keys), np.int32)
    for i in range(len(keys)):
        rows[i] = find(table, keys[i])
    return rows


@compiled
def _fill(table: Array, keys: Array) -> None:
    for row in range(len(keys)):
        slot = table[_probe(table, keys[row])]
        slot["check"], slot["row"] = np.uint32(keys[row]), row

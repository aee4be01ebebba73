"""A user's partition: murmur2 of their UTF-8 id, as in Kafka's Java client."""

from collections.abc import Iterable

import numpy as np

from earlyrisk.models.compiled import Array, compiled
from earlyrisk.models.packed import Packed, pack

_SEED, _M, _BITS = 0x9747B28C, 0x5BD1E995, 0xFFFFFFFF


def partitions_of(user_ids: Iterable[str], partitions: int) -> Array:
    return _murmur2(pack(user_ids)) % partitions


@compiled
def _murmur2(keys: Packed) -> Array:
    data, bounds = keys
    hashes = np.empty(len(bounds) - 1, np.int64)
    for i in range(len(hashes)):
        at, stop = bounds[i], bounds[i + 1]
        hashed = _SEED ^ (stop - at)
        while at < stop:
            size, word = min(4, stop - at), np.int64(0)
            for byte in range(size):
                word |= np.int64(data[at + byte]) << 8 * byte
            if size == 4:
                word = word * _M & _BITS
                hashed = (hashed * _M & _BITS) ^ ((word ^ word >> 24) * _M & _BITS)
            else:
                hashed = (hashed ^ word) * _M & _BITS
            at += size
        hashed = (hashed ^ hashed >> 13) * _M & _BITS
        hashes[i] = (hashed ^ hashed >> 15) & 0x7FFFFFFF
    return hashes

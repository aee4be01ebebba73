"""Many strings as one array of bytes, which is how kernels take them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from earlyrisk.models.compiled import Array


class Packed(NamedTuple):
    """String `i` is `data[bounds[i]:bounds[i + 1]]`."""

    data: Array
    bounds: Array


def pack_bytes(values: Sequence[bytes]) -> Packed:
    bounds = np.zeros(len(values) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, values), np.int64, len(values)), out=bounds[1:])
    return Packed(np.frombuffer(b"".join(values), np.uint8), bounds)


def pack(strings: Iterable[str]) -> Packed:
    return pack_bytes(list(map(str.encode, strings)))

"""Checks on a model's arrays. Kernels do not check bounds, so loaders must."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import DTypeLike

from earlyrisk.errors import ModelError
from earlyrisk.models.compiled import Array

Arrays = Mapping[str, Array]
_CACHE_LINE = 64
_LARGEST = 1e15  # so that no sum of products overflows, and no risk is NaN


def checked(
    arrays: Arrays, name: str, dtype: DTypeLike, *shape: int | None, largest: float = _LARGEST
) -> Array:
    """A writable copy of the named array, if it is in range and of this type and shape."""
    array = arrays.get(name)
    if (
        array is None
        or array.dtype != dtype
        or array.ndim != len(shape)
        or any(size not in (None, found) for size, found in zip(shape, array.shape, strict=True))
        or (array.dtype.kind == "f" and not (np.abs(array) < largest).all())
    ):
        raise ModelError(f"its array `{name}` is missing or malformed")
    return aligned(array)


def aligned(array: Array) -> Array:
    """A copy that starts on a line of the processor's cache, so that no row straddles two."""
    room = np.empty(array.nbytes + _CACHE_LINE, np.uint8)
    start = -room.ctypes.data % _CACHE_LINE
    copy = room[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy

"""numba, set up once for every kernel in the project."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numpy as np
from numba.extending import overload, register_jitable
from numpy.typing import NDArray

from earlyrisk.models.kernel_cache import FOLDER
from earlyrisk.models.linking import Kernel

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def _compiler(**options: Any) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        return cast(Function, Kernel(function, {"nogil": True, **_OPTIONS, **options}, FOLDER))

    return decorate


def compiled(function: Function) -> Function:
    return _compiler()(function)


def inlined(function: Function) -> Function:
    """For small kernels in hot loops, where a call would cost more than the work."""
    return _compiler(forceinline=True)(function)


def borrowing(function: Function) -> Function:
    """For hot kernels that make no array. They skip counting references to those they are lent."""
    return _compiler(_nrt=False)(function)


def glue(function: Function) -> Function:
    """For a closure over other kernels. numba cannot cache it, but does cache its callers."""
    return cast(Function, register_jitable(**_OPTIONS, forceinline=True, _nrt=False)(function))


def tabulated(make: Callable[[], Array]) -> Callable[[int], int]:
    """A kernel that looks into the table from `make`, which is called only to compile it."""
    table = cache(make)

    def entry(index: int) -> int:
        return int(table()[index])

    def compiled_entry(index: Any) -> Callable[[int], Any]:
        made = table()
        return lambda index: made[np.uint64(index)]

    overload(entry, _OPTIONS | {"forceinline": True}, strict=False)(compiled_entry)
    return entry


def vectorised(function: Function) -> Function:
    """As `borrowing`, for float kernels whose sums may be reordered. NaN still means missing."""
    return _compiler(_nrt=False, fastmath={"reassoc", "contract", "arcp", "nsz"})(function)

"""numba, set up once for every kernel in the project."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

Array = NDArray[Any]
Row = Any  # one element of a record array; kernels get it by reference
Function = TypeVar("Function", bound=Callable[..., Any])


def _kernel_digest() -> str:
    root = Path(__file__).parent.parent
    files = sorted(p for part in ("models", "state", "stream") for p in (root / part).rglob("*.py"))
    sources = (source for p in files if b"models.compiled import" in (source := p.read_bytes()))
    return hashlib.sha256(b"".join(sources) + bytes(numba.config.BOUNDSCHECK or 0)).hexdigest()[:16]


# numba notices a change to a kernel's own file but not to the kernels that it calls.
_CACHE = Path(numba.config.CACHE_DIR or user_cache_path("earlyrisk")) / _kernel_digest()


def _compiler(**options: Any) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        others, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_CACHE)
        kernel = numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
        numba.config.CACHE_DIR = others
        return cast(Function, kernel)

    return decorate


def compiled(function: Function) -> Function:
    return _compiler()(function)


def inlined(function: Function) -> Function:
    """For small kernels in hot loops, where a call would cost more than the work."""
    return _compiler(forceinline=True)(function)


def vectorised(function: Function) -> Function:
    """For float kernels whose sums may be reordered. NaN still means missing."""
    return _compiler(fastmath={"reassoc", "contract", "arcp", "nsz"})(function)


def new_row(dtype: np.dtype[Any]) -> Row:
    return np.zeros(1, dtype)[0]

"""What LLVM does not do for kernels by itself: short vectors on the stack, and prefetching."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from earlyrisk.models.compiled import Array  # noqa: F401  (puts this file in the kernels' digest)

WIDTH = 32
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)


def _new_vector(_: Any) -> Any:
    """`new_vector()`: WIDTH float32 zeros that live until the calling kernel returns."""

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        vector = cgutils.alloca_once(builder, _FLOATS, zfill=True)
        return builder.bitcast(vector, ir.FloatType().as_pointer())

    return numba.types.CPointer(numba.float32)(), generate


def _add_row(_: Any, vector: Any, matrix: Any, row: Any, factor: Any) -> Any:
    """`add_row(vector, matrix, row, factor)`: vector += factor * matrix[row], unchecked.

    The matrix is C-contiguous, int8 or float32, and WIDTH wide.
    """

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        data = context.make_array(matrix)(context, builder, arguments[1]).data
        stored = ir.VectorType(context.get_data_type(matrix.dtype), WIDTH)
        rows = builder.bitcast(data, stored.as_pointer())
        values = builder.load(builder.gep(rows, [arguments[2]]), align=1)
        if matrix.dtype == numba.int8:
            values = builder.sitofp(values, _FLOATS)
        first = builder.insert_element(_FLOATS(None), arguments[3], ir.IntType(32)(0))
        factors = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))
        target = builder.bitcast(arguments[0], _FLOATS.as_pointer())
        builder.store(builder.fadd(builder.load(target), builder.fmul(values, factors)), target)

    if matrix.layout != "C" or matrix.dtype not in (numba.int8, numba.float32):
        return None
    return numba.void(vector, matrix, numba.intp, numba.float32), generate


def _prefetch(_: Any, matrix: Any, row: Any) -> Any:
    """`prefetch(array, i)`: start to load element or row `i`, which is soon wanted. Unchecked."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        data = context.make_array(matrix)(context, builder, arguments[0]).data
        step = context.get_abi_sizeof(context.get_data_type(matrix.dtype))
        step *= WIDTH if matrix.ndim == 2 else 1
        start = builder.mul(arguments[1], arguments[1].type(step))
        data = builder.bitcast(data, ir.IntType(8).as_pointer())
        flags = [ir.IntType(32)(flag) for flag in (0, 3, 1)]  # to read, to keep, as data
        kind = ir.FunctionType(ir.VoidType(), [data.type, *(flag.type for flag in flags)])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for line in range(0, step, 64):
            place = builder.gep(data, [builder.add(start, start.type(line))])
            builder.call(prefetch, [place, *flags])

    return numba.void(matrix, numba.intp), generate


prefetch: Any = intrinsic(_prefetch)
new_vector: Any = intrinsic(_new_vector)
add_row: Any = intrinsic(_add_row)

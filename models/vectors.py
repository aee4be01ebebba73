"""What LLVM does not do for kernels by itself: short vectors on the stack, and prefetching."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from earlyrisk.models.arrays import aligned
from earlyrisk.models.compiled import Array

WIDTH = 32
LARGEST_WEIGHT = 1e4  # of a layer of float32, whose sums could otherwise overflow to NaN
LARGEST_WHOLE = 4095  # so that WIDTH products add up within 32 bits
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_PAIRS = ir.VectorType(ir.IntType(16), 2 * WIDTH)


def _whole(bits: int, count: int) -> Any:
    return ir.VectorType(ir.IntType(bits), count)


def _new_vector(_: Any) -> Any:
    """`new_vector()`: WIDTH float32 zeros that live until the calling kernel returns."""

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        vector = cgutils.alloca_once(builder, _FLOATS, zfill=True)
        return builder.bitcast(vector, ir.FloatType().as_pointer())

    return numba.types.CPointer(numba.float32)(), generate


def _has_rows(matrix: Any) -> bool:
    return matrix.layout == "C" and matrix.dtype in (numba.int8, numba.float32)


def _load_row(context: Any, builder: Any, kind: Any, matrix: Any, row: Any) -> Any:
    data = context.make_array(kind)(context, builder, matrix).data
    stored = ir.VectorType(context.get_data_type(kind.dtype), WIDTH)
    values = builder.load(builder.gep(builder.bitcast(data, stored.as_pointer()), [row]), align=1)
    return builder.sitofp(values, _FLOATS) if kind.dtype == numba.int8 else values


def _repeated(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, WIDTH)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _whole(32, WIDTH)(None))


def _add_scaled(builder: Any, vector: Any, values: Any, factor: Any) -> None:
    target = builder.bitcast(vector, _FLOATS.as_pointer())
    scaled = builder.fmul(values, _repeated(builder, factor))
    builder.store(builder.fadd(builder.load(target), scaled), target)


def _add_row(_: Any, vector: Any, matrix: Any, row: Any, factor: Any) -> Any:
    """`add_row(vector, matrix, row, factor)`: vector += factor * matrix[row], unchecked.

    The matrix is C-contiguous, int8 or float32, and WIDTH wide.
    """

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        values = _load_row(context, builder, matrix, *arguments[1:3])
        _add_scaled(builder, arguments[0], values, arguments[3])

    if not _has_rows(matrix):
        return None
    return numba.void(vector, matrix, numba.intp, numba.float32), generate


def _multiply(_: Any, vector: Any, matrix: Any, row: Any) -> Any:
    """`multiply(vector, matrix, row)`: vector *= matrix[row], as unchecked as `add_row`."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        values = _load_row(context, builder, matrix, *arguments[1:])
        target = builder.bitcast(arguments[0], _FLOATS.as_pointer())
        builder.store(builder.fmul(builder.load(target), values), target)

    return (numba.void(vector, matrix, numba.intp), generate) if _has_rows(matrix) else None


def _raise_to(_: Any, vector: Any, other: Any) -> Any:
    """`raise_to(vector, other)`: each value of `vector` becomes at least that of `other`."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        target, source = (builder.bitcast(each, _FLOATS.as_pointer()) for each in arguments)
        old, new = builder.load(target), builder.load(source)
        builder.store(builder.select(builder.fcmp_ordered(">", new, old), new, old), target)

    return numba.void(vector, other), generate


def _add_products(_: Any, targets: Any, blocks: Any, block: Any, vector: Any, factor: Any) -> Any:
    """`add_products(targets, blocks, i, vector, factor)`: each += factor * vector @ blocks[i, each]

    The blocks come from `paired`, and the vector is cut to whole numbers, up to LARGEST_WHOLE.
    Processors multiply and add pairs of those in one step, twice as many at a time as floats.
    """

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        data = context.make_array(blocks)(context, builder, arguments[1]).data
        rows = builder.bitcast(data, ir.ArrayType(_PAIRS, len(targets)).as_pointer())
        first = builder.mul(arguments[2], arguments[2].type(WIDTH // 2))
        values = builder.load(builder.bitcast(arguments[3], _FLOATS.as_pointer()))
        whole = cgutils.alloca_once_value(builder, builder.fptosi(values, _whole(16, WIDTH)))
        pairs = builder.bitcast(whole, ir.IntType(32).as_pointer())
        sums = [cgutils.alloca_once_value(builder, _whole(32, WIDTH)(None)) for _ in targets]
        with cgutils.for_range(builder, first.type(WIDTH // 2)) as loop:
            pair = builder.load(builder.gep(pairs, [loop.index]))
            repeated = builder.bitcast(_repeated(builder, pair), _PAIRS)
            for i, total in enumerate(sums):
                row = builder.gep(rows, [builder.add(first, loop.index), ir.IntType(32)(i)])
                products = _pair_products(builder, builder.load(row, align=2), repeated)
                builder.store(builder.add(builder.load(total), products), total)
        for target, total in zip(cgutils.unpack_tuple(builder, arguments[0]), sums, strict=True):
            _add_scaled(builder, target, builder.sitofp(builder.load(total), _FLOATS), arguments[4])

    return numba.void(targets, blocks, numba.intp, vector, numba.float32), generate


def _pair_products(builder: Any, left: Any, right: Any) -> Any:
    products = builder.mul(*(builder.sext(each, _whole(32, 2 * WIDTH)) for each in (left, right)))
    places = (_whole(32, WIDTH)(list(range(half, 2 * WIDTH, 2))) for half in range(2))
    return builder.add(*(builder.shuffle_vector(products, products, each) for each in places))


def paired(blocks: Array) -> tuple[Array, np.float32]:
    """Groups of square matrices as `add_products` takes them, and what their unit is worth."""
    unit = np.float32(max(np.abs(blocks).max(initial=0) / LARGEST_WHOLE, 1e-20))
    whole = np.rint(blocks / unit).astype(np.int16)
    in_pairs = whole.reshape(*blocks.shape[:2], WIDTH // 2, 2, WIDTH)
    return aligned(in_pairs.transpose(0, 2, 1, 4, 3)), unit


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
add_products: Any = intrinsic(_add_products)
multiply: Any = intrinsic(_multiply)
raise_to: Any = intrinsic(_raise_to)

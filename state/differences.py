"""A row stored as its differences from another: a bit for each byte, then the bytes that differ.

LLVM does this for 64 bytes in one instruction where the processor has one, and in a loop elsewhere.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

_LINE = 64
_BYTES, _BITS = (ir.VectorType(ir.IntType(bits), _LINE) for bits in (8, 1))
_MASK = ir.IntType(_LINE)


class Differences(NamedTuple):
    """For rows of one size, in arrays of uint8. An `earlier` row of -1 is all zeros.

    Both kernels return where the stored form ends. They do not check bounds, and may touch
    `reach` bytes from where it starts.
    """

    store: Any  # store(rows, at, earlier, stored, start)
    restore: Any  # restore(rows, at, earlier, stored, start)
    reach: int


def differences(size: int) -> Differences:
    """`size` is a multiple of 8."""

    def kernel(step: Any) -> Any:
        def typed(_: Any, rows: Any, at: Any, earlier: Any, stored: Any, start: Any) -> Any:
            def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
                own, other = (
                    context.make_array(kind)(context, builder, arguments[i]).data
                    for kind, i in ((rows, 0), (stored, 3))
                )
                end = arguments[4]
                for line, earlier_line in _lines(builder, own, arguments[1], arguments[2], size):
                    mask_size = end.type(line.type.pointee.count // 8)
                    mask_at = builder.bitcast(builder.gep(other, [end]), _MASK.as_pointer())
                    end = builder.add(end, mask_size)
                    mask = step(builder, line, earlier_line, mask_at, builder.gep(other, [end]))
                    end = builder.add(end, builder.ctpop(mask))
                return end

            return numba.intp(rows, numba.intp, numba.intp, stored, numba.intp), generate

        return intrinsic(typed)

    return Differences(kernel(_store), kernel(_restore), size + size // 8 + _LINE)


def _lines(builder: Any, rows: Any, at: Any, earlier: Any, size: int) -> Iterator[tuple[Any, Any]]:
    """Where each line of the row is, and what the earlier row has there."""
    has_earlier = builder.icmp_signed(">=", earlier, earlier.type(0))
    earlier = builder.select(has_earlier, earlier, at)
    for offset in range(0, size, _LINE):
        kind = ir.VectorType(ir.IntType(8), min(size - offset, _LINE)).as_pointer()
        own, other = (
            builder.bitcast(builder.gep(rows, [builder.add(row, row.type(offset))]), kind)
            for row in (at, earlier)
        )
        yield own, builder.select(has_earlier, _loaded(builder, other), _BYTES(None))


def _store(builder: Any, line: Any, earlier: Any, mask_at: Any, changes_at: Any) -> Any:
    own = _loaded(builder, line)
    differs = builder.icmp_unsigned("!=", own, earlier)
    builder.store(mask := builder.bitcast(differs, _MASK), mask_at, align=1)
    changes = _call(builder, "experimental.vector.compress", own, differs, _BYTES(ir.Undefined))
    builder.store(changes, builder.bitcast(changes_at, _BYTES.as_pointer()), align=1)
    return mask


def _restore(builder: Any, line: Any, earlier: Any, mask_at: Any, changes_at: Any) -> Any:
    size = line.type.pointee.count
    mask = builder.and_(builder.load(mask_at, align=1), _MASK((1 << size) - 1))
    own = _call(builder, "masked.expandload", changes_at, builder.bitcast(mask, _BITS), earlier)
    builder.store(_resized(builder, own, size), line, align=1)
    return mask


def _loaded(builder: Any, line: Any) -> Any:
    return _resized(builder, builder.load(line, align=1), _LINE)


def _resized(builder: Any, vector: Any, size: int) -> Any:
    """Cut short, or filled up with zeros."""
    places = [min(place, vector.type.count) for place in range(size)]
    order = ir.VectorType(ir.IntType(32), size)(places)
    return builder.shuffle_vector(vector, vector.type(None), order)


def _call(builder: Any, name: str, *arguments: Any) -> Any:
    kind = ir.FunctionType(_BYTES, [each.type for each in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{_LINE}i8")
    return builder.call(function, arguments)

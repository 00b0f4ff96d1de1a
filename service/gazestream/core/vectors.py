"""Two operations on a few numbers at once, which the compiler does not find by itself.

They are written in LLVM's vector types, so it picks the instructions for each processor.
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir  # type: ignore[import-untyped]
from numba.extending import intrinsic

from gazestream.core.jit import Array

LANES = 16
"""How many numbers each takes. Bounds are not checked, so arrays must be padded to this."""


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    lanes = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    return builder.bitcast(builder.gep(data, [at]), lanes.as_pointer())


def _count_below(context: Any, edges: Any, at: Any, value: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        doubles = ir.VectorType(ir.DoubleType(), LANES)
        found = builder.load(_address(context, builder, edges, *arguments[:2]), align=1)
        values = doubles(None)
        for lane in range(LANES):
            values = builder.insert_element(values, arguments[2], ir.IntType(32)(lane))
        below = builder.fcmp_ordered("<", builder.fpext(found, doubles), values)
        return builder.zext(builder.ctpop(builder.bitcast(below, ir.IntType(LANES))), at_type)

    at_type = ir.IntType(64)
    return numba.int64(edges, numba.int64, numba.float64), write


def _add_difference(context: Any, sums: Any, at: Any, table: Any, plus: Any, minus: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target = _address(context, builder, sums, *arguments[:2])
        total = builder.load(target, align=1)
        added, taken = (
            builder.load(_address(context, builder, table, arguments[2], start), align=1)
            for start in arguments[3:]
        )
        change = builder.sub(builder.sext(added, total.type), builder.sext(taken, total.type))
        builder.store(builder.add(total, change), target, align=1)
        return context.get_dummy_value()

    return numba.void(sums, numba.int64, table, numba.int64, numba.int64), write


count_below: Callable[[Array, int, float], int] = intrinsic(_count_below)
"""`count_below(edges, at, value)` is `sum(edges[at : at + LANES] < value)`, for float32 edges."""

add_difference: Callable[[Array, int, Array, int, int], None] = intrinsic(_add_difference)
"""`add_difference(sums, at, table, plus, minus)` is, for LANES numbers from each place on,
`sums[at:] += table.flat[plus:] - table.flat[minus:]`. The sums are wider than the table."""

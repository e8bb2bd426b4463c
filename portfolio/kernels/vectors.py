"""Arithmetic on short rows of a table of ``float32``, eight numbers at a time.

The compiler vectorises only long loops, and no sum of floats. Rows must be whole vectors long.
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 8
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_LANE = ir.IntType(32)


class _Rows:
    """Emits the code that reads and writes the vectors of a table."""

    def __init__(self, context: Any, builder: Any, signature: Any, table: Any) -> None:
        self.builder = builder
        array = context.make_array(signature.args[0])(context, builder, table)
        width = builder.extract_value(array.shape, 1)
        self.vectors = builder.udiv(width, width.type(LANES))
        self.data = builder.bitcast(array.data, _VECTOR.as_pointer())

    def address(self, row: Any, index: Any) -> Any:
        builder = self.builder
        return builder.gep(self.data, [builder.add(builder.mul(row, self.vectors), index)])

    def load(self, row: Any, index: Any) -> Any:
        return self.builder.load(self.address(row, index), align=4)

    def store(self, vector: Any, row: Any, index: Any) -> None:
        self.builder.store(vector, self.address(row, index), align=4)

    def spread(self, number: Any) -> Any:
        """Return a vector that has an integer in every lane."""
        single = self.builder.sitofp(number, ir.FloatType())
        first = self.builder.insert_element(_VECTOR(None), single, _LANE(0))
        return self.builder.shuffle_vector(first, first, ir.VectorType(_LANE, LANES)(None))

    def pick(self, comparison: str, one: Any, other: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered(comparison, one, other), one, other)

    def total(self, vector: Any) -> Any:
        for half in 4, 2, 1:
            lanes = ir.VectorType(_LANE, LANES)([lane ^ half for lane in range(LANES)])
            vector = self.builder.fadd(vector, self.builder.shuffle_vector(vector, vector, lanes))
        return self.builder.extract_element(vector, _LANE(0))


def _lift(
    _typing: Any, table: Any, target: Any, one: Any, by: Any, other: Any, other_by: Any
) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table, target, one, by, other, other_by = arguments
        rows = _Rows(context, builder, signature, table)
        by = rows.spread(by)
        other_by = rows.spread(other_by)
        with cgutils.for_range(builder, rows.vectors) as loop:
            first = builder.fadd(rows.load(one, loop.index), by)
            second = builder.fadd(rows.load(other, loop.index), other_by)
            rows.store(rows.pick(">", first, second), target, loop.index)
        return context.get_dummy_value()

    return numba.void(table, *[numba.int64] * 5), emit


def _lifted_sum(
    _typing: Any, table: Any, one: Any, other: Any, by: Any, rate: Any, cap: Any
) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table, one, other, by, rate, cap = arguments
        rows = _Rows(context, builder, signature, table)
        by = rows.spread(by)
        sums = cgutils.alloca_once_value(builder, _VECTOR(None))
        with cgutils.for_range(builder, rows.vectors) as loop:
            lifted = builder.fadd(rows.load(other, loop.index), by)
            level = rows.pick(">", rows.load(one, loop.index), lifted)
            cost = builder.fmul(level, rows.load(rate, loop.index))
            cost = rows.pick("<", cost, rows.load(cap, loop.index))
            builder.store(builder.fadd(builder.load(sums), cost), sums)
        return builder.fpext(rows.total(builder.load(sums)), ir.DoubleType())

    return numba.float64(table, *[numba.int64] * 5), emit


#: ``lift(table, target, one, by, other, other_by)`` sets the row ``target`` to the maximum of
#: ``table[one] + by`` and ``table[other] + other_by``.
lift: Callable[..., None] = intrinsic(_lift)
#: ``lifted_sum(table, one, other, by, rate, cap)`` returns the sum of ``table[rate]`` times the
#: maximum of ``table[one]`` and ``table[other] + by``, with no product above ``table[cap]``.
lifted_sum: Callable[..., float] = intrinsic(_lifted_sum)

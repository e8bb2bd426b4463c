"""Tables whose rows are 64 bytes, which the processor compares or changes all at once.

A set of a row's cells is an integer, with the first cell as its lowest bit.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

from portfolio.kernels.lanes import LANES, new_table

Bytes = NDArray[np.uint8]

WIDTH = 64
LARGEST = 255
_BYTE = ir.IntType(8)
_ROW = ir.VectorType(_BYTE, WIDTH)
_INDEX = ir.IntType(32)


def new_rows(count: int) -> Bytes:
    """Return rows of zeros, one after another in a flat array. Each fills one cache line."""
    return new_table(count).reshape(count * LANES).view(np.uint8)


def _address(context: Any, builder: Any, signature: Any, rows: Any, row: Any) -> Any:
    cells = context.make_array(signature.args[0])(context, builder, rows).data
    return builder.gep(builder.bitcast(cells, _ROW.as_pointer()), [row])


def _spread(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_ROW(None), builder.trunc(number, _BYTE), _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)(None))


def _cells_above(_typing: Any, rows: Any, row: Any, level: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows, row, level = arguments
        cells = builder.load(_address(context, builder, signature, rows, row), align=1)
        flags = builder.icmp_unsigned(">", cells, _spread(builder, level))
        return builder.bitcast(flags, ir.IntType(WIDTH))

    return numba.int64(rows, numba.int64, numba.int64), emit


def _add_to_cells(_typing: Any, rows: Any, row: Any, first: Any, count: Any, amount: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows, row, first, count, amount = arguments
        # A cell before the first wraps round to a large offset. Choosing the cells by a set of bits
        # would be simpler, but is several times as slow on processors without AVX-512.
        offsets = builder.sub(_ROW(list(range(WIDTH))), _spread(builder, first))
        is_chosen = builder.icmp_unsigned("<", offsets, _spread(builder, count))
        added = builder.and_(builder.sext(is_chosen, _ROW), _spread(builder, amount))
        address = _address(context, builder, signature, rows, row)
        builder.store(builder.add(builder.load(address, align=1), added), address, align=1)
        return context.get_dummy_value()

    return numba.void(rows, numba.int64, numba.int64, numba.int64, numba.int64), emit


def _cells_from(_typing: Any, low: Any, high: Any, first: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        low, high, first = arguments
        word = ir.IntType(WIDTH)
        shape = ir.FunctionType(word, [word] * 3)
        funnel_shift = builder.module.declare_intrinsic("llvm.fshr", [word], shape)
        return builder.call(funnel_shift, [high, low, first])

    return numba.int64(numba.int64, numba.int64, numba.int64), emit


#: ``cells_above(rows, row, level)`` returns the set of a row's cells that hold more than ``level``.
cells_above: Callable[[Bytes, int, int], int] = intrinsic(_cells_above)
#: ``add_to_cells(rows, row, first, count, amount)`` adds an amount to up to 64 cells of a row. The
#: stretch may begin up to 64 cells before the row, and what lies outside the row is left out.
add_to_cells: Callable[[Bytes, int, int, int, int], None] = intrinsic(_add_to_cells)
#: ``cells_from(low, high, first)`` takes the sets of two rows that follow one another, and returns
#: that of the 64 cells from the cell ``first`` of the first row on.
cells_from: Callable[[int, int, int], int] = intrinsic(_cells_from)

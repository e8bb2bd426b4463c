"""Tables of ``int32`` whose rows are vectors of the processor, and the code that works on those."""

from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

Cells = NDArray[np.int32]

LANES = 16
#: A cell holds whole numbers below 2 to this power.
CELL_BITS = 31
CELL = ir.IntType(32)
VECTOR = ir.VectorType(CELL, LANES)


def new_table(rows: int) -> Cells:
    """Return a table of zeros, in which no row lies across two of the processor's cache lines."""
    cells = np.zeros((rows + 1) * LANES, np.int32)
    first = -(cells.ctypes.data // cells.itemsize) % LANES
    return cells[first : first + rows * LANES].reshape(rows, LANES)


def spread(builder: Any, cell: Any) -> Any:
    """Emit a vector that has a cell in every lane."""
    first = builder.insert_element(VECTOR(None), cell, CELL(0))
    return builder.shuffle_vector(first, first, VECTOR(None))


def higher(builder: Any, one: Any, other: Any) -> Any:
    """Emit the maximum of two vectors, lane by lane."""
    return builder.select(builder.icmp_signed(">", one, other), one, other)


def lower(builder: Any, one: Any, other: Any) -> Any:
    """Emit the minimum of two vectors, lane by lane."""
    return builder.select(builder.icmp_signed("<", one, other), one, other)

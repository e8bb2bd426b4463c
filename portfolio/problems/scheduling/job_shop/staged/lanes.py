"""Passes sixteen job orders through a stage at once, one in each lane of the processor's vectors.

A table has a column for each lane. A cell is an ``int32`` with a time in its high bits and a job in
its low ones, so that sorting cells sorts jobs by time. The compiler cannot vectorise this itself.
"""

from collections.abc import Callable
from typing import Any

import numba
from numba.core import cgutils
from numba.extending import intrinsic

from portfolio.kernels.lanes import CELL, LANES, VECTOR, Cells, higher, lower, spread


def _serve(_typing: Any, table: Any, row: Any, machines: Any, times: Any, job_mask: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table, row, machines, times, job_mask = arguments
        cells = context.make_array(signature.args[0])(context, builder, table).data
        rows = builder.bitcast(cells, VECTOR.as_pointer())
        durations = context.make_array(signature.args[3])(context, builder, times).data

        def above(distance: Any) -> Any:
            return builder.gep(rows, [builder.sub(row, distance)])

        mask = spread(builder, builder.trunc(job_mask, CELL))
        arrival = builder.load(above(row.type(0)), align=4)
        job = builder.and_(arrival, mask)
        duration = VECTOR(None)
        for lane in map(CELL, range(LANES)):
            address = builder.gep(durations, [builder.extract_element(job, lane)])
            duration = builder.insert_element(duration, builder.load(address), lane)
        free = builder.and_(builder.load(above(machines), align=4), builder.not_(mask))
        end = builder.add(higher(builder, arrival, builder.or_(free, job)), duration)

        # Insertion sort without branches: the later of two ends stays, and the earlier moves up.
        rising = cgutils.alloca_once_value(builder, end)
        one = row.type(1)
        with cgutils.for_range(builder, builder.sub(machines, one)) as loop:
            cell = builder.load(rising)
            other = builder.load(above(builder.add(loop.index, one)), align=4)
            builder.store(higher(builder, cell, other), above(loop.index), align=4)
            builder.store(lower(builder, cell, other), rising)
        builder.store(builder.load(rising), above(builder.sub(machines, one)), align=4)
        return context.get_dummy_value()

    return numba.void(table, numba.int64, numba.int64, times, numba.int64), emit


#: ``serve(table, row, machines, times, job_mask)`` gives the jobs that arrive in a row to the first
#: free machine. The ``machines`` rows above it must hold the latest ends so far, sorted, or zeros.
#: It sorts the new ends in among them. ``times`` is by job, and shifted as a cell's time is.
serve: Callable[[Cells, int, int, Cells, int], None] = intrinsic(_serve)

"""Weighs a place in the order for many jobs at once, one in each lane of the processor's vectors.

Each lane stands for the order with one job taken out. The compiler cannot vectorise this itself.
"""

from collections.abc import Callable
from typing import Any

import numba
from numba.core import cgutils
from numba.extending import intrinsic

from portfolio.kernels.lanes import CELL, LANES, VECTOR, Cells, higher, spread


def _pass_job(
    _typing: Any, ends: Any, own: Any, times: Any, tails: Any, lane: Any, makespans: Any
) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def array(index: int) -> Any:
            return context.make_array(signature.args[index])(context, builder, arguments[index])

        ends, own, makespans = (
            builder.bitcast(array(index).data, VECTOR.as_pointer()) for index in (0, 1, 5)
        )
        times = array(2)
        tails = array(3)
        lane = spread(builder, builder.trunc(arguments[4], CELL))
        is_left_out = builder.icmp_signed("==", lane, VECTOR(list(range(LANES))))
        last_machine = builder.sub(times.nitems, times.nitems.type(1))

        def cell(row: Any, index: Any) -> Any:
            return spread(builder, builder.load(builder.gep(row.data, [index])))

        passed_end, own_end, longest = (
            cgutils.alloca_once_value(builder, VECTOR(None)) for _ in range(3)
        )
        with cgutils.for_range(builder, times.nitems) as loop:
            machine = loop.index
            free = builder.load(builder.gep(ends, [machine]), align=4)
            start = higher(builder, builder.load(passed_end), free)
            end = builder.add(start, cell(times, machine))
            builder.store(end, passed_end)
            kept = builder.select(is_left_out, free, end)
            builder.store(kept, builder.gep(ends, [machine]), align=4)

            start = higher(builder, builder.load(own_end), end)
            end = builder.add(start, builder.load(builder.gep(own, [machine]), align=4))
            builder.store(end, own_end)
            through = builder.add(end, cell(tails, builder.sub(last_machine, machine)))
            builder.store(higher(builder, builder.load(longest), through), longest)
        builder.store(builder.load(longest), makespans, align=4)
        return context.get_dummy_value()

    return numba.void(ends, own, times, tails, numba.int64, makespans), emit


#: ``pass_job(ends, own, times, tails, lane, makespans)`` appends a job with those ``times`` to the
#: ``ends`` of every lane but ``lane``. It writes the ``makespans`` if each lane's job, with its
#: ``own`` times, came next, and then the jobs with those ``tails``. ``ends`` and ``own`` have a row
#: per machine. ``tails`` runs from the last machine to the first.
pass_job: Callable[[Cells, Cells, Cells, Cells, int, Cells], None] = intrinsic(_pass_job)

"""Shortens an order by one beam search after another, which can also prove it optimal."""

import numpy as np

from portfolio.core.arm import Halt
from portfolio.kernels.jit import Ints
from portfolio.problems.scheduling.flow_shop.beam import beam_search
from portfolio.problems.scheduling.flow_shop.model import FlowShopModel

#: The work of setting one beam up.
_BEAM_WORK = 100_000
#: The first width leaves enough work for so many beams. Each round multiplies it.
_FIRST_BEAMS = 24
_WIDENING = 3
#: A round first aims at a gain in this range, as shares of the makespan.
_FIRST_AIM = (0.001, 0.004)
#: A failure divides the aim. Below the least share of the makespan, any gain will do.
_RETREAT = 3
_LEAST_AIM = 3e-4
#: The range of the logarithm of the weight of idle time.
_LOG_IDLE_WEIGHT = (-4, 0)


def descend_by_beams(
    model: FlowShopModel, order: Ints, work: int, rng: np.random.Generator, halt: Halt
) -> tuple[Ints, int]:
    """Return an order at least as good as ``order``, and a lower bound, for so much ``work``.

    A beam tends to end just under its target, however much lower it could go. So the target is set
    well below the best makespan, and creeps back up on failure. Then the beam widens.
    """
    jobs, machines = model.times.shape
    node_work = 0.7 * (jobs + 30) * machines + 8 * jobs + 250
    nodes_left = work / node_work
    bound = model.bound
    makespan = model.makespan(order)

    def goes_on() -> bool:
        return nodes_left > 0 and bound < makespan and not halt[0]

    width = max(1.0, nodes_left / jobs / _FIRST_BEAMS)
    while goes_on():
        aim = min(makespan * rng.uniform(*_FIRST_AIM), (makespan - bound) / 2)
        while goes_on():
            target = makespan - int(aim)
            idle_weight = np.exp(rng.uniform(*_LOG_IDLE_WEIGHT))
            affordable_width = int(min(width, nodes_left / jobs + 1))
            found = beam_search(model, affordable_width, target, idle_weight, halt)
            nodes_left -= found.nodes + _BEAM_WORK / node_work
            reached = target if found.order is None else model.makespan(found.order)
            if found.is_exhaustive:
                bound = max(bound, reached)
            if found.order is not None and reached < makespan:
                order = found.order
                makespan = reached
                aim = min(aim, (makespan - bound) / 2)
            elif aim < 1:
                break
            elif aim > makespan * _LEAST_AIM:
                aim /= _RETREAT
            else:
                aim = 0.0
        width *= _WIDENING
    return order, bound

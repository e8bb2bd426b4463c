"""Checks and recounts a schedule from the instance as read. It shares no code with the search."""

from operator import mul

import numpy as np

from portfolio.core.arm import Cost, Solution
from portfolio.core.errors import InvalidSolution
from portfolio.problems.scheduling.one_machine.instance import TardinessInstance
from portfolio.problems.scheduling.ticks import Indices, in_units


def weighted_tardiness(instance: TardinessInstance, solution: Solution) -> Cost:
    size = instance.size
    order, start = solution[:size], solution[size:]
    if solution.shape != (2 * size,) or not np.array_equal(np.sort(order), np.arange(size)):
        raise InvalidSolution(f"expected each of {size} jobs once, and their starts")
    end = start + instance.duration
    ready = np.append(0, end[order[:-1]]) + setups_along(instance, order)
    early = start[order] < ready
    if early.any():
        job, allowed = order[early.argmax()], in_units(ready[early.argmax()], instance.ticks)
        raise InvalidSolution(
            f"job {instance.names[job]} starts at {in_units(start[job], instance.ticks)}, "
            f"but the machine is not ready for it before {allowed}"
        )
    late = np.maximum(end - instance.due, 0)
    total = sum(map(mul, late.tolist(), instance.weight.tolist()))
    return in_units(total, instance.ticks * instance.parts)


def setups_along(instance: TardinessInstance, order: Indices) -> Indices:
    """Return the setup before each position."""
    if instance.setup is None:
        return np.zeros_like(order)
    return instance.setup[np.append(-1, order[:-1]), order]

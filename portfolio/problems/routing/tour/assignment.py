"""The assignment relaxation of a directed tour: each stop gets a successor, and loops may form."""

import numpy as np

from portfolio.kernels.jit import Floats, Ints

#: Solving it takes about n³ steps, and cannot be interrupted.
MAX_STOPS = 1500
_MAX_DUAL_WORK = 10**8


def successors(costs: Floats) -> Ints:
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(costs)[1].astype(np.int64)


def duals(costs: Floats) -> tuple[Floats, Floats]:
    """Return prices for leaving and for entering each stop. The diagonal must be infinite.

    No leg costs less than its two prices, and those of a good assignment cost just that.
    Raise ``ValueError`` if the finite legs allow no assignment.
    """
    if costs.min(axis=1).max() == np.inf:
        raise ValueError("no leg leaves one of the stops")
    entrances = (costs - costs.min(axis=1)[:, None]).min(axis=0)
    if len(costs) <= MAX_STOPS:
        chosen = successors(costs)
        detours = costs - costs[np.arange(len(costs)), chosen][:, None]
        for _ in range(min(len(costs), _MAX_DUAL_WORK // costs.size)):
            before, entrances = entrances, (detours + entrances[chosen, None]).min(axis=0)
            if (before == entrances).all():
                break
    return (costs - entrances).min(axis=1), entrances

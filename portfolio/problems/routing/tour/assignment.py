"""The assignment relaxation of a directed tour: each stop gets a successor, and loops may form."""

import numpy as np

from portfolio.kernels.jit import Floats, Ints

#: Solving it takes about n³ steps, and cannot be interrupted.
MAX_STOPS = 1500
#: The most legs that are weighed, over all rounds, to tighten the prices.
_MAX_DUAL_WORK = 10**8


def successors(costs: Floats) -> Ints:
    """Return each stop's successor in a cheapest assignment."""
    from scipy.optimize import linear_sum_assignment

    _, columns = linear_sum_assignment(costs)
    return columns.astype(np.int64)


def duals(costs: Floats) -> tuple[Floats, Floats]:
    """Return prices for leaving and for entering each stop. The diagonal must be infinite.

    No leg costs less than its two prices, and those of a good assignment cost just that.
    Raise ``ValueError`` if the finite legs allow no assignment.
    """
    size = len(costs)
    cheapest_exits = costs.min(axis=1)
    if cheapest_exits.max() == np.inf:
        raise ValueError("no leg leaves one of the stops")
    entrances = (costs - cheapest_exits[:, None]).min(axis=0)
    if size <= MAX_STOPS:
        # scipy gives no duals. They are shortest paths, by Bellman and Ford's method, over what it
        # would cost each stop to take another successor.
        assigned = successors(costs)
        detours = costs - costs[np.arange(size), assigned][:, None]
        for _ in range(min(size, _MAX_DUAL_WORK // costs.size)):
            lowered = (detours + entrances[assigned, None]).min(axis=0)
            if (lowered == entrances).all():
                break
            entrances = lowered
    exits = (costs - entrances).min(axis=1)
    return exits, entrances

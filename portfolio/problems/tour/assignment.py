"""The assignment relaxation of a directed tour: each stop gets a successor, and loops may form."""

import numpy as np

from portfolio.jit import Floats, Ints
from portfolio.problems.tour.model import TourModel

#: Solving it takes about n³ steps, and cannot be interrupted.
MAX_STOPS = 1500
_MAX_DUAL_WORK = 10**8


def successors(costs: Floats) -> Ints:
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(costs)[1].astype(np.int64)


def dual_penalties(model: TourModel) -> Floats:
    """Return node penalties under which no leg is negative, and a good assignment's are zero."""
    costs = model.stop_table().astype(np.float64)
    np.fill_diagonal(costs, np.inf)
    entrances = (costs - costs.min(axis=1)[:, None]).min(axis=0)
    if len(costs) <= MAX_STOPS:
        chosen = successors(costs)
        detours = costs - costs[np.arange(len(costs)), chosen][:, None]
        for _ in range(min(len(costs), _MAX_DUAL_WORK // costs.size)):
            before, entrances = entrances, (detours + entrances[chosen, None]).min(axis=0)
            if (before == entrances).all():
                break
    exits = (costs - entrances).min(axis=1)
    return -np.column_stack((entrances, exits)).ravel()

"""Leaves out the modes and stocks that cannot matter, after Sprecher, Hartmann and Drexl."""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Flags, Ints
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.limits import MAX_MODES

#: One reduction can allow another, but seldom more often than this.
_MOST_ROUNDS = 10


class NoModes(Exception):
    """No choice of modes keeps within the stocks."""


class Reduction(NamedTuple):
    """What is left of an instance. Some optimal schedule needs nothing else."""

    modes: Ints
    stocks: Ints  #: those that can run out
    #: Per mode of the instance that a schedule can use: the place in ``modes`` of one no worse.
    stand_in: Ints


def held(data: SchedulingData) -> Ints:
    """Return each mode's demands, with none for a mode that takes no time and so holds nothing."""
    return np.where(data.duration[:, None] > 0, data.resources.demand, 0)


def reduced(data: SchedulingData, is_allowed: Flags) -> Reduction:
    """Reduce the allowed modes. Raise ``NoModes`` if that leaves an activity without any."""
    modes = np.flatnonzero(is_allowed)
    stocks = np.arange(len(data.stocks))
    stand_in = np.arange(data.num_modes)
    for _ in range(_MOST_ROUNDS):
        count = len(modes)
        modes = _affordable(data, modes)
        most = np.maximum.reduceat(data.stocks.demand[modes], _firsts(data, modes)).sum(axis=0)
        stocks = np.flatnonzero(most > data.stocks.capacity)
        better = np.arange(data.num_modes)
        better[modes] = _dominating(data, modes, stocks)
        stand_in = better[stand_in]
        modes = modes[better[modes] == modes]
        if len(modes) == count:
            break
    return Reduction(modes, stocks, np.searchsorted(modes, stand_in))


def _firsts(data: SchedulingData, modes: Ints) -> Ints:
    """Return where each activity's own begin among these modes."""
    counts = np.bincount(data.task_of[modes], minlength=data.num_tasks)
    if not counts.all():
        raise NoModes
    return counts.cumsum() - counts


def _affordable(data: SchedulingData, modes: Ints) -> Ints:
    """Return the modes that leave enough of each stock for the least that the others need."""
    use = data.stocks.demand[modes]
    least = np.minimum.reduceat(use, _firsts(data, modes))
    spare = data.stocks.capacity - least.sum(axis=0)
    return modes[(use - least[data.task_of[modes]] <= spare).all(axis=1)]


def _dominating(data: SchedulingData, modes: Ints, stocks: Ints) -> Ints:
    """Return for each mode one of its activity that needs no more of anything, or else itself."""
    needs = np.column_stack((data.duration, held(data), data.stocks.demand[:, stocks]))[modes]
    activity = data.task_of[modes]
    # In this order a mode can be dominated only by an earlier one.
    order = np.lexsort((*needs.T, activity))
    needs = needs[order]
    better = np.arange(len(modes))
    for distance in range(1, min(np.bincount(activity).max(), MAX_MODES)):
        is_dominated = (needs[:-distance] <= needs[distance:]).all(axis=1)
        is_dominated &= activity[:-distance] == activity[distance:]
        earlier = np.flatnonzero(is_dominated)
        better[earlier + distance] = earlier
    while (better[better] != better).any():
        better = better[better]
    return modes[order[better]][order.argsort()]

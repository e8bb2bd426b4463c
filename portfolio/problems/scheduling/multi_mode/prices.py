"""Prices for work and stocks, which bound the makespan and tell thrifty modes from wasteful ones.

No project is shorter than the work on a resource divided by its capacity, nor than a weighted mean
of these loads. Charging for stocks instead of limiting them lets each activity pick its cheapest
mode by itself. That is a Lagrangian relaxation, so any weights and charges give a bound.
"""

import math
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Floats, Ints

#: Large instances get fewer rounds, so that all rounds together read about so many numbers.
_MOST_READS = 5_000_000
#: Far more than the relative rounding error of the sums.
_ROUNDING = 1e-9


class Prices(NamedTuple):
    regret: Floats  #: per mode: what it adds to the bound, beyond its activity's cheapest mode
    bound: int  #: on the makespan


def priced(first_mode: Ints, load: Floats, stock_share: Floats, rounds: int) -> Prices:
    """Search for the prices with the highest bound, by exponentiated subgradient steps.

    ``load`` is each mode's work on each resource, divided by the capacity. ``stock_share`` is the
    share of each stock that it uses up.
    """
    firsts = first_mode[:-1]
    activity = np.arange(len(firsts)).repeat(np.diff(first_mode))
    typical = load.sum(axis=0).max(initial=0) * len(firsts) / len(load)
    best = Prices(np.zeros(len(load)), 0)
    if not typical:
        return best
    weight = np.full(load.shape[1], 1 / load.shape[1])
    charge = np.full(stock_share.shape[1], 0.1 * typical)
    highest = -math.inf
    for done in range(min(rounds, 1 + _MOST_READS // (load.size + stock_share.size))):
        price = (load * weight).sum(axis=1) + (stock_share * charge).sum(axis=1)
        cheapest = np.minimum.reduceat(price, firsts)
        regret = price - cheapest[activity]
        bound = cheapest.sum() * (1 - _ROUNDING) - charge.sum()
        if bound > highest:
            highest = bound
            best = Prices(regret, max(math.ceil(bound), 0))
        ties = np.flatnonzero(regret == 0)
        chosen = ties[np.searchsorted(ties, firsts)]
        step = 3 / math.sqrt(1 + done)
        weight *= np.exp(step * np.minimum(load[chosen].sum(axis=0) / typical, 2))
        weight /= weight.sum()
        charge *= np.exp(2 * step * np.minimum(stock_share[chosen].sum(axis=0) - 1, 0.2))
    return best

"""Turns costs into scores: higher is better, the mean is 0, and the deviation is 1.

A failed run has an infinite cost.
"""

import numpy as np

from portfolio.kernels.jit import Floats

#: The scale of scores is set by so many of the first costs. Later runs crowd around one place, and
#: on their scale all other places would look alike.
_EARLY_RUNS = 40
#: How much the order of the worst runs counts, where that of the best counts 1.
_WEIGHT_OF_WORST = 0.3


def scores_by_size(costs: Floats) -> Floats:
    """Return scores that are linear in good costs, and logarithmic in those above the median.

    So a setting's spread of costs still shows, and a few very bad runs do not hide all else.
    A failed run gets that median. A lower score would make the edge of a failing region look like
    a place where costs vary widely, which is a virtue.
    """
    feasible = costs[np.isfinite(costs)]
    if not len(feasible) or feasible.min() == feasible.max():
        return scores_by_rank(costs)
    best = feasible.min()
    early = np.sort(feasible[:_EARLY_RUNS])
    median = max(early[len(early) // 2], feasible[feasible > best].min())
    unit = median - best
    excess = np.where(np.isfinite(costs), (costs - median) / unit, 0.0)
    return _standardised(-np.where(excess > 0, np.log1p(np.abs(excess)), excess))


def scores_by_rank(costs: Floats) -> Floats:
    """Return scores that go by the order of costs alone, and set the best few far apart."""
    ordered = np.sort(costs)
    ranks = (ordered.searchsorted(costs, "left") + ordered.searchsorted(costs, "right") + 1) / 2
    shares = ranks / (len(costs) + 1)
    return _standardised(_WEIGHT_OF_WORST * np.log1p(-shares) - np.log(shares))


def cost_from_parent(cost: float | None, parent_cost: float | None) -> float | None:
    """Return what a seeded run is judged by: its cost less that of its best parent.

    Its own cost says more about the pool than about its parameters. A run that ends at its parent's
    cost counts as failed, or else the safest setting would be the one that changes nothing.
    """
    if cost is None or parent_cost is None or cost == parent_cost:
        return None
    return cost - parent_cost


def _standardised(values: Floats) -> Floats:
    if not len(values) or values.min() == values.max():
        return np.zeros(len(values))
    return (values - values.mean()) / values.std()

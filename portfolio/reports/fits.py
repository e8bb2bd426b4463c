"""An arm's costs as a histogram, with their Gumbel fit by moments."""

import numpy as np
from numpy.typing import NDArray

from portfolio.core.comparison import ArmFit
from portfolio.core.moments import Gumbel

_MOST_BINS = 30
#: Costs that differ by less than this share of their size differ only by rounding errors.
_ROUNDING = 1e-12


def fit_arm(instance: str, arm: str, costs: NDArray[np.float64]) -> ArmFit:
    """Fit an arm's costs. One that is not finite is a failed run."""
    feasible = costs[np.isfinite(costs)]
    varies = len(feasible) > 0 and np.ptp(feasible) > _ROUNDING * np.abs(feasible).max()
    if not varies:
        only_edge = feasible[:1].tolist()
        return ArmFit(instance, arm, len(costs), len(feasible), None, None, [[], only_edge])
    location, scale = Gumbel.by_moments(float(feasible.mean()), float(feasible.std(ddof=1)))
    densities, edges = np.histogram(feasible, _bin_edges(feasible), density=True)
    histogram = [densities.tolist(), edges.tolist()]
    return ArmFit(instance, arm, len(costs), len(feasible), location, scale, histogram)


def _bin_edges(costs: NDArray[np.float64]) -> NDArray[np.float64]:
    edges = np.linspace(costs.min(), costs.max(), min(_MOST_BINS, len(costs)) + 1)
    if (costs % 1).any():
        return edges
    # For whole costs, only bins of whole width hold equally many of the values that can occur.
    width = np.ceil(edges[1] - edges[0])
    return edges[0] - 0.5 + width * np.arange(np.ptp(costs) // width + 2)

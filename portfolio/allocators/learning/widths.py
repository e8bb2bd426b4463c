"""How widely each arm's costs vary, compared with the other arms'.

That changes less between instances than the arms' order does, and takes many runs to measure.
"""

from collections.abc import Mapping

import numpy as np

from portfolio.kernels.jit import Floats

#: An arm needs so many costs to have a width.
_FEWEST_COSTS = 5
#: A log width is at most this far from 0, since a near-constant arm would have no end of one.
_FURTHEST = 1.0


def log_widths(costs: Mapping[str, Floats]) -> dict[str, float]:
    """Return the log of each arm's deviation on one instance, less the median of these logs."""
    logs = {}
    for arm, own in costs.items():
        feasible = own[np.isfinite(own)]
        if len(feasible) >= _FEWEST_COSTS and np.ptp(feasible) > 0:
            # Rescaled first, so that the squares of huge costs do not overflow.
            width = np.ptp(feasible)
            logs[arm] = np.log(np.std((feasible - feasible.min()) / width)) + np.log(width)
    if len(logs) < 2:
        return {}
    median = np.median(list(logs.values()))
    return {
        arm: round(float(np.clip(log - median, -_FURTHEST, _FURTHEST)), 2)
        for arm, log in logs.items()
    }


def variance_ratios(logs: Floats, weights: Floats) -> Floats:
    """Return each arm's variance as a multiple of a typical arm's, or 0 where it is not known.

    ``logs`` has a row per earlier instance and a column per arm, with NaN where there is no width.
    """
    shares = weights[:, None] * ~np.isnan(logs)
    totals = shares.sum(axis=0)
    means = np.nansum(shares * logs, axis=0) / totals.clip(1e-12)
    return np.where(totals > 0, np.exp(2 * means).round(2), 0.0)

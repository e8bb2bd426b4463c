"""How far a replay's mean best may lie from what endless new runs would give.

Repeats average out the luck of the draws, but not that of the recording. It is one sample of each
arm, and it holds nothing better than its own best cost. The constants were set by the simulation
in ``benchmarks/coverage.py``.
"""

import numpy as np

from portfolio.experiments.compare.cases import Case
from portfolio.experiments.compare.intervals import Band, deviation, errors_to_allow
from portfolio.experiments.compare.tails import is_heavy, unseen_gain
from portfolio.kernels.jit import Floats

#: The degrees of freedom of a solve's spread, for each time that its runs fit into the recording.
_DEGREES = 5.0
#: A heavy tail leaves no interval once its unseen runs could gain this share of the margin.
_NOTABLE = 0.25
#: A recording overstates the mean best by up to about this share of its doubt.
_BIAS = 0.45


def replay_band(case: Case, curves: Floats, repeats: int, mean_runs: Floats) -> Band:
    """Return the interval around the mean of the first ``repeats`` curves.

    ``curves`` has each replay's best cost at each checkpoint, and ``mean_runs`` has the runs that
    each arm has had by each checkpoint.
    """
    mean, spread = curves[:repeats].mean(axis=0), deviation(curves)
    if case.heavy_tailed:
        return Band(*np.full((3, len(mean)), np.nan))
    if case.sampler:
        margin = errors_to_allow(curves, len(curves) - 1) * spread / np.sqrt(repeats)
        return Band(mean - margin, mean + margin, np.zeros_like(mean))
    recorded = case.costs.values()
    # By Cramér and Rao's bound, the variance between recordings is at most that between solves,
    # times the largest share of an arm's recording that a solve uses.
    shares = mean_runs / [len(costs) for costs in recorded]
    share = shares.max(axis=1)
    degrees = np.clip(_DEGREES / share, 1, len(curves) - 1)
    margin = errors_to_allow(curves, degrees) * spread * np.sqrt(1 / repeats + share)
    # A share is also how many of a real solve's runs would beat all that the arm has recorded.
    gains = shares * np.transpose([unseen_gain(costs, curves) for costs in recorded])
    gain = gains.sum(axis=1)
    heavy_gain = gains[:, [is_heavy(costs) for costs in recorded]].sum(axis=1)
    band = Band(
        low=mean - np.hypot(margin, gain),
        high=mean + margin,
        bias=_BIAS * (share * np.nan_to_num(spread) + gain),
    )
    return Band(*np.where(heavy_gain > _NOTABLE * margin, np.nan, band))

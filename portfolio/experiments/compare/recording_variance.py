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

#: The degrees of freedom of the variance between solves, for each time that the runs of one solve
#: fit into the recording.
_DEGREES_PER_SOLVE = 5.0
#: There is no interval if the unseen runs of heavy tails could gain this share of its margin.
_MOST_HEAVY_GAIN = 0.25
#: A recording overstates the mean best by up to about this share of its own uncertainty.
_BIAS_SHARE = 0.45


def replay_band(case: Case, curves: Floats, repeats: int, mean_runs: Floats) -> Band:
    """Return the interval around the mean of the first ``repeats`` curves.

    Args:
        case: What was replayed.
        curves: The best cost, by replay and checkpoint. All replays count toward the variance.
        repeats: How many of the replays count toward the mean.
        mean_runs: The runs that an arm has had in an average replay, by checkpoint and arm.
    """
    if case.heavy_tailed:
        return Band.unknown(curves.shape[1])
    mean = curves[:repeats].mean(axis=0)
    solve_deviation = deviation(curves)
    if case.sampler:
        margin = errors_to_allow(curves, len(curves) - 1) * solve_deviation / np.sqrt(repeats)
        return Band(mean - margin, mean + margin, bias=np.zeros_like(mean))

    recordings = case.costs.values()
    shares_used = mean_runs / [len(costs) for costs in recordings]
    # This is in units of the variance between solves. By Cramér and Rao's bound, it is at most
    # the largest share of an arm's recording that a solve uses.
    recording_variance = shares_used.max(axis=1)
    degrees = np.clip(_DEGREES_PER_SOLVE / recording_variance, 1, len(curves) - 1)
    margin = (
        errors_to_allow(curves, degrees)
        * solve_deviation
        * np.sqrt(1 / repeats + recording_variance)
    )

    # The share used is also how many of a real solve's runs would beat the arm's whole recording.
    arm_gains = shares_used * np.transpose([unseen_gain(costs, curves) for costs in recordings])
    gain = arm_gains.sum(axis=1)
    heavy_gain = arm_gains[:, [is_heavy(costs) for costs in recordings]].sum(axis=1)
    band = Band(
        low=mean - np.hypot(margin, gain),
        high=mean + margin,
        bias=_BIAS_SHARE * (recording_variance * np.nan_to_num(solve_deviation) + gain),
    )
    return Band(*np.where(heavy_gain > _MOST_HEAVY_GAIN * margin, np.nan, band))

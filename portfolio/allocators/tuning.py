"""Gives an arm with parameters the runs that its search needs, before the arm is judged."""

import numpy as np

from portfolio.allocators.tally import LAUNCHED, LOG_CHANCE, TOLD, WORK, Tally
from portfolio.kernels.jit import Flags, Ints

_RUNS_PER_PARAMETER = 6
#: After this share of the solve, arms get runs on their merits alone.
_LATEST_PROGRESS = 0.6


def owed_tuning(tally: Tally, available: Flags, parameters: Ints, progress: float) -> Flags:
    """Return the available arms that are owed a run now, or all of them if none is.

    An arm's first runs try poor values, and say little of what it can do. So it is owed some runs
    for each of its ``parameters``, fewer if experience speaks against it. It gets them while it has
    had less than an even share of the work.
    """
    if progress > _LATEST_PROGRESS:
        return available
    arms = tally.arms
    launched = arms[:, LAUNCHED]
    work = launched * arms[:, WORK] / np.maximum(arms[:, TOLD], 1)
    needed = _RUNS_PER_PARAMETER * parameters * np.exp(tally.context[:, LOG_CHANCE])
    is_behind = work < work.sum() / available.sum()
    owed = available & (arms[:, TOLD] > 0) & (launched < needed) & is_behind
    return owed if owed.any() else available

"""Judges arms per second, on behalf of the rules that count only runs."""

import numpy as np

from portfolio.allocators.tally import (
    FEASIBLE,
    FITTED,
    LAUNCHED,
    LOWEST,
    MEAN,
    SQUARES,
    TOLD,
    WORK,
    Tally,
)
from portfolio.core.moments import SCALE_PER_DEVIATION
from portfolio.kernels.jit import Flags, Floats

#: Arms that differ by less than this factor in length count as equally long, since clocks jitter.
_SLOWER = 1.5


def worth_their_time(tally: Tally, available: Flags) -> Flags:
    """Return the available arms, less the slow ones that have had their share of the time.

    An arm is held back while a quicker one has had less time, and is at least as likely per second
    to beat the best cost. So the quickest arm is never held back, and no arm for good.
    """
    timed = np.flatnonzero(available & (tally.arms[:, TOLD] > 0))
    arms = tally.arms[timed]
    length = np.maximum(arms[:, WORK] / arms[:, TOLD], 1e-9)
    spent = length * arms[:, LAUNCHED]
    promise = _log_chances(arms, tally.overall[LOWEST]) - np.log(length)
    # Each row is an arm, and each column a rival.
    is_slower = length[:, None] > _SLOWER * length
    had_more_time = spent[:, None] > spent
    promises_no_more = promise[:, None] <= promise
    offered = available.copy()
    offered[timed] = ~(is_slower & had_more_time & promises_no_more).any(axis=1)
    return offered


def _log_chances(arms: Floats, best: float) -> Floats:
    """Return the log of each arm's chance that one more run beats the best cost."""
    chances = np.full(len(arms), -np.inf)
    has_costs = arms[:, FITTED] > 0
    if not has_costs.any():
        return chances
    fitted = arms[has_costs]
    gap = fitted[:, MEAN] - best
    # The Gumbel scale is shrunk toward the spread between arms, so one result is enough to start.
    spread = gap.mean() or 1.0
    scale = SCALE_PER_DEVIATION * np.sqrt(
        (fitted[:, SQUARES] + spread**2) / (fitted[:, FITTED] + 4)
    )
    by_fit = -gap / scale - np.euler_gamma + np.log(fitted[:, FEASIBLE] / fitted[:, TOLD])
    # Whatever the fit says, one more run beats n like it with a chance of at most 1 / (n + 1).
    chances[has_costs] = np.minimum(by_fit, -np.log(fitted[:, TOLD] + 1))
    return chances

"""What is known of each arm, as arrays that compiled allocators read and update.

Costs are stored less the first one seen, so that a large common part costs no precision.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Floats, Rng, helper, inline, new_rng

# Columns of ``Tally.arms``. Records hold these arrays, so a column never changes its number.
LAUNCHED = 0  #: runs that were begun
TOLD = 1  #: runs that have ended
FEASIBLE = 2  #: runs that gave a cost
FITTED = 3  #: costs in the fit, which the next four describe
MEAN = 4
SQUARES = 5  #: the sum of squared deviations from the mean
BEST = 6
TIES = 7  #: how often the best cost was reached
WORK = 8
DRIFTS = 9  #: 1 if only the latest costs are fitted
SCORE = 10  #: scratch, for the decision at hand
OWN = 11  #: the first of the columns that each rule uses as it likes
_OWN_COLUMNS = 5
#: For a rule that uses chances from experience, the last of those holds the variance of the arm's
#: costs as a multiple of a typical arm's, or 0 if that is not known.
VARIANCE_RATIO = OWN + _OWN_COLUMNS - 1

# Cells of ``Tally.overall``.
LOWEST = 0
HIGHEST = 1
ORIGIN = 2  #: the first cost, from which all are counted
RESCALED = 3  #: 1 if the last cost was a new lowest or highest
RUNS = 4  #: that were begun
RESULTS = 5
BUDGET = 6

# Columns of ``Tally.context``.
PRIOR_MEAN = 0  #: of the arm's reward, by experience
PRIOR_VARIANCE = 1
GROUP = 2  #: the first of the arms that differ from this one in one parameter only
PLACE = 3  #: where this arm is in that parameter's range, from 0 to 1
# A rule that starts from the arms' chances of being best has these in place of the priors. The
# priors' defaults of 0 and 1 then stand for no experience.
LOG_CHANCE = PRIOR_MEAN  #: 0 for the likeliest arm, and below 0 for others
LEAST_BUDGET = PRIOR_VARIANCE  #: the arm is not tried in a solve of fewer runs

#: An arm that drifts is fitted to this many of its latest costs.
MEMORY = 20


class Tally(NamedTuple):
    """The memory of a compiled allocator."""

    arms: Floats  # a row per arm
    overall: Floats
    recent: Floats  # (arms, MEMORY): the latest costs of arms that drift
    context: Floats  # a row per arm
    settings: Floats  # the rule's parameters, then its constants
    history: Floats  # (layers, arms, room), for rules that keep every result
    scratch: Floats
    rng: Rng


def new_tally(arms: int, seed: int = 0, drifting: Sequence[int] = ()) -> Tally:
    """Return a tally of no runs."""
    table = np.zeros((arms, OWN + _OWN_COLUMNS))
    table[:, BEST] = math.inf
    table[list(drifting), DRIFTS] = 1
    overall = np.zeros(BUDGET + 1)
    overall[LOWEST] = math.inf
    overall[HIGHEST] = -math.inf
    context = np.zeros((arms, PLACE + 1))
    context[:, PRIOR_VARIANCE] = 1.0
    context[:, GROUP] = np.arange(arms)
    return Tally(
        arms=table,
        overall=overall,
        recent=np.zeros((arms, MEMORY)),
        context=context,
        settings=np.zeros(0),
        history=np.zeros((0, arms, 0)),
        scratch=np.zeros(0),
        rng=new_rng(seed % 2**64),
    )


@helper
def record(tally: Tally, arm: int, cost: float, work: float) -> float:
    """Add a finished run, and return its cost as stored. An infinite cost is a failed run."""
    row = tally.arms[arm]
    overall = tally.overall
    row[TOLD] += 1
    row[WORK] += work
    overall[RESULTS] += 1
    row[LAUNCHED] = max(row[LAUNCHED], row[TOLD])
    overall[RUNS] = max(overall[RUNS], overall[RESULTS])
    overall[RESCALED] = 0.0
    if cost == math.inf:
        return cost
    if overall[LOWEST] == math.inf:
        overall[ORIGIN] = cost
    cost -= overall[ORIGIN]
    overall[RESCALED] = cost < overall[LOWEST] or cost > overall[HIGHEST]
    overall[LOWEST] = min(overall[LOWEST], cost)
    overall[HIGHEST] = max(overall[HIGHEST], cost)
    row[FEASIBLE] += 1
    if row[DRIFTS]:
        tally.recent[arm, int(row[FEASIBLE] - 1) % MEMORY] = cost
        row[FITTED] = 0.0
        row[MEAN] = 0.0
        row[SQUARES] = 0.0
        row[BEST] = math.inf
        for i in range(min(int(row[FEASIBLE]), MEMORY)):
            _fit(row, tally.recent[arm, i])
    else:
        _fit(row, cost)
    return cost


@inline
def _fit(row: Floats, cost: float) -> None:
    """Add a cost to an arm's moments."""
    row[FITTED] += 1
    step = cost - row[MEAN]
    row[MEAN] += step / row[FITTED]
    row[SQUARES] += step * (cost - row[MEAN])
    if cost < row[BEST]:
        row[BEST] = cost
        row[TIES] = 1.0
    elif cost == row[BEST]:
        row[TIES] += 1.0


@inline
def reward(tally: Tally, cost: float) -> float:
    """Rescale a cost so that the worst so far is 0 and the best 1. A failed run is 0."""
    if cost == math.inf:
        return 0.0
    lowest = tally.overall[LOWEST]
    highest = tally.overall[HIGHEST]
    return (highest - cost) / (highest - lowest) if highest > lowest else 0.5


@inline
def mean_reward(tally: Tally, arm: int) -> float:
    """Return an arm's mean reward, in which failed runs count as 0."""
    arms = tally.arms
    if not arms[arm, FEASIBLE]:
        return 0.0
    return reward(tally, arms[arm, MEAN]) * arms[arm, FEASIBLE] / arms[arm, TOLD]


@helper
def cost_spread(tally: Tally, best: float, means: int) -> float:
    """Return the unit of cost: how far the median of the column ``means`` lies above the best."""
    arms = tally.arms
    # Sort the means into the scratch column, by insertion.
    count = 0
    for arm in range(len(arms)):
        if arms[arm, FITTED]:
            place = count
            while place and arms[place - 1, SCORE] > arms[arm, means]:
                arms[place, SCORE] = arms[place - 1, SCORE]
                place -= 1
            arms[place, SCORE] = arms[arm, means]
            count += 1
    median = (arms[(count - 1) // 2, SCORE] + arms[count // 2, SCORE]) / 2
    if median > best:
        return median - best
    highest = arms[count - 1, SCORE]
    return highest - best if highest > best else 1.0

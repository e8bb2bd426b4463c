"""The default: favour the arm whose Gumbel fit is most likely to beat the best cost.

After Cicirello and Smith (2005). The scale is shrunk toward the spread between arms, so one result
per arm is enough to start.
"""

import math

import numpy as np

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import (
    boltzmann_draw,
    count_failures,
    insert_sorted,
    is_warm,
    least_launched,
)
from portfolio.allocators.tally import (
    DRIFTS,
    FEASIBLE,
    FITTED,
    HIGHEST,
    LAUNCHED,
    LOWEST,
    OWN,
    RESCALED,
    RUNS,
    SCORE,
    TIES,
    TOLD,
    WORK,
    Tally,
    cost_spread,
)
from portfolio.core.moments import SCALE_PER_DEVIATION
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Flags, helper, inline

#: The mean and the squared deviations of an arm's tamed costs.
_MEAN, _SQUARES = OWN, OWN + 1
#: The scratch: the centre and width of the taming, whether costs have varied, and room to sort.
_CENTRE, _WIDTH, _VARIED, _SORTED = range(4)
#: So many of each arm's first costs set them.
_FIRST = 4
#: An arm whose deviation is below this share of the spread between arms is nearly constant.
_STEADY = 0.04
#: With fewer runs, an arm with a heavy tail may only look so.
_STEADY_RUNS = 15
#: An arm that starts from the pool gets better with it, so a bad start must not end its runs.
_DRIFTER_SHARE = 0.05


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    if not is_warm(tally, available):
        return least_launched(tally, available)
    best = _tamed(tally, tally.overall[LOWEST])
    spread = cost_spread(tally, best, _MEAN)
    for arm in range(len(available)):
        row = tally.arms[arm]
        count = row[FITTED]
        if row[DRIFTS] and available[arm] and row[LAUNCHED] < _DRIFTER_SHARE * tally.overall[RUNS]:
            return arm
        if count:
            # Runs under way count as launched, so that a burst does not all go to one arm.
            launched = count + row[LAUNCHED] - row[TOLD]
            variance = (row[_SQUARES] * launched / count + spread * spread) / (launched + 4)
            scale = SCALE_PER_DEVIATION * math.sqrt(variance)
            row[SCORE] = (best - row[_MEAN]) / scale - np.euler_gamma
            # An arm that repeats itself, exactly or nearly, cannot hog the budget.
            row[SCORE] = min(row[SCORE], -math.log(max(row[TIES], math.sqrt(count))))
            variety = row[_SQUARES] / count / (_STEADY * spread) ** 2
            if variety < 1 and count >= _STEADY_RUNS and row[TIES] < count and not row[DRIFTS]:
                row[SCORE] += 1.5 * math.log(variety + 1e-12)
    count_failures(tally)
    for arm in range(len(available)):
        row = tally.arms[arm]
        if row[WORK] != row[TOLD]:
            row[SCORE] -= math.log(max(row[WORK] / row[TOLD], 1e-9))
    return boltzmann_draw(tally, available, math.exp(-tally.settings[0] * progress))


@inline
def _tamed(tally: Tally, cost: float) -> float:
    """Linear near the best early cost. Far costs, good or bad, count by their logarithm."""
    return math.asinh((cost - tally.scratch[_CENTRE]) / tally.scratch[_WIDTH])


@helper
def _learn(tally: Tally, arm: int, cost: float) -> None:
    if cost == math.inf:
        return
    count = int(tally.arms[arm, FEASIBLE])
    tally.history[0, arm, count - 1] = cost
    # Until two costs have differed, the width is a stand-in.
    if count <= _FIRST or (tally.overall[RESCALED] and not tally.scratch[_VARIED]):
        _set_taming(tally)
        for each in range(len(tally.arms)):
            _fit(tally, each, 0)
    else:
        _fit(tally, arm, 0 if tally.arms[arm, DRIFTS] else count - 1)


@helper
def _set_taming(tally: Tally) -> None:
    costs, count = tally.scratch[_SORTED:], 0
    for arm in range(len(tally.arms)):
        for run in range(min(int(tally.arms[arm, FEASIBLE]), _FIRST)):
            insert_sorted(costs, count, tally.history[0, arm, run])
            count += 1
    quartiles = costs[3 * count // 4] - costs[count // 4]
    width = quartiles or tally.overall[HIGHEST] - tally.overall[LOWEST]
    tally.scratch[_CENTRE], tally.scratch[_WIDTH] = costs[0], 0.6 * width or 1.0
    tally.scratch[_VARIED] = width > 0


@helper
def _fit(tally: Tally, arm: int, known: int) -> None:
    """Add the arm's costs to its moments, but for the first ``known``."""
    row = tally.arms[arm]
    first = int(row[FEASIBLE] - row[FITTED])
    if not known:
        row[_MEAN] = row[_SQUARES] = 0.0
    for i in range(known, int(row[FITTED])):
        value = _tamed(tally, tally.history[0, arm, first + i])
        step = value - row[_MEAN]
        row[_MEAN] += step / (i + 1)
        row[_SQUARES] += step * (value - row[_MEAN])


ALLOCATORS = {
    "double-exponential": Definition(
        "the best Gumbel chance of beating the best cost, ever more strictly",
        compiled(_choose, _learn),
        {"cooling": Parameter(10, 0, 500)},
        layers=1,
        scratch=lambda arms, parameters: _SORTED + _FIRST * arms,
        weighs_work=True,
    )
}

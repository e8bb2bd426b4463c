"""The default: favour the arm whose Gumbel fit is most likely to beat the best cost.

After Cicirello and Smith (2005). An arm's score is the log of the chance that one more run beats
the best cost, which in the tail of a Gumbel fit is (best - mean) / scale - γ. Arms are drawn in
proportion to exp(score / T), with T = exp(-cooling × progress).

The fit is to costs compressed by asinh, so that a few far ones do not decide it. Its scale is
shrunk toward the spread between arms, so one result per arm is enough to start.

With experience, an unlikely arm is tried only if the budget can afford it. The log of an arm's
chance of being best is added to its score, and fades as the solve's own results come in. Its
scale is also shrunk toward what its earlier width, relative to the other arms', predicts. If an
outsider clearly beats the favourite, the experience is dropped at once.
"""

import math

import numpy as np

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import (
    boltzmann_draw,
    count_failures,
    insert_sorted,
)
from portfolio.allocators.tally import (
    DRIFTS,
    FEASIBLE,
    FITTED,
    HIGHEST,
    LAUNCHED,
    LEAST_BUDGET,
    LOG_CHANCE,
    LOWEST,
    OWN,
    RESCALED,
    RESULTS,
    RUNS,
    SCORE,
    TIES,
    TOLD,
    VARIANCE_RATIO,
    WORK,
    Tally,
    cost_spread,
)
from portfolio.core.moments import SCALE_PER_DEVIATION
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Flags, Floats, helper, inline

#: Columns of the tally: the mean and the squared deviations of an arm's compressed costs.
_MEAN, _SQUARES = range(OWN, OWN + 2)
#: The scratch: the compression's centre and width, whether costs have varied, and room to sort.
_CENTRE, _WIDTH, _HAVE_VARIED, _SORTED = range(4)
#: The compression is set from this many of each arm's first costs.
_EARLY_RUNS = 4
#: The compression's width, as a share of the distance between the quartiles of the early costs.
_WIDTH_PER_QUARTILES = 0.6
#: Before its own results, an arm is taken to have had this many runs, whose squared deviations add
#: up to the square of the spread between arms.
_PRIOR_RUNS = 4
#: An arm whose deviation is below this share of the spread between arms is nearly constant.
_STEADY_SHARE = 0.04
#: An arm needs this many runs to count as nearly constant. With fewer, a heavy tail may look so.
_STEADY_RUNS = 15
#: An arm that starts from the pool, or whose parameters are searched, gets at least this share of
#: the work. It improves as the solve goes on, so a bad start must not end its runs.
_DRIFTER_SHARE = 0.05
#: At first, an arm's runs go by its chance from experience, to this power.
_TRUST = 2.0
#: That power falls by a factor of e with each so many runs.
_FADING_RUNS = 30.0
#: Experience is overruled by an outsider with so many costs, whose score leads by so much.
_OVERRULING_RUNS = 4
_OVERRULING_LEAD = 3.0
#: The variance that experience predicts for an arm counts as so many of its runs.
_PREDICTED_RUNS = 10


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    affordable = _affordable_budget(tally, available, progress)
    if not _is_warm(tally, available, affordable):
        return _next_to_warm_up(tally, available, affordable)
    best = _compressed(tally, tally.overall[LOWEST])
    spread = cost_spread(tally, best, _MEAN)
    all_work = 0.0
    for arm in range(len(available)):
        all_work += _work_begun(tally.arms[arm])
    typical = _typical_variance(tally, spread)
    for arm in range(len(available)):
        row = tally.arms[arm]
        if row[DRIFTS] and available[arm] and _work_begun(row) < _DRIFTER_SHARE * all_work:
            return arm
        if row[FITTED]:
            row[SCORE] = _log_chance(row, best, spread, typical)
    count_failures(tally)
    if _is_overruled(tally):
        for arm in range(len(available)):
            tally.context[arm, LOG_CHANCE] = 0.0
            tally.context[arm, LEAST_BUDGET] = 0.0
            tally.arms[arm, VARIANCE_RATIO] = 0.0
    trust = _TRUST * math.exp(-tally.overall[RUNS] / _FADING_RUNS)
    for arm in range(len(available)):
        row = tally.arms[arm]
        row[SCORE] += trust * tally.context[arm, LOG_CHANCE]
        if not _is_on_trial(tally, arm, affordable):
            row[SCORE] = -math.inf
        # Where runs are timed, a chance per run becomes a chance per second.
        if row[WORK] != row[TOLD]:
            work_per_run = max(row[WORK] / row[TOLD], 1e-9)
            row[SCORE] -= math.log(work_per_run)
    cooling = tally.settings[0]
    return boltzmann_draw(tally, available, math.exp(-cooling * progress))


@inline
def _work_begun(row: Floats) -> float:
    """Return the work of an arm's runs, with those under way. Untimed, a run's work is 1."""
    return row[LAUNCHED] * (row[WORK] / row[TOLD] if row[TOLD] else 1.0)


@inline
def _affordable_budget(tally: Tally, available: Flags, progress: float) -> float:
    """Return the budget that decides which arms are tried: what the results so far project to.

    It admits at least one available arm, and all of them while every run has failed.
    """
    results = tally.overall[RESULTS]
    if results and tally.overall[LOWEST] == math.inf:
        return math.inf
    least = math.inf
    for arm in range(len(available)):
        if available[arm]:
            least = min(least, tally.context[arm, LEAST_BUDGET])
    return max(results / progress, least) if progress > 0 else least


@inline
def _is_on_trial(tally: Tally, arm: int, affordable: float) -> bool:
    return tally.arms[arm, LAUNCHED] > 0 or tally.context[arm, LEAST_BUDGET] <= affordable


@inline
def _is_warm(tally: Tally, available: Flags, affordable: float) -> bool:
    """Tell whether every available arm that is on trial has a result, and some arm a cost."""
    for arm in range(len(available)):
        if available[arm] and not tally.arms[arm, TOLD] and _is_on_trial(tally, arm, affordable):
            return False
    return tally.overall[LOWEST] < math.inf


@helper
def _next_to_warm_up(tally: Tally, available: Flags, affordable: float) -> int:
    """Give each arm on trial a run, the likeliest first. Then share runs out by their chances.

    Without experience, or while every run has failed, this is round robin.
    """
    trust = _TRUST if affordable < math.inf else 0.0
    pick = -1
    lowest = math.inf
    for arm in range(len(available)):
        if available[arm] and _is_on_trial(tally, arm, affordable):
            launched = tally.arms[arm, LAUNCHED]
            share = math.exp(trust * tally.context[arm, LOG_CHANCE])
            turn = (launched + 1) / share if launched else -share
            if turn < lowest:
                pick = arm
                lowest = turn
    return pick


@inline
def _is_overruled(tally: Tally) -> bool:
    """Tell whether, by their scores here, an outsider is far ahead of experience's favourites."""
    favourite = -math.inf
    outsider = -math.inf
    for arm in range(len(tally.arms)):
        row = tally.arms[arm]
        if tally.context[arm, LOG_CHANCE] < 0:
            if row[FITTED] >= _OVERRULING_RUNS:
                outsider = max(outsider, row[SCORE])
        # An arm that drifts is no favourite unless experience knows it, as it may a searched one.
        elif row[VARIANCE_RATIO] or not row[DRIFTS]:
            favourite = max(favourite, row[SCORE])
    return favourite > -math.inf and outsider > favourite + _OVERRULING_LEAD


@inline
def _typical_variance(tally: Tally, spread: float) -> float:
    """Return the variance that a ratio of 1 stands for here, from all arms whose ratio is known."""
    squares = spread * spread / _PRIOR_RUNS
    degrees_of_freedom = 1.0
    for arm in range(len(tally.arms)):
        row = tally.arms[arm]
        if row[VARIANCE_RATIO] and row[FITTED]:
            squares += row[_SQUARES] / row[VARIANCE_RATIO]
            degrees_of_freedom += row[FITTED] - 1
    return squares / degrees_of_freedom


@inline
def _log_chance(row: Floats, best: float, spread: float, typical: float) -> float:
    """Return the log of an arm's chance that one more feasible run beats the best cost."""
    count = row[FITTED]
    # Runs under way count as if they had ended, so that a burst does not all go to one arm.
    runs = count + row[LAUNCHED] - row[TOLD]
    squares = row[_SQUARES] * runs / count + spread * spread
    if row[VARIANCE_RATIO]:
        squares += _PREDICTED_RUNS * row[VARIANCE_RATIO] * typical
        runs += _PREDICTED_RUNS
    variance = squares / (runs + _PRIOR_RUNS)
    scale = SCALE_PER_DEVIATION * math.sqrt(variance)
    by_fit = (best - row[_MEAN]) / scale - np.euler_gamma

    # An arm that repeats itself, exactly or nearly, must not take the whole budget. So its chance
    # is at most 1 / the times that it has reached its own best, and at most 1 / sqrt(n).
    ceiling = -math.log(max(row[TIES], math.sqrt(count)))
    log_chance = min(by_fit, ceiling)
    variety = row[_SQUARES] / count / (_STEADY_SHARE * spread) ** 2
    if variety < 1 and count >= _STEADY_RUNS and row[TIES] < count and not row[DRIFTS]:
        # The chance of a nearly constant arm falls with the cube of its deviation.
        log_chance += 1.5 * math.log(variety + 1e-12)
    return log_chance


@inline
def _compressed(tally: Tally, cost: float) -> float:
    """Return a cost on a scale that is linear near the best early cost, and logarithmic far off."""
    return math.asinh((cost - tally.scratch[_CENTRE]) / tally.scratch[_WIDTH])


@helper
def _learn(tally: Tally, arm: int, cost: float) -> None:
    if cost == math.inf:
        return
    count = int(tally.arms[arm, FEASIBLE])
    tally.history[0, arm, count - 1] = cost
    # Until two costs have differed, the width is a stand-in.
    is_first_to_differ = tally.overall[RESCALED] != 0 and not tally.scratch[_HAVE_VARIED]
    if count <= _EARLY_RUNS or is_first_to_differ:
        _set_compression(tally)
        for each in range(len(tally.arms)):
            _update_moments(tally, each, 0)
    elif tally.arms[arm, DRIFTS]:
        # Its oldest cost may have left the fit.
        _update_moments(tally, arm, 0)
    else:
        _update_moments(tally, arm, count - 1)


@helper
def _set_compression(tally: Tally) -> None:
    """Centre the compression on the best of the early costs, and scale it to their quartiles."""
    early = tally.scratch[_SORTED:]
    count = 0
    for arm in range(len(tally.arms)):
        for run in range(min(int(tally.arms[arm, FEASIBLE]), _EARLY_RUNS)):
            insert_sorted(early, count, tally.history[0, arm, run])
            count += 1
    distance = early[3 * count // 4] - early[count // 4]
    if distance == 0:
        distance = tally.overall[HIGHEST] - tally.overall[LOWEST]
    tally.scratch[_CENTRE] = early[0]
    tally.scratch[_WIDTH] = _WIDTH_PER_QUARTILES * distance or 1.0
    tally.scratch[_HAVE_VARIED] = distance > 0


@helper
def _update_moments(tally: Tally, arm: int, included: int) -> None:
    """Bring an arm's moments up to date. They hold the first ``included`` costs of its fit."""
    row = tally.arms[arm]
    oldest = int(row[FEASIBLE] - row[FITTED])
    if included == 0:
        row[_MEAN] = 0.0
        row[_SQUARES] = 0.0
    for i in range(included, int(row[FITTED])):
        value = _compressed(tally, tally.history[0, arm, oldest + i])
        step = value - row[_MEAN]
        row[_MEAN] += step / (i + 1)
        row[_SQUARES] += step * (value - row[_MEAN])


ALLOCATORS = {
    "double-exponential": Definition(
        "the best Gumbel chance of beating the best cost, ever more strictly",
        compiled(_choose, _learn),
        {"cooling": Parameter(10, 0, 500)},
        layers=1,
        scratch=lambda arms, parameters: _SORTED + _EARLY_RUNS * arms,
        weighs_work=True,
        uses_chances=True,
        waits_for_tuning=True,
    )
}

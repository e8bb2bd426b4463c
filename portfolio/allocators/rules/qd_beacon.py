"""QD-BEACON, the published rule (Cicirello and Smith, 2004 and 2005).

It draws arms in proportion to exp(R / T), where R is the chance that one more run beats the best
cost, times the share of feasible runs, and T = 0.5 ** t. The papers give no schedule for their
slower and faster variants, so those are ours. The slower has T = 1 / t. The published T is all but
0 once the arms have been tried, so a steeper T would hardly change a choice. The faster therefore
divides each arm's T by that arm's runs, which makes it settle on one arm sooner.
"""

import math

import numpy as np

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import boltzmann_draw, insert_sorted, is_warm, least_launched
from portfolio.allocators.rules.gev import LOCATION, SCALE, SHAPE, chance_below, refit
from portfolio.allocators.tally import (
    FEASIBLE,
    FITTED,
    LAUNCHED,
    LOWEST,
    MEAN,
    OWN,
    RESCALED,
    RUNS,
    SCORE,
    SQUARES,
    TOLD,
    Tally,
)
from portfolio.core.moments import SCALE_PER_DEVIATION
from portfolio.kernels.jit import Flags, Floats, helper, inline

#: The settings.
_MODEL, _COOLING = range(2)
#: The models of an arm's costs.
_GUMBEL, _NORMAL, _KDE, _GEV = range(4)
#: The schedules of cooling.
_PUBLISHED, _SLOWER, _FASTER = range(3)
#: Columns of the tally: the arm's chance of beating the best cost, the three cells of its fit, and
#: the number of results that the fit's shape rests on.
_CHANCE = OWN
_FIT = OWN + 1
_SHAPED_BY = OWN + 4
#: Fewer results than this cannot tell a shape, so the Gumbel fit stands in.
_RESULTS_FOR_SHAPE = 8
#: Fitting a shape is slow, so it is done again only once the results have grown by this factor.
_GROWTH_FOR_REFIT = 1.1
#: Beyond this -ln T, the temperature would underflow to 0.
_COLDEST = 700.0


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    if not is_warm(tally, available, 2):
        return least_launched(tally, available)
    cooling = tally.settings[_COOLING]
    for arm in range(len(available)):
        row = tally.arms[arm]
        row[SCORE] = row[_CHANCE] * row[FEASIBLE] / max(row[TOLD], 1.0)
        if cooling == _FASTER:
            row[SCORE] *= row[LAUNCHED]
    runs = tally.overall[RUNS]
    coldness = math.log(runs) if cooling == _SLOWER else runs * math.log(2)
    return boltzmann_draw(tally, available, math.exp(-min(coldness, _COLDEST)))


@helper
def _learn(tally: Tally, arm: int, cost: float) -> None:
    if cost == math.inf:
        return
    costs = tally.history[0, arm]
    earlier = int(tally.arms[arm, FEASIBLE]) - 1
    if tally.settings[_MODEL] == _KDE:
        insert_sorted(costs, earlier, cost)
    else:
        costs[earlier] = cost
    # A new best cost changes the chance of every arm.
    for each in range(len(tally.arms)):
        if each == arm or tally.overall[RESCALED]:
            tally.arms[each, _CHANCE] = _chance(tally, each)


@helper
def _chance(tally: Tally, arm: int) -> float:
    """Return the chance that one more feasible run of an arm beats the best cost."""
    row = tally.arms[arm]
    deviation = math.sqrt(row[SQUARES] / max(row[FITTED] - 1, 1.0))
    if deviation == 0:
        return 0.0
    model = tally.settings[_MODEL]
    best = tally.overall[LOWEST]
    costs = tally.history[0, arm]
    count = int(row[FEASIBLE])
    if model == _NORMAL:
        return math.erfc((row[MEAN] - best) / deviation / math.sqrt(2)) / 2
    if model == _KDE:
        return _kde_chance(costs, count, deviation, best)
    fit = row[_FIT : _FIT + 3]
    if model == _GUMBEL or count < _RESULTS_FOR_SHAPE:
        _fit_gumbel(fit, row[MEAN], deviation)
    elif count > _GROWTH_FOR_REFIT * row[_SHAPED_BY]:
        _fit_gumbel(fit, row[MEAN], deviation)
        refit(costs, count, fit)
        row[_SHAPED_BY] = count
    return chance_below(best, fit)


@inline
def _fit_gumbel(fit: Floats, mean_cost: float, deviation: float) -> None:
    """Set ``fit`` to the Gumbel distribution of -cost that has these moments."""
    fit[SCALE] = SCALE_PER_DEVIATION * deviation
    fit[LOCATION] = -mean_cost - np.euler_gamma * fit[SCALE]
    fit[SHAPE] = 0.0


@inline
def _kde_chance(costs: Floats, count: int, deviation: float, best: float) -> float:
    """Return the mass below ``best`` of Epanechnikov kernels on costs that are in rising order."""
    between_quartiles = costs[3 * (count - 1) // 4] - costs[(count - 1) // 4]
    robust_deviation = min(deviation, between_quartiles / 1.34) or deviation
    # The papers' bandwidth is 0.79 × deviation × n ** -0.2, and a kernel reaches sqrt(5) of them.
    reach = math.sqrt(5) * 0.79 * robust_deviation * count**-0.2
    mass = 0.0
    for i in range(count):
        offset = (best - costs[i]) / reach
        if offset <= -1:
            break
        mass += 0.5 + 0.75 * offset - 0.25 * offset**3
    return mass / count


_RULE = compiled(_choose, _learn)


def _variant(summary: str, model: int = _GUMBEL, cooling: int = _PUBLISHED) -> Definition:
    return Definition(summary, _RULE, constants=(model, cooling), layers=1)


ALLOCATORS = {
    "qd-beacon": _variant("the published Boltzmann rule, on Gumbel fits"),
    "qd-beacon-slower": _variant("the same, cooling as 1 / t", cooling=_SLOWER),
    "qd-beacon-faster": _variant(
        "the same, cooling each arm further by its own runs", cooling=_FASTER
    ),
    "qd-beacon-normal": _variant("the published rule, on normal fits", model=_NORMAL),
    "qd-beacon-kde": _variant("the published rule, on kernel density estimates", model=_KDE),
    "qd-beacon-gev": _variant("the published rule, on extreme value fits", model=_GEV),
}

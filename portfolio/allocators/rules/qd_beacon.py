"""The published rule (Cicirello and Smith, 2004 and 2005).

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
from portfolio.allocators.rules.gev import chance_below, refit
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
from portfolio.kernels.jit import Flags, helper

_GUMBEL, _NORMAL, _KDE, _GEV = range(4)
_PUBLISHED, _SLOWER, _FASTER = range(3)
#: An arm's chance; its fitted location, scale and shape; the results that the shape rests on.
_CHANCE, _FIT, _SHAPED_BY = OWN, OWN + 1, OWN + 4
#: Fewer results than this cannot tell a shape, so the Gumbel fit stands in.
_RESULTS_FOR_SHAPE = 8


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    if not is_warm(tally, available, 2):
        return least_launched(tally, available)
    runs, cooling = tally.overall[RUNS], tally.settings[1]
    for arm in range(len(available)):
        row = tally.arms[arm]
        row[SCORE] = row[_CHANCE] * row[FEASIBLE] / max(row[TOLD], 1.0)
        if cooling == _FASTER:
            row[SCORE] *= row[LAUNCHED]
    coldness = math.log(runs) if cooling == _SLOWER else runs * math.log(2)
    return boltzmann_draw(tally, available, math.exp(-min(coldness, 700.0)))


@helper
def _learn(tally: Tally, arm: int, cost: float) -> None:
    if cost == math.inf:
        return
    costs, count = tally.history[0, arm], int(tally.arms[arm, FEASIBLE]) - 1
    if tally.settings[0] == _KDE:
        insert_sorted(costs, count, cost)
    else:
        costs[count] = cost
    for each in range(len(tally.arms)):
        if each == arm or tally.overall[RESCALED]:
            tally.arms[each, _CHANCE] = _chance(tally, each)


@helper
def _chance(tally: Tally, arm: int) -> float:
    row, costs, model, best = (
        tally.arms[arm],
        tally.history[0, arm],
        tally.settings[0],
        tally.overall[LOWEST],
    )
    count, deviation = int(row[FEASIBLE]), math.sqrt(row[SQUARES] / max(row[FITTED] - 1, 1.0))
    if not deviation:
        return 0.0
    if model == _NORMAL:
        return math.erfc((row[MEAN] - best) / deviation / math.sqrt(2)) / 2
    if model == _KDE:
        quartiles = costs[3 * (count - 1) // 4] - costs[(count - 1) // 4]
        width = math.sqrt(5) * 0.79 * (min(deviation, quartiles / 1.34) or deviation) * count**-0.2
        total = 0.0
        for i in range(count):
            v = (best - costs[i]) / width
            if v <= -1:
                break
            total += 0.5 + 0.75 * v - 0.25 * v**3
        return total / count
    fit, shaped = row[_FIT : _FIT + 3], model == _GEV and count >= _RESULTS_FOR_SHAPE
    if not shaped or count > 1.1 * row[_SHAPED_BY]:
        scale = SCALE_PER_DEVIATION * deviation
        fit[0], fit[1], fit[2] = -row[MEAN] - np.euler_gamma * scale, scale, 0.0
        if shaped:
            refit(costs, count, fit)
            row[_SHAPED_BY] = count
    return chance_below(best, fit)


_RULE = compiled(_choose, _learn)
ALLOCATORS = {
    f"qd-beacon{suffix}": Definition(summary, _RULE, {}, constants, layers=1)
    for suffix, summary, constants in (
        ("", "the published Boltzmann rule, on Gumbel fits", (_GUMBEL, _PUBLISHED)),
        ("-slower", "the same, cooling as 1 / t", (_GUMBEL, _SLOWER)),
        ("-faster", "the same, cooling each arm further by its own runs", (_GUMBEL, _FASTER)),
        ("-normal", "the published rule, on normal fits", (_NORMAL, _PUBLISHED)),
        ("-kde", "the published rule, on kernel density estimates", (_KDE, _PUBLISHED)),
        ("-gev", "the published rule, on extreme value fits", (_GEV, _PUBLISHED)),
    )
}

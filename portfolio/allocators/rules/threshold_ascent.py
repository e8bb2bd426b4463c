"""Threshold Ascent (Streeter and Smith, 2006): an upper bound on the share of top results."""

import math

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import is_warm, least_launched, top_scorer
from portfolio.allocators.tally import BUDGET, LAUNCHED, OWN, SCORE, Tally
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Flags, helper

_TOP_COUNT = OWN


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    if not is_warm(tally, available):
        return least_launched(tally, available)
    alpha = math.log(2 * tally.overall[BUDGET] * len(available) / tally.settings[1])
    for arm in range(len(available)):
        row = tally.arms[arm]
        bound = row[_TOP_COUNT] + alpha + math.sqrt(2 * alpha * row[_TOP_COUNT] + alpha * alpha)
        row[SCORE] = bound / row[LAUNCHED]
    return top_scorer(tally, available)


@helper
def _learn(tally: Tally, arm: int, cost: float) -> None:
    """The scratch holds how many top costs there are, then each with its arm, best first."""
    top, size = tally.scratch, int(tally.settings[0])
    i = int(top[0])
    if cost == math.inf or (i == size and cost >= top[2 * i - 1]):
        return
    if i == size:
        tally.arms[int(top[2 * i]), _TOP_COUNT] -= 1
        i -= 1
    top[0] = i + 1
    while i and top[2 * i - 1] > cost:
        top[2 * i + 1], top[2 * i + 2] = top[2 * i - 1], top[2 * i]
        i -= 1
    top[2 * i + 1], top[2 * i + 2] = cost, arm
    tally.arms[arm, _TOP_COUNT] += 1


ALLOCATORS = {
    "threshold-ascent": Definition(
        "the highest upper bound on the share of the s best results",
        compiled(_choose, _learn),
        {"s": Parameter(100, 1, 1e6, whole=True), "delta": Parameter(0.1, 1e-12, 1)},
        scratch=lambda arms, parameters: 2 * int(parameters["s"]) + 1,
    )
}

"""QoMax-SDA (Baudry, Russac and Kaufmann, 2022): duels on a quantile of batch maxima.

It plans rounds of runs. A round is planned once the last has been launched, on the results so far.
"""

import math

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import insert_sorted, top_scorer
from portfolio.allocators.tally import LAUNCHED, OWN, SCORE, TOLD, Tally
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Flags, Floats, helper

#: The planned size and number of an arm's batches, and whether it runs in this round.
_SIZE, _BATCHES, _SELECTED = range(OWN, OWN + 3)
#: Layers of the history: per result, then per batch, then scratch.
_REWARD, _BATCH, _MAXIMUM, _FILLED, _SORTED, _SEEN = range(6)
_FAILED = -1e300


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    arms = tally.arms
    while True:
        for arm in range(len(arms)):
            owed = arms[arm, _SIZE] * arms[arm, _BATCHES] > arms[arm, LAUNCHED]
            arms[arm, SCORE] = owed
        arm = top_scorer(tally, available)
        if arms[arm, SCORE]:
            return arm
        _plan_round(tally, available)


@helper
def _plan_round(tally: Tally, available: Flags) -> None:
    arms, leader, count = tally.arms, -1, 0
    tally.scratch[0] += 1
    floor = max(5.0, math.log(tally.scratch[0]) ** 1.5)
    for arm in range(len(arms)):
        if available[arm]:
            batches = int(arms[arm, _BATCHES])
            for batch in range(batches):
                known = tally.history[_FILLED, arm, batch]
                tally.history[_SORTED, arm, batch] = (
                    tally.history[_MAXIMUM, arm, batch] if known else _FAILED
                )
            arms[arm, SCORE] = _quantile(tally.history[_SORTED, arm], batches, tally.settings[0])
            if leader < 0 or (arms[arm, _SIZE], arms[arm, SCORE]) > (
                arms[leader, _SIZE],
                arms[leader, SCORE],
            ):
                leader = arm
    for arm in range(len(arms)):
        challenges = available[arm] and arm != leader
        if challenges and arms[arm, _SIZE] > floor:
            challenges = arms[arm, SCORE] >= _cut_down(
                tally, leader, int(arms[arm, _BATCHES]), arms[arm, _SIZE]
            )
        arms[arm, _SELECTED] = challenges
        count += challenges
    arms[leader, _SELECTED] = not count or arms[leader, _SIZE] <= floor
    for arm in range(len(arms)):
        if arms[arm, _SELECTED]:
            arms[arm, _SIZE] += 1
            needed = math.ceil(arms[arm, _SIZE] ** (2 / 3) - 1e-9) if count else 1
            arms[arm, _BATCHES] = max(arms[arm, _BATCHES], needed)
        arms[leader, _BATCHES] = max(arms[leader, _BATCHES], arms[arm, _BATCHES])


@helper
def _cut_down(tally: Tally, leader: int, batches: int, size: float) -> float:
    """Return the leader's quantile over its first batches, each cut to its last results."""
    maxima, seen, left = (
        tally.history[_SORTED, leader],
        tally.history[_SEEN, leader],
        batches * size,
    )
    for batch in range(batches):
        maxima[batch], seen[batch] = _FAILED, 0
    for i in range(int(tally.arms[leader, TOLD]) - 1, -1, -1):
        batch = int(tally.history[_BATCH, leader, i])
        if batch < batches and seen[batch] < size:
            maxima[batch] = max(maxima[batch], tally.history[_REWARD, leader, i])
            seen[batch] += 1
            left -= 1
            if not left:
                break
    return _quantile(maxima, batches, tally.settings[0])


@helper
def _quantile(values: Floats, count: int, share: float) -> float:
    if not count:
        return _FAILED
    for end in range(1, count):
        insert_sorted(values, end, values[end])
    place = share * (count - 1)
    low = int(place)
    return values[low] + (place - low) * (values[min(low + 1, count - 1)] - values[low])


@helper
def _learn(tally: Tally, arm: int, cost: float) -> None:
    history, value, batch = tally.history, max(-cost, _FAILED), 0
    for other in range(1, int(tally.arms[arm, _BATCHES])):
        batch = other if history[_FILLED, arm, other] < history[_FILLED, arm, batch] else batch
    i = int(tally.arms[arm, TOLD]) - 1
    history[_REWARD, arm, i], history[_BATCH, arm, i] = value, batch
    known = history[_FILLED, arm, batch]
    history[_MAXIMUM, arm, batch] = max(history[_MAXIMUM, arm, batch], value) if known else value
    history[_FILLED, arm, batch] += 1


ALLOCATORS = {
    "qomax-sda": Definition(
        "duels with the leader on a quantile of batch maxima",
        compiled(_choose, _learn),
        {"q": Parameter(0.5, 0, 1)},
        layers=6,
        scratch=lambda arms, parameters: 1,
    )
}

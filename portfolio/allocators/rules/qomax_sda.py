"""QoMax-SDA (Baudry, Russac and Kaufmann, 2022): duels on a quantile of batch maxima.

A reward here is -cost. An arm's results form batches of equal size, and its QoMax is the q-quantile
of their maxima. The leader is the arm with the largest batches. In round r, another arm is selected
if its batches have at most max(5, (ln r) ** 1.5) results, or if its QoMax is at least that of as
much of the leader's results. A selected arm's batches grow by one, and their number to
size ** (2/3). The leader is selected if its batches are that small too, or if no other arm is.

A round is planned once the last has been launched, on the results so far.
"""

import math

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import insert_sorted, top_scorer
from portfolio.allocators.tally import LAUNCHED, OWN, SCORE, TOLD, Tally
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Flags, Floats, helper, inline

#: Columns of the tally: the planned size and number of an arm's batches, and whether it is selected
#: in this round.
_SIZE, _BATCHES, _SELECTED = range(OWN, OWN + 3)
#: Layers of the history. By result: its reward and its batch. By batch: its maximum, its number of
#: results, and two layers of scratch.
_REWARD, _BATCH, _MAXIMUM, _FILLED, _SORTED, _SEEN = range(6)
#: The scratch holds the number of the round.
_ROUND = 0
#: The reward of a failed run or an empty batch. It is finite, so that quantiles can interpolate.
_FAILED = -1e300


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    """Return a random one of the arms that are owed a run, planning rounds until there is one."""
    arms = tally.arms
    while True:
        for arm in range(len(arms)):
            is_owed = arms[arm, _SIZE] * arms[arm, _BATCHES] > arms[arm, LAUNCHED]
            arms[arm, SCORE] = is_owed
        arm = top_scorer(tally, available)
        if arms[arm, SCORE]:
            return arm
        _plan_round(tally, available)


@helper
def _plan_round(tally: Tally, available: Flags) -> None:
    arms = tally.arms
    tally.scratch[_ROUND] += 1
    forced_size = max(5.0, math.log(tally.scratch[_ROUND]) ** 1.5)
    for arm in range(len(arms)):
        if available[arm]:
            arms[arm, SCORE] = _qomax(tally, arm)
    leader = _leader(tally, available)

    challengers = 0
    for arm in range(len(arms)):
        is_selected = available[arm] and arm != leader
        if is_selected and arms[arm, _SIZE] > forced_size:
            leaders = _subsample_qomax(tally, leader, int(arms[arm, _BATCHES]), arms[arm, _SIZE])
            is_selected = arms[arm, SCORE] >= leaders
        arms[arm, _SELECTED] = is_selected
        challengers += is_selected
    arms[leader, _SELECTED] = challengers == 0 or arms[leader, _SIZE] <= forced_size

    for arm in range(len(arms)):
        if arms[arm, _SELECTED]:
            arms[arm, _SIZE] += 1
            # A leader that runs alone needs no more batches.
            needed = math.ceil(arms[arm, _SIZE] ** (2 / 3) - 1e-9) if challengers else 1
            arms[arm, _BATCHES] = max(arms[arm, _BATCHES], needed)
        # For its duels, the leader needs as many batches as any other arm.
        arms[leader, _BATCHES] = max(arms[leader, _BATCHES], arms[arm, _BATCHES])


@inline
def _leader(tally: Tally, available: Flags) -> int:
    """Return the available arm with the largest batches. The higher SCORE breaks a tie."""
    arms = tally.arms
    leader = -1
    leaders_merit = (-1.0, 0.0)
    for arm in range(len(arms)):
        merit = (arms[arm, _SIZE], arms[arm, SCORE])
        if available[arm] and merit > leaders_merit:
            leader = arm
            leaders_merit = merit
    return leader


@inline
def _qomax(tally: Tally, arm: int) -> float:
    history = tally.history
    batches = int(tally.arms[arm, _BATCHES])
    maxima = history[_SORTED, arm]
    for batch in range(batches):
        maxima[batch] = history[_MAXIMUM, arm, batch] if history[_FILLED, arm, batch] else _FAILED
    return _quantile(maxima, batches, tally.settings[0])


@helper
def _subsample_qomax(tally: Tally, arm: int, batches: int, size: float) -> float:
    """Return an arm's QoMax over its first ``batches``, each cut to its last ``size`` results."""
    maxima = tally.history[_SORTED, arm]
    seen = tally.history[_SEEN, arm]
    for batch in range(batches):
        maxima[batch] = _FAILED
        seen[batch] = 0
    wanted = batches * size
    for result in range(int(tally.arms[arm, TOLD]) - 1, -1, -1):
        batch = int(tally.history[_BATCH, arm, result])
        if batch < batches and seen[batch] < size:
            maxima[batch] = max(maxima[batch], tally.history[_REWARD, arm, result])
            seen[batch] += 1
            wanted -= 1
            if wanted == 0:
                break
    return _quantile(maxima, batches, tally.settings[0])


@helper
def _quantile(values: Floats, count: int, share: float) -> float:
    """Sort the first ``count`` values in place, and return their quantile, interpolated."""
    if count == 0:
        return _FAILED
    for end in range(1, count):
        insert_sorted(values, end, values[end])
    place = share * (count - 1)
    lower = int(place)
    upper = min(lower + 1, count - 1)
    return values[lower] + (place - lower) * (values[upper] - values[lower])


@helper
def _learn(tally: Tally, arm: int, cost: float) -> None:
    """Add a result to the arm's emptiest batch."""
    history = tally.history
    batch = 0
    for other in range(1, int(tally.arms[arm, _BATCHES])):
        if history[_FILLED, arm, other] < history[_FILLED, arm, batch]:
            batch = other
    reward = max(-cost, _FAILED)
    result = int(tally.arms[arm, TOLD]) - 1
    history[_REWARD, arm, result] = reward
    history[_BATCH, arm, result] = batch
    if history[_FILLED, arm, batch] == 0 or reward > history[_MAXIMUM, arm, batch]:
        history[_MAXIMUM, arm, batch] = reward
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

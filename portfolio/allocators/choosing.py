"""The ways in which allocators pick an arm, once each has a score."""

import math

from portfolio.allocators.tally import FEASIBLE, FITTED, LAUNCHED, LOWEST, SCORE, TOLD, Tally
from portfolio.kernels.jit import Flags, Floats, Rng, below, helper, inline, uniform


@helper
def least_launched(tally: Tally, available: Flags) -> int:
    """Return the available arm that has had the fewest runs, the first of equals."""
    pick = -1
    for arm in range(len(available)):
        if available[arm] and (pick < 0 or tally.arms[arm, LAUNCHED] < tally.arms[pick, LAUNCHED]):
            pick = arm
    return pick


@inline
def is_warm(tally: Tally, available: Flags, results: int = 1) -> bool:
    """Tell whether every available arm has so many results, and some arm a cost."""
    for arm in range(len(available)):
        if available[arm] and tally.arms[arm, TOLD] < results:
            return False
    return tally.overall[LOWEST] < math.inf


@helper
def any_arm(tally: Tally, available: Flags) -> int:
    """Return an available arm at random."""
    while True:
        arm = below(tally.rng, len(available))
        if available[arm]:
            return arm


@helper
def top_scorer(tally: Tally, available: Flags) -> int:
    """Return the arm of highest SCORE, a random one of equals."""
    pick = -1
    ties = 0
    for arm in range(len(available)):
        if available[arm]:
            if pick < 0 or tally.arms[arm, SCORE] > tally.arms[pick, SCORE]:
                pick = arm
                ties = 1
            elif tally.arms[arm, SCORE] == tally.arms[pick, SCORE]:
                ties += 1
                pick = pick if below(tally.rng, ties) else arm
    return pick


@helper
def boltzmann_draw(tally: Tally, available: Flags, temperature: float) -> int:
    """Draw an arm with a chance in proportion to exp(SCORE / temperature). Overwrites SCORE.

    It does not go through ``roulette``, which made replay 9 to 16% slower.
    """
    arms = tally.arms
    top = -math.inf
    total = 0.0
    for arm in range(len(arms)):
        if available[arm]:
            top = max(top, arms[arm, SCORE])
    for arm in range(len(arms)):
        if available[arm]:
            if top - arms[arm, SCORE] < 30 * temperature:
                total += math.exp((arms[arm, SCORE] - top) / temperature)
            arms[arm, SCORE] = total
    drawn = uniform(tally.rng) * total
    for arm in range(len(arms)):
        if available[arm] and drawn < arms[arm, SCORE]:
            return arm
    return least_launched(tally, available)


@helper
def count_failures(tally: Tally) -> None:
    """Add to each SCORE the log of the arm's share of feasible runs.

    An arm that has had none starts from the worst of the others, so it is still tried sometimes.
    """
    arms = tally.arms
    worst = math.inf
    for arm in range(len(arms)):
        if arms[arm, FITTED]:
            worst = min(worst, arms[arm, SCORE])
    for arm in range(len(arms)):
        if not arms[arm, FITTED]:
            arms[arm, SCORE] = worst
        if arms[arm, FEASIBLE] < arms[arm, TOLD]:
            arms[arm, SCORE] += math.log((arms[arm, FEASIBLE] + 0.5) / (arms[arm, TOLD] + 0.5))


@inline
def insert_sorted(values: Floats, count: int, value: float) -> None:
    """Add a value to the first ``count``, which are in rising order."""
    while count and values[count - 1] > value:
        values[count] = values[count - 1]
        count -= 1
    values[count] = value


@helper
def normal(rng: Rng) -> float:
    """Draw from the standard normal distribution, by the polar method."""
    while True:
        x = 2 * uniform(rng) - 1
        y = 2 * uniform(rng) - 1
        square = x * x + y * y
        if square < 1:
            return x * math.sqrt(-2 * math.log(square) / square)


@helper
def beta(rng: Rng, a: float, b: float) -> float:
    """Draw from the beta distribution."""
    first = _gamma(rng, a)
    return first / (first + _gamma(rng, b))


@helper
def _gamma(rng: Rng, shape: float) -> float:
    """Draw from the gamma distribution, by Marsaglia and Tsang's method."""
    boost = 1.0 if shape >= 1 else uniform(rng) ** (1 / shape) + 1e-300
    d = shape + (shape < 1) - 1 / 3
    while True:
        x = normal(rng)
        u = uniform(rng)
        v = (1 + x / math.sqrt(9 * d)) ** 3
        if v > 0 and (
            u < 1 - 0.0331 * x**4 or math.log(u) < x * x / 2 + d - d * v + d * math.log(v)
        ):
            return d * v * boost

"""Thompson sampling from a Gaussian process over the values of an arm's parameter.

Arms that are values of one parameter share a Matérn 5/2 kernel, and others are independent. One
joint sample of the standardised means is drawn, and its best arm is run.
"""

import math

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import least_launched, normal, top_scorer
from portfolio.allocators.tally import (
    GROUP,
    HIGHEST,
    LOWEST,
    PLACE,
    RESULTS,
    SCORE,
    SQUARES,
    TOLD,
    Tally,
    mean_reward,
)
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Flags, Floats, helper, inline


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    if tally.overall[RESULTS] < 2 or tally.overall[LOWEST] == math.inf:
        return least_launched(tally, available)
    arms, count = tally.arms, len(available)
    factor, vector = tally.scratch[: count * count], tally.scratch[count * count :]
    centre, deviation, noise = _standardisation(tally)
    # Matheron's rule: draw from the prior, then correct it by the misfit to the noisy results.
    _factorise(tally, factor, 0.0)
    for i in range(count):
        vector[i], arms[i, SCORE] = normal(tally.rng), 0.0
        for j in range(i + 1):
            arms[i, SCORE] += factor[i * count + j] * vector[j]
    _factorise(tally, factor, noise)
    for i in range(count):
        seen = (mean_reward(tally, i) - centre) / deviation if arms[i, TOLD] else 0.0
        vector[i] = seen - arms[i, SCORE] - normal(tally.rng) * math.sqrt(_error(tally, i, noise))
        for j in range(i):
            vector[i] -= factor[i * count + j] * vector[j]
        vector[i] /= factor[i * count + i]
    for i in range(count - 1, -1, -1):
        for j in range(i + 1, count):
            vector[i] -= factor[j * count + i] * vector[j]
        vector[i] /= factor[i * count + i]
    for i in range(count):
        for j in range(count):
            arms[i, SCORE] += _covariance(tally, i, j) * vector[j]
    return top_scorer(tally, available)


@helper
def _standardisation(tally: Tally) -> tuple[float, float, float]:
    """Return the mean and deviation of the rewards, and one result's variance in that unit."""
    arms, tried, total, squares, within = tally.arms, 0, 0.0, 0.0, 0.0
    for arm in range(len(arms)):
        if arms[arm, TOLD]:
            tried += 1
            total += mean_reward(tally, arm)
            squares += mean_reward(tally, arm) ** 2
            within += arms[arm, SQUARES]
    span = tally.overall[HIGHEST] - tally.overall[LOWEST] or 1.0
    within = (within / span**2 + 0.05) / (tally.overall[RESULTS] - tried + 1)
    variance = max(squares / tried - (total / tried) ** 2, 0.0) + within
    return total / tried, math.sqrt(variance), within / variance


@inline
def _error(tally: Tally, arm: int, noise: float) -> float:
    return noise / max(tally.arms[arm, TOLD], 1e-9)


@helper
def _covariance(tally: Tally, a: int, b: int) -> float:
    context = tally.context
    if context[a, GROUP] != context[b, GROUP]:
        return 0.0
    gap = math.sqrt(5) * abs(context[a, PLACE] - context[b, PLACE]) / tally.settings[0]
    return (1 + gap + gap * gap / 3) * math.exp(-gap)


@helper
def _factorise(tally: Tally, factor: Floats, noise: float) -> None:
    """Cholesky's factor of the covariances, with each mean's error on the diagonal."""
    count = len(tally.arms)
    for i in range(count):
        for j in range(i + 1):
            value = _covariance(tally, i, j) + (_error(tally, i, noise) if i == j else 0.0)
            for k in range(j):
                value -= factor[i * count + k] * factor[j * count + k]
            factor[i * count + j] = (
                math.sqrt(max(value, 0.0) + 1e-8) if i == j else value / factor[j * count + j]
            )


ALLOCATORS = {
    "gp-thompson": Definition(
        "a draw from a Gaussian process over a parameter's range",
        compiled(_choose),
        {"length": Parameter(0.3, 1e-3, 10)},
        scratch=lambda arms, parameters: arms * (arms + 1),
    )
}

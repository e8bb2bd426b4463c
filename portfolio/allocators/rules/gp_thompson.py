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

#: Before any arm has two results, this is taken as the variance of a reward.
_PRIOR_NOISE = 0.05
#: This is added to a covariance matrix's diagonal, so that rounding cannot make it singular.
_JITTER = 1e-8


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    if tally.overall[RESULTS] < 2 or tally.overall[LOWEST] == math.inf:
        return least_launched(tally, available)
    arms = tally.arms
    count = len(arms)
    # The scratch holds a square matrix, row by row, and then a vector.
    factor = tally.scratch[: count * count]
    vector = tally.scratch[count * count :]
    centre, deviation, noise = _standardisation(tally)

    # By Matheron's rule, a draw from the posterior is a draw f from the prior, plus
    # C (C + E)⁻¹ (y - f - e). C is the prior covariance, y the arms' means, E the variances of
    # their errors, and e a draw of such errors.
    _factorise(tally, factor, 0.0)
    for i in range(count):
        vector[i] = normal(tally.rng)
        arms[i, SCORE] = 0.0
        for j in range(i + 1):
            arms[i, SCORE] += factor[i * count + j] * vector[j]
    for i in range(count):
        observed = (mean_reward(tally, i) - centre) / deviation if arms[i, TOLD] else 0.0
        error = normal(tally.rng) * math.sqrt(_error_variance(tally, i, noise))
        vector[i] = observed - arms[i, SCORE] - error
    _factorise(tally, factor, noise)
    _solve(factor, vector)
    for i in range(count):
        for j in range(count):
            arms[i, SCORE] += _covariance(tally, i, j) * vector[j]
    return top_scorer(tally, available)


@helper
def _standardisation(tally: Tally) -> tuple[float, float, float]:
    """Return the mean and deviation of the rewards, and one result's variance in that unit."""
    arms = tally.arms
    tried = 0
    sum_of_means = 0.0
    sum_of_squared_means = 0.0
    squares_within = 0.0  # of costs, not yet of rewards
    for arm in range(len(arms)):
        if arms[arm, TOLD]:
            mean = mean_reward(tally, arm)
            tried += 1
            sum_of_means += mean
            sum_of_squared_means += mean**2
            squares_within += arms[arm, SQUARES]
    cost_range = tally.overall[HIGHEST] - tally.overall[LOWEST] or 1.0
    degrees = tally.overall[RESULTS] - tried + 1
    within_arms = (squares_within / cost_range**2 + _PRIOR_NOISE) / degrees
    centre = sum_of_means / tried
    between_arms = max(sum_of_squared_means / tried - centre**2, 0.0)
    variance = between_arms + within_arms
    return centre, math.sqrt(variance), within_arms / variance


@inline
def _error_variance(tally: Tally, arm: int, noise: float) -> float:
    """Return the variance of an arm's mean, which is all but infinite before its first result."""
    return noise / max(tally.arms[arm, TOLD], 1e-9)


@helper
def _covariance(tally: Tally, arm: int, other: int) -> float:
    """Return the prior covariance of two arms' means."""
    context = tally.context
    if context[arm, GROUP] != context[other, GROUP]:
        return 0.0
    length = tally.settings[0]
    distance = math.sqrt(5) * abs(context[arm, PLACE] - context[other, PLACE]) / length
    return (1 + distance + distance * distance / 3) * math.exp(-distance)


@helper
def _factorise(tally: Tally, factor: Floats, noise: float) -> None:
    """Write Cholesky's lower factor of C + E into ``factor``. Without noise, that is of C alone."""
    count = len(tally.arms)
    for i in range(count):
        for j in range(i + 1):
            value = _covariance(tally, i, j)
            if i == j:
                value += _error_variance(tally, i, noise)
            for k in range(j):
                value -= factor[i * count + k] * factor[j * count + k]
            if i == j:
                factor[i * count + j] = math.sqrt(max(value, 0.0) + _JITTER)
            else:
                factor[i * count + j] = value / factor[j * count + j]


@inline
def _solve(factor: Floats, vector: Floats) -> None:
    """Multiply a vector, in place, by the inverse of the matrix that has this Cholesky factor."""
    count = len(vector)
    for i in range(count):
        for j in range(i):
            vector[i] -= factor[i * count + j] * vector[j]
        vector[i] /= factor[i * count + i]
    for i in range(count - 1, -1, -1):
        for j in range(i + 1, count):
            vector[i] -= factor[j * count + i] * vector[j]
        vector[i] /= factor[i * count + i]


ALLOCATORS = {
    "gp-thompson": Definition(
        "a draw from a Gaussian process over a parameter's range",
        compiled(_choose),
        {"length": Parameter(0.3, 1e-3, 10)},
        scratch=lambda arms, parameters: arms * (arms + 1),
    )
}

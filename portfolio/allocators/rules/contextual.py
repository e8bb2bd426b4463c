"""Three rules that regress an arm's reward on the features of the instance.

- LinUCB (Li, Chu, Langford and Schapire, 2010): a linear estimate + alpha × its standard error.
- GLM-UCB (Filippi et al., 2010): a logistic estimate + rho sqrt(2 ln(t + 2)) × that error.
- Logistic Thompson sampling (Chapelle and Li, 2011): a normal draw around the likeliest logit.

Within one instance the features never change. So all that earlier instances have taught comes down
to a mean and a variance of each arm's linear score (see ``experience``), and the updates here are
those of the full models along that one direction.
"""

import math

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import least_launched, normal, top_scorer
from portfolio.allocators.tally import (
    LAUNCHED,
    LOWEST,
    OWN,
    PRIOR_MEAN,
    PRIOR_VARIANCE,
    RESULTS,
    RUNS,
    SCORE,
    TOLD,
    Tally,
    mean_reward,
)
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Flags, helper, inline

#: The settings. The first is each rule's one parameter, which says how much it explores.
_WIDTH, _MODEL = range(2)
#: The models.
_LINEAR, _GLM, _THOMPSON = range(3)
#: A column of the tally: the likeliest logit of the arm's mean reward, as last worked out.
_LOGIT = OWN
_MOST_NEWTON_STEPS = 20


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    all_have_failed = tally.overall[RESULTS] > 0 and tally.overall[LOWEST] == math.inf
    if all_have_failed:
        return least_launched(tally, available)
    for arm in range(len(available)):
        tally.arms[arm, SCORE] = _score(tally, arm)
    return top_scorer(tally, available)


@inline
def _score(tally: Tally, arm: int) -> float:
    width = tally.settings[_WIDTH]
    model = tally.settings[_MODEL]
    prior = tally.context[arm, PRIOR_MEAN]
    variance = tally.context[arm, PRIOR_VARIANCE]
    results = tally.arms[arm, TOLD]
    rewards = results * mean_reward(tally, arm)
    # Runs under way count here, so that a burst does not all go to one arm.
    standard_error = math.sqrt(variance / (1 + tally.arms[arm, LAUNCHED] * variance))
    if model == _LINEAR:
        estimate = (prior + variance * rewards) / (1 + results * variance)
        return estimate + width * standard_error

    logit = _likeliest_logit(tally.arms[arm, _LOGIT], prior, variance, results, rewards)
    tally.arms[arm, _LOGIT] = logit
    estimate = _logistic(logit)
    if model == _GLM:
        return estimate + width * math.sqrt(2 * math.log(tally.overall[RUNS] + 2)) * standard_error
    precision = _precision(estimate, variance, results)
    return logit + width * normal(tally.rng) / math.sqrt(precision)


@helper
def _likeliest_logit(
    start: float, prior: float, variance: float, results: float, rewards: float
) -> float:
    """Return the posterior's mode, by Newton's method. ``rewards`` is the sum over the results."""
    logit = start
    for _ in range(_MOST_NEWTON_STEPS):
        estimate = _logistic(logit)
        slope = rewards - results * estimate - (logit - prior) / variance
        step = slope / _precision(estimate, variance, results)
        # Where the logistic curve is flat, a full step would overshoot.
        logit += max(-1.0, min(step, 1.0))
        if abs(step) < 1e-3:
            break
    return logit


@inline
def _logistic(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))


@inline
def _precision(estimate: float, prior_variance: float, results: float) -> float:
    """Return the curvature of the log posterior, where the mean reward is ``estimate``."""
    return 1 / prior_variance + results * estimate * (1 - estimate)


_RULE = compiled(_choose)
ALLOCATORS = {
    "lin-ucb": Definition(
        "upper bounds from linear regression on features",
        _RULE,
        {"alpha": Parameter(1, 0, 1e6)},
        constants=[_LINEAR],
        link="linear",
    ),
    "glm-ucb": Definition(
        "upper bounds from logistic regression on features",
        _RULE,
        {"rho": Parameter(0.25, 0, 1e6)},
        constants=[_GLM],
        link="logistic",
    ),
    "logistic-thompson": Definition(
        "draws from logistic regression on features",
        _RULE,
        {"width": Parameter(1, 0, 1e6)},
        constants=[_THOMPSON],
        link="logistic",
    ),
}

"""LinUCB, GLM-UCB, and Thompson sampling with logistic regression, on instance features.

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
from portfolio.kernels.jit import Flags, helper

_LINEAR, _GLM, _THOMPSON = range(3)


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    if tally.overall[LOWEST] == math.inf and tally.overall[RESULTS]:
        return least_launched(tally, available)
    width, model = tally.settings[0], tally.settings[1]
    for arm in range(len(available)):
        prior, variance = tally.context[arm, PRIOR_MEAN], tally.context[arm, PRIOR_VARIANCE]
        told, launched = tally.arms[arm, TOLD], tally.arms[arm, LAUNCHED]
        won, doubt = told * mean_reward(tally, arm), math.sqrt(variance / (1 + launched * variance))
        if model == _LINEAR:
            score = (prior + variance * won) / (1 + told * variance) + width * doubt
        else:
            logit = tally.arms[arm, OWN] = _most_likely(
                tally.arms[arm, OWN], prior, variance, told, won
            )
            chance = 1 / (1 + math.exp(-logit))
            if model == _GLM:
                score = chance + width * math.sqrt(2 * math.log(tally.overall[RUNS] + 2)) * doubt
            else:
                precision = 1 / variance + told * chance * (1 - chance)
                score = logit + width * normal(tally.rng) / math.sqrt(precision)
        tally.arms[arm, SCORE] = score
    return top_scorer(tally, available)


@helper
def _most_likely(logit: float, prior: float, variance: float, told: float, won: float) -> float:
    """Return the posterior's mode, by Newton's method from the last one."""
    for _ in range(20):
        chance = 1 / (1 + math.exp(-logit))
        slope = won - told * chance - (logit - prior) / variance
        step = slope / (1 / variance + told * chance * (1 - chance))
        logit += max(-1.0, min(step, 1.0))
        if abs(step) < 1e-3:
            break
    return logit


_RULE = compiled(_choose)
ALLOCATORS = {
    name: Definition(summary, _RULE, {key: Parameter(default, 0, 1e6)}, [model], link=link)
    for name, summary, key, default, model, link in (
        (
            "lin-ucb",
            "upper bounds from linear regression on features",
            "alpha",
            1,
            _LINEAR,
            "linear",
        ),
        (
            "glm-ucb",
            "upper bounds from logistic regression on features",
            "rho",
            0.25,
            _GLM,
            "logistic",
        ),
        (
            "logistic-thompson",
            "draws from logistic regression on features",
            "width",
            1,
            _THOMPSON,
            "logistic",
        ),
    )
}

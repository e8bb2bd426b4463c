"""Each arm's chance of being the best one on a new instance, and when that earns it a run."""

import numpy as np

from portfolio.kernels.jit import Floats

# Variances are in squared units of regret.
#: What is added to the variance of an arm's regret between instances, divided by their number.
_DOUBT_OF_AN_INSTANCE = 0.3
#: The variance of a single run's cost. Divided by an arm's runs, it is added too.
_DOUBT_OF_A_RUN = 2.0
#: With this slope, the logistic curve is close to Student's t with a few degrees of freedom.
_SLOPE = 1.5
_LEAST_CHANCE = 0.01
#: An arm is tried if the budget times its chance comes to this.
_RUNS_TO_EARN_A_TRIAL = 5
#: And the likeliest arms are tried in any case: one for each so many runs of the budget.
_BUDGET_PER_TRIAL = 25


def log_chances(regrets: Floats, runs: Floats, weights: Floats) -> Floats:
    """Return the log of each arm's chance of beating the favourite, doubled so that its own is 1.

    The favourite has the least mean regret. An arm of which nothing is known is taken to be as
    good, so that it gets a fair trial.

    Args:
        regrets: A row per earlier instance and a column per arm. NaN where the arm did not run.
        runs: How many runs each regret rests on.
        weights: How much each instance counts.
    """
    logs = np.zeros(regrets.shape[1])
    is_known = ~np.isnan(regrets).all(axis=0)
    if not is_known.any():
        return logs
    regrets = regrets[:, is_known]
    has_run = ~np.isnan(regrets)
    shares = weights[:, None] * has_run
    shares /= shares.sum(axis=0)

    means = np.nansum(shares * regrets, axis=0)
    favourite = means.argmin()
    to_beat = np.nan_to_num(regrets[:, [favourite]], nan=means[favourite])
    gaps = np.nan_to_num(regrets - to_beat)
    mean_gaps = (shares * gaps).sum(axis=0)

    doubts = _DOUBT_OF_AN_INSTANCE + _DOUBT_OF_A_RUN / runs[:, is_known].clip(1)
    variances = (shares * (gaps - mean_gaps) ** 2 + shares**2 * doubts).sum(axis=0)
    deviations_behind = mean_gaps.clip(0) / np.sqrt(variances)
    logs[is_known] = np.log(2) - np.logaddexp(0, _SLOPE * deviations_behind)
    # Rounded, so that machines whose last digits differ make the same decisions.
    return logs.round(2)


def with_benefit_of_doubt(logs: Floats) -> Floats:
    """Return the logs of chances, raised so that no arm is ruled out."""
    return logs.clip(np.log(_LEAST_CHANCE))


def least_budgets(logs: Floats) -> Floats:
    """Return the budget from which each arm is worth a trial, given the logs of their chances."""
    budgets = np.zeros(len(logs))
    outsiders = [arm for arm in np.argsort(-logs, kind="stable") if logs[arm] < 0]
    by_chance = _RUNS_TO_EARN_A_TRIAL / np.exp(with_benefit_of_doubt(logs))
    for place, arm in enumerate(outsiders, 2):
        budgets[arm] = min(round(by_chance[arm]), _BUDGET_PER_TRIAL * place)
    return budgets

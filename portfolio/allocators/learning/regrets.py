"""How far each arm's best result falls short of the best arm's, on one instance."""

from collections.abc import Mapping, Sequence

import numpy as np

from portfolio.kernels.jit import Floats

#: Regrets are worked out for the best of so many runs. Records hold them, so these must not change.
HORIZONS = (4, 32, 256)
#: The unit of regret is round robin's at this budget.
_UNIT_RUNS = 50
#: Regrets above about so many units count by their logarithm, so that no one instance decides.
_LINEAR_UP_TO = 2.0
#: An arm that is so far behind is of no use, and it does not matter how much further it is.
_HOPELESS = 4.0


def regrets_by_horizon(costs: Mapping[str, Floats]) -> dict[str, list[float]]:
    """Return each arm's regret at each of ``HORIZONS``, or nothing if no arm differs from another.

    The costs are of independent runs, and infinite where a run failed. A solve gives most of its
    runs to one arm, and the best of many beats the best of few. So an arm is compared with the
    leader at no more runs than both have had.
    """
    samples = _sorted_and_rescaled(list(costs.values()))
    if len(samples) < 2:
        return {}
    unit = _unit(samples)
    regrets: dict[str, list[float]] = {arm: [] for arm in costs}
    for horizon in HORIZONS:
        leader = min(samples, key=lambda sample: _best_of_draws(sample, horizon))
        for arm, sample in zip(costs, samples, strict=True):
            runs = min(horizon, len(sample), len(leader))
            regret = max(_best_of_runs(sample, runs) - _best_of_runs(leader, runs), 0.0) / unit
            compressed = _LINEAR_UP_TO * np.arcsinh(regret / _LINEAR_UP_TO)
            regrets[arm].append(round(min(float(compressed), _HOPELESS), 2))
    return regrets


def _sorted_and_rescaled(samples: Sequence[Floats]) -> list[Floats]:
    """Return costs from 0 for the best to 1 for the worst, with 2 for a failed run.

    Return none if all runs ended alike.
    """
    everything = np.concatenate([np.zeros(0), *samples])
    if len(np.unique(everything)) < 2:
        return []
    feasible = everything[np.isfinite(everything)]
    width = np.ptp(feasible) or 1.0
    return [np.sort(np.minimum((sample - feasible.min()) / width, 2.0)) for sample in samples]


def _unit(samples: Sequence[Floats]) -> float:
    """Return round robin's regret, but at least what the best arm loses with half of its runs."""
    leader = min(samples, key=lambda sample: _best_of_draws(sample, _UNIT_RUNS))
    costs = np.concatenate(samples)
    shares = np.concatenate([np.full(len(sample), 1 / len(sample)) for sample in samples])
    order = np.argsort(costs, kind="stable")
    by_turns = _expected_lowest(costs[order], shares[order] / len(samples), _UNIT_RUNS)
    with_half = _best_of_draws(leader, _UNIT_RUNS // 2)
    unit = max(by_turns, with_half) - _best_of_draws(leader, _UNIT_RUNS)
    # Where the best cost is easily reached, neither loses anything.
    return max(unit, 1e-9)


def _best_of_draws(sample: Floats, draws: int) -> float:
    """Return the expected lowest of so many draws from a sorted sample, with replacement."""
    return _expected_lowest(sample, np.full(len(sample), 1 / len(sample)), draws)


def _expected_lowest(costs: Floats, chances: Floats, draws: int) -> float:
    """Return the expected lowest of so many draws from sorted costs, which have these chances."""
    chance_of_missing = (1 - np.cumsum(chances[:-1])).clip(0) ** draws
    return float(costs[0] + (chance_of_missing * np.diff(costs)).sum())


def _best_of_runs(sample: Floats, runs: int) -> float:
    """Return the mean lowest of every subset of so many runs, which has no bias at any size."""
    left = np.arange(len(sample), 1, -1)
    # Element i is the chance that a subset misses the i + 1 lowest costs.
    chance_of_missing = np.cumprod(((left - runs) / left).clip(0))
    return float(sample[0] + (chance_of_missing * np.diff(sample)).sum())

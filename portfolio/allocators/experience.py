"""What earlier instances say about the arms on a new one, for the contextual allocators."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from portfolio.allocators.base import Allocator
from portfolio.allocators.tally import PRIOR_MEAN, PRIOR_VARIANCE
from portfolio.kernels.jit import Floats

#: An instance counts as at most so many results per arm. Its runs say much about itself, but are
#: one case of how features bear on rewards.
_MOST_WEIGHT = 5


class Experience:
    """Each arm's mean reward on instances of one kind of problem. Arms are matched by name."""

    def __init__(self, cases: Mapping[str, Sequence[Sequence[float]]] | None = None) -> None:
        #: By arm, a row per instance: its weight, the mean reward, 1, and the features.
        self._cases = {arm: list(rows) for arm, rows in (cases or {}).items()}

    def to_data(self) -> dict[str, list[Sequence[float]]]:
        """Return what the constructor takes, fit for JSON."""
        return self._cases

    def knows_any(self, arms: Iterable[str]) -> bool:
        return any(arm in self._cases for arm in arms)

    def add(self, features: Sequence[float], costs: Mapping[str, Floats]) -> None:
        """Learn from one instance. An infinite cost is a failed run."""
        feasible = np.concatenate([np.zeros(0), *(c[np.isfinite(c)] for c in costs.values())])
        if not len(feasible) or feasible.min() == feasible.max():
            return
        for arm, own in costs.items():
            rewards = np.maximum((feasible.max() - own) / np.ptp(feasible), 0.0)
            case = min(len(own), _MOST_WEIGHT), float(rewards.mean()), 1.0, *features
            self._cases.setdefault(arm, []).append(case)

    def priors(
        self, link: str, arms: Sequence[str], features: Sequence[float]
    ) -> list[list[float]]:
        """Return each arm's mean and variance from ridge regression, linear or logistic."""
        here, priors = np.array([1.0, *features]), []
        for arm in arms:
            alike = [case for case in self._cases.get(arm, []) if len(case) == len(here) + 2]
            cases = np.array(alike).reshape(-1, len(here) + 2)
            weights, rewards, rows = cases[:, 0], cases[:, 1], cases[:, 2:]
            slopes = np.zeros(len(here))
            for _ in range(1 if link == "linear" else 25):
                fitted = rows @ slopes if link == "linear" else 1 / (1 + np.exp(-rows @ slopes))
                curvature = weights if link == "linear" else weights * fitted * (1 - fitted)
                precision = np.eye(len(here)) + rows.T * curvature @ rows
                slopes += np.linalg.solve(
                    precision, rows.T @ (weights * (rewards - fitted)) - slopes
                )
            priors.append([float(here @ slopes), float(here @ np.linalg.solve(precision, here))])
        return priors

    def inform(self, allocator: Allocator, arms: Sequence[str], features: Sequence[float]) -> None:
        if (link := allocator.definition.link) and arms:
            allocator.tally.context[:, [PRIOR_MEAN, PRIOR_VARIANCE]] = self.priors(
                link, arms, features
            )

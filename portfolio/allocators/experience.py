"""What earlier instances say about the arms on a new one, for the contextual allocators."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from portfolio.kernels.jit import Floats

#: An instance counts as at most so many results per arm. Its runs say much about itself, but are
#: one case of how features bear on rewards.
_MOST_WEIGHT = 5
_NEWTON_STEPS = 25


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
        of_all_arms = np.concatenate([np.zeros(0), *costs.values()])
        feasible = of_all_arms[np.isfinite(of_all_arms)]
        if not len(feasible) or feasible.min() == feasible.max():
            return
        for arm, own in costs.items():
            rewards = np.maximum((feasible.max() - own) / np.ptp(feasible), 0.0)
            case = min(len(own), _MOST_WEIGHT), float(rewards.mean()), 1.0, *features
            self._cases.setdefault(arm, []).append(case)

    def priors(
        self, link: str, arms: Sequence[str], features: Sequence[float]
    ) -> list[tuple[float, float]]:
        """Return the mean and the variance of each arm's score on an instance with the features."""
        here = np.array([1.0, *features])
        columns = len(here) + 2
        priors = []
        for arm in arms:
            alike = [case for case in self._cases.get(arm, []) if len(case) == columns]
            cases = np.array(alike).reshape(-1, columns)
            slopes, precision = _ridge_regression(link, cases[:, 0], cases[:, 1], cases[:, 2:])
            mean = here @ slopes
            variance = here @ np.linalg.solve(precision, here)
            priors.append((float(mean), float(variance)))
        return priors


def _ridge_regression(
    link: str, weights: Floats, rewards: Floats, rows: Floats
) -> tuple[Floats, Floats]:
    """Return the slopes and their precision matrix, by Newton's method.

    ``link`` is ``linear``, which one step solves, or ``logistic``.
    """
    is_linear = link == "linear"
    slopes = np.zeros(rows.shape[1])
    for _ in range(1 if is_linear else _NEWTON_STEPS):
        if is_linear:
            fitted = rows @ slopes
            curvature = weights
        else:
            fitted = 1 / (1 + np.exp(-rows @ slopes))
            curvature = weights * fitted * (1 - fitted)
        precision = np.eye(len(slopes)) + rows.T * curvature @ rows
        gradient = rows.T @ (weights * (rewards - fitted)) - slopes
        slopes += np.linalg.solve(precision, gradient)
    return slopes, precision

"""Predicts an arm's mean reward from an instance's features, for the contextual allocators."""

import numpy as np

from portfolio.kernels.jit import Floats

#: An instance counts as at most so many results per arm. Its runs say much about itself, but are
#: one case of how features bear on rewards.
_MOST_WEIGHT = 5
_NEWTON_STEPS = 25


def predicted_score(
    link: str, runs: Floats, rewards: Floats, features: Floats, here: Floats
) -> tuple[float, float]:
    """Return the mean and the variance of an arm's linear score at the features ``here``.

    ``runs``, ``rewards`` and ``features`` have a row for each earlier instance.
    """
    rows = np.column_stack([np.ones(len(features)), features])
    slopes, precision = _ridge_regression(link, np.minimum(runs, _MOST_WEIGHT), rewards, rows)
    row = np.array([1.0, *here])
    return float(row @ slopes), float(row @ np.linalg.solve(precision, row))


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

"""Estimates where stops lie from a matrix alone, so that their tour can be drawn."""

import numpy as np
from numpy.typing import NDArray

from portfolio.io.numerals import MAX_NUMBER

_LANDMARKS = 60
#: A leg that is so many times the next shorter one is drawn like a forbidden leg.
_OUTLIER_RATIO = 100


def estimated_points(costs: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return x and y for each stop, such that straight lines resemble the costs.

    This is classical scaling from the distances to a few landmarks (de Silva and Tenenbaum, 2004).
    """
    landmarks = np.unique(np.linspace(0, len(costs) - 1, _LANDMARKS).astype(int))
    count = len(landmarks)
    lengths = np.minimum(costs[landmarks], costs[:, landmarks].T)
    squares = _without_outliers(lengths) ** 2
    centring = np.eye(count) - 1 / count
    variances, directions = np.linalg.eigh(-centring @ squares[:, landmarks] @ centring)
    # Costs that fit no plane give variances of 0 or less.
    variances = np.maximum(variances, 1e-9 * variances.max() + 1e-300)
    widest_first = (directions / np.sqrt(variances)).T[::-1]
    axes = np.resize(widest_first, (2, count))  # a single stop has only one, which is repeated
    return (centring @ squares).T @ axes.T


def _without_outliers(lengths: NDArray[np.float64]) -> NDArray[np.float64]:
    """Cut forbidden and huge legs down to the longest other, or they would decide the picture."""
    rising = np.sort(lengths[(lengths > 0) & (lengths < np.inf)])
    if not len(rising):
        return np.minimum(lengths, 0.0)
    is_before_gap = rising[1:] / _OUTLIER_RATIO > rising[:-1]
    is_before_gap[: len(lengths)] = False  # a few very short legs make no gap
    longest = rising[is_before_gap.argmax()] if is_before_gap.any() else rising[-1]
    return np.minimum(lengths, min(longest, MAX_NUMBER))

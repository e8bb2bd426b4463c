"""Regression by a Gaussian process, over positions in an arm's space."""

import msgspec
import numpy as np

from portfolio.allocators.parameter_search.algebra import factorise, fill_similarities, whiten
from portfolio.kernels.jit import Flags, Floats

#: The variance of the level around which a function varies.
_LEVEL_VARIANCE = 2.0
#: How far the weight of a trend may be from 1, as a variance.
_TREND_VARIANCE = 0.25


class Points(msgspec.Struct, frozen=True):
    """Positions, a row each, with the value that is expected at each before any is seen."""

    positions: Floats
    trend: Floats | None = None

    def __len__(self) -> int:
        return len(self.positions)

    def followed_by(self, others: "Points") -> "Points":
        positions = np.concatenate([self.positions, others.positions])
        if self.trend is None or others.trend is None:
            return Points(positions)
        return Points(positions, np.concatenate([self.trend, others.trend]))


class Prior(msgspec.Struct, frozen=True):
    """What is assumed of a function: a level, plus a multiple of any trend, plus a smooth rest."""

    is_choice: Flags  #: by parameter
    variance: float  #: of the smooth rest
    relevance: Floats  #: by parameter: 1 / the square of its length scale
    additive_share: float  #: of that variance, for effects of one parameter at a time

    def covariances(self, rows: Points, columns: Points) -> Floats:
        out = np.empty((len(rows), len(columns)))
        fill_similarities(
            rows.positions,
            columns.positions.T.copy(),
            self.is_choice,
            self.relevance,
            self.additive_share,
            np.empty(len(columns)),
            out,
        )
        out *= self.variance
        out += _LEVEL_VARIANCE
        if rows.trend is not None and columns.trend is not None:
            out += _TREND_VARIANCE * rows.trend[:, None] * columns.trend
        return out

    def variances(self, points: Points) -> Floats | float:
        of_trend = 0.0 if points.trend is None else _TREND_VARIANCE * points.trend**2
        return self.variance + _LEVEL_VARIANCE + of_trend


class Posterior:
    """What is known of a function once noisy values of it have been seen."""

    def __init__(self, prior: Prior, points: Points, values: Floats, noise: Floats) -> None:
        """Fit the values.

        Args:
            prior: What is assumed.
            points: Where the function was measured.
            values: For the first points. Those after them are still being measured, so they make
                the predictions surer and move no mean.
            noise: The variance of each point's measurement.
        """
        self._prior = prior
        self._points = points
        self._factor = prior.covariances(points, points)
        self._factor.flat[:: len(points) + 1] += noise
        factorise(self._factor)
        surprises = values if points.trend is None else values - points.trend[: len(values)]
        self._whitened = surprises[:, None].copy()
        whiten(self._factor, self._whitened)

    def log_likelihood(self) -> float:
        """Return how likely the values are under the prior, but for a constant."""
        return -(self._whitened**2).sum() / 2 - np.log(self._factor.diagonal()).sum()

    def means(self, points: Points) -> Floats:
        return self._means(points, self._explained(points))

    def means_and_deviations(self, points: Points) -> tuple[Floats, Floats]:
        explained = self._explained(points)
        variances = self._prior.variances(points) - (explained**2).sum(axis=0)
        return self._means(points, explained), np.sqrt(np.maximum(variances, 0.0))

    def leaving_each_out(self) -> tuple[Floats, Floats]:
        """Return each value's error when it is predicted from the others, and its variance."""
        inverse = np.eye(len(self._points))
        whiten(self._factor, inverse)
        variances = 1 / (inverse**2).sum(axis=0)
        return variances * (inverse * self._whitened).sum(axis=0), variances

    def _explained(self, points: Points) -> Floats:
        covariances = self._prior.covariances(self._points, points)
        whiten(self._factor, covariances)
        return covariances

    def _means(self, points: Points, explained: Floats) -> Floats:
        means = (explained[: len(self._whitened)] * self._whitened).sum(axis=0)
        return means if points.trend is None else means + points.trend

"""What solves of other instances say about where in an arm's space to look."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from portfolio.allocators.learning.similarity import instance_weights
from portfolio.allocators.parameter_search.candidates import Candidates
from portfolio.allocators.parameter_search.gaussian_process import Points
from portfolio.allocators.parameter_search.surrogate import Surrogate
from portfolio.core.spaces import Space
from portfolio.kernels.jit import Flags, Floats

#: The guide is fitted to so many of the earlier runs, and anew after each few of them.
_MOST_RUNS = 400
_RUNS_PER_FIT = 10
_STARTS = 4
#: An instance's best region is where this share of its runs lies.
_ELITE_SHARE = 0.2


class PastSearch(NamedTuple):
    """An arm's runs on one earlier instance."""

    features: Sequence[float]
    positions: Floats
    scores: Floats


class Guide:
    """A surrogate of the scores on earlier instances, in which the nearest ones count most.

    A search takes it as a trend. Its own results decide how much of that trend to believe, and
    correct it from place to place.
    """

    def __init__(self, space: Space, past: Sequence[PastSearch], features: Sequence[float]) -> None:
        is_choice = Candidates(space).is_choice
        weights = _weights(past, features, is_choice)
        positions = np.concatenate([each.positions for each in past])
        scores = np.concatenate([each.scores for each in past])
        chances = np.repeat(weights / weights.max(), [len(each.scores) for each in past])
        # A fixed seed, so that a resumed solve has the same guide.
        rng = np.random.default_rng(0)
        chosen = rng.permutation(np.flatnonzero(rng.random(len(chances)) < chances))[:_MOST_RUNS]

        surrogate = Surrogate(is_choice)
        for first in range(0, len(chosen), _RUNS_PER_FIT):
            for run in chosen[first : first + _RUNS_PER_FIT]:
                surrogate.add(positions[run], -float(scores[run]), 1.0)
            forecast = surrogate.fit(-surrogate.history.costs, positions[:0], rng)
        self._scores = forecast.scores
        self._top = forecast.fitted_means.max()
        #: The positions that did best.
        self.starts = forecast.centres[np.argsort(-forecast.fitted_means, kind="stable")[:_STARTS]]

    def points_at(self, positions: Floats) -> Points:
        """Return the positions, with how far below the best they scored as their trend."""
        return Points(positions, self._scores.means(Points(positions)) - self._top)


def _weights(past: Sequence[PastSearch], features: Sequence[float], is_choice: Flags) -> Floats:
    """Weigh instances by the features, if any, that tell where their best runs lie."""
    weights = np.ones(len(past))
    placed = [number for number, each in enumerate(past) if len(each.features) == len(features)]
    if not placed:
        return weights
    rows = np.array([past[number].features for number in placed], np.float64)
    here = np.array(features, np.float64)
    if not np.isfinite(rows - here).all():
        return weights
    regions = _best_regions([past[number] for number in placed], is_choice)
    nearness = instance_weights(rows, regions, here)
    weights[:] = nearness.mean()
    weights[placed] = nearness
    return weights


def _best_regions(past: Sequence[PastSearch], is_choice: Flags) -> Floats:
    """Return a row per instance: its best runs' mean in each range, and share of each choice."""
    elites = []
    for each in past:
        count = max(1, round(_ELITE_SHARE * len(each.scores)))
        elites.append(each.positions[np.argsort(-each.scores, kind="stable")[:count]])
    columns = []
    for parameter in range(len(is_choice)):
        values = [elite[:, parameter] for elite in elites]
        if is_choice[parameter]:
            for choice in np.unique(np.concatenate(values)):
                # A choice is spread over several columns, so each counts for less than a range.
                columns.append([np.mean(own == choice) / 4 for own in values])
        else:
            columns.append([own.mean() for own in values])
    return np.array(columns).T

"""The runs of an arm with parameters on an earlier instance, as experience keeps them."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress

import msgspec
import numpy as np

from portfolio.allocators.parameter_search.guide import PastSearch
from portfolio.allocators.parameter_search.scores import scores_by_rank
from portfolio.core.spaces import Dimension, OneOf, Space, plain_value

#: Of one arm on one instance.
_MOST_RUNS = 100


class PastRun(msgspec.Struct, array_like=True):
    """A run's score among those of its solve, and its parameters as they are written in a table."""

    score: float
    values: dict[str, str]


def scored(values: Sequence[Mapping[str, str]], costs: Sequence[float | None]) -> list[PastRun]:
    """Return the runs of one arm in one solve. Lower cost is better; None is a failed run."""
    scores = scores_by_rank(np.array([math.inf if cost is None else cost for cost in costs]))
    if not scores.any():
        return []
    pairs = zip(scores.tolist(), values, strict=True)
    return [PastRun(round(score, 3), dict(own)) for score, own in pairs]


def thinned(runs: Sequence[PastRun]) -> list[PastRun]:
    """Return few enough runs to keep: the first half, which tried most, and some of the rest."""
    half = _MOST_RUNS // 2
    step = max(1, math.ceil((len(runs) - half) / half))
    return [*runs[:half], *runs[half::step]]


def in_space(space: Space, runs: Sequence[PastRun], features: Sequence[float]) -> PastSearch:
    """Return those of the runs whose values lie in a space, which need not be the one they had."""
    positions = []
    scores = []
    for run in runs:
        position = [
            _coordinate(dimension, run.values.get(name, ""))
            for name, dimension in space.dimensions.items()
        ]
        if None not in position:
            positions.append(position)
            scores.append(run.score)
    table = np.array(positions, np.float64).reshape(len(scores), len(space))
    return PastSearch(features, table, np.array(scores))


def _coordinate(dimension: Dimension, text: str) -> float | None:
    if isinstance(dimension, OneOf):
        for index, choice in enumerate(dimension.choices):
            if ("" if choice is None else str(plain_value(choice)).strip()) == text:
                return float(index)
        return None
    with suppress(ValueError):
        return dimension.coordinate(float(text))
    return None

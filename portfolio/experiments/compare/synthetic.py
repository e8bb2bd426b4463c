"""Synthetic problems with known answers. Rewards are turned into costs by their sign.

xp1 to xp8 are the experiments of Baudry, Russac and Kaufmann's QoMax code.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from portfolio.experiments.compare.cases import Case, Sampler
from portfolio.kernels.jit import Floats

_SAMPLE = 2000
_XP4 = (1.64, 2.29, 1.79, 2.67, 1.7, 1.36, 1.9, 2.19, 0.8, 0.12, 1.65, 1.19, 1.88, 0.89, 3.35, 1.5)
_XP4 += (2.22, 3.03, 1.08, 0.48)  # type: ignore[assignment]


def _column(values: Sequence[float]) -> Floats:
    return np.array(values, np.float64)[:, None]


def _gumbel(
    locations: Sequence[float], scales: Sequence[float], rng: Generator, count: int
) -> Floats:
    return _column(locations) - _column(scales) * rng.gumbel(size=(len(scales), count))


def _normal(
    means: Sequence[float], deviations: Sequence[float], rng: Generator, count: int
) -> Floats:
    return _column(means) + _column(deviations) * rng.standard_normal((len(means), count))


def _pareto(
    tails: Sequence[float], last: tuple[float, float], rng: Generator, count: int
) -> Floats:
    """``last`` is the last arm's scale, and its chance of any reward."""
    rewards = 1 + rng.pareto(_column(tails), (len(tails), count))
    rewards[-1] *= last[0] * (rng.random(count) < last[1])
    return -rewards


def _exponential(means: Sequence[float], rng: Generator, count: int) -> Floats:
    return -rng.exponential(_column(means), (len(means), count))


def _lognormal(rng: Generator, count: int) -> Floats:
    return -np.exp(_normal((1, 1.5, 2, 3, 3.5), (4, 3, 2, 1, 0.5), rng, count))


def _stretched(rng: Generator, count: int) -> Floats:
    powers = _column([0.2 * step for step in range(1, 9)])
    return rng.choice((-1.0, 1.0), (8, count)) * rng.gamma(1 / powers, size=(8, count)) ** (
        1 / powers
    )


def _drifting(rng: Generator, count: int) -> Floats:
    """One arm wears out, one stays as it is, and one improves."""
    time = np.linspace(0, 1, count)
    return np.array([100 + 8 * time, 102 + 0 * time, 108 - 12 * time]) + rng.standard_normal(
        (3, count)
    )


def _case(
    name: str, sampler: Sampler, best_arm: int | None, features: Sequence[float] = ()
) -> Case:
    sample = sampler(np.random.default_rng(0), _SAMPLE)
    costs = {f"arm{i + 1}": row for i, row in enumerate(sample)}
    return Case(name, costs, features, sampler, best_arm, drifts=sampler is _drifting)


def _contextual() -> list[Case]:
    """Forty instances, on which each of six arms' means is linear in two features."""
    angles = np.arange(6) * np.pi / 3
    cases = []
    for i, (x, y) in enumerate(np.random.default_rng(0).uniform(-1, 1, (40, 2)).tolist()):
        means = (100 + 2 * (x * np.cos(angles) + y * np.sin(angles))).tolist()
        sampler = partial(_normal, means, [2] * 6)
        cases.append(_case(f"contextual{i + 1}", sampler, int(np.argmin(means)), (x, y)))
    return cases


_SINGLE: dict[str, tuple[Sampler, int]] = {
    "gumbel": (partial(_gumbel, (100, 103, 101, 106, 104), (1, 3, 1.5, 2, 1)), 1),
    "trap": (partial(_normal, (100, 103, 105, 108, 112), (1, 6, 2, 3, 2)), 1),
    "steady": (partial(_normal, (100, 106, 108, 110, 112), (0.05, 3, 2, 2, 2)), 1),
    "drifting": (_drifting, 2),
    "xp1": (partial(_pareto, (2.1, 2.3, 1.3, 1.1, 1.9), (1, 1)), 3),
    "xp2": (partial(_pareto, (2.5, 2.8, 4, 3, 1.4, 1.9, 1.4), (1.1 ** (1 / 1.4), 1)), 6),
    "xp3": (partial(_exponential, (2.1, 2.4, 1.9, 1.3, 1.1, 2.9, 1.5, 2.2, 2.6, 1.4)), 5),
    "xp4": (partial(_normal, [-1] * 20, _XP4), 14),
    "xp5": (partial(_pareto, (5, 1.1, 2), (1, 1)), 1),
    "xp6": (partial(_pareto, (1.5, 3, 1.1), (1, 0.2)), 2),
    "xp7": (_lognormal, 0),
    "xp8": (_stretched, 0),
}
_HEAVY_TAILED = ("xp1", "xp2", "xp5", "xp6", "xp7", "xp8")


def _single(name: str) -> list[Case]:
    return [replace(_case(name, *_SINGLE[name]), heavy_tailed=name in _HEAVY_TAILED)]


SYNTHETIC: dict[str, Callable[[], list[Case]]] = {name: partial(_single, name) for name in _SINGLE}
SYNTHETIC["contextual"] = _contextual

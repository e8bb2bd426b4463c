"""Synthetic problems with known answers. Rewards are turned into costs by their sign.

xp1 to xp8 are the experiments of Baudry, Russac and Kaufmann's QoMax code.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from portfolio.experiments.compare.cases import Case, Sampler
from portfolio.kernels.jit import Floats

#: A synthetic case shows this many costs of each arm, in its fits and figures.
_SAMPLE_RUNS = 2000
_XP4_DEVIATIONS = (
    1.64, 2.29, 1.79, 2.67, 1.7, 1.36, 1.9, 2.19, 0.8, 0.12,
    1.65, 1.19, 1.88, 0.89, 3.35, 1.5, 2.22, 3.03, 1.08, 0.48,
)  # fmt: skip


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
    tails: Sequence[float],
    rng: Generator,
    count: int,
    last_scale: float = 1.0,
    last_chance: float = 1.0,
) -> Floats:
    """Pareto rewards. The last arm's are scaled, and are 0 but for ``last_chance``."""
    rewards = 1 + rng.pareto(_column(tails), (len(tails), count))
    rewards[-1] *= np.where(rng.random(count) < last_chance, last_scale, 0.0)
    return -rewards


def _exponential(means: Sequence[float], rng: Generator, count: int) -> Floats:
    return -rng.exponential(_column(means), (len(means), count))


def _lognormal(rng: Generator, count: int) -> Floats:
    return -np.exp(_normal((1, 1.5, 2, 3, 3.5), (4, 3, 2, 1, 0.5), rng, count))


def _stretched_exponential(rng: Generator, count: int) -> Floats:
    """Densities in proportion to exp(-|x| ** power), for powers from 0.2 to 1.6."""
    powers = _column([0.2 * step for step in range(1, 9)])
    shape = len(powers), count
    signs = rng.choice((-1.0, 1.0), shape)
    return signs * rng.gamma(1 / powers, size=shape) ** (1 / powers)


def _drifting(rng: Generator, count: int) -> Floats:
    """One arm wears out, one stays as it is, and one improves."""
    time = np.linspace(0, 1, count)
    means = np.array([100 + 8 * time, np.full(count, 102), 108 - 12 * time])
    return means + rng.standard_normal(means.shape)


@dataclass(frozen=True)
class _Bandit:
    """A synthetic instance. The fields are those of ``Case``."""

    sampler: Sampler
    best_arm: int
    features: Sequence[float] = ()
    drifts: bool = False
    heavy_tailed: bool = False

    def as_case(self, name: str) -> Case:
        sample = self.sampler(np.random.default_rng(0), _SAMPLE_RUNS)
        costs = {f"arm{number}": row for number, row in enumerate(sample, 1)}
        return Case(name, costs, **vars(self))


_BANDITS = {
    "gumbel": _Bandit(partial(_gumbel, (100, 103, 101, 106, 104), (1, 3, 1.5, 2, 1)), best_arm=1),
    "trap": _Bandit(partial(_normal, (100, 103, 105, 108, 112), (1, 6, 2, 3, 2)), best_arm=1),
    "steady": _Bandit(partial(_normal, (100, 106, 108, 110, 112), (0.05, 3, 2, 2, 2)), best_arm=1),
    "drifting": _Bandit(_drifting, best_arm=2, drifts=True),
    "xp1": _Bandit(partial(_pareto, (2.1, 2.3, 1.3, 1.1, 1.9)), best_arm=3, heavy_tailed=True),
    "xp2": _Bandit(
        partial(_pareto, (2.5, 2.8, 4, 3, 1.4, 1.9, 1.4), last_scale=1.1 ** (1 / 1.4)),
        best_arm=6,
        heavy_tailed=True,
    ),
    "xp3": _Bandit(
        partial(_exponential, (2.1, 2.4, 1.9, 1.3, 1.1, 2.9, 1.5, 2.2, 2.6, 1.4)), best_arm=5
    ),
    "xp4": _Bandit(partial(_normal, [-1] * 20, _XP4_DEVIATIONS), best_arm=14),
    "xp5": _Bandit(partial(_pareto, (5, 1.1, 2)), best_arm=1, heavy_tailed=True),
    "xp6": _Bandit(partial(_pareto, (1.5, 3, 1.1), last_chance=0.2), best_arm=2, heavy_tailed=True),
    "xp7": _Bandit(_lognormal, best_arm=0, heavy_tailed=True),
    "xp8": _Bandit(_stretched_exponential, best_arm=0, heavy_tailed=True),
}


def _single(name: str) -> list[Case]:
    return [_BANDITS[name].as_case(name)]


def _contextual() -> list[Case]:
    """Forty instances, on which each of six arms' means is linear in two features."""
    angles = np.arange(6) * np.pi / 3
    features = np.random.default_rng(0).uniform(-1, 1, (40, 2)).tolist()
    cases = []
    for number, (x, y) in enumerate(features, 1):
        means = (100 + 2 * (x * np.cos(angles) + y * np.sin(angles))).tolist()
        sampler = partial(_normal, means, [2] * len(means))
        bandit = _Bandit(sampler, best_arm=int(np.argmin(means)), features=(x, y))
        cases.append(bandit.as_case(f"contextual{number}"))
    return cases


#: By the name that users give, what makes the problem's cases.
SYNTHETIC: dict[str, Callable[[], list[Case]]] = {name: partial(_single, name) for name in _BANDITS}
SYNTHETIC["contextual"] = _contextual

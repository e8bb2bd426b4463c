"""How often the intervals of a comparison hold the truth, and how often its p misleads.

Instances are drawn from known distributions. The truth is the mean of many solves on new draws.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from benchmarks.allocators import POOLS
from benchmarks.harness import publish, suites
from portfolio.allocators import make_allocator
from portfolio.allocators.experience import Experience
from portfolio.core.comparison import InstanceResult
from portfolio.experiments.compare import statistics
from portfolio.experiments.compare.cases import Case, Sampler, read_recording
from portfolio.experiments.compare.intervals import mean_interval
from portfolio.experiments.compare.replay import replay_case
from portfolio.experiments.compare.synthetic import SYNTHETIC
from portfolio.experiments.compare.tails import best_arm_is_heavy
from portfolio.experiments.compare.trial import Trial, checkpoints
from portfolio.io.text import read_text
from portfolio.kernels.jit import Floats
from portfolio.reports.leader import against_leader

ALLOCATORS = ("double-exponential", "epsilon-greedy", "round-robin")
ARMS, WINDOW = 4, 8
#: Each takes a generator and a size, and returns costs with a spread near 1.
SHAPES: dict[str, Callable[[Generator, Any], Floats]] = {
    "normal": lambda rng, size: rng.normal(size=size),
    "gamma": lambda rng, size: rng.gamma(2, 0.7, size) - 1.4,
    "gumbel": lambda rng, size: -rng.gumbel(size=size),
    "ties": lambda rng, size: rng.normal(size=size),
    "failures": lambda rng, size: np.where(rng.random(size) < 0.5, np.inf, rng.normal(size=size)),
    "lognormal": lambda rng, size: rng.lognormal(size=size) - 1,
    "student-3": lambda rng, size: rng.standard_t(3, size),
    "pareto-3": lambda rng, size: -rng.pareto(3, size),
    "pareto-1.5": lambda rng, size: -rng.pareto(1.5, size),
}
Rows = list[InstanceResult]


@dataclass(frozen=True)
class Solves:
    """The best cost of many solves on one instance, by allocator, solve and checkpoint."""

    bests: Floats
    single: Floats  #: by arm, the mean best of that arm alone

    def mean(self, ceiling: float) -> Floats:
        return np.where(np.isfinite(self.bests), self.bests, ceiling).mean(axis=1)


@dataclass(frozen=True)
class Replayed:
    rows: Rows
    curves: Floats  #: the truth, by allocator and checkpoint
    regrets: Floats  #: the truth, by allocator


def _draw(shape: str, means: Floats, scales: Floats, rng: Generator, count: int) -> Floats:
    costs = means + scales * SHAPES[shape](rng, (ARMS, count))
    return costs.round() if shape == "ties" else costs


def _case(costs: Floats, sampler: Sampler | None = None) -> Case:
    return Case("x", {str(arm): own for arm, own in enumerate(costs)}, sampler=sampler)


def instance(shape: str, seed: int) -> Sampler:
    rng = np.random.default_rng(seed)
    return partial(_draw, shape, rng.normal(100, 1.5, (ARMS, 1)), rng.uniform(0.5, 2, (ARMS, 1)))


def solves(sampler: Sampler, budget: int, count: int) -> Solves:
    rng = np.random.default_rng(1)
    draws = np.ascontiguousarray(
        sampler(rng, count * budget).reshape(-1, count, budget).swapaxes(0, 1)
    )
    costs = []
    for name in ALLOCATORS:
        allocator = make_allocator(name, draws.shape[1], budget)
        costs.append([allocator.replay(each, seed, WINDOW)[1] for seed, each in enumerate(draws)])
    bests = np.minimum.accumulate(costs, axis=2)[..., checkpoints(budget) - 1]
    return Solves(bests, single=draws.min(axis=2).mean(axis=0))


def replayed(
    sampler: Sampler, truth: Solves, budget: int, repeats: int, seed: int, recorded: bool = True
) -> Replayed:
    """Compare the allocators on a new recording of four times the budget, or on new draws."""
    costs = sampler(np.random.default_rng((2, seed)), 4 * budget)
    case = _case(costs, None if recorded else sampler)
    rows = replay_case(case, Trial(ALLOCATORS, budget, repeats, WINDOW, seed, 0.0), Experience())
    curves = truth.mean(case.cost_range.worst)
    return Replayed(rows, curves, curves[:, -1] - truth.single.min())


def holds(low: Any, high: Any, truth: Any) -> Floats:
    """Return 1 where an interval holds the truth, 0 where it does not, and NaN for no interval."""
    low, high = np.array(low, np.float64), np.array(high, np.float64)
    return np.where(np.isnan(low), np.nan, (low <= truth) & (truth <= high))


def _bands_hold(rows: Rows, leader: str, truth: Floats) -> Floats:
    trial = Trial(ALLOCATORS, rows[0].budget or 0, rows[0].repeats, WINDOW, 0, None)
    bands = statistics.curves(statistics.ResultGrid(rows, ALLOCATORS), leader, ARMS, trial).values()
    return holds([band.low for band in bands], [band.high for band in bands], truth)


def on_one_instance(pool: Sequence[Replayed]) -> Floats:
    """Return whether each band holds, by comparison, allocator and checkpoint."""
    return np.array([_bands_hold(each.rows, ALLOCATORS[0], each.curves) for each in pool])


def over_instances(pool: Sequence[Replayed], count: int, trials: int) -> tuple[Floats, Floats]:
    """Compare on ``count`` instances from the pool. Return whether regrets and bands hold."""
    units = np.array([each.rows[0].unit for each in pool])
    regrets = np.mean([each.regrets / unit for each, unit in zip(pool, units, strict=True)], axis=0)
    curves = np.mean([each.curves / unit for each, unit in zip(pool, units, strict=True)], axis=0)
    rng = np.random.default_rng(count)
    regrets_hold = []
    bands_hold = []
    for _ in range(trials):
        rows = [row for i in rng.choice(len(pool), count, replace=False) for row in pool[i].rows]
        grid = statistics.ResultGrid(rows, ALLOCATORS)
        overall = {row.allocator: row for row in statistics.overall(grid)}
        # Round robin, the last, is left out: its own regret is 1 by definition.
        low = [overall[name].regret_low for name in ALLOCATORS[:-1]]
        high = [overall[name].regret_high for name in ALLOCATORS[:-1]]
        regrets_hold.append(holds(low, high, regrets[:-1] / regrets[-1]))
        leader = next(iter(overall))
        bands_hold.append(_bands_hold(rows, leader, curves - curves[ALLOCATORS.index(leader), -1]))
    return np.array(regrets_hold), np.array(bands_hold)


def live(sampler: Sampler, truth: Solves, budget: int, repeats: int, trials: int) -> Floats:
    """Return whether the bands of a few solves hold, as ``--live`` works them out."""
    rng = np.random.default_rng(repeats)
    ceiling = truth.bests[np.isfinite(truth.bests)].max()
    picks = rng.integers(truth.bests.shape[1], size=(repeats, trials))
    bests = np.minimum(truth.bests[:, picks], ceiling).transpose(1, 2, 0, 3)
    held = holds(*mean_interval(bests), truth.mean(ceiling))
    fresh_runs = budget * repeats * len(ALLOCATORS) // ARMS
    held[[best_arm_is_heavy(_case(sampler(rng, fresh_runs))) for _ in range(trials)]] = np.nan
    return held


def false_alarms(tied: int, worse: int, instances: int, trials: int) -> float:
    """Return how often the table gives p <= 0.05 to an allocator that is as good as the leader."""
    rng = np.random.default_rng(0)
    alarms = 0
    names = [str(i) for i in range(tied + worse)]
    for _ in range(trials):
        bests = rng.normal([0] * tied + [3] * worse, size=(instances, len(names)))
        leader = names[bests.argsort().argsort().mean(axis=0).argmin()]
        chances = against_leader(statistics.paired_tests(bests, names), leader)
        alarms += any(chances.get(name, 1) <= 0.05 for name in names[:tied])
    return alarms / trials


def _cell(held: Floats) -> str:
    """Give the share of intervals that hold and, where some were left out, the share given."""
    given = np.isfinite(held)
    if not given.any():
        return "none"
    share = f"{held[given].mean():.0%}"
    return share if given.mean() > 0.95 else f"{share} of {given.mean():.0%}"


def intervals(budget: int = 50) -> None:
    """Sixty instances of each shape, and the thirty of the recorded pools, taken as the truth."""
    samplers_by_shape = {shape: [instance(shape, seed) for seed in range(60)] for shape in SHAPES}
    samplers_by_shape["pools"] = [case.draw for case in read_recording([read_text(POOLS)])] * 2
    counts = 2, 3, 5, 10, 40
    few_solves = 2, 3, 10
    alone = []
    together = []
    has_band = checkpoints(budget) >= 10
    for shape, samplers in samplers_by_shape.items():
        known = [(sampler, solves(sampler, budget, 1500)) for sampler in samplers]
        cells = []
        for repeats in 2, 25, 200:
            pool = [replayed(*each, budget, repeats, seed) for seed, each in enumerate(known * 2)]
            held = on_one_instance(pool)
            cells += [held[..., -1], held]
            regrets, bands = zip(*(over_instances(pool, n, 100) for n in counts), strict=True)
            overall = [*regrets, *(band[..., has_band] for band in bands)]
            together.append([f"{shape}, {repeats} repeats", *map(_cell, overall)])
        for repeats in few_solves:
            cells.append(np.array([live(*each, budget, repeats, 10)[..., -1] for each in known]))
        alone.append([shape, *map(_cell, cells)])
    header = [f"{what}, {n} repeats" for n in (2, 25, 200) for what in ("mean best", "band")]
    publish("coverage-instance", ["costs", *header, *(f"live, {n}" for n in few_solves)], alone)
    header = [f"{what}, {n}" for what in ("regret", "band") for n in counts]
    publish("coverage-overall", ["by number of instances", *header], together)


def synthetic(budget: int = 50) -> None:
    rows = []
    for name in "gumbel", "trap", "steady", "xp3", "xp4":
        sampler = SYNTHETIC[name]()[0].draw
        truth = solves(sampler, budget, 10_000)
        pools = (
            [replayed(sampler, truth, budget, repeats, seed, recorded=False) for seed in range(100)]
            for repeats in (2, 200)
        )
        rows.append([f"`{name}`", *(_cell(on_one_instance(pool)[..., -1]) for pool in pools)])
    publish("coverage-synthetic", ["mean best", "2 repeats", "200 repeats"], rows)


def tests() -> None:
    rows = [
        [f"{tied} equal, {worse} worse", f"{false_alarms(tied, worse, 20, 1000):.1%}"]
        for tied, worse in ((3, 0), (8, 0), (4, 4))
    ]
    publish("coverage-tests", ["allocators, on 20 instances", "any false p of 0.05 or less"], rows)


SUITES = suites("coverage", intervals, synthetic, tests)

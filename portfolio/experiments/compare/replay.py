"""Replays allocators on one case, all on the same draws, and sums up how each did."""

import zlib
from dataclasses import replace

import numpy as np

from portfolio.allocators import make_allocator
from portfolio.allocators.compiled_allocator import CompiledAllocator
from portfolio.allocators.experience import Experience
from portfolio.allocators.plain_allocator import PlainAllocator
from portfolio.core.comparison import InstanceResult
from portfolio.core.specs import AllocatorSpec, Spec
from portfolio.experiments.compare.cases import Case
from portfolio.experiments.compare.recording_variance import replay_band
from portfolio.experiments.compare.trial import (
    Trace,
    Trial,
    checkpoints,
    curves_of,
    sum_up_solves,
    trace,
)
from portfolio.kernels.jit import Floats

#: The variance between solves is estimated from at least this many, however few the repeats.
_FEWEST_REPLAYS = 100
#: The default target is the median of this many solves by the best single arm.
_TARGET_SOLVES = 25
#: An instance's unit is round robin's regret at this budget, as a mean of this many solves.
_UNIT_BUDGET = 50
_UNIT_SOLVES = 400


def replay_case(case: Case, trial: Trial, experience: Experience) -> list[InstanceResult]:
    """Return a result per allocator. A solve that finds nothing counts as the worst cost."""
    rng = np.random.default_rng((trial.seed % 2**64, zlib.crc32(case.name.encode())))
    best_arm = case.best_single_arm(trial.budget)
    cost_range = case.cost_range
    # New draws may be worse than the whole of a synthetic problem's sample, and never fail.
    ceiling = np.inf if case.sampler else cost_range.worst
    if trial.target is None:
        bests = [case.draw(rng, trial.budget)[best_arm].min() for _ in range(_TARGET_SOLVES)]
        target = float(np.median(bests))
    else:
        target = case.sense * trial.target

    replays = [_Replays(spec, case, trial, experience, best_arm) for spec in trial.allocators]
    single_arm_bests = []
    round_robin_bests = []
    for _ in range(max(trial.repeats, _FEWEST_REPLAYS)):
        draws = case.draw(rng, trial.budget)
        seed = int(rng.integers(2**63))
        single_arm_bests.append(min(draws[best_arm].min(), ceiling))
        round_robin_bests.append(min(_round_robin_best(draws, case.drifts), ceiling))
        for each in replays:
            each.add(draws, seed, ceiling, target)
    single_arm_best = float(np.mean(single_arm_bests[: trial.repeats]))
    round_robin_best = float(np.mean(round_robin_bests[: trial.repeats]))
    unit = _unit(case, rng, ceiling)

    results = []
    for each in replays:
        result = sum_up_solves(
            each.traces[: trial.repeats],
            replay_band(case, curves_of(each.traces), trial.repeats, each.mean_runs()),
            instance=case.name,
            allocator=each.spec,
            budget=trial.budget,
            cost_range=cost_range,
            target=target,
            unit=unit,
        )
        result = replace(
            result,
            best_arm=list(case.costs)[best_arm],
            round_robin_regret=round_robin_best - single_arm_best,
            regret=result.mean_best - single_arm_best,
            share_on_best_arm=each.share_on_best_arm(),
        )
        results.append(result)
    return results


class _Replays:
    """One allocator's replays on one case."""

    def __init__(
        self, spec: str, case: Case, trial: Trial, experience: Experience, best_arm: int
    ) -> None:
        self.spec = spec
        self.traces: list[Trace] = []
        self._trial = trial
        self._drifts = case.drifts
        self._best_arm = best_arm
        self._runs_on_best_arm: list[int] = []

        arms = list(case.costs)
        self._allocator = _allocator(trial.spec(spec), case, trial.budget, experience)

        self._checkpoints = checkpoints(trial.budget)
        #: By checkpoint and arm: the runs since the checkpoint before, summed over the replays.
        self._runs = np.zeros((len(self._checkpoints), len(arms)))
        #: For each run, where its checkpoint's row starts in ``_runs.flat``.
        self._row_starts = len(arms) * np.searchsorted(
            self._checkpoints, np.arange(1, trial.budget + 1)
        )

    def add(self, draws: Floats, seed: int, ceiling: float, target: float) -> None:
        """Replay one solve on the draws."""
        arms, costs = self._allocator.replay(draws, seed, self._trial.window, self._drifts)
        self.traces.append(trace(costs, self._checkpoints, ceiling, target))
        self._runs_on_best_arm.append(int(np.count_nonzero(arms == self._best_arm)))
        runs = np.bincount(self._row_starts + arms, minlength=self._runs.size)
        self._runs += runs.reshape(self._runs.shape)

    def mean_runs(self) -> Floats:
        """Return the runs that an arm has had in an average solve, by checkpoint and arm."""
        return self._runs.cumsum(axis=0) / len(self.traces)

    def share_on_best_arm(self) -> float:
        """Return the share of the repeats' runs that went to the best single arm."""
        repeats = self._trial.repeats
        return sum(self._runs_on_best_arm[:repeats]) / (self._trial.budget * repeats)


def _allocator(
    spec: AllocatorSpec, case: Case, budget: int, experience: Experience
) -> CompiledAllocator | PlainAllocator:
    arms = list(case.costs)
    if not isinstance(spec, Spec):
        return PlainAllocator(spec, len(arms), budget, seed=0)
    allocator = make_allocator(spec, len(arms), budget)
    allocator.learn_from(experience, arms, case.features)
    allocator.relate_arms(arms)
    return allocator


def _round_robin_best(draws: Floats, drifts: bool = False) -> float:
    """Return the best cost that taking the arms in turn gets from the draws."""
    arm_count, budget = draws.shape
    runs = np.arange(budget)
    columns = runs if drifts else runs // arm_count
    return draws[runs % arm_count, columns].min()


def _unit(case: Case, rng: np.random.Generator, ceiling: float) -> float:
    """Return round robin's regret at a small budget, with a floor for instances that are easy."""
    budget = max(_UNIT_BUDGET, len(case.costs))
    draws = np.minimum([case.draw(rng, budget) for _ in range(_UNIT_SOLVES)], ceiling)
    round_robin_bests = np.array([_round_robin_best(each) for each in draws])
    single_arm_best = draws.min(axis=2).mean(axis=0).min()
    regret = round_robin_bests.mean() - single_arm_best
    low_cost, high_cost = np.percentile(draws, (1, 99))
    floor = max(0.1 * round_robin_bests.std(), 0.002 * (high_cost - low_cost))
    return float(max(regret, floor) or 1.0)

"""Compares allocators by real solves: a batch per allocator and instance."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from portfolio.allocators import parsed
from portfolio.core.comparison import InstanceResult
from portfolio.core.errors import InputError
from portfolio.core.plain_data import digest
from portfolio.core.settings import Settings
from portfolio.core.specs import Spec
from portfolio.experiments.batch.batch import Batch
from portfolio.experiments.batch.result import BatchRow
from portfolio.experiments.compare.cases import Case
from portfolio.experiments.compare.intervals import Band, mean_interval
from portfolio.experiments.compare.tails import best_arm_is_heavy
from portfolio.experiments.compare.trial import (
    CostRange,
    OnProgress,
    Trial,
    checkpoints,
    curves_of,
    sum_up_solves,
    trace,
)
from portfolio.kernels.jit import Floats
from portfolio.problems.family import ReadOptions
from portfolio.storage.past_solves import runs_in
from portfolio.workers.backends import Backend


def solve_live(
    files: dict[str, Path],
    reading: ReadOptions,
    settings: Settings,
    trial: Trial,
    experience: Sequence[Path] | None,
    folder: Path,
    backend: Backend,
    on_progress: OnProgress,
) -> tuple[list[InstanceResult], list[Case]]:
    """Return a result per instance and allocator, and the fresh runs seen on each instance."""
    solves = {}
    for done, spec in enumerate(trial.allocators, 1):
        solves[spec] = _solve_all(
            list(files.values()),
            reading,
            replace(settings, allocator=Spec.parse(spec), target=None),
            trial.repeats,
            experience,
            folder / f"{spec.partition(':')[0]}-{digest(spec)}",
            backend,
        )
        on_progress(done, len(trial.allocators))
    results = []
    cases = []
    for name, path in files.items():
        by_allocator = {spec: solves[spec][path] for spec in trial.allocators}
        costs, case = _read_runs(name, by_allocator, trial.budget)
        results += _sum_up(case, costs, trial)
        cases.append(case)
    return results, cases


def _solve_all(
    paths: list[Path],
    reading: ReadOptions,
    settings: Settings,
    repeats: int,
    experience: Sequence[Path] | None,
    folder: Path,
    backend: Backend,
) -> dict[Path, list[BatchRow]]:
    """Solve every file with one allocator, and return the repeats by file."""
    rule = parsed(settings.allocator)
    if experience and not rule.learns:
        experience = []
    # Unless it is given experience, a contextual one meets the instances in turn, and starts from
    # its solves of earlier ones.
    learns = rule.link is not None and experience is None
    groups = [[path] for path in paths] if learns else [paths]
    solves: dict[Path, list[BatchRow]] = defaultdict(list)
    earlier: list[Path] = []
    for group in groups:
        out = folder / digest(earlier)
        sources = earlier if learns else experience
        batch = Batch(
            group,
            settings,
            repeats,
            reading,
            None,
            None,
            None,
            out,
            sources,
            leaves_out_itself=True,
        )
        for row in batch.run_on(backend).results:
            if row.status in ("error", "infeasible"):
                raise InputError(f"{row.file} with {settings.allocator}: {row.error or row.status}")
            solves[Path(row.file)].append(row)
        first_solve = solves[group[0]][0]
        earlier.append(Path(str(first_solve.folder)))
    return solves


def _read_runs(name: str, solves: dict[str, list[BatchRow]], budget: int) -> tuple[Floats, Case]:
    """Return an instance's costs by allocator, repeat and run, and a case of its fresh runs.

    Runs that a proof has spared are NaN.
    """
    fresh: dict[str, list[float]] = defaultdict(list)
    costs: dict[str, list[Floats]] = defaultdict(list)
    for spec, repeats in solves.items():
        for solve in repeats:
            runs = list(runs_in(Path(str(solve.folder))))
            for arm, cost, is_fresh in runs:
                if is_fresh:
                    fresh[arm].append(cost)
            run_costs = np.full(budget, np.nan)
            run_costs[: len(runs)] = [cost for _, cost, _ in runs]
            if solve.cost is not None and not solve.maximises:
                # What combining gained is credited to the last run.
                run_costs[max(len(runs) - 1, 0)] = solve.cost
            costs[spec].append(run_costs)
    case = Case(name, {arm: np.array(arm_costs) for arm, arm_costs in fresh.items()})
    return np.array(list(costs.values())), case


def _sum_up(case: Case, costs: Floats, trial: Trial) -> list[InstanceResult]:
    """Return each allocator's result on an instance, from costs by allocator, repeat and run."""
    feasible = costs[np.isfinite(costs)]
    if not len(feasible):
        raise InputError(f"no run found a solution on {case.name}; leave it out")
    cost_range = CostRange(float(feasible.min()), float(feasible.max()))
    bests = np.minimum(np.nanmin(costs, axis=2), cost_range.worst)
    target = float(np.median(bests)) if trial.target is None else trial.target
    results = []
    for spec, repeats in zip(trial.allocators, costs, strict=True):
        traces = [
            trace(solve, checkpoints(trial.budget), cost_range.worst, target) for solve in repeats
        ]
        result = sum_up_solves(
            traces,
            live_band(case, curves_of(traces)),
            instance=case.name,
            allocator=spec,
            budget=trial.budget,
            cost_range=cost_range,
            target=target,
            unit=float(bests.std()) or 1.0,
        )
        results.append(result)
    return results


def live_band(case: Case, curves: Floats) -> Band:
    """Return the interval around the mean of a few solves' curves.

    There is none if the fresh runs show a heavy tail, since a few solves would miss most of it.
    """
    checkpoint_count = curves.shape[1]
    if best_arm_is_heavy(case):
        return Band.unknown(checkpoint_count)
    low, high = mean_interval(curves)
    return Band(low, high, bias=np.zeros(checkpoint_count))

"""Compares allocators by real solves: a batch per allocator and instance."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from portfolio.allocators import parsed
from portfolio.core.errors import InputError
from portfolio.core.plain_data import digest
from portfolio.core.settings import Settings
from portfolio.experiments.batch.batch import Batch
from portfolio.experiments.batch.result import BatchRow
from portfolio.experiments.compare.cases import Case
from portfolio.experiments.compare.replay import Trial, checkpoints, figures, trace
from portfolio.kernels.jit import Floats
from portfolio.problems.family import ReadOptions
from portfolio.storage.past_solves import runs_in
from portfolio.workers.backends import Backend


def solve_live(
    files: dict[str, Path],
    reading: ReadOptions,
    settings: Settings,
    trial: Trial,
    folder: Path,
    backend: Backend,
    on_progress: Callable[[int, int], None],
) -> tuple[list[dict[str, Any]], list[Case]]:
    """Return the figures, and the fresh runs seen on each instance."""
    solves: dict[tuple[Path, str], list[BatchRow]] = {}
    for done, spec in enumerate(trial.allocators):
        own, paths = folder / f"{spec.partition(':')[0]}-{digest(spec)}", list(files.values())
        # One that learns meets the instances in turn, and starts from its solves of earlier ones.
        learns = parsed(spec).link
        earlier: list[Path] = []
        for group in [[path] for path in paths] if learns else [paths]:
            chosen = replace(settings, allocator=spec, target=None)
            batch = Batch(
                group,
                chosen,
                trial.repeats,
                reading,
                None,
                None,
                None,
                own / digest(earlier),
                earlier,
            )
            for row in batch.run_on(backend).results:
                if row.status in ("error", "infeasible"):
                    raise InputError(f"{row.file} with {spec}: {row.error or row.status}")
                solves.setdefault((Path(row.file), spec), []).append(row)
            earlier.append(Path(str(solves[group[0], spec][0].folder)))
        on_progress(done + 1, len(trial.allocators))
    rows, cases = [], []
    for name, path in files.items():
        fresh: dict[str, list[float]] = {}
        costs = {
            spec: [_costs(row, trial.budget, fresh) for row in solves[path, spec]]
            for spec in trial.allocators
        }
        everything = np.array(list(costs.values()))
        if not np.isfinite(everything).any():
            raise InputError(f"no run found a solution on {name}; leave it out")
        span = float(np.nanmin(everything)), float(everything[np.isfinite(everything)].max())
        finals = np.minimum(np.nanmin(everything, axis=2), span[1])
        target = float(np.median(finals)) if trial.target is None else trial.target
        marks = np.array(checkpoints(trial.budget)) - 1
        for spec, repeats in costs.items():
            traces = np.array([trace(each, marks, span[1], target) for each in repeats])
            extra = {"target": target, "unit": float(finals.std()) or 1.0}
            rows.append(figures(name, spec, trial.budget, traces, span) | extra)
        cases.append(Case(name, {arm: np.array(own) for arm, own in fresh.items()}))
    return rows, cases


def _costs(solve: BatchRow, budget: int, fresh: dict[str, list[float]]) -> Floats:
    """Return a cost per run. The last one made is the solve's final cost, combining included."""
    costs, last = np.full(budget, np.nan), 0
    for last, (arm, cost, is_fresh) in enumerate(runs_in(Path(str(solve.folder)))):
        costs[last] = cost
        if is_fresh:
            fresh.setdefault(arm, []).append(cost)
    if solve.cost is not None and not solve.maximises:
        costs[last] = solve.cost
    return costs

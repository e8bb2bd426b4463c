"""Records the fresh runs of instances, in pieces that survive an interruption."""

import json
import math
import pickle
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from portfolio.core.arm import RunContext
from portfolio.core.errors import InputError
from portfolio.core.plain_data import data_digest, digest
from portfolio.core.plan import Plan, PlanRequest
from portfolio.core.problem import Problem
from portfolio.core.settings import Settings
from portfolio.core.specs import ArmSpec, Spec
from portfolio.engine.arm_record import ArmRecord
from portfolio.engine.executor import PATIENCE
from portfolio.engine.line_up import choose_arms
from portfolio.engine.seeds import run_seed, seed_for
from portfolio.engine.worker import run_here
from portfolio.experiments.compare.cases import Case
from portfolio.experiments.reuse import code_digest
from portfolio.kernels.jit import ints
from portfolio.problems.own.plugin import Plugin
from portfolio.storage.files import make_folder, shortened, stored, write_text
from portfolio.workers.backends import Backend
from portfolio.workers.mapping import map_unordered

_PIECE = 100


def fresh_arms(problem: Problem, names: tuple[ArmSpec, ...] | None) -> dict[str, ArmSpec]:
    """Return the fresh ones of the arms named, or else all our own that suit."""
    names = problem.requested_arms(names)
    arms = (
        choose_arms(problem, names, False)
        if names
        else [a for a in problem.arms() if problem.admits(a) and a.uses_kernels]
    )
    if not (fresh := [arm.name for arm in arms if arm.role == "fresh"]):
        raise InputError("replay needs arms that start afresh; use --live for the others")
    own = {each.name: each for each in names or () if isinstance(each, Plugin)}
    return {name: own.get(name) or Spec.parse(name) for name in fresh}


def record_cases(
    problems: dict[str, Problem],
    settings: Settings,
    runs: int,
    folder: Path,
    backend: Backend,
    on_progress: Callable[[int, int], None],
) -> list[Case]:
    make_folder(folder)
    size, timeouts = min(runs, _PIECE), list[float]()
    pieces: dict[Path, Callable[[], Any]] = {}
    files: dict[str, dict[str, list[Path]]] = {}
    for name, problem in problems.items():
        arms = fresh_arms(problem, settings.arms)
        own = [arm for arm in choose_arms(problem, list(arms.values()), False) if arm.is_plugin]
        timeouts += [arm.timeout or math.inf for arm in own]
        key = digest(
            code_digest(),
            data_digest(problem.data),
            problem.name,
            list(arms),
            [arm.version for arm in own],
            settings.effort,
            settings.seed,
            size,
        )
        pickled = pickle.dumps(problem)
        files[name] = {arm: [] for arm in arms}
        for i, arm in enumerate(arms):
            for first in range(0, runs, size):
                path = folder / f"{shortened(problem.name)}-{key}-{i}-{first}.json"
                seeds = [
                    run_seed(settings.seed, i << 40 | run) for run in range(first, first + size)
                ]
                pieces[path] = partial(
                    _record, key, pickled, tuple(arms.values()), settings.effort, i, seeds
                )
                files[name][arm].append(path)
    missing: Iterator[Any] = (piece for piece in pieces.items() if stored(piece[0]) is None)
    patience = PATIENCE + size * max(timeouts, default=math.inf)
    done = sum(path.exists() for path in pieces)
    with closing(map_unordered(backend, missing, patience)) as finished:
        for path, future in finished:
            write_text(path, json.dumps(future.result()))
            done += 1
            on_progress(min(done, len(pieces)), len(pieces))
    return [
        Case(
            name,
            {
                arm: np.array([cost for path in paths for cost in stored(path)], np.float64)[:runs]
                for arm, paths in by_arm.items()
            },
            problems[name].descriptors(),
            kind=problems[name].kind,
        )
        for name, by_arm in files.items()
    ]


@lru_cache(maxsize=2)
def _planned(
    version: str, pickled: bytes, names: tuple[ArmSpec, ...], effort: float
) -> tuple[Problem, Plan]:
    """Plan once per worker, and anew for another ``version`` of the solvers' code."""
    problem = pickle.loads(pickled)
    arms = choose_arms(problem, names, False)
    return problem, problem.plan(PlanRequest(effort=effort, combine=False, arms=arms))


def _record(
    version: str,
    pickled: bytes,
    names: tuple[ArmSpec, ...],
    effort: float,
    arm: int,
    seeds: list[int],
) -> list[float]:
    problem, plan = _planned(version, pickled, names, effort)
    if plan.is_settled:
        raise InputError(
            f"{problem.name} is settled without any run, so there is nothing to compare"
        )
    costs = []
    tried = ArmRecord(plan.arms[arm].name)
    for seed in seeds:
        report = run_here(
            problem,
            plan.model,
            plan.arms[arm].run,
            RunContext(seed_for(plan.arms[arm], seed), plan.effort, ints(1)),
        )
        assert report is not None  # nothing halts it
        tried.count_run(report.error)
        if tried.error:
            raise InputError(f"{tried.name} failed on {problem.name}: {tried.error}")
        costs.append(math.inf if report.cost is None else report.cost)
    return costs

"""Records the fresh runs of instances, in pieces that survive an interruption."""

import math
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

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
from portfolio.engine.seeds import parameter_seed, run_seed, seed_for
from portfolio.engine.worker import run_here
from portfolio.experiments.compare.cases import Case
from portfolio.experiments.compare.pieces import Pieces, complete_pieces
from portfolio.experiments.compare.trial import OnProgress
from portfolio.experiments.reuse import code_digest
from portfolio.kernels.jit import ints
from portfolio.problems.own.plugin import Plugin
from portfolio.storage.files import make_folder, shortened, stored
from portfolio.storage.recordings import Run, comparable_costs
from portfolio.workers.backends import Backend

#: The most runs in a piece.
_PIECE_RUNS = 100
#: A run's seed stems from a number with its arm in the bits from here up, and the run below.
_ARM_BIT = 40


@dataclass(frozen=True)
class _Recorder:
    """All that a worker needs to run the fresh arms of one problem."""

    key: str  #: changes with anything that could change a run, the arms' code included
    pickled_problem: bytes
    arms: tuple[ArmSpec, ...]
    effort: float
    seed: int


def fresh_arms(problem: Problem, names: tuple[ArmSpec, ...] | None) -> dict[str, ArmSpec]:
    """Return the fresh ones of the arms named, or else of all our own that suit, by name."""
    names = problem.requested_arms(names)
    if names:
        arms = list(choose_arms(problem, names, False))
    else:
        arms = [arm for arm in problem.admitted_arms() if arm.uses_kernels]
    fresh = [arm.name for arm in arms if arm.role == "fresh"]
    if not fresh:
        raise InputError("replay needs arms that start afresh; use --live for the others")
    plugins = {each.name: each for each in names or () if isinstance(each, Plugin)}
    return {name: plugins.get(name) or Spec.parse(name) for name in fresh}


def record_cases(
    problems: dict[str, Problem],
    settings: Settings,
    runs: int,
    folder: Path,
    backend: Backend,
    on_progress: OnProgress,
) -> list[Case]:
    """Return a case per problem, with ``runs`` runs of each fresh arm. Pieces go in ``folder``."""
    piece_runs = min(runs, _PIECE_RUNS)
    pieces: Pieces = {}
    files: dict[str, dict[str, list[Path]]] = {}  # by problem and arm
    timeouts = []
    for name, problem in problems.items():
        arms = fresh_arms(problem, settings.arms)
        plugins = [arm for arm in choose_arms(problem, list(arms.values()), False) if arm.is_plugin]
        timeouts += [arm.timeout or math.inf for arm in plugins]
        key = digest(
            code_digest(),
            data_digest(problem.data),
            problem.name,
            problem.code_version,
            list(arms),
            [arm.version for arm in plugins],
            settings.effort,
            settings.seed,
            piece_runs,
        )
        recorder = _Recorder(
            key, pickle.dumps(problem), tuple(arms.values()), settings.effort, settings.seed
        )
        files[name] = {arm: [] for arm in arms}
        for number, arm in enumerate(arms):
            for first in range(0, runs, piece_runs):
                path = folder / f"{shortened(problem.name)}-{key}-{number}-{first}.json"
                pieces[path] = partial(
                    _run_piece, recorder, number, range(first, first + piece_runs)
                )
                files[name][arm].append(path)

    make_folder(folder)
    patience = PATIENCE + piece_runs * max(timeouts, default=math.inf)
    complete_pieces(pieces, backend, on_progress, patience)

    cases = []
    for name, problem in problems.items():
        recorded = {arm: _stored_runs(paths)[:runs] for arm, paths in files[name].items()}
        costs, unserved = comparable_costs(recorded)
        case = Case(
            name,
            costs,
            problem.descriptors(),
            kind=problem.kind,
            fingerprint=data_digest(problem.data),
            aliases=[problem.name],
            sense=problem.sense,
            unserved=unserved,
        )
        cases.append(case)
    return cases


def _stored_runs(paths: Sequence[Path]) -> list[Run]:
    return [run for path in paths for run in stored(path)]


@lru_cache(maxsize=2)
def _planned(recorder: _Recorder) -> tuple[Problem, Plan]:
    """Return the problem and its plan, which each worker makes once for all its pieces."""
    problem = pickle.loads(recorder.pickled_problem)
    arms = choose_arms(problem, recorder.arms, False)
    return problem, problem.plan(PlanRequest(effort=recorder.effort, combine=False, arms=arms))


def _run_piece(recorder: _Recorder, arm_number: int, runs: range) -> list[Run]:
    """Return each run's cost, which is infinite if it failed, and how much it left out."""
    problem, plan = _planned(recorder)
    if plan.is_settled:
        raise InputError(
            f"{problem.name} is settled without any run, so there is nothing to compare"
        )
    arm = plan.arms[arm_number]
    failures = ArmRecord(arm.name)
    results: list[Run] = []
    for run in runs:
        seed = seed_for(arm, run_seed(recorder.seed, arm_number << _ARM_BIT | run))
        position = arm.space.random_position(parameter_seed(seed, 0))
        context = RunContext(seed, plan.effort, ints(1), position=position)
        checked = run_here(problem, plan.model, arm.run, context)
        assert checked is not None  # nothing halts it
        failures.count_run(checked.error)
        if failures.error:
            raise InputError(f"{arm.name} failed on {problem.name}: {failures.error}")
        results.append((math.inf if checked.cost is None else checked.cost, checked.unserved))
    return results

"""Starts a solve, runs it to its end, and saves its result."""

import platform
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

from portfolio.allocators.experience import Experience
from portfolio.core.arm import Solution
from portfolio.core.errors import InputError
from portfolio.core.plain_data import data_digest
from portfolio.core.problem import Problem
from portfolio.core.result import Interrupted, Result
from portfolio.core.settings import Settings
from portfolio.core.specs import Spec
from portfolio.engine.progress import OnProgress
from portfolio.engine.solve import Solve, local_threads
from portfolio.problems.own.plugin import Plugin
from portfolio.problems.own.problem import OwnProblem
from portfolio.solving.allocation import Allocation
from portfolio.solving.second_compiler import second_compiler
from portfolio.storage.files import unwritable
from portfolio.storage.folder import RECORD, NewFolderIn, claim, save_result
from portfolio.storage.record import Record
from portfolio.storage.saved_solve import instance_document
from portfolio.workers.backends import Backend, chosen_backend
from portfolio.workers.signals import on_stop_signal

NO_TIME_FOR = "The time limit left no time for"
_LIBRARIES = ("portfolio", "numpy", "scipy", "numba", "ortools")
#: Handouts may take this share of a time limit, or so many seconds of even the shortest.
_HANDOUT_SHARE = 0.25
_BRIEF_SECONDS = 0.5


def start(
    problem: Problem,
    settings: Settings,
    initial: Solution | None,
    out: Path | NewFolderIn | None,
    on_progress: OnProgress | None,
    started: float,
    experience: Experience | None = None,
) -> Result:
    """Solve a problem. With ``out``, keep a record there as it goes, and then its result."""
    settings = replace(settings, arms=problem.requested_arms(settings.arms))
    _require_a_start(settings, initial)
    solve = Solve(problem, settings, Allocation(problem, settings, experience), started, initial)
    with chosen_backend(settings.backend, settings.scheduler, settings.workers) as backend:
        if out is None:
            return run(solve, backend, None, on_progress)
        folder = claim(out, problem.name, [*problem.files, *problem.handouts])
        documents = {
            "instance": instance_document(problem, initial, _needs_file(problem, settings)),
            "settings": settings.essentials(),
            "versions": versions(),
            "experience": experience and experience.to_data(),
        }
        try:
            record = Record(folder / RECORD, documents)
        except OSError as error:
            raise unwritable(folder, error) from None
        with closing(record):
            return run(solve, backend, record, on_progress)


def run(
    solve: Solve, backend: Backend | None, record: Record | None, on_progress: OnProgress | None
) -> Result:
    """Run a solve and save it. If it was cut off, raise an exception that holds its result."""
    with_handouts = record is not None and _has_time_for_handouts(solve, record.path.parent)
    if with_handouts:
        solve.clock.keep_back(solve.problem.seconds_for_handouts)
    with _help_with_compiling(solve, backend):
        result = solve.run(backend, record, on_progress)
    if record is not None:
        # A first signal must not cut the saving short.
        with on_stop_signal(solve.clock.interrupt):
            best = solve.state.incumbent.solution
            result = save(solve.problem, result, best, record, with_handouts)
    if solve.lost:
        solve.lost.result = result
        raise solve.lost
    if solve.clock.signal is not None:
        raise Interrupted(result, solve.clock.signal)
    return result


def save(
    problem: Problem,
    result: Result,
    best: Solution | None,
    record: Record,
    with_handouts: bool = True,
) -> Result:
    """Write the files of a result beside its record."""
    files: dict[str, str | bytes] = {}
    if best is not None:
        files |= problem.render(best)
        if with_handouts:
            files |= problem.render_handouts(best)
        else:
            names = ", ".join(problem.handouts)
            note = f"{NO_TIME_FOR} {names}; resuming the solve writes it."
            result = replace(result, notes=(*result.notes, note))
    result = replace(result, fingerprint=data_digest(problem.data))
    return save_result(record.path.parent, result, files, record.runs())


@cache
def versions() -> dict[str, str]:
    """Return the versions of all that a result may depend on."""
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


def _has_time_for_handouts(solve: Solve, folder: Path) -> bool:
    """Tell whether to write them. One from before a resume must not be left out of date."""
    limit = solve.settings.time_limit
    if limit is None or any((folder / name).exists() for name in solve.problem.handouts):
        return True
    return solve.problem.seconds_for_handouts <= max(_HANDOUT_SHARE * limit, _BRIEF_SECONDS)


def _require_a_start(settings: Settings, initial: Solution | None) -> None:
    """Refuse a line-up of users' solvers that would all wait for one another."""
    arms = settings.arms or ()
    if initial is None and arms and all(isinstance(arm, Plugin) and arm.parents for arm in arms):
        raise InputError("every arm needs parents; add one that starts afresh, or give --initial")


def _needs_file(problem: Problem, settings: Settings) -> bool:
    """Tell whether a command reads the instance. An own problem's file may hold secrets."""
    has_command = any(isinstance(arm, Plugin) and arm.command for arm in settings.arms or ())
    return has_command and not isinstance(problem, OwnProblem)


def _help_with_compiling(solve: Solve, backend: Backend | None) -> AbstractContextManager[None]:
    if local_threads(solve.settings, backend) < 2:
        return nullcontext()
    allocator = solve.settings.allocator
    return second_compiler(solve.problem, allocator.name if isinstance(allocator, Spec) else "")

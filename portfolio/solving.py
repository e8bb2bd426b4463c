"""Starts or resumes a solve, with its record and its result files."""

import platform
import zlib
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from portfolio.allocators.experience import Experience
from portfolio.engine.backends import Backend, chosen_backend
from portfolio.engine.result import History, Interrupted, Progress, Result, Run
from portfolio.engine.settings import Settings
from portfolio.engine.solve import Solve
from portfolio.engine.state import State
from portfolio.engine.summing_up import sum_up
from portfolio.errors import InputError
from portfolio.plugins.line_up_file import recorded_plugin
from portfolio.plugins.plugin import Plugin
from portfolio.problems.reading import reread
from portfolio.protocols import Problem, Solution, Source
from portfolio.records.record import EmptyRecord, Record
from portfolio.reports.files import unwritable
from portfolio.reports.folder import RECORD, NewFolderIn, claim, save_result
from portfolio.signals import on_stop_signal

OnProgress = Callable[[Progress], None] | None
_NOTHING_LEFT = "The solve had ended, and there was nothing more to do."
_LIBRARIES = ("portfolio", "numpy", "scipy", "numba", "ortools")


def start(
    problem: Problem,
    settings: Settings,
    initial: Solution | None,
    out: Path | NewFolderIn | None,
    on_progress: OnProgress,
    started: float,
    experience: Experience | None = None,
) -> Result:
    solve = Solve(problem, settings, started, initial, experience=experience)
    with chosen_backend(settings.backend, settings.scheduler, settings.workers) as backend:
        if out is None:
            return _unless_interrupted(solve, solve.run(backend, None, on_progress))
        folder = claim(out, problem.name, problem.files)
        content = np.frombuffer(zlib.compress(problem.source.content.encode(), 1), np.uint8)
        documents = {
            "instance": vars(problem.source) | {"content": content, "initial": initial},
            "settings": settings.essentials(),
            "versions": _versions(),
        }
        try:
            record = Record(folder / RECORD, documents)
        except OSError as error:
            raise unwritable(folder, error) from None
        with closing(record):
            return _run(problem, solve, backend, record, on_progress)


def resume(
    folder: Path,
    budget: int | None,
    time_limit: float | None,
    where: dict[str, Any],
    on_progress: OnProgress,
    started: float,
    arms: Sequence[str | Plugin] | None = None,
) -> Result:
    """``where`` holds the workers, back end and scheduler, which do not change the result.

    A caller that still has the solve's ``arms`` passes them, since no record can hold a function.
    """
    Settings(budget, time_limit, **where)
    with closing(_open(folder)) as record:
        problem, old, state, initial, history = _contents(record)
        if arms is None and old["arms"]:
            arms = [x if isinstance(x, str) else recorded_plugin(x) for x in old["arms"]]
        before, known = _parsed(record, old | where | {"arms": arms}, state)
        settings = _extended(before, known, budget, time_limit)
        if settings is None:
            assert known is not None
            notes = [_NOTHING_LEFT] if budget or time_limit else []
            result = sum_up(problem, before, known, known.ended_by or "budget", notes, history)
            return _saved(problem, result, known.best, record)
        if known and (known.ended_by or settings.budget != before.budget):
            state |= {"ended_by": None, "runs_ended_by": None, "combining": {}, "stalled": 0}
        solve = Solve(problem, settings, started, initial, state)
        solve.history, versions = history, record.get("versions") or {}
        if changed := [name for name, now in _versions().items() if versions.get(name) != now]:
            solve.notes.append(f"The solve began with another version of {', '.join(changed)}.")
        with chosen_backend(settings.backend, settings.scheduler, settings.workers) as backend:
            try:
                record.put(settings=settings.essentials(), state=state)
            except OSError as error:
                raise InputError(f"cannot be written to: {error}", record.path) from None
            return _run(problem, solve, backend, record, on_progress)


def recall(folder: Path) -> Result:
    """Return the result of a solve from its record, as far as it came. Nothing is run."""
    with closing(_open(folder)) as record:
        problem, old, state, _, history = _contents(record)
        settings, known = _parsed(record, old | {"arms": None}, state)
    if known is None:
        raise InputError("holds no runs yet; resume it first", folder)
    return sum_up(problem, settings, known, known.ended_by or "interrupt", [], history)


def _open(folder: Path) -> Record:
    if not (folder / RECORD).is_file():
        raise InputError(
            f"is not the folder of a solve: it has no {RECORD}. A batch goes on when run again",
            folder,
        )
    return Record(folder / RECORD)


def _contents(record: Record) -> tuple[Problem, Any, Any, Solution | None, History]:
    """Return the problem, the settings, the state, the initial solution and the runs."""
    stored, settings, state = map(record.get, ("instance", "settings", "state"))
    history = History()
    for run in record.runs():
        history.add(Run(*run))
    if None in (stored, settings) or (state is None and history.arms):
        raise InputError("is damaged: a part of it is missing", record.path)
    initial, content = stored.pop("initial"), zlib.decompress(stored["content"]).decode()
    return reread(Source(**stored | {"content": content})), settings, state, initial, history


def _parsed(record: Record, settings: Any, state: Any) -> tuple[Settings, State | None]:
    try:
        return Settings(**settings), state and State.from_data(state)
    except (TypeError, KeyError):
        raise InputError("is damaged: its state is not of this format", record.path) from None


def can_resume(folder: Path) -> bool:
    """Tell whether the folder's record was begun. A kill can leave it without any table."""
    try:
        Record(folder / RECORD).close()
    except EmptyRecord:
        return False
    return True


def _extended(
    old: Settings, state: State | None, budget: int | None, time_limit: float | None
) -> Settings | None:
    """Return the settings to go on with, or None if nothing is left to do."""
    made, spent, ended_by = (state.made, state.seconds, state.ended_by) if state else (0, 0.0, None)
    if budget is not None and budget < made:
        raise InputError(f"--budget is the total, and must be at least the {made} runs begun")
    if ended_by:
        more_runs = budget is not None and (budget > made or ended_by == "time-limit")
        if ended_by in ("proof", "target") or not (more_runs or time_limit):
            return None
        owed = old.budget if ended_by == "time-limit" else None
        old = replace(old, budget=budget or owed, time_limit=time_limit)
    return replace(
        old,
        budget=budget or old.budget,
        time_limit=old.time_limit if time_limit is None else spent + time_limit,
    )


def _run(
    problem: Problem, solve: Solve, backend: Backend | None, record: Record, on_progress: OnProgress
) -> Result:
    result = solve.run(backend, record, on_progress)
    with on_stop_signal(solve.clock.interrupt):  # a first signal must not cut the saving short
        result = _saved(problem, result, solve.state.best, record)
    return _unless_interrupted(solve, result)


def _saved(problem: Problem, result: Result, best: Solution | None, record: Record) -> Result:
    files = {} if best is None else problem.render(best)
    return save_result(record.path.parent, result, files, record.runs())


def _unless_interrupted(solve: Solve, result: Result) -> Result:
    if solve.lost:
        solve.lost.result = result
        raise solve.lost
    if solve.clock.signal is not None:
        raise Interrupted(result, solve.clock.signal)
    return result


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}

"""Starts or resumes a solve, with its record and its result files."""

import platform
import tomllib
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import msgspec

from portfolio.allocators.experience import Experience
from portfolio.core.arm import Solution
from portfolio.core.errors import InputError
from portfolio.core.plain_data import data_digest
from portfolio.core.problem import InstanceFile, Problem
from portfolio.core.result import History, Interrupted, Progress, Result, RunRecord
from portfolio.core.settings import Arms, Settings
from portfolio.engine.line_up import choose_arms, with_own_solvers
from portfolio.engine.pool import key_of
from portfolio.engine.solve import Solve
from portfolio.engine.state import State
from portfolio.engine.summing_up import sum_up
from portfolio.io.text import Text
from portfolio.problems.family import ReadOptions
from portfolio.problems.own.line_up_file import named_again, stated_arms
from portfolio.problems.own.plugin import Opaque, Plugin, without_secrets
from portfolio.problems.reading import parse_problem
from portfolio.problems.registry import families
from portfolio.storage.files import unwritable
from portfolio.storage.folder import (
    RECORD,
    NewFolderIn,
    claim,
    finished_result,
    save_result,
    solution_path,
)
from portfolio.storage.record import EmptyRecord, Record
from portfolio.workers.backends import Backend, chosen_backend
from portfolio.workers.signals import on_stop_signal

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
    settings = replace(settings, arms=with_own_solvers(problem, settings.arms))
    solve = Solve(problem, settings, started, initial, experience=experience)
    with chosen_backend(settings.backend, settings.scheduler, settings.workers) as backend:
        if out is None:
            return _unless_interrupted(solve, solve.run(backend, None, on_progress))
        folder = claim(out, problem.name, problem.files)
        documents = {
            "instance": {
                "family": problem.family,
                "data": problem.data,
                "read": problem.account,
                "initial": initial,
                "file": None
                if isinstance(problem, Opaque)
                or problem.file is None
                or not any(isinstance(arm, Plugin) and arm.command for arm in settings.arms or ())
                else [problem.file.path.name, problem.file.content],
            },
            "settings": settings.essentials(),
            "versions": _versions(),
            "experience": experience and experience.to_data(),
        }
        try:
            record = Record(folder / RECORD, documents)
        except OSError as error:
            raise unwritable(folder, error) from None
        with closing(record):
            return _run(problem, solve, backend, record, on_progress)


def experience_for(
    problem: Problem, settings: Settings, by_kind: Mapping[str, Experience]
) -> Experience:
    """Return the experience of the problem's kind. Refuse one that knows none of the arms."""
    chosen = with_own_solvers(problem, settings.arms)
    arms = choose_arms(problem, chosen, settings.combine) if chosen else problem.arms()
    if problem.kind not in by_kind:
        known = ", ".join(by_kind)
        raise InputError(f"--experience holds no solve of a {problem.kind}, only of {known}")
    if not by_kind[problem.kind].knows_any(arm.name for arm in arms):
        raise InputError("--experience has learnt nothing of these arms")
    return by_kind[problem.kind]


def resume(
    folder: Path,
    budget: int | None,
    time_limit: float | None,
    where: dict[str, Any],
    on_progress: OnProgress,
    started: float,
    arms: Arms | Sequence[str | Plugin] | None = None,
) -> Result:
    """Finish or extend the solve in a folder.

    ``where`` holds the workers, back end and scheduler, which do not change the result. ``arms``
    must hold any solvers of the user's own that the solve ran: a record never decides what is run.
    """
    given = Settings(budget, time_limit, arms=cast(Any, arms), **where).arms
    with closing(_open(folder)) as record:
        problem, old, state, initial, history = _contents(record)
        before, known = _parsed(record, old | where | {"arms": None}, state)
        if known and known.ended_by == "error":
            known = _for_another_try(known, history)
            state = known and known.to_data()
        settings = _extended(before, known, budget, time_limit)
        if settings is None:
            assert known is not None
            result = sum_up(problem, before, known, known.ended_by or "budget", [], history)
            result = _as_saved(problem, result, known.best, record)
            notes = [_NOTHING_LEFT] if budget or time_limit else []
            return replace(result, notes=(*result.notes, *notes))
        settings = replace(settings, arms=old["arms"] and named_again(old["arms"], given))
        if known and (known.ended_by or settings.budget != before.budget):
            state |= {"ended_by": None, "runs_ended_by": None, "combining": {}, "stalled": 0}
        experience = record.get("experience")
        solve = Solve(
            problem,
            settings,
            started,
            initial,
            state,
            None if experience is None else Experience(experience),
        )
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
        history.add(RunRecord(*run))
    if None in (stored, settings) or (state is None and history.arms):
        raise InputError("is damaged: a part of it is missing", record.path)
    initial = stored["initial"]
    if record.version == 1:
        text = Text(zlib.decompress(stored["content"]).decode(), Path(stored["file_name"]))
        settings["arms"] = _recorded_arms(settings["arms"], text, stored["options"])
        options = {key: x for key, x in stored["options"].items() if x not in (None, False)}
        if "setups" in options:
            options["setups"] = Text(options["setups"][1], Path(options["setups"][0]))
        common = options.pop("format"), options.pop("instance", None)
        ignored = tuple(options.pop("ignore_columns", ()))
        problem = parse_problem(text, ReadOptions(*common, ignored, options))
        if isinstance(problem, Opaque):
            problem = replace(problem, file=None)
        convert = partial(families()[problem.family].solution_from_format_1, problem)
        initial = None if initial is None else convert(initial)
        if state is not None:
            _convert_solutions(state, convert)
    else:
        family = families()[stored["family"]]
        data: Any = msgspec.convert(
            stored["data"], family.data_type, dec_hook=lambda _, array: array
        )
        file = stored["file"] and InstanceFile(Path(stored["file"][0]), stored["file"][1])
        problem = replace(family.problem(data), file=file, account=stored["read"])
    return problem, settings, state, initial, history


def _convert_solutions(state: dict[str, Any], convert: Callable[[Solution], Solution]) -> None:
    """Convert every solution in a stored state, in place."""
    if state["best"] is not None:
        state["best"] = convert(state["best"])
    for member in state["pool"]:
        member["solution"] = convert(member["solution"])
        member["key"] = key_of(member["solution"])
    for run in state["pending"]:
        run["parents"] = [convert(parent) for parent in run["parents"]]
    for _, run in state["finished"]:
        if run["solution"] is not None:
            run["solution"] = convert(run["solution"])


def _recorded_arms(arms: list[Any] | None, text: Text, options: Any) -> list[Any] | None:
    """Return the arms of a record, with a name and a digest for each plug-in.

    The first records held plug-ins in full, or for an own problem, in the text of its file.
    """
    arms = without_secrets(arms)
    if options.get("format") != "custom" or "arms" not in tomllib.loads(text.content):
        return arms
    stated = stated_arms(text)
    solvers = {arm.name: arm.to_data() for arm in stated if isinstance(arm, Plugin)}
    return [solvers.get(arm, arm) if isinstance(arm, str) else arm for arm in arms or solvers]


def _for_another_try(state: State, history: History) -> State | None:
    """Return the state from which to retry a solve whose arms all failed: None to start anew."""
    if sum(arm.failures for arm in state.arms) == state.told:
        history.arms.clear()
        del history.costs[:]
        return None
    for arm in state.arms:
        arm.error = state.refuted.get(arm.name)
        arm.failures_in_a_row = 0
    state.ended_by = None
    return state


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


def _as_saved(problem: Problem, result: Result, best: Solution | None, record: Record) -> Result:
    """Return a finished solve with the notes that it had. Its files stay, if they are there."""
    folder = record.path.parent
    earlier = finished_result(folder) or {}
    saved = None if best is None else solution_path(folder, problem.files[0])
    is_current = all(
        earlier.get(key) == getattr(result, key) for key in ("runs", "cost", "stopped_by")
    )
    if is_current:
        result = replace(result, notes=tuple(earlier.get("notes", ())))
    if is_current and (saved is None or saved.exists()):
        return replace(result, saved=saved, fingerprint=data_digest(problem.data))
    return _saved(problem, result, best, record)


def _saved(problem: Problem, result: Result, best: Solution | None, record: Record) -> Result:
    files = {} if best is None else problem.render(best)
    result = replace(result, fingerprint=data_digest(problem.data))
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

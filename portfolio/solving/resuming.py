"""Goes on with a solve from its record, or shows how far it came."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from portfolio.core.errors import InputError
from portfolio.core.plain_data import data_digest
from portfolio.core.result import History, Result, RunRecord
from portfolio.core.settings import Settings
from portfolio.core.specs import AllocatorSpec
from portfolio.engine.progress import OnProgress
from portfolio.engine.solve import Solve
from portfolio.engine.state import State
from portfolio.engine.summing_up import sum_up
from portfolio.problems.own.definition import OwnDefinition, with_code_again
from portfolio.problems.own.line_up_file import named_again
from portfolio.problems.own.problem import OwnProblem
from portfolio.solving.allocation import Allocation
from portfolio.solving.own_allocator import allocator_again
from portfolio.solving.starting import NO_TIME_FOR, run, save, versions
from portfolio.storage import format_1
from portfolio.storage.folder import RECORD, finished_result, solution_path
from portfolio.storage.record import FORMAT_VERSION, EmptyRecord, Record
from portfolio.storage.saved_solve import SavedSolve, instance_document, load
from portfolio.workers.backends import chosen_backend

_NOTHING_LEFT = "The solve had ended, and there was nothing more to do."


def resume(
    folder: Path,
    budget: int | None,
    time_limit: float | None,
    given: Settings,
    on_progress: OnProgress | None,
    started: float,
    own: OwnDefinition | None = None,
    instance: Any = None,
    allocator: AllocatorSpec | None = None,
) -> Result:
    """Finish the solve in a folder, or extend it: to a total ``budget``, or by more seconds.

    Of the ``given`` settings, only two things count: where the work is done, and the user's own
    solvers, which must be named again because a record never decides what is run. For the same
    reason, a user's own problem needs its definition, and its instance if that was an object,
    and a user's own allocator is needed again.
    """
    is_more_wanted = budget is not None or time_limit is not None
    with closing(_open(folder)) as record:
        try:
            saved = _load(record)
        except format_1.ReadsDifferently as difference:
            if is_more_wanted or not finished_result(folder):
                raise
            return format_1.stored_result(record, difference)
        if saved.state and saved.state.ended_by == "error":
            _forgive_failures(saved)
        settings = _extended(saved.settings, saved.state, budget, time_limit)
        if settings is None:
            result = _finished_again(saved, record)
            notes = (*result.notes, _NOTHING_LEFT) if is_more_wanted else result.notes
            return replace(result, notes=notes)
        settings = replace(
            settings,
            arms=named_again(saved.arms, given.arms) if saved.arms else None,
            allocator=allocator_again(saved.settings.allocator, saved.has_own_allocator, allocator),
            workers=given.workers,
            backend=given.backend,
            scheduler=given.scheduler,
        )
        saved.problem = with_code_again(saved.problem, own, instance)
        _require_same_costs(saved)
        solve = _solve_to_go_on(saved, settings, started)
        with chosen_backend(settings.backend, settings.scheduler, settings.workers) as backend:
            _update(record, saved, settings)
            return run(solve, backend, record, on_progress)


def recall(folder: Path) -> Result:
    """Return the result of a solve from its record, as far as it came. Nothing is run."""
    with closing(_open(folder)) as record:
        return _recalled(record)


def recall_with_runs(folder: Path) -> tuple[Result, dict[str, Any], list[RunRecord]] | None:
    """Return a solve's result, settings and runs, or None if it was cut off before any save."""
    if not can_resume(folder):
        return None
    with closing(_open(folder)) as record:
        if record.get("state") is None:
            return None
        settings = record.get("settings")
        arms = [arm if isinstance(arm, str) else arm["name"] for arm in settings["arms"] or ()]
        return _recalled(record), settings | {"arms": arms or None}, list(record.runs())


def _recalled(record: Record) -> Result:
    try:
        saved = _load(record)
        result = _result_so_far(saved, record.path.parent)
        return replace(result, fingerprint=data_digest(saved.problem.data))
    except format_1.ReadsDifferently as difference:
        return format_1.stored_result(record, difference)


def can_resume(folder: Path) -> bool:
    """Tell whether the folder's record was begun. A kill can leave it without any table."""
    if not (folder / RECORD).is_file():
        return False
    try:
        Record(folder / RECORD).close()
    except EmptyRecord:
        return False
    return True


def _open(folder: Path) -> Record:
    if not (folder / RECORD).is_file():
        raise InputError(
            f"is not the folder of a solve: it has no {RECORD}. A batch goes on when run again",
            folder,
        )
    return Record(folder / RECORD)


def _load(record: Record) -> SavedSolve:
    return format_1.load(record) if record.version == 1 else load(record)


def _result_so_far(saved: SavedSolve, folder: Path) -> Result:
    if saved.state is None:
        raise InputError("holds no runs yet; resume it first", folder)
    reason = saved.state.ended_by or "interrupt"
    return sum_up(saved.problem, saved.settings, saved.state, reason, [], saved.history)


def _finished_again(saved: SavedSolve, record: Record) -> Result:
    """Return a finished solve with the notes that it had. Only missing files are written."""
    assert saved.state is not None
    folder = record.path.parent
    problem = saved.problem
    best = saved.state.incumbent.solution
    result = _result_so_far(saved, folder)
    earlier = finished_result(folder) or {}
    if any(earlier.get(key) != getattr(result, key) for key in ("runs", "cost", "stopped_by")):
        return save(problem, result, best, record)
    notes = [note for note in earlier.get("notes", ()) if not note.startswith(NO_TIME_FOR)]
    result = replace(result, notes=tuple(notes))
    path = None if best is None else solution_path(folder, problem.files[0])
    handouts = [solution_path(folder, name) for name in problem.handouts]
    if path is not None and not all(each.exists() for each in (path, *handouts)):
        return save(problem, result, best, record)
    return replace(result, saved=path, fingerprint=data_digest(problem.data))


def _require_same_costs(saved: SavedSolve) -> None:
    """Refuse to go on if the user's cost function, or its instance, is not what it was."""
    problem = saved.problem
    best = None if saved.state is None else saved.state.incumbent.solution
    if isinstance(problem, OwnProblem) and best is not None and not problem.agrees_with(best):
        raise InputError("the instance or its cost function has changed since the solve began")


def _forgive_failures(saved: SavedSolve) -> None:
    """Let a solve whose arms all failed try again. If no run has worked, it starts anew."""
    state = saved.state
    assert state is not None
    if state.has_only_failed:
        saved.state = None
        saved.history = History()
        return
    for arm in state.arms:
        arm.error = state.incumbent.refuted.get(arm.name)
        arm.failures_in_a_row = 0
    state.ended_by = None


def _extended(
    old: Settings, state: State | None, budget: int | None, time_limit: float | None
) -> Settings | None:
    """Return the settings to go on with, or None if nothing is left to do."""
    state = state or State()
    if budget is not None and budget < state.made:
        raise InputError(f"--budget is the total, and must be at least the {state.made} runs begun")
    total_time = None if time_limit is None else state.seconds + time_limit
    if state.ended_by is None:
        # It was cut off, and keeps each limit that is not given anew.
        return replace(old, budget=budget or old.budget, time_limit=total_time or old.time_limit)
    if state.ended_by in ("proof", "target"):
        return None
    if state.ended_by == "time-limit":
        # It may still owe runs of its budget.
        wants_runs = budget is not None
        budget = budget or old.budget
    else:
        wants_runs = budget is not None and budget > state.made
    if not wants_runs and time_limit is None:
        return None
    return replace(old, budget=budget, time_limit=total_time)


def _solve_to_go_on(saved: SavedSolve, settings: Settings, started: float) -> Solve:
    state = saved.state
    if state is not None:
        if state.ended_by or settings.budget != saved.settings.budget:
            state.reopen()
        if not saved.trusts_bounds:
            state.incumbent.bounds.clear()
    allocation = Allocation(saved.problem, settings, saved.experience)
    solve = Solve(saved.problem, settings, allocation, started, saved.initial, state, saved.history)
    changed = [name for name, now in versions().items() if saved.versions.get(name) != now]
    if changed:
        solve.notes.append(f"The solve began with another version of {', '.join(changed)}.")
    return solve


def _update(record: Record, saved: SavedSolve, settings: Settings) -> None:
    """Store the new settings. A record of an older format is upgraded in the same step."""
    documents: dict[str, Any] = {"settings": settings.essentials(), "state": saved.state}
    if record.version < FORMAT_VERSION:
        documents["instance"] = instance_document(saved.problem, saved.initial, with_file=True)
    try:
        record.put(**documents)
    except OSError as error:
        raise InputError(f"cannot be written to: {error}", record.path) from None

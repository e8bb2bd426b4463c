"""Opens a record of format 1 as if it were of the current one. Nothing is written here.

Format 1 holds the text of the instance, not its data, so the text is read again by today's rules.
Those may make another problem of it. So the stored solutions are recounted, and the instance is
compared with what ``result.json`` says of it. If anything differs, the solve cannot go on.
"""

import math
import tomllib
import zlib
from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from portfolio.core.arm import Solution
from portfolio.core.errors import InputError, InvalidSolution
from portfolio.core.problem import Problem
from portfolio.core.result import ArmResult, Improvement, Result
from portfolio.engine.pool import solution_key
from portfolio.engine.state import State
from portfolio.io.text import Text
from portfolio.problems.family import ReadOptions
from portfolio.problems.own.definition import stated_definition
from portfolio.problems.own.family import instance_name
from portfolio.problems.own.line_up_file import stated_arms
from portfolio.problems.own.plugin import Plugin, without_secrets
from portfolio.problems.own.problem import OwnData, OwnProblem
from portfolio.problems.reading import read_problem
from portfolio.problems.registry import families
from portfolio.storage.files import stored
from portfolio.storage.folder import RESULT
from portfolio.storage.format_1_tables import with_old_columns
from portfolio.storage.record import Record
from portfolio.storage.saved_solve import SavedSolve, history_in, saved_solve

# Where format 1 kept the totals of runs: in the columns of one array, and a cell of another.
_RUNS = 1
_COUNT = 3
_MEAN = 4
_SQUARES = 5
_ORIGIN = 2
#: In place of an arm's number, it marked the slow bound.
_BOUND = -1
_ROUNDING = 1e-9
#: These fields of the state have stayed as they were.
_KEPT = (
    "allocator",
    "best_fresh_cost",
    "launched",
    "dropped",
    "told",
    "stalled",
    "runs_ended_by",
    "combining",
    "ended_by",
    "workers",
    "seconds",
    "busy_seconds",
    "worker_seconds",
)
_Convert = Callable[[Solution | None], Solution | None]


class ReadsDifferently(InputError):
    """Today's rules make another problem of the stored text, or refuse it."""

    def __init__(self, cause: str, record: Record) -> None:
        message = (
            f"was solved by an earlier version, which read the file differently ({cause}). "
            "It cannot go on; solve the file anew"
        )
        super().__init__(message, record.path.parent)


def load(record: Record) -> SavedSolve:
    """Read a record of format 1. Raise ``ReadsDifferently``, or ``InputError`` if it is damaged."""
    with record.reading():
        instance = record.get("instance")
        text = Text(zlib.decompress(instance["content"]).decode(), Path(instance["file_name"]))
        old_state = record.get("state")
        settings = record.get("settings")
        settings["arms"] = _arms(settings["arms"], text, instance["options"])
        options = _read_options(instance["options"])
    result = stored(record.path.with_name(RESULT))
    try:
        problem = _problem(text, options)
        _compare_with_result(problem, result)
        convert = partial(_converted, problem)
        initial = convert(instance["initial"])
        state = old_state and _state(old_state, convert)
    except (InputError, InvalidSolution) as error:
        raise ReadsDifferently(str(error), record) from None
    with record.reading():
        saved = saved_solve(record, problem, settings, initial, state)
    if saved.state is not None and not _recounts(problem, saved.state):
        raise ReadsDifferently("its solutions have other costs now", record)
    return replace(saved, trusts_bounds=isinstance(result, dict))


def stored_result(record: Record, why: ReadsDifferently) -> Result:
    """Return the result saved beside the record, with a note. Without one, raise ``why``."""
    values = stored(record.path.with_name(RESULT))
    if not isinstance(values, dict):
        raise why
    with record.reading():
        history = history_in(record)
        improvements = (record.get("state") or {}).get("improvements", ())
        history.improvements = [Improvement(*each) for each in improvements]
        known = {each.name: values[each.name] for each in fields(Result) if each.name in values}
        saved = values["saved"] and record.path.with_name(Path(values["saved"]).name)
        return replace(
            Result(**known),
            arms=tuple(ArmResult(**arm) for arm in values["arms"]),
            features=tuple(values["features"]),
            notes=(*values["notes"], f"This is the result as it was stored. {why}."),
            saved=saved,
            history=history,
        )


def _read_options(old: dict[str, Any]) -> ReadOptions:
    given = {key: value for key, value in old.items() if value is not None and value is not False}
    if "setups" in given:
        name, content = given["setups"]
        given["setups"] = Text(content, Path(name))
    if given["format"] == "matrix":
        # Legs of -1 or 0 were driven at that cost.
        given["no_road"] = "none"
    return ReadOptions(
        format=given.pop("format"),
        instance=given.pop("instance", None),
        ignore_columns=tuple(given.pop("ignore_columns", ())),
        declared=given,
    )


def _problem(text: Text, options: ReadOptions) -> Problem:
    if options.format != "custom":
        return read_problem(text, with_old_columns(text, options))
    # The file of a user's own problem names code to run, and may hold secrets. Neither is kept.
    definition = stated_definition(text)
    if definition is None:
        raise InputError("it states no problem")
    name = instance_name(text, definition.name)
    return OwnProblem(OwnData(definition.name, name, definition.maximises))


def _arms(arms: list[Any] | None, text: Text, options: dict[str, Any]) -> list[Any] | None:
    """Return the arms with a name and a digest for each plug-in.

    Format 1 held plug-ins in full or, for a user's own problem, in the text of its file.
    """
    arms = without_secrets(arms)
    if options.get("format") != "custom" or "arms" not in tomllib.loads(text.content):
        return arms
    solvers = {arm.name: arm.to_data() for arm in stated_arms(text) if isinstance(arm, Plugin)}
    return [solvers.get(arm, arm) if isinstance(arm, str) else arm for arm in arms or solvers]


def _converted(problem: Problem, solution: Solution | None) -> Solution | None:
    if solution is None:
        return None
    try:
        return families()[problem.family].solution_from_format_1(problem, solution)
    except (IndexError, ValueError):
        raise InvalidSolution("its solutions do not fit the instance now") from None


def _state(old: dict[str, Any], convert: _Convert) -> dict[str, Any]:
    """Return the document of the state, as the current format has it."""
    totals, overall, *_ = old["totals"]
    arms = [_arm(arm, row) for arm, row in zip(old["arms"], totals.tolist(), strict=True)]
    has_costs = any(arm["costs"]["count"] for arm in arms)
    incumbent = {
        "solution": convert(old["best"]),
        "cost": old["cost"],
        "source": old["winner"],
        "improvements": old["improvements"],
        "bounds": {} if old["lower_bound"] is None else {"record": old["lower_bound"]},
    }
    members = [_member(member, convert) for member in old["pool"]]
    finished = {
        str(number): run | {"solution": convert(run["solution"])} for number, run in old["finished"]
    }
    return {key: old[key] for key in _KEPT} | {
        "incumbent": incumbent,
        "pool": {"members": members, "first_distance": old["spread"]},
        "arms": arms,
        "origin": float(overall[_ORIGIN]) if has_costs else None,
        "pending": [_task(task, convert) for task in old["pending"]],
        "finished": finished,
    }


def _arm(old: dict[str, Any], totals: list[float]) -> dict[str, Any]:
    return {key: old[key] for key in ("name", "best", "seconds", "error", "attempts")} | {
        "runs": int(totals[_RUNS]),
        "costs": {"count": int(totals[_COUNT]), "mean": totals[_MEAN], "squares": totals[_SQUARES]},
        "total_span": old["spent"],
        "last_attempt_improved": old["pays"],
    }


def _member(old: dict[str, Any], convert: _Convert) -> dict[str, Any]:
    solution = convert(old["solution"])
    assert solution is not None
    return {"cost": old["cost"], "solution": solution, "key": solution_key(solution)}


def _task(old: dict[str, Any], convert: _Convert) -> dict[str, Any]:
    if old["arm"] == _BOUND:
        return {"type": "bound", "due": old["due"]}
    return old | {"type": "run", "parents": [convert(parent) for parent in old["parents"]]}


def _compare_with_result(problem: Problem, result: Any) -> None:
    """Raise ``InputError`` if the saved result, where there is one, describes another instance."""
    if not isinstance(result, dict):
        return
    description = result.get("description")
    if description != problem.description:
        raise InputError(f"it was a {description}, and is a {problem.description} now")
    then = result.get("features", ())
    now = problem.descriptors()
    if len(then) != len(now) or not all(map(_is_same, then, now)):
        raise InputError("some of its numbers are others now")


def _recounts(problem: Problem, state: State) -> bool:
    """Tell whether the best solution and those of the pool are valid, at their stored costs."""
    best = state.incumbent
    kept = [(member.solution, member.cost) for member in state.pool.members]
    if best.solution is not None and best.cost is not None:
        kept.append((best.solution, best.cost))
    try:
        return all(_is_same(problem.cost(solution), cost) for solution, cost in kept)
    except InvalidSolution:
        return False


def _is_same(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=_ROUNDING)

"""Turns the arguments of the public functions into settings, problems and solutions."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from portfolio.core.arm import Cost, Solution
from portfolio.core.errors import InputError, InvalidSolution, PartialSolution
from portfolio.core.parameters import DEFAULT_ALLOCATOR
from portfolio.core.problem import Problem
from portfolio.core.result import Result, signed
from portfolio.core.settings import Settings
from portfolio.core.specs import Spec
from portfolio.io.tables.sources import is_frame
from portfolio.io.text import Text
from portfolio.problems.family import ReadOptions
from portfolio.problems.own.arguments import Arms, arm_specs, own_definition
from portfolio.problems.own.problem import OwnProblem
from portfolio.problems.read_options import split_off_reading
from portfolio.problems.reading import adjusted_problem, read_problem
from portfolio.problems.solution_text import solution_text
from portfolio.solving.own_allocator import GivenAllocator, allocator_spec


def reading_and_others(
    source: Any, options: Mapping[str, Any]
) -> tuple[ReadOptions, dict[str, Any]]:
    """Return the options of reading, a user's own problem included, and the other options."""
    reading, others = split_off_reading(options)
    sources = source if isinstance(source, list | tuple) else [source]
    line_up = None if any(map(_states_its_problem, sources)) else others.get("arms")
    return replace(reading, own=own_definition(others.pop("problem", None), line_up)), others


def _states_its_problem(source: Any) -> bool:
    """Tell an instance whose problem the ``[problem]`` of another line-up cannot replace."""
    is_line_up = isinstance(source, str | PathLike) and str(source).lower().endswith(".toml")
    return is_line_up or isinstance(source, Problem)


def problem_of(source: Any, reading: Mapping[str, Any], arms: Any = None) -> Problem:
    """Return the problem that the source states, or is."""
    options, others = reading_and_others(source, {**reading, "arms": arms})
    unknown = sorted(others.keys() - {"arms"})
    if unknown:
        raise TypeError(f"there is no option {unknown[0]!r}")
    if not isinstance(source, Problem):
        return read_problem(source, options)
    if options.own is not None:
        raise InputError("--problem does not apply to an instance that has been read")
    return adjusted_problem(source, options)


def solution_of(problem: Problem, given: Any, is_initial: bool = False) -> Solution:
    """Return a solution that is still to be checked. That of an own problem may be any object."""
    if isinstance(problem, OwnProblem) and not isinstance(given, str | PathLike | Text):
        is_result = isinstance(given, Result) and given.solution is not None
        return problem.recounted(given.solution["payload"] if is_result else given)
    if isinstance(given, list | tuple | np.ndarray):
        given = {problem.solution_key: given}
    read = problem.read_initial if is_initial else problem.read_solution
    return read(solution_text(given))


def full_cost(problem: Problem, solution: Solution) -> Cost:
    """Return the cost as users see it. Raise ``InvalidSolution``, also for a partial solution."""
    cost: Cost = signed(problem.cost(solution), problem.sense)
    unserved = problem.unserved(solution)
    if unserved:
        fault = PartialSolution(f"the plan leaves out {problem.unserved_words(solution)}")
        fault.cost = cost
        fault.unserved = unserved
        raise fault
    return cost


def initial_of(problem: Problem, given: Any) -> Solution:
    """Return a solution to start from, checked."""
    try:
        solution = solution_of(problem, given, is_initial=True)
        problem.cost(solution)
    except InvalidSolution as error:
        path = given.path if isinstance(given, Text) else given
        place = path if isinstance(path, str | PathLike) else "--initial"
        raise InputError(f"is no solution to start from: {error}", place) from None
    return solution


def settings_of(
    budget: int | None,
    allocator: GivenAllocator = DEFAULT_ALLOCATOR,
    arms: Arms | None = None,
    **options: Any,
) -> Settings:
    """Return the options of a solve, checked."""
    return with_allocator(Settings(budget, arms=arm_specs(arms), **options), allocator)


def with_allocator(settings: Settings, allocator: GivenAllocator) -> Settings:
    """Return the settings with another allocator. Raise ``InputError`` if a class does not fit."""
    arms = settings.arms or ()
    # One of our names may stand for several arms.
    count = None if any(isinstance(arm, Spec) for arm in arms) else len(arms)
    return replace(settings, allocator=allocator_spec(allocator, settings.planned_runs, count))


def experience_sources(experience: Any) -> list[Path] | None:
    """Return the paths to learn from, of which ``none`` has none, or None if none is given."""
    if not experience:
        return None
    is_off = isinstance(experience, str) and experience.lower() == "none"
    return [] if is_off else paths_of(experience)


def paths_of(files: Any) -> list[Path]:
    """Return a path, or several, as a list."""
    is_one = isinstance(files, str | PathLike) or is_frame(files)
    paths = [files] if is_one else list(files)
    for path in paths:
        if not isinstance(path, str | PathLike):
            raise InputError(f"expected the path of a file or a folder, not {type(path).__name__}")
    return list(map(Path, paths))

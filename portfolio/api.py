"""The Python API. The command is a thin layer over it."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path

from portfolio.engine.result import Progress, Result
from portfolio.engine.settings import Settings
from portfolio.errors import InputError, InvalidSolution
from portfolio.problems.formats import ReadOptions
from portfolio.problems.registry import read_problem
from portfolio.protocols import Cost, Problem, Solution
from portfolio.reports.folder import OutputFolder

File = str | PathLike[str]


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a solve. ``result`` holds the best solution so far."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result


def read(
    path: File,
    *,
    format: str | None = None,
    instance: str | None = None,
    open: bool = False,
    start: str | int | None = None,
    end: str | int | None = None,
) -> Problem:
    """Read an instance, to solve it more than once. Raise ``InputError`` for a bad file."""
    return read_problem(Path(path), format, ReadOptions(open, start, end, instance))


def check(problem: File | Problem, solution: File) -> Cost:
    """Return the cost of the solution in a file. Raise ``InvalidSolution`` if it breaks a rule."""
    problem = read(problem) if isinstance(problem, str | PathLike) else problem
    return problem.cost(problem.read_solution(Path(solution)))


def solve(
    problem: File | Problem,
    budget: int | None = None,
    *,
    time_limit: float | None = None,
    target: float | None = None,
    stall: int | None = None,
    seed: int = 0,
    allocator: str = Settings.allocator,
    arms: str | Sequence[str] | None = None,
    effort: float = 1.0,
    combine: bool = True,
    window: int | None = None,
    workers: int | None = None,
    backend: str | None = None,
    initial: File | None = None,
    format: str | None = None,
    instance: str | None = None,
    open: bool = False,
    start: str | int | None = None,
    end: str | int | None = None,
    out: File | OutputFolder | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    started: float | None = None,
) -> Result:
    """Solve a file, or an instance from ``read``. The options are those of ``portfolio solve``.

    Nothing is written unless ``out`` names a folder. ``on_progress`` is called about ten times a
    second. The time limit counts from ``started``, a ``time.perf_counter`` reading, or from now.
    Raise ``InputError`` before any search if the file or an option is bad.
    """
    started = started or time.perf_counter()
    names = arms.replace(",", " ").split() if isinstance(arms, str) else arms
    settings = Settings(
        budget=budget,
        time_limit=time_limit,
        target=target,
        stall=stall,
        seed=seed,
        allocator=allocator,
        arms=None if names is None else tuple(names),
        effort=effort,
        combine=combine,
        window=window,
        workers=workers,
        backend=backend,
    )
    options = ReadOptions(open, start, end, instance)
    if isinstance(problem, str | PathLike):
        problem = read_problem(Path(problem), format, options)
    else:
        options.allow_only(kind="an instance that has been read; pass it to read()")
    first = None if initial is None else _initial(problem, Path(initial))

    from portfolio.engine.solve import Solve  # numba takes a while, so bad input is refused first

    search = Solve(problem, settings, first, on_progress, started)
    with ExitStack() as stack:
        folder = OutputFolder(Path(out)) if isinstance(out, str | PathLike) else out
        if folder:
            stack.enter_context(folder.claimed(problem.name))
        result = search.run()
        if folder:
            try:
                result = folder.save(
                    result, None if search.best is None else problem.render(search.best)
                )
            except OSError as error:
                note = f"The result could not be saved in {folder.path}: {error.strerror}"
                result = replace(result, notes=(*result.notes, note))
    if result.stopped_by == "interrupt":
        raise Interrupted(result)
    return result


def _initial(problem: Problem, path: Path) -> Solution:
    try:
        solution = problem.read_solution(path)
        problem.cost(solution)
    except InvalidSolution as error:
        raise InputError(f"is no solution to start from: {error}", path) from None
    return solution

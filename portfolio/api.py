"""The Python API. The command is a thin layer over it."""

import re
import time
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from portfolio.core.arm import Cost
from portfolio.core.errors import InputError
from portfolio.core.parameters import DEFAULT_ALLOCATOR
from portfolio.core.problem import Problem
from portfolio.core.result import Progress, Result
from portfolio.core.settings import Settings
from portfolio.core.specs import Spec
from portfolio.io.text import read_text
from portfolio.problems.own.arguments import Arms, arm_specs
from portfolio.problems.own.problem import OwnData, OwnProblem, is_valid_name
from portfolio.problems.read_options import read_options, split_off_reading
from portfolio.problems.reading import parse_initial, read_problem, refuse_other_options
from portfolio.storage.folder import NewFolderIn

if TYPE_CHECKING:
    from portfolio.allocators import Allocator
    from portfolio.core.comparison import Comparison
    from portfolio.experiments.batch.result import BatchResult

File = str | PathLike[str]


def read(path: File, **reading: Any) -> Problem:
    """Read an instance, to solve it more than once. Raise ``InputError`` for a bad file."""
    return read_problem(Path(path), read_options(reading))


def check(problem: File | Problem, solution: File, **reading: Any) -> Cost:
    """Return the cost of the solution in a file. Raise ``InvalidSolution`` if it breaks a rule."""
    problem = read(problem, **reading) if isinstance(problem, str | PathLike) else problem
    return problem.cost(problem.read_solution(read_text(Path(solution))))


def solve(
    problem: File | Problem,
    budget: int | None = None,
    *,
    time_limit: float | None = None,
    target: float | None = None,
    stall: int | None = None,
    seed: int = 0,
    allocator: str = DEFAULT_ALLOCATOR,
    arms: Arms | None = None,
    effort: float = 1.0,
    combine: bool = True,
    window: int | None = None,
    workers: int | None = None,
    backend: str | None = None,
    scheduler: str | None = None,
    initial: File | None = None,
    experience: File | None = None,
    out: File | NewFolderIn | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    started: float | None = None,
    **reading: Any,
) -> Result:
    """Solve a file, or an instance from ``read``. The options are those of ``portfolio solve``.

    Nothing is written unless ``out`` names a folder. ``on_progress`` is called about ten times a
    second. The time limit counts from ``started``, a ``time.perf_counter`` reading, or from now.
    Raise ``InputError`` before any search if the file or an option is bad.
    """
    started = started or time.perf_counter()
    settings = _settings(
        budget=budget,
        time_limit=time_limit,
        target=target,
        stall=stall,
        seed=seed,
        allocator=allocator,
        arms=arms,
        effort=effort,
        combine=combine,
        window=window,
        workers=workers,
        backend=backend,
        scheduler=scheduler,
    )
    options = read_options(reading)
    if isinstance(problem, str | PathLike):
        problem = read_problem(Path(problem), options)
    elif not isinstance(problem, Problem):
        raise InputError(
            "expected a file or a problem; make one with portfolio.points, matrix or job_shop"
        )
    else:
        refuse_other_options(options, (), "an instance that has been read; pass it to read()")
    first = None if initial is None else parse_initial(problem, read_text(Path(initial)))

    from portfolio.solving import allocation, starting
    from portfolio.storage.past_solves import read_experience, require_learner

    learnt = None
    if experience:
        require_learner(settings.allocator)
        learnt = allocation.experience_for(problem, settings, read_experience(_paths(experience)))
    folder = out if out is None or isinstance(out, NewFolderIn) else Path(out)
    return starting.start(problem, settings, first, folder, on_progress, started, learnt)


def optimise(
    solvers: Arms,
    budget: int | None = None,
    *,
    maximise: bool = False,
    name: str = "custom",
    **options: Any,
) -> Result:
    """Share a budget among your own solvers, for any problem. Other options are those of ``solve``.

    A function takes a seed, and returns a cost, a cost and a payload, or None if it found nothing.
    The best run's payload is ``result.solution["payload"]``.
    """
    if not is_valid_name(name):
        raise InputError("the name must be letters, digits, spaces and dashes")
    problem = OwnProblem(OwnData(name, name, maximise), pickles=True)
    return solve(problem, budget, arms=solvers, **options)


def allocator(arms: int, budget: int, name: str = DEFAULT_ALLOCATOR, seed: int = 0) -> "Allocator":
    """Return an allocator to ``ask`` for an arm's number and to ``tell`` its cost."""
    from portfolio.allocators import make_allocator

    if arms < 1 or budget < 1:
        raise InputError("an allocator needs at least one arm, and a budget of one run")
    return make_allocator(name, arms, budget, seed)


def resume(
    folder: File,
    budget: int | None = None,
    *,
    time_limit: float | None = None,
    arms: Arms | None = None,
    workers: int | None = None,
    backend: str | None = None,
    scheduler: str | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    started: float | None = None,
) -> Result:
    """Finish the solve in a folder, or extend it: to a total ``budget``, or by more seconds.

    If the solve ran solvers of your own, ``arms`` must name them again.
    """
    started = started or time.perf_counter()
    from portfolio.solving import resuming

    given = _settings(
        budget,
        time_limit=time_limit,
        arms=arms,
        workers=workers,
        backend=backend,
        scheduler=scheduler,
    )
    return resuming.resume(Path(folder), budget, time_limit, given, on_progress, started)


def batch(
    files: File | Sequence[File],
    budget: int | None = None,
    *,
    seeds: int = 1,
    best_known: File | None = None,
    shard: tuple[int, int] | None = None,
    initial: File | None = None,
    experience: File | None = None,
    out: File | None = None,
    on_progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> "BatchResult":
    """Solve files and folders of them with ``seeds`` seeds each, from ``seed`` on.

    Other options are those of ``solve``. Results go to ``out``, or to a folder under ``runs``
    that is named from the files and options. ``on_progress`` gets the solves done, and in all.
    """
    from portfolio.experiments.batch.batch import Batch

    if shard and not 0 <= shard[0] <= shard[1] > 0:
        raise InputError(f"--shard I/N needs I from 0 to N, not {shard[0]}/{shard[1]}")
    reading, options = split_off_reading(options)
    settings = _settings(budget, **options)
    first, known, folder = (
        None if path is None else Path(path) for path in (initial, best_known, out)
    )
    return Batch(
        _paths(files),
        settings,
        seeds,
        reading,
        first,
        known,
        shard,
        folder,
        _paths(experience or []),
    ).run(on_progress)


def compare(
    sources: File | Sequence[File],
    allocators: str | Sequence[str] | None = None,
    budget: int | None = None,
    *,
    repeats: int | None = None,
    live: bool = False,
    force: bool = False,
    plots: bool = True,
    out: File | None = None,
    on_progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> "Comparison":
    """Compare allocators on instances, folders, recorded runs or synthetic problems.

    Other options are ``seed``, ``arms``, ``effort``, ``window``, ``target``, ``combine`` and those
    that choose workers. Results go to ``out``, or to a folder under ``runs``.
    """
    from portfolio.experiments.compare.compare import DEFAULT_ALLOCATORS, compare_allocators

    if isinstance(allocators, str):
        allocators = re.split(r",(?![^,:]*=)", allocators)
    reading, options = split_off_reading(options)
    return compare_allocators(
        _paths(sources),
        DEFAULT_ALLOCATORS if allocators is None else allocators,
        _settings(budget, **options),
        repeats,
        reading,
        live=live,
        force=force,
        plots=plots,
        out=None if out is None else Path(out),
        on_progress=on_progress or (lambda done, total: None),
    )


def compile(
    *, workers: int | None = None, on_progress: Callable[[int, int], None] | None = None
) -> Path:
    """Compile every kernel ahead of its use, and return the folder of the cache."""
    from portfolio.solving.compiling import compile_all

    return compile_all(Settings(workers=workers).workers, on_progress)


def _settings(
    budget: int | None, allocator: str = DEFAULT_ALLOCATOR, arms: Arms | None = None, **options: Any
) -> Settings:
    return Settings(budget, allocator=Spec.parse(allocator), arms=arm_specs(arms), **options)


def _paths(files: File | Sequence[File]) -> list[Path]:
    return [Path(file) for file in ([files] if isinstance(files, str | PathLike) else files)]

"""The Python API. The command is a thin layer over it."""

import time
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from portfolio.core.arm import Cost
from portfolio.core.errors import InputError, naming_keywords
from portfolio.core.parameters import DEFAULT_ALLOCATOR
from portfolio.core.problem import Problem
from portfolio.core.result import Progress, Result
from portfolio.core.settings import Settings
from portfolio.core.specs import Spec
from portfolio.problems.own.arguments import Arms, own_definition
from portfolio.problems.own.definition import OwnDefinition, own_problem
from portfolio.solving.arguments import (
    experience_sources,
    full_cost,
    initial_of,
    paths_of,
    problem_of,
    reading_and_others,
    settings_of,
    solution_of,
    with_allocator,
)
from portfolio.solving.long_solve import logged_notice
from portfolio.solving.own_allocator import GivenAllocator, allocator_spec
from portfolio.storage.folder import NewFolderIn

if TYPE_CHECKING:
    import pandas

    from portfolio.allocators import Allocator
    from portfolio.core.comparison import Comparison
    from portfolio.experiments.batch.result import BatchResult
    from portfolio.experiments.loading import Loaded

File = str | PathLike[str]
#: The tables of one problem: a file or a data frame, or a list or a dictionary of those.
Tables = Union[File, "pandas.DataFrame", Sequence[Any], Mapping[str, Any]]
#: A solution's file, a result, or a data frame with its rows.
GivenSolution = Union[File, Result, Sequence[Any], Mapping[str, Any], "pandas.DataFrame"]


@naming_keywords()
def read(source: Tables, *, problem: OwnDefinition | File | None = None, **reading: Any) -> Problem:
    """Read an instance, to solve it more than once.

    Args:
        source: A file or a data frame, or a list or a dictionary of those, which together state
            one problem. The keys of a dictionary name its tables, as the names of sheets do.
        problem: A problem of your own, whose instance this is: what ``own_problem`` returns, or a
            line-up's file with a ``[problem]`` table.
        reading: The command's options for reading, such as ``format``, ``instance``, ``start``,
            ``ignore_columns=["Note"]`` or ``column={"duration": "Hours"}``.

    Raises:
        InputError: A file or an option is bad.
    """
    return problem_of(source, {**reading, "problem": problem})


@naming_keywords()
def check(source: Tables | Problem, solution: GivenSolution, **reading: Any) -> Cost:
    """Check a solution from any solver, and return its cost.

    Args:
        source: The instance, as for ``solve``.
        solution: Its file, a ``Result``, a list of stops or of rows, or a data frame of its rows.
        reading: As for ``read``.

    Raises:
        InvalidSolution: It breaks a rule of the problem.
        PartialSolution: It keeps every rule, but leaves stops out. This kind of
            ``InvalidSolution`` holds the ``cost``, and how many are ``unserved``.
    """
    problem = problem_of(source, reading)
    return full_cost(problem, solution_of(problem, solution))


@naming_keywords()
def solve(
    source: Tables | Problem,
    budget: int | None = None,
    *,
    time_limit: float | None = None,
    target: float | None = None,
    stall: int | None = None,
    seed: int = 0,
    allocator: GivenAllocator = DEFAULT_ALLOCATOR,
    arms: Arms | None = None,
    effort: float = 1.0,
    combine: bool = True,
    window: int | None = None,
    workers: int | None = None,
    backend: str | None = None,
    scheduler: str | None = None,
    initial: GivenSolution | None = None,
    experience: File | None = None,
    out: File | NewFolderIn | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    started: float | None = None,
    **reading: Any,
) -> Result:
    """Find the best solution that the budget or the time allows.

    Args:
        source: What ``read`` takes or returns, or a problem from a builder such as ``points``.
        budget: The number of runs. It is 500 if nothing else limits the solve.
        time_limit: In seconds. Compiling does not count.
        target: Stop at this cost, or any better one. A plan that leaves stops out reaches it
            only if it is proved that no plan serves more.
        stall: End the runs after so many in a row without a better cost.
        seed: The same seed and budget give the same result, on any workers.
        allocator: ``NAME[:key=value...]``, from ``portfolio list allocators``. Or a class of your
            own with ``ask`` and ``tell``, or ``FILE.py:Class``.
        arms: Names, a line-up's file, or your own solvers. By default the problem chooses.
        effort: Scales the work of each run.
        combine: If false, only runs that start afresh are made.
        window: How many runs may be under way at once. It changes the result.
        workers: How many runs are made at once. By default, one per core.
        backend: ``threading``, ``loky`` or ``dask``. By default, as the arms need.
        scheduler: The address of a dask scheduler.
        initial: A solution to improve: its file, a ``Result``, or a data frame with its rows.
        experience: A folder of earlier solves or a CSV of recorded runs, for the allocator to
            learn from. By default it has the shipped experience of the built-in arms, which
            ``"none"`` turns off.
        out: The folder for the record and the result. Without it, nothing is written.
        on_progress: Is called with a ``Progress`` about ten times a second. Without it, a
            long solve says once how long it will take, as a warning of the logger ``portfolio``.
        started: The ``time.perf_counter`` reading from which the time limit counts.
        reading: As for ``read``, ``problem`` included.

    Raises:
        InputError: A file or an option is bad. No search has begun.
        Interrupted: A signal ended the solve. Its ``result`` holds the best so far.
        WorkersLost: The cluster went away. Its ``result`` holds the best so far.
    """
    started = started or time.perf_counter()
    settings = settings_of(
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
    problem = problem_of(source, reading, arms)
    first = None if initial is None else initial_of(problem, initial)

    from portfolio.solving import allocation, starting

    learnt = allocation.experience_for(problem, settings, experience_sources(experience))
    folder = out if out is None or isinstance(out, NewFolderIn) else Path(out)
    on_progress = on_progress or logged_notice()
    return starting.start(problem, settings, first, folder, on_progress, started, learnt)


@naming_keywords()
def optimise(
    solvers: Arms,
    budget: int | None = None,
    *,
    instance: Any = None,
    cost: Callable[..., Any] | None = None,
    features: Callable[[Any], Any] | None = None,
    maximise: bool = False,
    name: str = "custom",
    **options: Any,
) -> Result:
    """Share a budget among your own solvers, for any problem.

    Args:
        solvers: Functions, commands, or what ``arm`` returns: in a list, or by name. A function
            takes the instance, if there is one, and a seed. It returns a cost; a cost and a
            solution; those and a bound; or None if it found nothing.
        budget: The number of runs.
        instance: Any object. Each run gets its own copy.
        cost: As for ``own_problem``.
        features: As for ``own_problem``.
        maximise: Whether higher costs are better.
        name: What results call the problem.
        options: As for ``solve``.

    Returns:
        A result whose ``solution["payload"]`` is the best run's payload.
    """
    definition = own_problem(cost=cost, features=features, maximise=maximise, name=name)
    return solve(definition.of_object(instance), budget, arms=solvers, **options)


@naming_keywords()
def allocator(
    arms: int, budget: int, name: GivenAllocator = DEFAULT_ALLOCATOR, seed: int = 0
) -> "Allocator":
    """Return an allocator for your own loop: ``ask`` it for an arm, and ``tell`` it the cost.

    Args:
        arms: How many arms there are. They are numbered from 0.
        budget: How many runs you will make.
        name: As ``allocator`` of ``solve``.
        seed: The same seed and costs give the same decisions.
    """
    from portfolio.allocators import make_allocator

    if arms < 1 or budget < 1:
        raise InputError("an allocator needs at least one arm, and a budget of one run")
    spec = allocator_spec(name, budget, arms)
    if isinstance(spec, Spec):
        return make_allocator(spec, arms, budget, seed)
    instance: Allocator = spec.make(arms, budget, seed)
    return instance


@naming_keywords()
def resume(
    folder: File,
    budget: int | None = None,
    *,
    time_limit: float | None = None,
    arms: Arms | None = None,
    problem: OwnDefinition | File | None = None,
    instance: Any = None,
    cost: Callable[..., Any] | None = None,
    allocator: GivenAllocator | None = None,
    workers: int | None = None,
    backend: str | None = None,
    scheduler: str | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    started: float | None = None,
) -> Result:
    """Finish the solve in a folder, or extend it.

    Args:
        folder: Where the solve was saved.
        budget: The total number of runs, earlier ones included.
        time_limit: The seconds to add.
        arms: The solvers of your own that the solve ran, if any. A record never runs code.
        problem: Your own problem, if it had a ``read`` or a ``cost`` function.
        instance: The object that ``optimise`` was given, if any. A file is in the record.
        cost: The cost function that ``optimise`` was given, if any.
        allocator: The class of your own that chose the solve's runs, if any.
        workers: As for ``solve``. It need not be what the solve began with.
        backend: As for ``solve``. It need not be what the solve began with.
        scheduler: As for ``solve``.
        on_progress: As for ``solve``.
        started: The ``time.perf_counter`` reading from which the added seconds count.
    """
    started = started or time.perf_counter()
    from portfolio.solving import resuming

    own = own_definition(problem, arms)
    if own is None and cost is not None:
        own = own_problem(cost=cost)
    if arms is None and own is not None and own.line_up is not None:
        arms = own.line_up.path
    given = settings_of(
        budget,
        time_limit=time_limit,
        arms=arms,
        workers=workers,
        backend=backend,
        scheduler=scheduler,
    )
    again = None if allocator is None else with_allocator(given, allocator).allocator
    on_progress = on_progress or logged_notice()
    return resuming.resume(
        Path(folder), budget, time_limit, given, on_progress, started, own, instance, again
    )


@naming_keywords()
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
    """Solve many files. Called again, it does only what is missing.

    Args:
        files: Files and folders. Each file is an instance.
        budget: The number of runs of each solve.
        seeds: How many solves of each file to make, with seeds from ``seed`` on.
        best_known: A CSV of costs to report gaps to.
        shard: ``(i, n)`` does only part i of n, for one task of a cluster's job array.
            Parts count from 0 or from 1: part n is part 0.
        initial: The file of a solution to improve.
        experience: As for ``solve``.
        out: The folder for results. By default it is under ``runs``, named from the arguments.
        on_progress: Is called with the number of solves done, and the number in all.
        options: As for ``solve``.
    """
    from portfolio.experiments.batch.batch import Batch

    if shard:
        part, parts = shard
        if parts < 1 or not 0 <= part <= parts:
            raise InputError(f"--shard I/N needs I from 0 to N, not {part}/{parts}")
    reading, options = reading_and_others(files, options)
    settings = settings_of(budget, **options)
    return Batch(
        paths_of(files),
        settings,
        seeds,
        reading,
        initial=None if initial is None else Path(initial),
        best_known=None if best_known is None else Path(best_known),
        shard=shard,
        out=None if out is None else Path(out),
        experience=experience_sources(experience),
    ).run(on_progress)


@naming_keywords()
def compare(
    sources: File | Sequence[File],
    allocators: GivenAllocator | Sequence[GivenAllocator] | None = None,
    budget: int | None = None,
    *,
    time_limit: float | None = None,
    rivals: Mapping[str, Mapping[str, Any]] | None = None,
    repeats: int | None = None,
    live: bool = False,
    arm_table: bool | None = None,
    force: bool = False,
    plots: bool = True,
    experience: File | None = None,
    out: File | None = None,
    on_progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> "Comparison":
    """Compare allocators or any other settings on a set of instances, and find the best arms.

    Args:
        sources: Instance files, folders, CSV files of recorded runs, or synthetic problems.
        allocators: Names or classes. By default, and without ``rivals``, ours and some baselines.
        budget: The number of runs that each gets.
        time_limit: The seconds that each solve gets. It makes the comparison live.
        rivals: By name, the options that each sets for itself, as in ``{"quick": {"effort":
            0.2}, "usual": {}}``: ``allocator``, ``arms``, ``effort``, ``combine``, ``window``
            or ``experience``. They make the comparison live.
        repeats: How often each is tried on each instance.
        live: Whether to make real solves, in place of replaying recorded runs.
        arm_table: Whether to try each arm alone too. By default yes, unless there are ``rivals``.
        force: Whether to accept a recording of under four times the budget.
        plots: Whether to draw the figures.
        experience: As for ``solve``. Each instance is left out of its own experience.
        out: The folder for results. By default it is under ``runs``, named from the arguments.
        on_progress: Is called with the number of steps done, and the number in all.
        options: ``seed``, ``arms``, ``effort``, ``window``, ``target``, ``combine``, those that
            choose workers and those of reading, as for ``solve``.
    """
    from portfolio.experiments.compare import compare as comparing

    reading, options = reading_and_others(sources, options)
    return comparing.compare(
        paths_of(sources),
        allocators,
        rivals,
        settings_of(budget, time_limit=time_limit, **options),
        repeats,
        reading,
        live=live,
        arm_table=arm_table,
        force=force,
        plots=plots,
        experience=experience_sources(experience),
        out=None if out is None else Path(out),
        on_progress=on_progress or (lambda done, total: None),
    )


@naming_keywords()
def compile(
    *, workers: int | None = None, on_progress: Callable[[int, int], None] | None = None
) -> Path:
    """Compile every kernel ahead of its use, and return the folder of the cache.

    Args:
        workers: How many processes compile. By default, one per core.
        on_progress: Is called with the number of steps done, and the number in all.
    """
    from portfolio.solving.compiling import compile_all

    return compile_all(Settings(workers=workers).workers, on_progress)


def load(folder: File) -> "Loaded":
    """Return the runs, the progress and the settings of saved solves, ready for pandas.

    Args:
        folder: That of a solve, a batch or a live comparison. All solves below it are read.
    """
    from portfolio.experiments import loading

    return loading.load(Path(folder))

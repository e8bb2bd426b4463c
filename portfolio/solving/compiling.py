"""Compiles kernels ahead of their use, by running each once on a small instance.

``second_compiler`` runs this module as a program, with a kind of problem and an allocator's name.
"""

import sys
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from portfolio.allocators import NAMES, make_allocator
from portfolio.allocators.parameter_search.search import ParameterSearch
from portfolio.core.arm import RunContext
from portfolio.core.errors import InputError
from portfolio.core.plan import PlanRequest
from portfolio.core.spaces import Space, between
from portfolio.kernels.cache import cache_folder, save_errors
from portfolio.kernels.jit import ints
from portfolio.problems.generating import generated_problem
from portfolio.problems.registry import generators
from portfolio.storage.files import make_folder
from portfolio.workers.mapping import default_backend, map_unordered

#: The stops, jobs or activities of the instances that are generated.
_SIZE = 40
#: Planning settles an instance of this size by kernels that larger ones do not use.
_SMALL_SIZE = 12


def compile_all(workers: int | None, on_progress: Callable[[int, int], None] | None) -> Path:
    """Compile every kernel into the cache, and return the cache's folder.

    Args:
        workers: How many processes compile. By default, one for each core.
        on_progress: Called with the number of finished tasks and the number of all.
    """
    try:
        folder = cache_folder()
    except RuntimeError:
        raise InputError("there is no home folder for the cache; set NUMBA_CACHE_DIR") from None
    make_folder(folder, "set NUMBA_CACHE_DIR to another")

    tasks = [partial(_save_error_of, task) for task in _all_tasks()]
    save_error = None
    with closing(map_unordered(default_backend(workers), enumerate(tasks))) as finished:
        for done, (_, future) in enumerate(finished, 1):
            save_error = future.result() or save_error
            if on_progress:
                on_progress(done, len(tasks))
    if save_error:
        raise InputError(f"cannot be written to ({save_error})", folder)
    return folder


def _all_tasks() -> list[Callable[[], None]]:
    """Return a task for each kind of problem and for each allocator."""
    problems = [partial(compile_problem, kind) for kind in generators()]
    allocators = [partial(compile_allocator, name) for name in NAMES]
    # Neighbours in the list, such as tsp and atsp, share their kernels. Were they to run at the
    # same time, one would only wait for the other.
    return [*problems[::2], *allocators, compile_parameter_search, *problems[1::2]]


def _save_error_of(task: Callable[[], None]) -> str | None:
    """Run a task, and return why a kernel could not be saved, if one could not."""
    save_errors.clear()
    task()
    return next(iter(save_errors), None)


def compile_parameter_search() -> None:
    """Compile the kernels by which the values of parameters are chosen."""
    search = ParameterSearch(Space({"share": between(0.0, 1.0)}))
    for run in range(10):
        position = search.ask(run, 0.0)
        search.tell(position, position[0])


def compile_allocator(name: str, replay: bool = True) -> None:
    """Compile an allocator's kernels. Only comparisons need the one that replays recorded runs."""
    allocator = make_allocator(name, 2, 4)
    allocator.tell(allocator.ask(), 1.0)
    if replay:
        allocator.replay(np.ones((2, 4)), 0)


def compile_problem(kind: str) -> None:
    """Compile the kernels for a kind of problem.

    A solve begins with its first arms and combines later. We go the other way, so that as a
    second compiler we do not wait for the kernels that the solve is compiling itself.
    """
    problem = generated_problem(kind, _SIZE, 0)
    plan = problem.plan(PlanRequest(effort=0.01))
    first = plan.fallback().solution
    if plan.combiner and first is not None:
        plan.combiner([first, first], {}).step(lambda call: call(), 0.0)
    for arm in reversed(problem.arms()):
        if arm.uses_kernels and problem.admits(arm):
            arm.run(plan.model, RunContext(0, plan.effort, ints(1)))
    if first is not None:
        problem.polished(first)
    generated_problem(kind, _SMALL_SIZE, 0).plan(PlanRequest(effort=0.01))


if __name__ == "__main__":
    problem_kind, allocator_name = sys.argv[1:]
    if allocator_name:  # a user's class has no kernels
        compile_allocator(allocator_name, replay=False)
    compile_problem(problem_kind)

"""Compiles kernels ahead of their use, by running each once on a small instance.

As a program, it takes a kind of problem and an allocator, and helps a solve that has to compile.
"""

import sys
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from portfolio.allocators import NAMES, make_allocator
from portfolio.allocators.tally import add_result, new_tally
from portfolio.core.arm import RunContext
from portfolio.core.errors import InputError
from portfolio.core.plan import PlanRequest
from portfolio.io.text import Text
from portfolio.kernels.cache import cache_folder, save_errors
from portfolio.kernels.jit import ints
from portfolio.problems.family import ReadOptions
from portfolio.problems.generating import generate_text
from portfolio.problems.reading import parse_problem
from portfolio.problems.registry import generators
from portfolio.storage.files import make_folder
from portfolio.workers.mapping import default_backend, map_unordered

_SIZE = 40


def compile_all(workers: int | None, on_progress: Callable[[int, int], None] | None) -> Path:
    """Return the folder that holds the result."""
    try:
        make_folder(cache_folder(), "set NUMBA_CACHE_DIR to another")
    except RuntimeError:
        raise InputError("there is no home folder for the cache; set NUMBA_CACHE_DIR") from None
    tasks = [partial(compile_problem, kind) for kind in generators()]
    # Kinds of one family share their kernels, and would wait for one another side by side.
    tasks = [*tasks[::2], *(partial(compile_allocator, name) for name in NAMES), *tasks[1::2]]
    unsaved = None
    with closing(
        map_unordered(default_backend(workers), enumerate(partial(_saving, task) for task in tasks))
    ) as finished:
        for done, (_, future) in enumerate(finished, 1):
            unsaved = future.result() or unsaved
            if on_progress:
                on_progress(done, len(tasks))
    if unsaved:
        raise InputError(f"cannot be written to ({unsaved})", cache_folder())
    return cache_folder()


def _saving(task: Callable[[], None]) -> str | None:
    """Compile, and return why a kernel could not be saved, if one could not."""
    save_errors.clear()
    task()
    return next(iter(save_errors), None)


def compile_allocator(name: str, replay: bool = True) -> None:
    allocator = make_allocator(name, 2, 4)
    allocator.tell(allocator.ask(), 1.0)
    add_result(new_tally(1), 0, 1.0)
    if replay:
        allocator.replay(np.ones((2, 4)), 0)


def compile_problem(kind: str) -> None:
    """Go from the last stage to the first, since a solve that we help goes the other way."""
    problem = parse_problem(Text(generate_text(kind, _SIZE, 0), Path(kind)), ReadOptions())
    plan = problem.plan(PlanRequest(effort=0.01))
    first = plan.fallback().solution
    if plan.combiner and first is not None:
        plan.combiner([first, first], {}).step(lambda call: call(), 0.0)
    for arm in reversed(problem.arms()):
        if arm.uses_kernels and problem.admits(arm):
            arm.run(plan.model, RunContext(0, plan.effort, ints(1)))
    if first is not None:
        problem.polished(first)


if __name__ == "__main__":
    compile_allocator(sys.argv[2], replay=False)
    compile_problem(sys.argv[1])

"""Puts a second core to work when a solve has to compile.

Numba compiles on one thread at a time, so the help comes from a process. It compiles the kernels
that the solve needs last, and the solve then finds them in the cache.

Gain, on a first solve of 20 runs from an empty cache: the solve's own process takes 13.6 s instead
of 22.7 s for a tour of 1,000 stops, and 6.0 s instead of 8.6 s for a job shop of 20 jobs. These are
CPU times. The solve also waited up to 1.4 s for the other process, and needs a free core to gain.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from portfolio.core.problem import Problem
from portfolio.kernels.compiling_events import watch_compiling
from portfolio.problems.registry import families


@contextmanager
def second_compiler(problem: Problem[Any], allocator: str) -> Iterator[None]:
    """Start the process once this one begins to compile, and end it when the context is left.

    Args:
        problem: What is being solved. No process starts for a user's own problem.
        allocator: The name of the solve's allocator, whose kernels are compiled too.
    """
    compiler = _Compiler(problem, allocator)
    try:
        with watch_compiling(on_begin=compiler.start, on_end=lambda: None):
            yield
    finally:
        compiler.stop()


class _Compiler:
    """A process that runs ``portfolio.solving.compiling``, at most once."""

    def __init__(self, problem: Problem[Any], allocator: str) -> None:
        self._problem = problem
        self._allocator = allocator
        self._may_start = True
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        if not self._may_start:
            return
        self._may_start = False
        if not _can_generate(self._problem):
            return
        # -P keeps files in the working folder from being imported in place of libraries.
        program = [sys.executable, "-P", "-m", "portfolio.solving.compiling"]
        with suppress(OSError):  # the solve then compiles everything itself
            self._process = subprocess.Popen(
                [*program, self._problem.generator, self._allocator],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )

    def stop(self) -> None:
        self._may_start = False
        if self._process is not None:
            self._process.kill()
            self._process.wait()


def _can_generate(problem: Problem[Any]) -> bool:
    """Tell whether the process can make an instance of this kind, which it needs to compile."""
    family = families().get(problem.family)
    return family is not None and problem.generator in family.generators

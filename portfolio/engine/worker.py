"""One run, as a worker sees it: run the arm, check its solution, and never raise."""

import math
import pickle
import platform
import threading
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import cloudpickle
import msgspec
import numpy as np

from portfolio.core.arm import (
    ArmOutput,
    Cost,
    Halt,
    OnProblem,
    RunContext,
    Runner,
    Shortfall,
    Solution,
)
from portfolio.core.errors import InputError, InvalidSolution, one_line
from portfolio.core.problem import Problem
from portfolio.workers.executors import cancellation_check

_WATCH_SECONDS = 0.1


class CheckedRun(msgspec.Struct, frozen=True):
    """A finished run. ``cost`` is the checker's count, not the arm's."""

    seconds: float
    solution: Solution | None = None
    cost: Cost | None = None
    lower_bound: Cost | None = None
    error: str | None = None
    tie_break: int | None = None
    tie_bound: int | None = None
    shortfall: Shortfall | None = None
    cause: str | None = None
    unserved: int = 0
    least_unserved: int = 0


def checked(problem: Problem, output: ArmOutput, started: float | None = None) -> CheckedRun:
    """Check and recount an output. Raise ``InvalidSolution``. Its time counts from ``started``."""
    cost = None if output.solution is None else problem.cost(output.solution)
    tie_break = None if output.solution is None else problem.tie_break(output.solution)
    shortfall = None if output.near_miss is None else problem.shortfall(output.near_miss)
    unserved = 0 if output.solution is None else problem.unserved(output.solution)
    bound = output.lower_bound
    least_unserved = output.least_unserved
    if problem.may_be_partial and bound == math.inf:
        # No solution leaves out so little, but one that leaves out more is still a solution.
        bound = None
        least_unserved += 1
    seconds = 0.0 if started is None else time.perf_counter() - started
    return CheckedRun(
        seconds,
        output.solution,
        cost,
        bound,
        tie_break=tie_break,
        tie_bound=output.tie_bound,
        shortfall=shortfall,
        cause=output.cause,
        unserved=unserved,
        least_unserved=least_unserved,
    )


def run_here(
    problem: Problem, model: Any, runner: Runner, context: RunContext
) -> CheckedRun | None:
    """Return the checked run, or None if the solve was over before it began."""
    if context.halt[0]:
        return None
    started = time.perf_counter()
    try:
        if isinstance(runner, OnProblem):
            solver = runner.load()
            started = time.perf_counter()
            return checked(problem, solver(problem, context), started)
        return checked(problem, runner(model, context), started)
    except InvalidSolution as error:
        reason = f"it returned an invalid solution: {error}"
    except (Exception, SystemExit) as error:
        reason = one_line(error)
    return CheckedRun(time.perf_counter() - started, error=reason)


class ModelPayload:
    """A problem, its model and its runners, sent to each worker process once."""

    def __init__(self, problem: Problem, model: Any, runners: Mapping[str, Runner]) -> None:
        self.key = uuid.uuid4().hex
        # Each run unpickles its runner anew, so what a function changes is gone by the next.
        pickled = {name: _pickled(name, runner) for name, runner in runners.items()}
        self.contents = _pickled("the instance", (problem, model, pickled))


def _pickled(name: str, item: object) -> bytes:
    try:
        return cloudpickle.dumps(item)
    except Exception as error:
        raise InputError(
            f'{name} cannot be sent to a worker process ({error}); pass backend="threading"'
        ) from None


class PayloadNeeded(Exception):
    """This worker has not seen the model yet."""


#: In a worker process: the latest payload, by its key.
_unpacked: dict[str, tuple[Problem, Any, dict[str, bytes]]] = {}


class Deadline(msgspec.Struct, frozen=True):
    """When a solve ends. Another host's clock may be off, so there only the time left counts."""

    left: float
    at: float = msgspec.field(default_factory=time.time)
    host: str = msgspec.field(default_factory=platform.node)

    def seconds_left(self) -> float:
        return self.left - (time.time() - self.at if self.host == platform.node() else 0.0)


def run_elsewhere(
    key: str, contents: bytes | None, runner: str, context: RunContext, deadline: Deadline
) -> CheckedRun | None:
    """Run the named runner in a worker process, which cannot see the solve's halt flag."""
    unpacked = _unpacked.get(key)
    if unpacked is None:
        if contents is None:
            raise PayloadNeeded
        _unpacked.clear()
        unpacked = pickle.loads(contents)
        _unpacked[key] = unpacked
    problem, model, runners = unpacked
    # Arrays may arrive read-only, which to numba is another type.
    parents = tuple(np.array(parent) for parent in context.parents)
    with _halt_flag(deadline) as halt:
        context = replace(context, halt=halt, parents=parents)
        return run_here(problem, model, pickle.loads(runners[runner]), context)


@contextmanager
def _halt_flag(deadline: Deadline) -> Iterator[Halt]:
    """Yield a flag that is raised at the deadline, or when the solve has given up on this run."""
    ends_at = time.monotonic() + deadline.seconds_left()
    is_cancelled = cancellation_check()
    halt = np.array([ends_at <= time.monotonic()], np.int64)
    finished = threading.Event()

    def watch() -> None:
        while not finished.wait(min(_WATCH_SECONDS, ends_at - time.monotonic())):
            if time.monotonic() >= ends_at or (is_cancelled and is_cancelled()):
                halt[0] = 1
                return

    if is_cancelled or ends_at < math.inf:
        threading.Thread(target=watch, daemon=True).start()
    try:
        yield halt
    finally:
        finished.set()

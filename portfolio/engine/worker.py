"""One run, as a worker sees it: run the arm, check its solution, and never raise."""

import math
import pickle
import platform
import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from portfolio.errors import InvalidSolution
from portfolio.protocols import Cost, Job, OnProblem, Outcome, Problem, Solution

Runner = Callable[[Any, Job], Outcome]


@dataclass(frozen=True)
class Report:
    """A finished run. ``cost`` is the checker's count, not the arm's."""

    seconds: float
    solution: Solution | None = None
    cost: Cost | None = None
    lower_bound: Cost | None = None
    error: str | None = None


def checked(problem: Problem, outcome: Outcome, started: float) -> Report:
    cost = None if outcome.solution is None else problem.cost(outcome.solution)
    return Report(time.perf_counter() - started, outcome.solution, cost, outcome.lower_bound)


def run_here(problem: Problem, model: Any, runner: Runner, job: Job) -> Report | None:
    """Return the run's report, or None if the solve was over before it began."""
    if job.halt[0]:
        return None
    started = time.perf_counter()
    try:
        if isinstance(runner, OnProblem):
            runner, model, started = runner.load(), problem, time.perf_counter()
        return checked(problem, runner(model, job), started)
    except InvalidSolution as error:
        reason = f"it returned an invalid solution: {error}"
    except (Exception, SystemExit) as error:
        reason = f"{type(error).__name__}: {error}".splitlines()[0]
    return Report(time.perf_counter() - started, error=reason)


class Parcel:
    """A problem and its model, sent to each worker process once."""

    def __init__(self, problem: Problem, model: Any) -> None:
        self.key = uuid.uuid4().hex
        self.contents = pickle.dumps((problem, model))


class ParcelNeeded(Exception):
    """This worker has not seen the model yet."""


_unpacked: dict[str, tuple[Problem, Any]] = {}


@dataclass(frozen=True)
class Deadline:
    """When a solve ends. Another host's clock may be off, so there only the time left counts."""

    left: float
    at: float = field(default_factory=time.time)
    host: str = field(default_factory=platform.node)

    def seconds_left(self) -> float:
        return self.left - (time.time() - self.at if self.host == platform.node() else 0.0)


def run_elsewhere(
    key: str, contents: bytes | None, runner: Runner, job: Job, deadline: Deadline
) -> Report | None:
    """Run in another process, where only the deadline can raise the halt flag."""
    unpacked = _unpacked.get(key)
    if unpacked is None:
        if contents is None:
            raise ParcelNeeded
        _unpacked.clear()
        unpacked = _unpacked[key] = pickle.loads(contents)
    # Arrays may arrive read-only, which to numba is another type.
    left, parents = deadline.seconds_left(), tuple(np.array(parent) for parent in job.parents)
    job = replace(job, halt=np.array([left <= 0], np.int64), parents=parents)
    problem, model = unpacked
    if left == math.inf:
        return run_here(problem, model, runner, job)
    timer = threading.Timer(left, job.halt.fill, (1,))
    timer.start()
    try:
        return run_here(problem, model, runner, job)
    finally:
        timer.cancel()

"""Runs CP-SAT the way every problem needs it: repeatable, on one thread, and quick to halt."""

import atexit
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from portfolio.core.arm import Arm, ArmOutput, Role, RunContext
from portfolio.kernels.jit import Ints


@dataclass(frozen=True)
class CpSatResult:
    values: Ints | None  #: of every variable, by index, if a solution was found
    bound: float  #: on the objective; infinite if there is no solution, 0 if it has not begun


def cp_sat_arm(
    name: str,
    summary: str,
    run: Callable[[Any, RunContext], ArmOutput],
    role: Role = "fresh",
    *,
    suits: Callable[[Any], bool] = lambda problem: True,
) -> Arm:
    summary, parents = f"OR-Tools CP-SAT {summary}", int(role == "seeded")
    return Arm(name, summary, run, role, parents, group="ortools", suits=suits, uses_kernels=False)


def whole_model_arms(run: Callable[..., ArmOutput], suits: Callable[[Any], bool]) -> list[Arm]:
    """``run`` first takes how much better than its hint a solution must be, and the branching."""
    arm, restarts = partial(cp_sat_arm, suits=suits), "PORTFOLIO_WITH_QUICK_RESTART_SEARCH"
    return [
        arm("cp-sat-restarts", "with quick restarts", partial(run, 0, restarts)),
        arm("cp-sat-random", "with randomised search", partial(run, 0, "RANDOMIZED_SEARCH")),
        arm("cp-sat", "for bounds and proofs", partial(run, 1, "AUTOMATIC_SEARCH"), "exact"),
    ]


#: Set for each call into OR-Tools that is under way, once it has returned.
_calls: set[threading.Event] = set()
_exiting = threading.Event()


@contextmanager
def _call() -> Iterator[threading.Event]:
    done = threading.Event()
    _calls.add(done)
    try:
        if _exiting.is_set():
            raise RuntimeError("Python is exiting")
        yield done
    finally:
        _calls.discard(done)
        done.set()


@atexit.register
def _wait_for_calls() -> None:
    """A thread that comes back from OR-Tools while Python shuts down aborts the process."""
    _exiting.set()
    for done in list(_calls):
        done.wait(10)


def new_model() -> Any:
    with _call():
        # Imported late: it takes half a second, and most solves never need it.
        from ortools.sat.python import cp_model

    return cp_model.CpModel()


def minimise(model: Any, context: RunContext, work: float, **parameters: Any) -> CpSatResult:
    """Search for ``work`` units of CP-SAT's deterministic time, each a few seconds."""
    from ortools.sat.python import cp_model

    solver = cp_model.CpSolver()
    parameters |= {
        "num_workers": 1,
        "max_deterministic_time": work,
        "random_seed": context.seed % 2**31,
        # By default it swallows Ctrl-C, or aborts the process when it runs in a thread.
        "catch_sigint_signal": False,
    }
    for key, value in parameters.items():
        named = isinstance(value, str)
        setattr(solver.parameters, key, getattr(cp_model, value) if named else value)

    def stop_when_halted() -> None:
        # A request that comes before the search has begun is lost, so keep asking.
        while not done.wait(0.02):
            if context.halt[0] or _exiting.is_set():
                solver.stop_search()

    with _call() as done:
        threading.Thread(target=stop_when_halted, daemon=True).start()
        status = solver.solve(model)
    if status == cp_model.MODEL_INVALID:
        raise ValueError(f"CP-SAT refused the model: {model.validate()}")
    if status == cp_model.INFEASIBLE:
        return CpSatResult(None, math.inf)
    if status == cp_model.UNKNOWN:
        return CpSatResult(None, solver.best_objective_bound)
    values = np.array(list(solver.response_proto.solution), np.int64)
    return CpSatResult(values, solver.best_objective_bound)

"""Runs CP-SAT the way every problem needs it: repeatable, on one thread, and quick to halt."""

import atexit
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import msgspec
import numpy as np

from portfolio.core.arm import Arm, ArmOutput, Role, RunContext
from portfolio.kernels.jit import Ints


class CpSatResult(msgspec.Struct, frozen=True):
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
    """Return an arm that runs CP-SAT. A seeded one starts from one member of the pool."""
    return Arm(
        name,
        f"OR-Tools CP-SAT {summary}",
        run,
        role,
        parents=1 if role == "seeded" else 0,
        group="ortools",
        suits=suits,
        uses_kernels=False,
    )


def whole_model_arms(run: Callable[..., ArmOutput], suits: Callable[[Any], bool]) -> list[Arm]:
    """Return the arms that run CP-SAT on a whole instance, as ``run(gain, branching, ...)``.

    ``gain`` is how much better than its hint a solution must be, and ``branching`` names CP-SAT's
    strategy. The model and the run's context follow.
    """
    restarts = partial(run, 0, "PORTFOLIO_WITH_QUICK_RESTART_SEARCH")
    randomised = partial(run, 0, "RANDOMIZED_SEARCH")
    proving = partial(run, 1, "AUTOMATIC_SEARCH")
    return [
        cp_sat_arm("cp-sat-restarts", "with quick restarts", restarts, suits=suits),
        cp_sat_arm("cp-sat-random", "with randomised search", randomised, suits=suits),
        cp_sat_arm("cp-sat", "for bounds and proofs", proving, "exact", suits=suits),
    ]


#: Set for each call into OR-Tools that is under way, once it has returned.
_calls: set[threading.Event] = set()
_exiting = threading.Event()


@contextmanager
def _call() -> Iterator[threading.Event]:
    """Mark a call into OR-Tools as under way. The event is set when it has returned."""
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
    """Stop all calls, and wait: one that returns while Python shuts down aborts the process."""
    _exiting.set()
    for done in list(_calls):
        done.wait(10)


def new_model() -> Any:
    """Return an empty ``CpModel``."""
    with _call():
        # Imported late: it takes half a second, and most solves never need it.
        from ortools.sat.python import cp_model

    return cp_model.CpModel()


def minimise(model: Any, context: RunContext, work: float, **parameters: Any) -> CpSatResult:
    """Search for ``work`` units of CP-SAT's deterministic time, each a few seconds.

    ``parameters`` are CP-SAT's own. A string is the name of a constant in ``cp_model``.
    """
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
        setting = getattr(cp_model, value) if isinstance(value, str) else value
        setattr(solver.parameters, key, setting)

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

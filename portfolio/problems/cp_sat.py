"""Runs CP-SAT the way every problem needs it: repeatable, on one thread, and quick to halt."""

import math
import threading
from dataclasses import dataclass
from typing import Any

import numpy as np

from portfolio.jit import Ints
from portfolio.protocols import Job


@dataclass(frozen=True)
class Answer:
    values: Ints | None  #: of every variable, by index, if a solution was found
    bound: float  #: on the objective; infinite if there is no solution, 0 if it has not begun


def new_model() -> Any:
    # Imported late: it takes half a second, and most solves never need it.
    from ortools.sat.python import cp_model

    return cp_model.CpModel()


def minimise(model: Any, job: Job, work: float, **parameters: Any) -> Answer:
    """Search for ``work`` units of CP-SAT's deterministic time, each a few seconds."""
    from ortools.sat.python import cp_model

    solver = cp_model.CpSolver()
    parameters |= {
        "num_workers": 1,
        "max_deterministic_time": work,
        "random_seed": job.seed % 2**31,
        # By default it swallows Ctrl-C, or aborts the process when it runs in a thread.
        "catch_sigint_signal": False,
    }
    for key, value in parameters.items():
        named = isinstance(value, str)
        setattr(solver.parameters, key, getattr(cp_model, value) if named else value)
    done = threading.Event()

    def stop_when_halted() -> None:
        # A request that comes before the search has begun is lost, so keep asking.
        while not done.wait(0.02):
            if job.halt[0]:
                solver.stop_search()

    threading.Thread(target=stop_when_halted, daemon=True).start()
    try:
        status = solver.solve(model)
    finally:
        done.set()
    if status == cp_model.MODEL_INVALID:
        raise ValueError(f"CP-SAT refused the model: {model.validate()}")
    if status == cp_model.INFEASIBLE:
        return Answer(None, math.inf)
    if status == cp_model.UNKNOWN:
        return Answer(None, solver.best_objective_bound)
    values = np.array(list(solver.response_proto.solution), np.int64)
    return Answer(values, solver.best_objective_bound)

"""Fits the search for a flow shop to its size, and to the runs or the time allowed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from portfolio.core.arm import Arm, ArmOutput, Halt
from portfolio.core.plan import ExactSchedule, Plan, PlanRequest
from portfolio.kernels.jit import Ints
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.flow_shop.insertion import textbook_neh
from portfolio.problems.scheduling.flow_shop.model import FlowShopModel, build_model
from portfolio.problems.scheduling.pacing import paced_plan

_DEFAULT_ARMS = (
    "iterated-greedy",
    "beam",
    "continue",
    "relink",
    "beam-below",
    "wide-beam",
    "annealing",
    "re-annealing",
    "slow-annealing",
)
#: Up to so many jobs, CP-SAT proves what beams cannot, as where some jobs are long on all machines.
_PROVABLE = 15


def plan(data: SchedulingData, admitted: Sequence[Arm], request: PlanRequest) -> Plan:
    """Plan the search. By default, iterated greedy, annealing and beams share a small pool."""
    model = build_model(data)
    known = {"bound": ArmOutput(lower_bound=data.in_units(model.bound))}
    if request.arms is None:
        known["construction"] = ArmOutput(model.timed(_best_textbook_order(model, request.halt)))
    defaults = (*_DEFAULT_ARMS, "cp-sat") if data.num_jobs <= _PROVABLE else _DEFAULT_ARMS
    paced, runs = paced_plan(model, model.run_length, admitted, defaults, request)
    return replace(
        paced,
        pool_size=4,
        distance=model.distance,
        radius=0.3,
        exact={
            "wide-beam": ExactSchedule(first=0, span=max(runs // 32, 2), share=1.0),
            "slow-annealing": ExactSchedule(first=0, span=max(runs // 16, 2), share=0.4),
            "cp-sat": ExactSchedule(first=runs // 20, span=max(runs // 3, 32), share=0.8),
        },
        known=known,
        fallback=lambda: ArmOutput(model.timed(np.arange(data.num_jobs))),
    )


def _best_textbook_order(model: FlowShopModel, halt: Halt) -> Ints:
    """Return the best of the orders by FIFO, SPT, LPT, Palmer's slope and NEH."""
    jobs, machines = model.times.shape
    lengths = model.times.sum(axis=1)
    slope = model.times @ np.linspace(1.0, -1.0, machines)
    orders = [np.argsort(key, kind="stable") for key in (np.arange(jobs), lengths, -lengths, slope)]
    best = min(orders, key=model.makespan)
    if model.makespan(best) <= model.bound:
        return best
    return min(best, textbook_neh(model, halt), key=model.makespan)

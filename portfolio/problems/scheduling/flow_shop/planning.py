"""Fits the search for a flow shop to its size, and to the runs or the time allowed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from portfolio.core.arm import Arm, ArmOutput
from portfolio.core.plan import ExactSchedule, Plan, PlanRequest
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.flow_shop.model import build_model
from portfolio.problems.scheduling.pacing import paced_plan

#: CP-SAT is left out: an exhaustive beam proves far more in the same time.
_DEFAULT_ARMS = ("iterated-greedy", "beam", "continue", "relink", "beam-below", "wide-beam")


def plan(data: SchedulingData, admitted: Sequence[Arm], request: PlanRequest) -> Plan:
    """Plan the search. By default, iterated greedy and beams work on a small pool."""
    model = build_model(data)
    paced, runs = paced_plan(model, model.run_length, admitted, _DEFAULT_ARMS, request)
    return replace(
        paced,
        pool_size=4,
        distance=model.distance,
        radius=0.3,
        exact={"wide-beam": ExactSchedule(first=0, span=max(runs // 32, 2), share=1.0)},
        known={"bound": ArmOutput(lower_bound=data.in_units(model.bound))},
        fallback=lambda: ArmOutput(model.timed(np.arange(data.num_jobs))),
    )

"""Fits the search for a flow shop to its size, and to the runs or the time allowed."""

from collections.abc import Sequence

import numpy as np

from portfolio.problems.pacing import SECONDS_PER_WORK, SECONDS_TO_WRITE, line_up, pace
from portfolio.problems.shop.flow_shop.model import build_model
from portfolio.problems.shop.instance import ShopInstance
from portfolio.problems.shop.work import standard_work
from portfolio.protocols import Arm, ExactSchedule, Outcome, Plan, Request

_DEFAULT_ARMS = ("iterated-greedy", "beam", "continue", "relink", "beam-below", "wide-beam")


def plan(instance: ShopInstance, suited: Sequence[Arm], request: Request) -> Plan:
    """CP-SAT is left out by default: a complete beam proves far more in the same time."""
    model = build_model(instance)
    effort, runs = pace(standard_work(instance), request)
    return Plan(
        model,
        line_up(suited, _DEFAULT_ARMS, request),
        effort=effort,
        compiles=True,
        run_seconds=standard_work(instance, effort) * SECONDS_PER_WORK,
        pool_size=4,
        distance=model.distance,
        radius=0.3,
        exact={"wide-beam": ExactSchedule(0, max(runs // 32, 2), 1.0)},
        known={"bound": Outcome(None, instance.in_units(model.bound))},
        wrap_up_seconds=SECONDS_TO_WRITE * instance.operations,
        fallback=lambda: Outcome(model.timed(np.arange(instance.jobs))),
    )

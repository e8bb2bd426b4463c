"""Fits the search for weighted tardiness to the runs or the time allowed."""

from collections.abc import Sequence

from portfolio.problems.pacing import SECONDS_PER_WORK, SECONDS_TO_WRITE, line_up, pace
from portfolio.problems.tardiness.arms import by_due_date
from portfolio.problems.tardiness.instance import TardinessInstance
from portfolio.problems.tardiness.model import build_model
from portfolio.problems.ticks import in_units
from portfolio.protocols import Arm, Outcome, Plan, Request


def plan(instance: TardinessInstance, suited: Sequence[Arm], request: Request) -> Plan:
    model = build_model(instance)
    effort, runs = pace(model.work(), request)
    return Plan(
        model,
        line_up(suited, ["wspt", "edd", "covert", "rm", "iterated", "crossover"], request),
        effort=effort,
        compiles=True,
        run_seconds=model.work(effort) * SECONDS_PER_WORK,
        pool_size=min(20, 2 + runs // 20),
        distance=model.distance,
        radius=0.4,
        known={"bound": Outcome(None, in_units(model.bound, instance.ticks * instance.parts))},
        wrap_up_seconds=SECONDS_TO_WRITE * instance.size,
        fallback=lambda: Outcome(model.timed(by_due_date(model))),
    )

"""Fits the search for a project to its kind, and to the runs or the time allowed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from portfolio.core.arm import Arm, ArmOutput
from portfolio.core.plan import ExactSchedule, Plan, PlanRequest
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.project.arms import first_schedule
from portfolio.problems.scheduling.project.model import build_model
from portfolio.problems.scheduling.project.network import Cycle
from portfolio.problems.scheduling.project.structures import Clash
from portfolio.problems.search.pacing import paced_plan

_LONGEST_CYCLE_SHOWN = 12


def plan(data: SchedulingData, suited: Sequence[Arm], request: PlanRequest) -> Plan:
    """Local search is left out: it repeats its member's cost, and so takes runs from crossover."""
    resources = data.resources
    excess = (resources.demand > resources.capacity) & (data.duration > 0)[:, None]
    if excess.any():
        activity, resource = np.argwhere(excess)[0]
        needed = resources.in_units(resources.demand[activity, resource], resource)
        capacity = resources.in_units(resources.capacity[resource], resource)
        return Plan.infeasible(
            f"There is no schedule: {data.label(activity)} needs {needed} of "
            f"{resources.names[resource]}, whose capacity is {capacity}."
        )
    try:
        model = build_model(data)
    except Cycle as cycle:
        names = [str(data.job_names[activity]) for activity in cycle.activities]
        if len(names) > _LONGEST_CYCLE_SHOWN:
            names[_LONGEST_CYCLE_SHOWN - 2 : -1] = ["..."]
        return Plan.infeasible(
            f"There is no schedule: the activities {' -> '.join(names)} form a cycle."
        )
    except Clash as clash:
        return Plan.infeasible(
            "There is no schedule: the resources do not let activities {} and {} overlap, "
            "and the lags leave no room to keep them apart.".format(*clash.args)
        )
    names = ["lst", "mst", "mts", "lpf", "rsm", "annealing", "crossover", "cp-sat"]
    paced, runs = paced_plan(model, model.work(), data.num_tasks, suited, names, request, brevity=3)
    return replace(
        paced,
        pool_size=min(16, 2 + runs // 20),
        distance=model.distance,
        radius=0.7,
        exact={
            "cp-sat": ExactSchedule(
                runs // 30, max(32, runs // 30), 0.25 if model.project.tied else 0.1
            )
        },
        known={"bound": ArmOutput(None, data.in_units(data.release + model.bound))},
        fallback=lambda: ArmOutput(first_schedule(model)),
    )

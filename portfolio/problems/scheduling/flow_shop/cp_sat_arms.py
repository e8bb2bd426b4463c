"""The arms that run CP-SAT on a flow shop."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from portfolio.core.arm import Arm, ArmOutput, RunContext
from portfolio.core.problem import Problem
from portfolio.kernels.jit import Ints
from portfolio.problems.scheduling.building import Draft, build
from portfolio.problems.scheduling.cp_sat.runs import Search, improve
from portfolio.problems.scheduling.cp_sat.variables import Limits
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.flow_shop.model import FlowShopModel
from portfolio.problems.scheduling.schedule import Schedule
from portfolio.problems.search.cp_sat import cp_sat_arm, whole_model_arms

StartingOrder = Callable[[FlowShopModel, RunContext], Ints]

#: The model has a constraint for every pair of jobs on every machine.
_MAX_PAIRS = 30_000
#: How many jobs one run of the window may reorder.
_FREED = 8


def cp_sat_arms(starting_order: StartingOrder) -> list[Arm]:
    """Return the arms, which improve on the order of jobs that ``starting_order`` gives."""
    window = partial(_run_window, starting_order)
    return [
        cp_sat_arm("cp-sat-window", "on a stretch of the order", window, "seeded"),
        *whole_model_arms(partial(_run_whole, starting_order), _suits),
    ]


def _suits(problem: Problem[SchedulingData]) -> bool:
    return problem.data.num_jobs * problem.data.num_tasks / 2 <= _MAX_PAIRS


def _run_whole(
    starting_order: StartingOrder,
    gain: int,
    branching: str,
    model: FlowShopModel,
    context: RunContext,
) -> ArmOutput:
    order = starting_order(model, context)
    everything = slice(0, len(order))
    order, bound = _reordered(model, order, everything, context, gain, search_branching=branching)
    return ArmOutput(model.timed(order), model.data.in_units(math.ceil(bound)))


def _run_window(
    starting_order: StartingOrder, model: FlowShopModel, context: RunContext
) -> ArmOutput:
    order = starting_order(model, context)
    first = int(np.random.default_rng(context.seed).integers(max(len(order) - _FREED, 0) + 1))
    stretch = slice(first, min(first + _FREED, len(order)))
    order, _ = _reordered(model, order, stretch, context, gain=0)
    return ArmOutput(model.timed(order))


def _reordered(
    model: FlowShopModel,
    order: Ints,
    stretch: slice,
    context: RunContext,
    gain: int,
    **parameters: Any,
) -> tuple[Ints, float]:
    """Return the order with a stretch of it improved, and a bound on all such orders.

    The stretch is searched as a shop of its own, so the size of the whole does not matter. Its jobs
    are numbered in their present order, with which CP-SAT proves more.
    """
    jobs = order[stretch]
    times = model.times[jobs]
    shop = _shop_of(times)
    starts = model.ends(order)[stretch] - times
    search = Search(
        shop,
        _limits(model, order, stretch),
        work=model.run_length.work(context.effort),
        hint=Schedule.from_starts(shop, starts.ravel()).to_solution(),
        parameters={"cp_model_probing_level": 0},
    )
    solution, bound = improve(search, context, gain, **parameters)
    assert solution is not None  # at worst, it is the hint
    improved = order.copy()
    improved[stretch] = jobs[replace(model, data=shop, times=times).encode(solution)]
    return improved, max(bound, model.bound)


def _shop_of(times: Ints) -> SchedulingData:
    """Return the flow shop with a row of these times per job."""
    jobs, machines = times.shape
    draft = Draft(
        "stretch",
        range(jobs),
        times,
        first_task=machines * np.arange(jobs + 1),
        machine=np.tile(np.arange(machines), jobs),
        machine_names=range(machines),
        one_job_order=True,
    )
    return build(draft)


def _limits(model: FlowShopModel, order: Ints, stretch: slice) -> Limits:
    """Return how long the jobs before a stretch, and those after it, need each machine."""
    jobs = stretch.stop - stretch.start
    head = _machines_free(model, order[: stretch.start])
    backward = replace(model, times=model.times[:, ::-1])
    tail = _machines_free(backward, order[stretch.stop :][::-1])[::-1]
    return Limits(np.tile(head, jobs), np.tile(tail, jobs), model.makespan(order), model.bound)


def _machines_free(model: FlowShopModel, order: Ints) -> Ints:
    """Return when each machine has done these jobs."""
    return model.ends(order)[-1] if len(order) else np.zeros_like(model.times[0])

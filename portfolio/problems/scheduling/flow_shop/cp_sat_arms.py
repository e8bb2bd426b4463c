"""The arms that run CP-SAT on a flow shop."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from portfolio.core.arm import Arm, ArmOutput, RunContext
from portfolio.core.problem import Problem
from portfolio.kernels.jit import Ints
from portfolio.problems.scheduling.bounds import heads_and_tails
from portfolio.problems.scheduling.building import Draft, build
from portfolio.problems.scheduling.cp_sat import Limits
from portfolio.problems.scheduling.cp_sat_runs import Search, improve, run_whole
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.flow_shop.model import FlowShopModel
from portfolio.problems.scheduling.schedule import Schedule
from portfolio.problems.search.cp_sat import cp_sat_arm, whole_model_arms

StartingOrder = Callable[[FlowShopModel, RunContext], Ints]

#: The model has a constraint for every pair of jobs on every machine.
_MAX_PAIRS = 30_000
#: How many jobs one run of the window may reorder.
_FREED = 8
_PARAMETERS = {"cp_model_probing_level": 0}


def cp_sat_arms(starting_order: StartingOrder) -> list[Arm]:
    """Return the arms, which improve on the order of jobs that ``starting_order`` gives."""
    window = partial(_run_window, starting_order)
    return [
        cp_sat_arm("cp-sat-window", "on a stretch of the order", window, "seeded"),
        *whole_model_arms(partial(run_whole, partial(_whole, starting_order)), _suits),
    ]


def _suits(problem: Problem[SchedulingData]) -> bool:
    return problem.data.num_jobs * problem.data.num_tasks / 2 <= _MAX_PAIRS


def _whole(starting_order: StartingOrder, model: FlowShopModel, context: RunContext) -> Search:
    order = starting_order(model, context)
    head, _, tail = heads_and_tails(model.data)
    return Search(
        model.data,
        Limits(head, tail, model.makespan(order), model.bound),
        work=model.run_length.work(context.effort),
        hint=model.timed(order),
        tidy=lambda solution: model.timed(model.encode(solution)),
        parameters=_PARAMETERS,
    )


def _run_window(
    starting_order: StartingOrder, model: FlowShopModel, context: RunContext
) -> ArmOutput:
    """Reorder a stretch of jobs, as a small shop of their own. So any size of shop will do."""
    order = starting_order(model, context).copy()
    first = int(np.random.default_rng(context.seed).integers(max(len(order) - _FREED, 0) + 1))
    stretch = slice(first, min(first + _FREED, len(order)))
    times = model.times[order[stretch]]
    shop = _shop_of(times)
    starts = model.ends(order)[stretch] - times
    search = Search(
        shop,
        _limits(model, order, stretch),
        work=model.run_length.work(context.effort),
        hint=Schedule.from_starts(shop, starts.ravel()).to_solution(),
        parameters=_PARAMETERS,
    )
    solution, _ = improve(search, context)
    assert solution is not None  # at worst, it is the hint
    order[stretch] = order[stretch][replace(model, data=shop, times=times).encode(solution)]
    return ArmOutput(model.timed(order))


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

"""The arms for job shops and flexible job shops."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from portfolio.core.arm import Arm, ArmOutput, RunContext, Solution
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import HUGE
from portfolio.problems.scheduling import features
from portfolio.problems.scheduling.job_shop.cp_sat_arms import cp_sat_arms
from portfolio.problems.scheduling.job_shop.dispatch import (
    LEAST_WORK_DONE,
    MOST_WORK_LEFT,
    SHORTEST_FIRST,
    dispatch,
    rule_values,
)
from portfolio.problems.scheduling.job_shop.graph import timed
from portfolio.problems.scheduling.job_shop.model import JobShopModel, Sequencing
from portfolio.problems.scheduling.job_shop.tabu import tabu_search
from portfolio.problems.scheduling.work import standard_work

Start = Callable[[JobShopModel, RunContext, np.random.Generator], Sequencing]

_TENURE = 6


def first_schedule(model: JobShopModel, seed: int) -> Solution:
    return timed(model, dispatch(model, rule_values(model, MOST_WORK_LEFT, 10.0), seed)[0])


def _sampling(rule: int, model: JobShopModel, context: RunContext, *, degree: float) -> ArmOutput:
    weights, left = rule_values(model, rule, degree), standard_work(model.data, context.effort)
    rng, shortest = np.random.default_rng(context.seed), HUGE
    while True:
        sequencing, makespan, work = dispatch(model, weights, int(rng.integers(2**63)))
        if makespan < shortest:
            best, shortest = sequencing, makespan
        left -= work
        if left < work or context.halt[0]:
            return ArmOutput(timed(model, best))


def _tabu(
    start: Start, model: JobShopModel, context: RunContext, *, tenure: int = _TENURE
) -> ArmOutput:
    sequencing = start(model, context, np.random.default_rng(context.seed))
    work = standard_work(model.data, context.effort)
    return ArmOutput(
        timed(model, tabu_search(model, sequencing, work, context.seed, context.halt, tenure))
    )


def _annealing(model: JobShopModel, context: RunContext) -> ArmOutput:
    sequencing = _dispatched(model, context, np.random.default_rng(context.seed))
    # Weighing a move takes longer here than in tabu search, since none can be skipped.
    work, heat = (
        standard_work(model.data, 0.6 * context.effort),
        0.7 * model.shop.duration.mean(),
    )
    return ArmOutput(
        timed(model, tabu_search(model, sequencing, work, context.seed, context.halt, 0, heat))
    )


def _dispatched(model: JobShopModel, context: RunContext, rng: np.random.Generator) -> Sequencing:
    return dispatch(model, rule_values(model, MOST_WORK_LEFT, 3.0), context.seed)[0]


def _member(model: JobShopModel, context: RunContext, rng: np.random.Generator) -> Sequencing:
    return model.encode(context.parents[0]) if context.parents else _dispatched(model, context, rng)


def _perturbed(model: JobShopModel, context: RunContext, rng: np.random.Generator) -> Sequencing:
    """Move two jobs, each as a whole, earlier or later among the others."""
    if not context.parents:
        return _dispatched(model, context, rng)
    data, shifts = model.data, np.zeros(model.data.num_jobs)
    shifts[rng.integers(data.num_jobs, size=2)] = rng.normal(0, 0.1 * data.num_tasks, 2)
    priorities = model.ranks(context.parents[0]) + shifts[data.job_of]
    return model.sequencing(priorities, context.parents[0][: data.num_tasks])


def _relinked(model: JobShopModel, context: RunContext, rng: np.random.Generator) -> Sequencing:
    """Place each job between its places in two members, mostly close to one of them."""
    if len(context.parents) < 2:
        return _perturbed(model, context, rng)
    (a, b), data = context.parents, model.data
    count, share = data.num_tasks, rng.beta(0.2, 0.2, data.num_jobs)[data.job_of]
    options = np.where(rng.random(count) < share, b[:count], a[:count])
    return model.sequencing((1 - share) * model.ranks(a) + share * model.ranks(b), options)


def _tabu_arm(name: str, origin: str, start: Start, parents: int) -> Arm:
    role: Any = "seeded" if parents else "fresh"
    parameters = {"tenure": Parameter(_TENURE, 0, 1000, whole=True)}
    return Arm(
        name,
        f"tabu search from {origin}",
        partial(_tabu, start),
        role,
        parents,
        parameters=parameters,
    )


def _rule_arm(name: str, rule: int, degree: float) -> Arm:
    run, parameters = partial(_sampling, rule, degree=degree), {"degree": Parameter(degree, 0, 100)}
    return Arm(name, "value-biased sampling of that dispatch rule", run, parameters=parameters)


_HONOURS = (
    features.MACHINES,
    features.SEVERAL_MACHINES,
    features.ROUTES,
    features.ALTERNATIVES,
    features.MAKESPAN_OBJECTIVE,
)
_ARMS = (
    _tabu_arm("tabu", "a dispatched schedule", _dispatched, 0),
    Arm("annealing", "annealing from a dispatched schedule", _annealing),
    _rule_arm("most-work-left", MOST_WORK_LEFT, 10.0),
    _rule_arm("shortest-first", SHORTEST_FIRST, 2.0),
    _rule_arm("least-work-done", LEAST_WORK_DONE, 4.0),
    _tabu_arm("relink", "between two members", _relinked, 2),
    _tabu_arm("perturb", "a member with two jobs shifted", _perturbed, 1),
    _tabu_arm("continue", "a member", _member, 1),
    *cp_sat_arms(first_schedule),
)
ARMS = features.honouring(_HONOURS, _ARMS)

"""The arms for job shops and flexible job shops."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from portfolio.core.arm import Arm, ArmOutput, RunContext, Solution
from portfolio.core.parameters import Parameter
from portfolio.problems.scheduling import features
from portfolio.problems.scheduling.job_shop.cp_sat_arms import cp_sat_arms
from portfolio.problems.scheduling.job_shop.graph import timed
from portfolio.problems.scheduling.job_shop.model import JobShopModel, Sequencing
from portfolio.problems.scheduling.job_shop.sampling import (
    LEAST_WORK_DONE,
    MOST_WORK_LEFT,
    SHORTEST_FIRST,
    dispatch,
    rule_weights,
)
from portfolio.problems.scheduling.job_shop.tabu import tabu_search
from portfolio.problems.search.arms import from_member, rule_arm, search_arm
from portfolio.problems.search.sampling import Sample, best_sample

Start = Callable[[JobShopModel, RunContext], Sequencing]

_TENURE = Parameter(6, 0, 1000, whole=True)
#: The bias of dispatching: strong for a schedule that must do as it is, weak for varied starts.
_STRONG_DEGREE = 10.0
_START_DEGREE = 3.0
#: Annealing's first temperature, as a share of the mean duration.
_HEAT = 0.7
#: Annealing gets this share of the work, since it can skip no move and so takes longer over each.
_ANNEALING_SHARE = 0.6
#: Perturbing shifts so many jobs, with this share of all operations as the standard deviation.
_SHIFTED_JOBS = 2
_SHIFT = 0.1
#: Both parameters of the beta distribution for relinking. Below 1, it favours its ends.
_RELINK_SHAPE = 0.2


def first_schedule(model: JobShopModel, seed: int) -> Solution:
    """Return a fair schedule that takes no search."""
    weights = rule_weights(model, MOST_WORK_LEFT, _STRONG_DEGREE)
    return timed(model, dispatch(model, weights, seed).sequencing)


def _dispatched(model: JobShopModel, context: RunContext) -> Sequencing:
    weights = rule_weights(model, MOST_WORK_LEFT, _START_DEGREE)
    return dispatch(model, weights, context.seed).sequencing


def _perturbed(model: JobShopModel, context: RunContext) -> Sequencing:
    """Move a few jobs of a member, each as a whole, earlier or later among the others."""
    data = model.data
    member = context.parents[0]
    rng = np.random.default_rng(context.seed)
    amounts = rng.normal(0, _SHIFT * data.num_tasks, _SHIFTED_JOBS)
    shifts = np.zeros(data.num_jobs)
    shifts[rng.integers(data.num_jobs, size=_SHIFTED_JOBS)] = amounts
    return model.sequencing(model.ranks(member) + shifts[data.job_of], model.options(member))


def _relinked(model: JobShopModel, context: RunContext) -> Sequencing:
    """Place each job between its places in two members, mostly close to one of them."""
    data = model.data
    first, second = context.parents
    rng = np.random.default_rng(context.seed)
    share = rng.beta(_RELINK_SHAPE, _RELINK_SHAPE, data.num_jobs)[data.job_of]
    priorities = (1 - share) * model.ranks(first) + share * model.ranks(second)
    takes_second = rng.random(data.num_tasks) < share
    options = np.where(takes_second, model.options(second), model.options(first))
    return model.sequencing(priorities, options)


def _tabu(start: Start, model: JobShopModel, context: RunContext, *, tenure: int) -> ArmOutput:
    work = model.run_length.work(context.effort)
    best = tabu_search(model, start(model, context), work, context.seed, context.halt, tenure)
    return ArmOutput(timed(model, best))


def _annealing(model: JobShopModel, context: RunContext) -> ArmOutput:
    start = _dispatched(model, context)
    work = model.run_length.work(_ANNEALING_SHARE * context.effort)
    heat = _HEAT * model.shop.duration.mean()
    best = tabu_search(model, start, work, context.seed, context.halt, tenure=0, heat=heat)
    return ArmOutput(timed(model, best))


def _sampling(rule: int, model: JobShopModel, context: RunContext, *, degree: float) -> ArmOutput:
    weights = rule_weights(model, rule, degree)
    rng = np.random.default_rng(context.seed)

    def draws() -> Iterator[Sample[Sequencing]]:
        while True:
            sequencing, makespan, work = dispatch(model, weights, int(rng.integers(2**63)))
            yield Sample(sequencing, makespan, work, reserve=work)

    best = best_sample(draws(), model.run_length.work(context.effort), context.halt)
    return ArmOutput(timed(model, best))


def _tabu_arm(name: str, origin: str, *starts: Start) -> Arm:
    return search_arm(name, f"tabu search from {origin}", _tabu, starts, tenure=_TENURE)


_SAMPLING = "value-biased sampling of that dispatch rule"
_HONOURS = (
    features.MACHINES,
    features.SEVERAL_MACHINES,
    features.ROUTES,
    features.ALTERNATIVES,
    features.MAKESPAN_OBJECTIVE,
)
_ARMS = (
    _tabu_arm("tabu", "a dispatched schedule", _dispatched),
    Arm("annealing", "annealing from a dispatched schedule", _annealing),
    rule_arm("most-work-left", _SAMPLING, partial(_sampling, MOST_WORK_LEFT), _STRONG_DEGREE),
    rule_arm("shortest-first", _SAMPLING, partial(_sampling, SHORTEST_FIRST), degree=2.0),
    rule_arm("least-work-done", _SAMPLING, partial(_sampling, LEAST_WORK_DONE), degree=4.0),
    _tabu_arm("relink", "between two members", _dispatched, _perturbed, _relinked),
    _tabu_arm("perturb", "a member with two jobs shifted", _dispatched, _perturbed),
    _tabu_arm("continue", "a member", _dispatched, from_member),
    *cp_sat_arms(first_schedule),
)
ARMS = features.honouring(_HONOURS, _ARMS)

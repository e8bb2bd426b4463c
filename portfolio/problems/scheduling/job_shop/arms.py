"""The arms for job shops and flexible job shops."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from portfolio.core.arm import Arm, ArmOutput, RunContext, Solution
from portfolio.core.parameters import Parameter
from portfolio.core.problem import Problem
from portfolio.problems.scheduling import features
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.job_shop.cp_sat_arms import cp_sat_arms
from portfolio.problems.scheduling.job_shop.dispatch import dispatch
from portfolio.problems.scheduling.job_shop.fluid import in_fluid_order
from portfolio.problems.scheduling.job_shop.graph import BACKWARD, FORWARD, timed
from portfolio.problems.scheduling.job_shop.model import JobShopModel, Sequencing
from portfolio.problems.scheduling.job_shop.passes import (
    best_pass,
    feeding_passes,
    passes_to_and_fro,
)
from portfolio.problems.scheduling.job_shop.projection import projected
from portfolio.problems.scheduling.job_shop.rules import biased_rule
from portfolio.problems.scheduling.job_shop.sampling import (
    LEAST_WORK_DONE,
    MOST_WORK_LEFT,
    SHORTEST_FIRST,
    draw_schedule,
    rule_weights,
)
from portfolio.problems.scheduling.job_shop.staged.annealing import anneal_order
from portfolio.problems.scheduling.job_shop.staged.orders import job_order_of, sequencing_of
from portfolio.problems.scheduling.job_shop.staged.stages import find_stages
from portfolio.problems.scheduling.job_shop.tabu import tabu_search
from portfolio.problems.scheduling.job_shop.windows import search_windows
from portfolio.problems.search.arms import from_member, rule_arm, search_arm
from portfolio.problems.search.sampling import Sample, best_sample

Start = Callable[[JobShopModel, RunContext], Sequencing]

_TENURE = Parameter(6, 0, 1000, whole=True)
_WINDOW_TENURE = Parameter(3, 0, 1000, whole=True)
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
#: The share of a run for dispatching passes, or for a job order. Tabu search has the rest.
_PASSES_SHARE = 0.5
_ORDER_SHARE = 0.8
#: The first temperature for a job order, as a share of the mean duration: a random order's, and
#: the range for a member's.
_ORDER_HEAT = 0.04
_REHEAT = (0.005, 0.03)
#: The share of a run for estimating times, and the rate at which ``tight-fit`` reflects them.
_PROJECTION_SHARE = 0.15
_TIGHT_FIT_SHARE = 0.4
_REFLECTION = 0.4
#: The share of a run for the order of jobs in the fluid picture.
_FLUID_SHARE = 0.3


def first_schedule(model: JobShopModel, seed: int) -> Solution:
    """Return a fair schedule that takes no search."""
    rule = biased_rule(model, _STRONG_DEGREE, np.random.default_rng(seed))
    return timed(model, dispatch(model, rule).sequencing(model))


def _dispatched(model: JobShopModel, context: RunContext) -> Sequencing:
    rule = biased_rule(model, _START_DEGREE, np.random.default_rng(context.seed))
    return dispatch(model, rule).sequencing(model)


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


def _windows(start: Start, model: JobShopModel, context: RunContext, *, tenure: int) -> ArmOutput:
    work = model.run_length.work(context.effort)
    best = search_windows(model, start(model, context), work, context.seed, context.halt, tenure)
    return ArmOutput(timed(model, best))


def _finished(
    model: JobShopModel, context: RunContext, start: Sequencing, share_spent: float
) -> ArmOutput:
    """Spend the rest of a run on tabu search."""
    search = search_windows if model.is_large else tabu_search
    tenure = _WINDOW_TENURE if model.is_large else _TENURE
    work = model.run_length.work((1 - share_spent) * context.effort)
    best = search(model, start, work, context.seed, context.halt, int(tenure.default))
    return ArmOutput(timed(model, best))


def _projection(
    reflection: float, share: float, model: JobShopModel, context: RunContext
) -> ArmOutput:
    options = _dispatched(model, context).option[model.numbers]
    work = model.run_length.work(share * context.effort)
    start = projected(model, options, reflection, work, context.seed, context.halt)
    return _finished(model, context, start, share)


def _fluid(model: JobShopModel, context: RunContext) -> ArmOutput:
    options = _dispatched(model, context).option[model.numbers]
    work = model.run_length.work(_FLUID_SHARE * context.effort)
    start = in_fluid_order(model, options, work, context.seed, context.halt)
    return _finished(model, context, start, _FLUID_SHARE)


def _to_and_fro(model: JobShopModel, context: RunContext) -> ArmOutput:
    start = from_member(model, context) if context.parents else None
    passes = passes_to_and_fro(model, np.random.default_rng(context.seed), start)
    work = model.run_length.work(_PASSES_SHARE * context.effort)
    return _finished(model, context, best_pass(model, passes, work, context.halt), _PASSES_SHARE)


def _feeding(model: JobShopModel, context: RunContext) -> ArmOutput:
    passes = feeding_passes(model, np.random.default_rng(context.seed))
    work = model.run_length.work(_PASSES_SHARE * context.effort)
    return _finished(model, context, best_pass(model, passes, work, context.halt), _PASSES_SHARE)


def _job_order(direction: int, model: JobShopModel, context: RunContext) -> ArmOutput:
    """Anneal a job order, from a member's if there is one, and hand it to tabu search."""
    stages = model.stages
    assert stages is not None
    rng = np.random.default_rng(context.seed)
    if context.parents:
        order = job_order_of(model, from_member(model, context), direction)
        heat = float(np.exp(rng.uniform(*np.log(_REHEAT))))
    else:
        order = rng.permutation(model.data.num_jobs)
        heat = _ORDER_HEAT
    work = model.run_length.work(_ORDER_SHARE * context.effort)
    order = anneal_order(
        stages.facing(direction), order, model.shop.bound, heat, work, context.seed, context.halt
    )
    return _finished(model, context, sequencing_of(model, stages, order, direction), _ORDER_SHARE)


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
            sequencing, makespan, work = draw_schedule(model, weights, int(rng.integers(2**63)))
            yield Sample(sequencing, makespan, work, reserve=work)

    best = best_sample(draws(), model.run_length.work(context.effort), context.halt)
    return ArmOutput(timed(model, best))


def _tabu_arm(name: str, origin: str, *starts: Start) -> Arm:
    return search_arm(name, f"tabu search from {origin}", _tabu, starts, tenure=_TENURE)


def _is_staged(problem: Problem[SchedulingData]) -> bool:
    return find_stages(problem.data) is not None


def _with_seeded_twin(arm: Arm) -> tuple[Arm, Arm]:
    """Return a fresh arm whose run can also start from a parent, and the arm that gives it one."""
    summary = f"{arm.name}, from a member"
    return arm, replace(arm, name=f"re-{arm.name}", summary=summary, role="seeded", parents=1)


def _order_arms(name: str, summary: str, direction: int) -> tuple[Arm, Arm]:
    return _with_seeded_twin(Arm(name, summary, partial(_job_order, direction), suits=_is_staged))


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
    Arm(
        "projection",
        "tabu search from times that suit jobs and machines in turn",
        partial(_projection, 0.0, _PROJECTION_SHARE),
    ),
    Arm(
        "tight-fit",
        "the same, for shops in which nothing has time to spare",
        partial(_projection, _REFLECTION, _TIGHT_FIT_SHARE),
    ),
    search_arm(
        "windows",
        "tabu search on one stretch of a member after another",
        _windows,
        [_dispatched, from_member],
        tenure=_WINDOW_TENURE,
    ),
    Arm("fluid", "tabu search from an order of jobs that feeds all machines evenly", _fluid),
    Arm("feeding", "dispatching that feeds starving machines, with learnt weights", _feeding),
    *_with_seeded_twin(Arm("passes", "dispatching forward and backward in turn", _to_and_fro)),
    *_order_arms("order", "annealing of the job order of a staged shop", FORWARD),
    *_order_arms("mirror", "the same from the last stage to the first", BACKWARD),
    *cp_sat_arms(first_schedule),
)
ARMS = features.honouring(_HONOURS, _ARMS)

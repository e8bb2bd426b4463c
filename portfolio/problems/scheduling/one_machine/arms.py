"""The arms for weighted tardiness."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from portfolio.core.arm import Arm, ArmOutput, RunContext
from portfolio.kernels.jit import Ints, Rng, new_rng
from portfolio.problems.scheduling import features
from portfolio.problems.scheduling.one_machine.cp_sat_arms import cp_sat_arms
from portfolio.problems.scheduling.one_machine.model import TardinessModel
from portfolio.problems.scheduling.one_machine.sampling import COVERT, EDD, RM, WSPT, sample
from portfolio.problems.scheduling.one_machine.search import local_search
from portfolio.problems.search.arms import SAMPLES, SWITCH, from_member, rule_arm, search_arm
from portfolio.problems.search.crossover import order_crossover
from portfolio.problems.search.sampling import Sample, best_sample

#: A start may draw from the random numbers that the search then goes on with.
Start = Callable[[TardinessModel, RunContext, Rng], Ints]

#: The bias of R&M. For a start, it grows with the square of the jobs beyond so many.
_RM_DEGREE = 2
_FEW_JOBS = 60
#: Even in a short run, one descent may take this effort.
_DESCENT_EFFORT = 2
#: The work of a sample beside its descent: a fixed part, and per pair of jobs.
_SAMPLE_WORK = 20_000
_PAIR_WORK = 8
#: Crossover keeps a share of the first parent in this range.
_KEPT_SHARE = (0.3, 0.7)


def by_due_date(model: TardinessModel) -> Ints:
    """Return the jobs in the order of their due dates, with those that have no weight last."""
    return np.lexsort((model.dates.due, model.dates.weight == 0))


def _sampled(model: TardinessModel, context: RunContext, rng: Rng) -> Ints:
    """Draw an order by R&M. The more jobs there are to draw from, the stronger the bias must be."""
    degree = _RM_DEGREE * max(1, model.data.num_jobs / _FEW_JOBS) ** 2
    return sample(model.jobs, RM, degree, by_due_date(model), rng, context.halt)


def _copied(model: TardinessModel, context: RunContext, rng: Rng) -> Ints:
    return from_member(model, context)


def _crossed(model: TardinessModel, context: RunContext, rng: Rng) -> Ints:
    """Keep a stretch of one member in its place, and put the rest in the other's order."""
    first, second = (model.encode(parent) for parent in context.parents)
    generator = np.random.default_rng(context.seed)
    length = int(len(first) * generator.uniform(*_KEPT_SHARE))
    start = int(generator.integers(len(first) - length + 1))
    return order_crossover(first, second, start, start + length)


def _iterated(start: Start, model: TardinessModel, context: RunContext) -> ArmOutput:
    rng = new_rng(context.seed)
    order = start(model, context, rng)
    work = model.run_length.counted_work(context.effort)
    most_work = max(work, model.run_length.counted_work(_DESCENT_EFFORT))
    best = local_search(model.jobs, order, work, most_work, rng, context.halt)
    return ArmOutput(model.timed(best.order))


def _sampling(
    rule: int,
    model: TardinessModel,
    context: RunContext,
    *,
    degree: float,
    samples: int,
    shifts: int,
) -> ArmOutput:
    rng = new_rng(context.seed)
    halt = context.halt
    all_jobs = by_due_date(model)
    most_work = model.run_length.counted_work(_DESCENT_EFFORT)
    overhead = _SAMPLE_WORK + _PAIR_WORK * len(all_jobs) ** 2

    def draws() -> Iterator[Sample[Ints]]:
        while True:
            order = sample(model.jobs, rule, degree, all_jobs, rng, halt)
            descended = local_search(model.jobs, order, 0, most_work, rng, halt, bool(shifts))
            yield Sample(descended.order, descended.cost, descended.work + overhead)

    work = model.run_length.counted_work(context.effort)
    best = best_sample(draws(), work, halt, count=samples, bound=model.bound)
    return ArmOutput(model.timed(best))


def _rule(name: str, prefers: str, rule: int, degree: float) -> Arm:
    summary = f"value-biased sampling, then local search: {prefers}"
    run = partial(_sampling, rule)
    return rule_arm(name, summary, run, degree, group="rules", samples=SAMPLES, shifts=SWITCH)


_HONOURS = (
    features.MACHINES,
    features.DUE_DATES,
    features.SETUPS,
    features.TARDINESS_OBJECTIVE,
)
_ARMS = (
    _rule("wspt", "most weight per time", WSPT, degree=1),
    _rule("edd", "earliest due date", EDD, degree=4),
    _rule("covert", "cost over time", COVERT, degree=3),
    _rule("rm", "R&M, or ATCS with setups", RM, degree=_RM_DEGREE),
    search_arm("iterated", "iterated local search from a sample of R&M", _iterated, [_sampled]),
    search_arm(
        "crossover",
        "the same from a cross of two members",
        _iterated,
        [_sampled, _copied, _crossed],
    ),
    search_arm("continue", "the same from a member", _iterated, [_sampled, _copied]),
    *cp_sat_arms(),
)
ARMS = features.honouring(_HONOURS, _ARMS)

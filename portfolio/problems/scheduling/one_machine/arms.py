"""The arms for weighted tardiness."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from portfolio.core.arm import Arm, ArmOutput, RunContext
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Ints, Rng, new_rng
from portfolio.problems.scheduling import features
from portfolio.problems.scheduling.one_machine.cp_sat_arms import cp_sat_arms
from portfolio.problems.scheduling.one_machine.model import TardinessModel
from portfolio.problems.scheduling.one_machine.sampling import COVERT, EDD, RM, WSPT, sample
from portfolio.problems.scheduling.one_machine.search import Searched, local_search

Start = Callable[[TardinessModel, RunContext, Rng], Ints]


def by_due_date(model: TardinessModel) -> Ints:
    return np.lexsort((model.dates.due, model.dates.weight == 0))


def _sampled(
    model: TardinessModel, context: RunContext, rng: Rng, rule: int, degree: float
) -> Ints:
    return sample(model.jobs, rule, degree, by_due_date(model), rng, context.halt)


def _fresh(model: TardinessModel, context: RunContext, rng: Rng) -> Ints:
    """The more jobs there are to draw from, the stronger the bias must be."""
    return _sampled(model, context, rng, RM, 2 * max(1, model.data.num_jobs / 60) ** 2)


def _searched(
    model: TardinessModel, order: Ints, work: int, rng: Rng, halt: Ints, shifts: bool = True
) -> Searched:
    return local_search(model.jobs, order, work, max(work, model.steps(2)), rng, halt, shifts)


def _sampling(
    rule: int,
    model: TardinessModel,
    context: RunContext,
    *,
    degree: float,
    samples: int = 0,
    shifts: int = 1,
) -> ArmOutput:
    rng, lowest, drawn, left = new_rng(context.seed), math.inf, 0, model.steps(context.effort)
    while not drawn or (drawn < samples if samples else left > 0):
        cost, order, work = _searched(
            model, _sampled(model, context, rng, rule, degree), 0, rng, context.halt, bool(shifts)
        )
        if cost < lowest:
            lowest, best = cost, order
        if context.halt[0] or lowest <= model.bound:
            break
        drawn, left = drawn + 1, left - work - 8 * len(order) ** 2 - 20_000
    return ArmOutput(model.timed(best))


def _iterated(start: Start, model: TardinessModel, context: RunContext) -> ArmOutput:
    rng, work = new_rng(context.seed), model.steps(context.effort)
    return ArmOutput(
        model.timed(_searched(model, start(model, context, rng), work, rng, context.halt)[1])
    )


def _member(model: TardinessModel, context: RunContext, rng: Rng) -> Ints:
    return model.order(context.parents[0]) if context.parents else _fresh(model, context, rng)


def _crossed(model: TardinessModel, context: RunContext, rng: Rng) -> Ints:
    """Keep a stretch of one member in its place, and put the rest in the other's order."""
    if len(context.parents) < 2:
        return _member(model, context, rng)
    size, chance = model.data.num_jobs, np.random.default_rng(context.seed)
    a, b = (model.order(parent) for parent in context.parents)
    length = int(size * chance.uniform(0.3, 0.7))
    first = chance.integers(size - length + 1)
    kept = a[first : first + length]
    return np.insert(b[~np.isin(b, kept)], first, kept)


def _rule_arm(name: str, summary: str, rule: int, degree: float) -> Arm:
    parameters = {
        "degree": Parameter(degree, 0, 100),
        "samples": Parameter(0, 0, 10_000, whole=True),
        "shifts": Parameter(1, 0, 1, whole=True),
    }
    run = partial(_sampling, rule, degree=degree)
    summary = f"value-biased sampling, then local search: {summary}"
    return Arm(name, summary, run, group="rules", parameters=parameters)


_HONOURS = (
    features.MACHINES,
    features.DUE_DATES,
    features.SETUPS,
    features.TARDINESS_OBJECTIVE,
)
_ARMS = (
    _rule_arm("wspt", "most weight per time", WSPT, 1),
    _rule_arm("edd", "earliest due date", EDD, 4),
    _rule_arm("covert", "cost over time", COVERT, 3),
    _rule_arm("rm", "R&M, or ATCS with setups", RM, 2),
    Arm("iterated", "iterated local search from a sample of R&M", partial(_iterated, _fresh)),
    Arm(
        "crossover",
        "the same from a cross of two members",
        partial(_iterated, _crossed),
        "seeded",
        2,
    ),
    Arm("continue", "the same from a member", partial(_iterated, _member), "seeded", 1),
    *cp_sat_arms(),
)
ARMS = features.honouring(_HONOURS, _ARMS)

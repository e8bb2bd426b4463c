"""The arms for projects."""

from collections.abc import Callable
from functools import partial

import numpy as np

from portfolio.core.arm import Arm, ArmOutput, RunContext, Solution
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import HUGE, Ints, Rng, ints, new_rng
from portfolio.problems.scheduling import features
from portfolio.problems.scheduling.project.annealing import Annealing, anneal
from portfolio.problems.scheduling.project.cp_sat_arms import cp_sat_arms
from portfolio.problems.scheduling.project.model import FORWARD, ProjectModel
from portfolio.problems.scheduling.project.partial_schedule import (
    PartialSchedule,
    new_partial_schedule,
)
from portfolio.problems.scheduling.project.sampling import (
    LPF,
    LST,
    MST,
    MTS,
    RSM,
    new_sampler,
    sample,
)

#: As shares of the mean duration.
_HEAT, _SLACK = 0.02, 0.8


def _searched(
    model: ProjectModel,
    board: PartialSchedule,
    order: Ints,
    rng: Rng,
    halt: Ints,
    passes: int,
    work: int = 0,
) -> tuple[int, Solution | None]:
    unit = float(model.instance.duration.mean())
    settings = Annealing(work, passes, _HEAT * unit, int(_SLACK * unit), model.bound)
    return anneal(model.project, board, order, settings, rng, halt)


def first_schedule(model: ProjectModel) -> Solution | None:
    order = model.lists(-model.tails)[FORWARD]
    _, start = _searched(model, new_partial_schedule(model.project), order, new_rng(0), ints(1), 1)
    return model.solution(start)


def _sampling(
    rule: int,
    model: ProjectModel,
    context: RunContext,
    *,
    degree: float,
    samples: int = 0,
    parallel: float = 0.5,
    justify: int = 1,
) -> ArmOutput:
    board, rng, order = (
        new_partial_schedule(model.project),
        new_rng(context.seed),
        ints(model.instance.size),
    )
    samplers = [new_sampler(model, rule, degree, each) for each in (False, True)]
    shortest, best, drawn = HUGE, None, 0
    while not drawn or (
        drawn < samples if samples else board.counts.work < model.steps(context.effort)
    ):
        is_parallel = (drawn + 1) * parallel // 1 > drawn * parallel // 1
        order = sample(model.project, board, samplers[is_parallel], rng, context.halt)
        makespan, found = _searched(model, board, order, rng, context.halt, 1 + 2 * justify)
        if makespan < shortest:
            shortest, best = makespan, found
        if context.halt[0] or shortest <= model.bound:
            break
        drawn += 1
        board.counts.work += 15_000  # for the calls
    return ArmOutput(model.solution(best))


def _annealed(
    start: Callable[[ProjectModel, RunContext], Ints], model: ProjectModel, context: RunContext
) -> ArmOutput:
    board, work = new_partial_schedule(model.project), model.steps(context.effort)
    order = start(model, context)
    _, found = _searched(model, board, order, new_rng(context.seed), context.halt, 2, work)
    return ArmOutput(model.solution(found))


def _member(model: ProjectModel, context: RunContext) -> Ints:
    if context.parents:
        return model.lists(model.starts(context.parents[0]))[FORWARD]
    sampler = new_sampler(model, LST, 10.0, context.seed % 2 == 1)
    schedule = new_partial_schedule(model.project)
    return sample(model.project, schedule, sampler, new_rng(context.seed), context.halt)


def _crossed(model: ProjectModel, context: RunContext) -> Ints:
    """Begin as one member does, go on in the order of another, and end as the first."""
    if len(context.parents) < 2:
        return _member(model, context)
    (a, b), rng = (
        (model.lists(model.starts(each))[FORWARD] for each in context.parents),
        np.random.default_rng(context.seed),
    )
    length = int(len(a) * rng.uniform(0.3, 0.6))
    # The stretch may hang over either end, so that the ends are crossed as often as the middle.
    front = a[: max(int(rng.uniform(-0.4 * length, len(a) - 0.6 * length)), 0)]
    joined = np.concatenate((front, b[~np.isin(b, front)][:length], a))
    return joined[np.sort(np.unique(joined, return_index=True)[1])]


def _rule_arm(name: str, summary: str, rule: int, degree: float) -> Arm:
    parameters = {
        "degree": Parameter(degree, 0, 100),
        "samples": Parameter(0, 0, 10_000, whole=True),
        "parallel": Parameter(0.5, 0, 1),
        "justify": Parameter(1, 0, 1, whole=True),
    }
    run = partial(_sampling, rule, degree=degree)
    return Arm(name, f"value-biased sampling: {summary}", run, group="rules", parameters=parameters)


_HONOURS = (
    features.RESOURCES,
    features.LINKS,
    features.TIME_LAGS,
    features.RELEASE_DATE,
    features.MAKESPAN_OBJECTIVE,
)
_ARMS = (
    _rule_arm("lst", "the earliest latest start", LST, 10),
    _rule_arm("mst", "the least slack", MST, 10),
    _rule_arm("mts", "the most successors", MTS, 2),
    _rule_arm("lpf", "the longest path to the end", LPF, 3),
    _rule_arm("rsm", "the least delay to the others", RSM, 4),
    Arm(
        "annealing",
        "annealing with justification, from a sampled schedule",
        partial(_annealed, _member),
    ),
    Arm(
        "crossover",
        "crossover of members, with justification",
        partial(_annealed, _crossed),
        "seeded",
        2,
    ),
    Arm(
        "local-search",
        "annealing with justification, from a member",
        partial(_annealed, _member),
        "seeded",
        1,
    ),
    *cp_sat_arms(),
)
ARMS = features.honouring(_HONOURS, _ARMS)

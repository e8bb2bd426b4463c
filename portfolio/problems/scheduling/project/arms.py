"""The arms for projects."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from portfolio.core.arm import Arm, ArmOutput, RunContext, Solution
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Ints, new_rng
from portfolio.problems.scheduling import features
from portfolio.problems.scheduling.project.annealing import Annealing, anneal, serial_starts
from portfolio.problems.scheduling.project.cp_sat_arms import cp_sat_arms
from portfolio.problems.scheduling.project.crossover import cross_lists
from portfolio.problems.scheduling.project.model import ProjectModel
from portfolio.problems.scheduling.project.partial_schedule import new_partial_schedule
from portfolio.problems.scheduling.project.sampling import (
    LPF,
    LST,
    MST,
    MTS,
    RSM,
    new_sampler,
    sample,
)
from portfolio.problems.search.arms import SAMPLES, SWITCH, from_member, rule_arm, search_arm
from portfolio.problems.search.sampling import Sample, best_sample

Start = Callable[[ProjectModel, RunContext], Ints]

#: The share of samples that are drawn by the parallel scheme.
_PARALLEL = Parameter(0.5, 0, 1)
_LST_DEGREE = 10
#: The work of a sample beside that of its kernels.
_SAMPLE_WORK = 15_000
#: Annealing's first temperature and its slack, as shares of the mean duration.
_HEAT = 0.02
_SLACK = 0.8


def first_schedule(model: ProjectModel) -> Solution | None:
    """Return a schedule that takes no search, unless maximum lags defeat it."""
    longest_tail_first = model.listed_by(-model.tails)
    return model.solution(serial_starts(model.project, longest_tail_first))


def _sampled(model: ProjectModel, context: RunContext) -> Ints:
    sampler = new_sampler(model, LST, _LST_DEGREE, parallel=context.seed % 2 == 1)
    schedule = new_partial_schedule(model.project)
    return sample(model.project, schedule, sampler, new_rng(context.seed), context.halt)


def _crossed(model: ProjectModel, context: RunContext) -> Ints:
    first, second = (model.encode(parent) for parent in context.parents)
    child, _ = cross_lists(first, second, np.random.default_rng(context.seed))
    return child


def _settings(model: ProjectModel, work: int, plain_passes: int) -> Annealing:
    mean = float(model.activities.duration.mean())
    return Annealing(work, plain_passes, _HEAT * mean, int(_SLACK * mean), model.bound)


def _annealing(start: Start, model: ProjectModel, context: RunContext) -> ArmOutput:
    order = start(model, context)
    settings = _settings(model, model.run_length.counted_work(context.effort), plain_passes=2)
    schedule = new_partial_schedule(model.project)
    best = anneal(model.project, schedule, order, settings, new_rng(context.seed), context.halt)
    return ArmOutput(model.solution(best.starts))


def _sampling(
    rule: int,
    model: ProjectModel,
    context: RunContext,
    *,
    degree: float,
    samples: int,
    parallel: float,
    justify: int,
) -> ArmOutput:
    project = model.project
    rng = new_rng(context.seed)
    schedule = new_partial_schedule(project)
    serial_sampler = new_sampler(model, rule, degree, parallel=False)
    parallel_sampler = new_sampler(model, rule, degree, parallel=True)
    # One pass builds the schedule, and two more justify it to the right and back.
    settings = _settings(model, work=0, plain_passes=3 if justify else 1)

    def draws() -> Iterator[Sample[Ints | None]]:
        work_before = 0
        for drawn in itertools.count():
            # This spreads the parallel samples evenly among the others.
            is_parallel = int((drawn + 1) * parallel) > int(drawn * parallel)
            sampler = parallel_sampler if is_parallel else serial_sampler
            order = sample(project, schedule, sampler, rng, context.halt)
            makespan, starts = anneal(project, schedule, order, settings, rng, context.halt)
            work_after = int(schedule.counts.work)
            yield Sample(starts, makespan, work_after - work_before + _SAMPLE_WORK)
            work_before = work_after

    work = model.run_length.counted_work(context.effort)
    best = best_sample(draws(), work, context.halt, count=samples, bound=model.bound)
    return ArmOutput(model.solution(best))


def _rule(name: str, prefers: str, rule: int, degree: float) -> Arm:
    return rule_arm(
        name,
        f"value-biased sampling: {prefers}",
        partial(_sampling, rule),
        degree,
        group="rules",
        samples=SAMPLES,
        parallel=_PARALLEL,
        justify=SWITCH,
    )


_HONOURS = (
    features.RESOURCES,
    features.LINKS,
    features.TIME_LAGS,
    features.RELEASE_DATE,
    features.MAKESPAN_OBJECTIVE,
)
_ARMS = (
    _rule("lst", "the earliest latest start", LST, degree=_LST_DEGREE),
    _rule("mst", "the least slack", MST, degree=10),
    _rule("mts", "the most successors", MTS, degree=2),
    _rule("lpf", "the longest path to the end", LPF, degree=3),
    _rule("rsm", "the least delay to the others", RSM, degree=4),
    search_arm(
        "annealing", "annealing with justification, from a sampled schedule", _annealing, [_sampled]
    ),
    search_arm(
        "crossover",
        "crossover of members, with justification",
        _annealing,
        [_sampled, from_member, _crossed],
    ),
    search_arm(
        "local-search",
        "annealing with justification, from a member",
        _annealing,
        [_sampled, from_member],
    ),
    *cp_sat_arms(),
)
ARMS = features.honouring(_HONOURS, _ARMS)

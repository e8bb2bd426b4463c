"""The checker, the bounds and CP-SAT on tiny plants with every feature, against brute force."""

import math
import re
from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest
from problems.scheduling.plant_oracle import LATEST, TASKS, random_plant, schedules, truth

import portfolio
from portfolio.core.arm import RunContext
from portfolio.core.errors import InvalidSolution
from portfolio.problems.scheduling import features, infeasibility
from portfolio.problems.scheduling.building import Draft, build
from portfolio.problems.scheduling.building_calendars import Span
from portfolio.problems.scheduling.general import cp_sat_arms
from portfolio.problems.scheduling.pacing import RunLength
from portfolio.problems.scheduling.problem import SchedulingProblem
from portfolio.problems.scheduling.relaxation import relaxation_of
from portfolio.problems.scheduling.schedule import Schedule, positions_on_machines

SEEDS = range(80)
*NEIGHBOURHOODS, EXACT = cp_sat_arms.arms(lambda model, seed: None, lambda model, same: same)


def run(arm, data, *parents):
    model = SimpleNamespace(data=data, run_length=RunLength(1, 10**9))
    return arm.run(model, RunContext(0, 100.0, np.zeros(1, np.int64), parents))


def solution_of(data, modes, order, start):
    mode = np.array(modes)
    position = None
    if data.has_positions:
        everything = np.array([*order, *(task for task in range(TASKS) if task not in order)])
        position = positions_on_machines(data.machine[mode], everything)
    return Schedule(data, mode, start, position).to_solution()


def assert_cause_is_true(cause, overruns):
    """Check that the jobs which a cause names do miss a deadline by as much as it says."""
    claim = re.match(r"The deadlines? of jobs? (.*?) cannot.*? by at least (\d+)", cause)
    if claim is None:
        assert cause.startswith("There is no schedule")
        assert not overruns.size
        return
    jobs = ["ABC".index(name) for name in re.findall("[ABC]", claim[1])]
    assert 0 < int(claim[2]) <= overruns[jobs].max(axis=0).min(initial=math.inf)


def test_the_random_plants_cover_every_feature_but_one_job_order():
    used = frozenset().union(*(build(random_plant(seed)).features for seed in SEEDS))
    assert features.ALL - used == {features.ONE_JOB_ORDER}


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_bounds_proofs_and_causes_agree_with_brute_force(seed):
    best = truth(seed)
    data = build(random_plant(seed))
    problem = SchedulingProblem(data)
    cause = infeasibility.plain_cause(data)
    if cause:
        assert best.cost == math.inf
        assert_cause_is_true(cause, best.overruns)
        return
    assert data.cost_in_units(relaxation_of(data).value) <= best.cost
    output = run(EXACT, data)
    assert output.lower_bound == best.cost
    if best.cost == math.inf:
        assert_cause_is_true(output.cause, best.overruns)
        if output.near_miss is not None:
            assert problem.shortfall(output.near_miss).amount == best.overruns.max(axis=0).min()
        return
    assert problem.cost(output.solution) == best.cost
    assert relaxation_of(data).least.makespan <= best.makespan
    if data.objective.ties_to_makespan:
        assert problem.objectives(output.solution)["makespan"] == best.makespan == output.tie_bound


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_the_checker_and_the_arms_agree_with_brute_force_on_any_schedule(seed):
    draft = random_plant(seed)
    data = build(draft)
    problem = SchedulingProblem(data)
    rng = np.random.default_rng(seed)
    choices = [each for each in schedules(draft) if each.cost.size]
    if not choices:
        assert truth(seed).cost == math.inf
        return
    each = choices[rng.integers(len(choices))]
    # Without positions, a solution does not say which order it has.
    alike = [each] if data.has_positions else [x for x in choices if x.modes == each.modes]
    column = rng.choice(each.makespan.argsort()[:50])
    for _ in range(20):
        start = (each.start[:, column] + rng.choice([-1, 0, 0, 0, 1], TASKS)).clip(0, LATEST - 1)
        expected = min(
            x.cost[(start == x.start.T).all(axis=1) & (x.overrun <= 0).all(axis=0)].min(
                initial=math.inf
            )
            for x in alike
        )
        try:
            assert problem.cost(solution_of(data, each.modes, each.order, start)) == expected
        except InvalidSolution:
            assert expected == math.inf
    if (each.overrun[:, column] <= 0).all():
        parent = solution_of(data, each.modes, each.order, each.start[:, column])
        assert run(EXACT, data, parent).lower_bound == truth(seed).cost
        for arm in NEIGHBOURHOODS:
            assert problem.cost(run(arm, data, parent).solution) <= each.cost[column]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_one_job_order_is_kept_beside_releases_due_dates_and_downtime(seed):
    rng = np.random.default_rng(seed)
    times = rng.integers(1, 6, (4, 3))
    release, due = rng.integers(0, 9, (2, 4))

    def tardiness(order):
        free = [0] * 3
        total = 0
        for job in order:
            end = release[job]
            for machine, time in enumerate(times[job]):
                start = max(end, free[machine])
                end = [tick for tick in range(start, 99) if not 6 <= tick < 9][time - 1] + 1
                free[machine] = end
            total += max(end - due[job], 0)
        return total

    draft = Draft(
        "line",
        range(4),
        times.ravel(),
        first_task=np.arange(0, 13, 3),
        machine=np.tile(np.arange(3), 4),
        machine_names=range(3),
        one_job_order=True,
        job_release=release,
        due=due,
        downtime=[Span(6, 9)],
    )
    problem = SchedulingProblem(build(draft))
    output = run(EXACT, problem.data)
    optimum = min(map(tardiness, permutations(range(4))))
    assert problem.cost(output.solution) == output.lower_bound == optimum
    assert portfolio.solve(problem, 40, effort=0.02, workers=1).cost == optimum

"""The one model, with its features mixed as no reader mixes them yet. Brute force is the judge."""

import math
from dataclasses import replace
from itertools import pairwise, permutations, product

import numpy as np
import pytest

import portfolio
from portfolio.core.arm import RunContext
from portfolio.core.errors import InvalidSolution
from portfolio.problems.scheduling import features
from portfolio.problems.scheduling.building import Draft, Link, build
from portfolio.problems.scheduling.cp_sat.runs import Search, improve
from portfolio.problems.scheduling.cp_sat.variables import Limits
from portfolio.problems.scheduling.data import Setups
from portfolio.problems.scheduling.objectives import Objective
from portfolio.problems.scheduling.problem import SchedulingProblem
from portfolio.problems.scheduling.schedule import Schedule, positions_on_machines

JOB_OF = [0, 0, 1, 2]
TASKS = len(JOB_OF)
#: No task of a mixed draft needs to start later than the last of these.
EVERY_START = np.indices([15] * TASKS, np.int16).reshape(TASKS, -1)


def mixed_draft(seed):
    """Return four tasks on two machines, with each feature present about half of the time."""
    rng = np.random.default_rng(seed)
    first_mode = np.append(0, rng.permutation([1, 1, 2, rng.integers(1, 3)]).cumsum())
    modes = first_mode[-1]
    draft = Draft(
        "mixed",
        ["A", "B", "C"],
        rng.integers(0, 3, modes),
        first_task=np.array([0, 2, 3, 4]),
        first_mode=first_mode,
        machine=rng.integers(0, 2, modes),
        machine_names=["saw", "lathe"],
        release=int(rng.integers(2)),
    )
    for _ in range(rng.integers(4)):
        before, after = rng.permutation(TASKS)[:2].tolist()
        from_end, to_end = rng.integers(2, size=2).astype(bool).tolist()
        draft.links.append(Link(before, after, int(rng.integers(-3, 3)), from_end, to_end))
    if rng.random() < 0.5:
        draft.capacity = [2]
        draft.demand = rng.integers(0, 3, (modes, 1))
    if rng.random() < 0.5:
        draft.due = rng.integers(-1, 5, 3)
        draft.weight = rng.integers(0, 4, 3)
    if rng.random() < 0.5:
        draft.setups = rng.integers(0, 3, (4, 3))
    return draft


def costs(draft, modes, order, start):
    """Return the cost of each column of starts, or infinity where it breaks a constraint."""
    end = start + draft.duration[list(modes), None].astype(np.int16)
    valid = (start >= draft.release).all(axis=0) & (start[1] >= end[0])
    for link in draft.links:
        origin = (end if link.from_end else start)[link.before]
        valid &= (end if link.to_end else start)[link.after] >= origin + link.lag
    setups = np.zeros((4, 3), int) if draft.setups is None else draft.setups
    for machine in 0, 1:
        own = [task for task in order if draft.machine[modes[task]] == machine]
        if own:
            valid &= start[own[0]] >= setups[-1, JOB_OF[own[0]]]
        for before, after in pairwise(own):
            valid &= start[after] >= end[before] + int(setups[JOB_OF[before], JOB_OF[after]])
    start, end = start[:, valid], end[:, valid]
    cost = end.max(axis=0).astype(float)
    if draft.due is not None:
        cost = draft.weight @ np.maximum(end[1:] - draft.due[:, None], 0).astype(float)
    if len(draft.capacity):
        for moment in start:
            in_use = draft.demand[list(modes), 0] @ ((start <= moment) & (moment < end))
            cost[in_use > draft.capacity[0]] = math.inf
    everything = np.full(len(valid), math.inf)
    everything[valid] = cost
    return everything


def choices(draft):
    """Yield every choice of modes, with every order of the tasks on the two machines."""
    for modes in product(*(range(*pair) for pair in pairwise(draft.first_mode))):
        for order in permutations(range(TASKS)):
            machines = [draft.machine[modes[task]] for task in order]
            if machines == sorted(machines):
                yield modes, order


def context(seed):
    return RunContext(seed, 1.0, np.zeros(1, np.int64))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(60))
def test_cp_sat_proves_what_brute_force_finds(seed):
    draft = mixed_draft(seed)
    optimum = min(costs(draft, *choice, EVERY_START).min() for choice in choices(draft))
    problem = SchedulingProblem(build(draft))
    search = Search(problem.data, Limits.of(problem.data), work=10**9)
    solution, bound = improve(search, context(seed))
    assert bound == optimum
    if optimum == math.inf:
        assert solution is None
        return
    assert problem.cost(solution) == optimum
    hinted = replace(search, hint=solution)
    assert improve(hinted, context(seed), gain=1)[1] == optimum
    neighbour, _ = improve(hinted, context(seed), free=np.array([True, False, False, True]))
    assert problem.cost(neighbour) == optimum


@pytest.mark.parametrize("seed", range(30))
def test_the_checker_agrees_with_brute_force(seed):
    draft = mixed_draft(seed)
    problem = SchedulingProblem(build(draft))
    data = problem.data
    starts = np.random.default_rng(seed).integers(0, 9, (TASKS, 60))
    modes, _ = list(choices(draft))[-1 - seed % 7]
    for start in starts.T:
        schedule = Schedule(data, np.array(modes), start)
        order = np.lexsort((schedule.end, start))
        if data.has_positions:
            schedule = replace(schedule, position=positions_on_machines(schedule.machine, order))
        try:
            cost = problem.cost(schedule.to_solution())
        except InvalidSolution:
            cost = math.inf
        assert cost == costs(draft, modes, order, start[:, None])[0]


@pytest.mark.parametrize(
    ("link", "makespan"),
    [
        (Link(0, 1, 1), 3 + 1 + 5),
        (Link(0, 1, 1, from_end=False), 1 + 5),
        (Link(0, 1, 4, to_end=True), 3 + 4),
        (Link(0, 1, 8, from_end=False, to_end=True), 8),
        (Link(0, 1, -1.5), 3 - 1.5 + 5),
    ],
)
def test_a_project_honours_each_kind_of_link(link, makespan):
    problem = SchedulingProblem(build(Draft("two", ["A", "B"], [3, 5], links=[link])))
    result = portfolio.solve(problem, 4, effort=0.01, workers=1)
    assert (result.problem, result.cost, result.status) == ("rcpspmax", makespan, "optimal")


def test_an_arm_is_not_offered_a_feature_that_it_ignores():
    shop = portfolio.job_shop([[(0, 1), (1, 2)], [(1, 1)]])
    assert shop.features == {
        features.MACHINES,
        features.SEVERAL_MACHINES,
        features.ROUTES,
        features.MAKESPAN_OBJECTIVE,
    }
    assert shop.admitted_arms() == list(shop.arms())
    later = SchedulingProblem(replace(shop.data, release=5))
    assert not any(later.admits(arm) for arm in shop.arms())


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"first_task": np.array([0, 0, 4])}, "a job has no task"),
        ({"first_mode": np.array([0, 1, 2, 3, 5])}, "a task has no mode"),
        ({"duration": np.array([1, 1, -1, 1])}, "a duration is negative"),
        ({"machine": np.array([0, 1, 0, 2])}, "a machine is unknown"),
        ({"machine": np.array([0, 1, 1, 0])}, "in one order"),
        (
            {"setups": Setups(np.zeros(4, int), np.zeros((1, 2, 2), int), np.zeros(2, int))},
            "a setup is missing",
        ),
        ({"objective": Objective.of("tardiness")}, "needs due dates"),
        ({"extras": {"note": ["x"]}}, "not one per mode"),
    ],
)
def test_data_whose_parts_do_not_fit_is_refused(change, fault):
    with pytest.raises(ValueError, match=fault):
        replace(portfolio.flow_shop([[3, 2], [1, 4]]).data, **change)


def test_users_functions_see_the_documented_attributes():
    shop = portfolio.job_shop([[("saw", 1.5), {"saw": 1, "mill": 2}]]).instance
    assert (list(shop.job_names), shop.machine_names, shop.ticks) == ([0], ["saw", "mill"], 10)
    assert (shop.first_operation.tolist(), shop.first_option.tolist()) == ([0, 2], [0, 1, 3])
    assert (shop.machine.tolist(), shop.duration.tolist()) == ([0, 0, 1], [15, 10, 20])
    project = portfolio.project([3, 2], [[], [0]], [[1], [2]], [2]).instance
    assert (list(project.names), project.arcs.tolist()) == ([0, 1], [[0, 1, 3]])
    assert (project.demand.tolist(), project.capacity.tolist()) == ([[1], [2]], [2])
    jobs = portfolio.tardiness([3, 2], [4, 5], [6, 7], [[0, 1], [2, 0]]).instance
    assert (jobs.due.tolist(), jobs.weight.tolist()) == ([4, 5], [6, 7])
    assert jobs.setup.tolist() == [[0, 1], [2, 0], [0, 0]]

"""Dispatch rules, windows and stages, on shops of many shapes."""

from itertools import permutations

import numpy as np
import pytest
from support import write

import portfolio
from portfolio.core.arm import RunContext
from portfolio.core.plan import PlanRequest
from portfolio.kernels.jit import ints
from portfolio.problems.scheduling.bounds import load_bound
from portfolio.problems.scheduling.job_shop.dispatch import dispatch
from portfolio.problems.scheduling.job_shop.fluid import in_fluid_order
from portfolio.problems.scheduling.job_shop.graph import BACKWARD, FORWARD, new_graph, timed
from portfolio.problems.scheduling.job_shop.model import build_model
from portfolio.problems.scheduling.job_shop.rules import textbook_rules
from portfolio.problems.scheduling.job_shop.staged.annealing import anneal_order
from portfolio.problems.scheduling.job_shop.staged.orders import sequencing_of
from portfolio.problems.scheduling.job_shop.staged.stages import find_stages
from portfolio.problems.scheduling.job_shop.tabu import search_window
from portfolio.problems.scheduling.like_machines import like_machines

GO_ON = ints(1)


def plain(rng, jobs, machines, least=1):
    return [
        [{int(machine): int(rng.integers(least, 20))} for machine in rng.permutation(machines)]
        for _ in range(jobs)
    ]


def re_entrant(rng, jobs, machines, least=1):
    """Routes differ in length, the first machine is a bottleneck, and times are skewed."""
    return [
        [
            {int(machines * rng.random() ** 2): least + int(rng.lognormal(1, 1.5))}
            for _ in range(rng.integers(1, 9))
        ]
        for _ in range(jobs)
    ]


def flexible(rng, jobs, machines, least=1):
    def operation():
        return {int(machine): int(rng.integers(least, 9)) for machine in rng.choice(machines, 3)}

    return [[operation() for _ in range(4)] for _ in range(jobs)]


def staged(rng, jobs, stages, least=1, skipping=0.2):
    sizes = rng.integers(1, 4, stages)

    def operation(stage):
        machines = [f"{stage}-{seat}" for seat in rng.permutation(sizes[stage])]
        return dict.fromkeys(machines, int(rng.integers(least, 20)))

    def route():
        visits = rng.random(stages) >= skipping
        visits[rng.integers(stages)] = True
        return [operation(stage) for stage in np.flatnonzero(visits)]

    return [route() for _ in range(jobs)]


def shortest(operations):
    return sum(min(operation.values()) for operation in operations)


#: Each ranks a job by the operations that it has left, and by when it arrived.
RULES = [
    lambda left, arrival: -shortest(left),
    lambda left, arrival: -len(left),
    lambda left, arrival: arrival,
    lambda left, arrival: shortest(left[:1]),
    lambda left, arrival: -shortest(left[:1]),
]


def one_pass(jobs, rule):
    """Again and again, start the first by the rule of the operations that can start soonest."""
    left = {job: list(route) for job, route in enumerate(jobs)}
    ready = dict.fromkeys(left, 0)
    free = {machine: 0 for route in jobs for operation in route for machine in operation}

    def offer(job):
        starts = {machine: max(ready[job], free[machine]) for machine in left[job][0]}
        machine = min(starts, key=lambda machine: starts[machine] + left[job][0][machine])
        return starts[machine], rule(left[job], ready[job]), job, machine

    while left:
        start, _, job, machine = min(map(offer, left))
        ready[job] = free[machine] = start + left[job].pop(0)[machine]
        if not left[job]:
            del left[job]
    return max(ready.values())


def cost_before_any_run(problem):
    return problem.cost(problem.plan(PlanRequest()).known["construction"].solution)


@pytest.mark.parametrize("shape", [plain, re_entrant, staged])
@pytest.mark.parametrize(("jobs", "machines"), [(1, 3), (4, 25), (12, 8), (60, 3)])
def test_the_textbook_rules_match_a_plain_simulation_and_are_in_the_plan(shape, jobs, machines):
    routes = shape(np.random.default_rng(jobs), jobs, machines)
    problem = portfolio.job_shop(routes)
    model = build_model(problem.data)
    expected = [one_pass(routes, rule) for rule in RULES]
    if not model.has_choice_of_stations:
        assert [dispatch(model, rule).makespan for rule in textbook_rules(model)] == expected
    assert cost_before_any_run(problem) <= min(expected)


@pytest.mark.parametrize(("jobs", "machines"), [(3, 3), (4, 25), (12, 8), (25, 20), (60, 3)])
def test_a_flexible_shop_begins_no_worse_than_any_rule_on_the_soonest_machines(jobs, machines):
    routes = flexible(np.random.default_rng(jobs), jobs, machines)
    best = min(one_pass(routes, rule) for rule in RULES)
    assert cost_before_any_run(portfolio.job_shop(routes)) <= best


def flow_makespan(times, order):
    free = [0] * times.shape[1]
    for job in order:
        for machine, time in enumerate(times[job].tolist()):
            free[machine] = max(free[machine], free[machine - 1] if machine else 0) + time
    return free[-1]


@pytest.mark.parametrize("shape", [(2, 30), (12, 12), (30, 4), (20, 8)])
def test_a_flow_shop_begins_no_worse_than_neh(shape):
    times = np.random.default_rng(0).integers(1, 10, shape)
    order = []
    for job in np.argsort(-times.sum(axis=1), kind="stable"):
        trials = [[*order[:place], job, *order[place:]] for place in range(len(order) + 1)]
        order = min(trials, key=lambda trial: flow_makespan(times, trial))
    assert cost_before_any_run(portfolio.flow_shop(times)) <= flow_makespan(times, order)


@pytest.mark.slow
def test_the_least_search_of_a_tall_shop_is_no_worse_than_the_rules():
    routes = plain(np.random.default_rng(0), 80, 12)
    result = portfolio.solve(portfolio.job_shop(routes), 1, effort=0.001)
    assert result.cost <= one_pass(routes, RULES[0])


@pytest.mark.slow
@pytest.mark.parametrize("shape", [plain, re_entrant, flexible, staged])
def test_every_arm_gives_a_valid_schedule_also_with_times_of_zero(shape):
    for seed in range(6):
        problem = portfolio.job_shop(shape(np.random.default_rng(seed), 2 + 3 * seed, 5, least=0))
        model = build_model(problem.data)
        found = ()
        for arm in problem.admitted_arms():
            if arm.uses_kernels:
                context = RunContext(seed, 0.05, GO_ON, found[: arm.parents])
                found = (arm.run(model, context).solution, *found)
                assert problem.cost(found[0]) >= model.shop.bound


@pytest.mark.parametrize("shape", [plain, re_entrant, flexible, staged])
def test_a_window_moves_only_its_own_operations_and_never_lengthens_the_schedule(shape):
    rng = np.random.default_rng(1)
    problem = portfolio.job_shop(shape(rng, 16, 6, least=0))
    model = build_model(problem.data)
    *_, longest_first = textbook_rules(model)
    best = dispatch(model, longest_first).sequencing(model)
    costs = [problem.cost(timed(model, best))]
    for seed in range(100):
        low, high = np.sort(rng.choice(len(best.order) + 1, 2, replace=False)).tolist()
        found = search_window(model, new_graph(model, best), low, high, 50_000, seed, GO_ON, 3, 0.0)
        outside = np.r_[:low, high : len(best.order)]
        assert (found.order[outside] == best.order[outside]).all()
        assert (found.option == best.option)[best.order[outside]].all()
        best = found
        costs.append(problem.cost(timed(model, best)))
    assert costs == sorted(costs, reverse=True)
    assert costs[-1] < costs[0]


def test_machines_are_alike_by_their_work_and_not_by_their_names():
    routes = [
        [{"saw 1": 2, "x": 2, "saw 2": 2}, {"y": 1, "z": 1}],
        [{"saw 2": 4, "x": 3, "saw 1": 3}],
    ]
    assert like_machines(portfolio.job_shop(routes).data).tolist() == [0, 0, 1, 2, 2]


def test_stages_are_found_in_a_table_whose_jobs_skip_some(tmp_path):
    steps = [("A", 1, "rs", 4), ("A", 2, "t", 1), ("B", 1, "qp", 2), ("B", 2, "sr", 3)]
    steps += [("C", 1, "pq", 5), ("C", 2, "t", 6)]
    rows = [f"{job},{step},{m},{time}\n" for job, step, machines, time in steps for m in machines]
    path = write(tmp_path, "shop.csv", "job,operation,machine,duration\n" + "".join(rows))
    stages = find_stages(portfolio.read(path).data)
    assert stages.machines.tolist() == [2, 2, 1]
    assert stages.times.tolist() == [[0, 2, 5], [4, 3, 0], [1, 0, 6]]


@pytest.mark.parametrize("routes", [["ab", "ba"], ["ab", "bc", "ca"], ["aba", "ab"], ["aa", "a"]])
def test_routes_that_turn_back_have_no_stages(routes):
    problem = portfolio.job_shop([[(machine, 1) for machine in route] for route in routes])
    assert find_stages(problem.data) is None


@pytest.mark.parametrize("direction", [FORWARD, BACKWARD])
@pytest.mark.parametrize("unit", [1, 10**10])
def test_annealing_finds_the_best_of_all_job_orders(direction, unit):
    rng = np.random.default_rng(3)
    routes = [
        [
            dict.fromkeys(range(10 * stage, 10 * stage + machines), unit * int(rng.integers(1, 99)))
            for stage, machines in enumerate([2, 1, 3, 7, 2])
        ]
        for _ in range(5)
    ]
    problem = portfolio.job_shop(routes)
    model = build_model(problem.data)

    def makespan(order):
        sequencing = sequencing_of(model, model.stages, np.array(order), direction)
        return problem.cost(timed(model, sequencing))

    found = anneal_order(model.stages.facing(direction), np.arange(5), 0, 1.0, 10**6, 0, GO_ON)
    assert makespan(found) == min(map(makespan, permutations(range(5))))


def test_like_machines_wait_for_as_many_heads_and_tails():
    routes = [[{f"in {j}": j}, {"a": 10, "b": 10}, {f"out {j}": 2 * j}] for j in (1, 2, 3, 4)]
    # Two machines share heads of 1 + 2, work of 40, and tails of 2 + 4.
    assert load_bound(portfolio.job_shop(routes).data) == 25


def test_the_fluid_order_mixes_jobs_that_need_different_machines():
    # Two feeders share machine 2, which has 100 to do from time 10 on. One feeder's jobs after the
    # other's take 155.
    problem = portfolio.job_shop([[{job // 10: 10}, {2: 5}] for job in range(20)])
    model = build_model(problem.data)
    unmixed, mixed = (
        problem.cost(timed(model, in_fluid_order(model, np.arange(40), work, 0, GO_ON)))
        for work in (0, 1_000_000)
    )
    assert unmixed == 155
    assert 110 <= mixed <= 115

"""Enumeration, local search, route exchange, set partitioning, regions and the combiner."""

import itertools
import random
import threading

import numpy as np
import pytest
from problems.routing.fleet_oracle import build, random_fleet, truth

import portfolio
from portfolio.kernels.jit import ints
from portfolio.problems.generating import generated_problem
from portfolio.problems.routing.building import from_matrix
from portfolio.problems.routing.fleet.building import make_timing, make_vehicles, with_fleet
from portfolio.problems.routing.fleet.checker import plan_cost, unserved_count
from portfolio.problems.routing.fleet.search.combiner import FleetCombiner
from portfolio.problems.routing.fleet.search.enumeration import enumerate_plans
from portfolio.problems.routing.fleet.search.exchange import better_groups, cross
from portfolio.problems.routing.fleet.search.local_search import local_search
from portfolio.problems.routing.fleet.search.model import build_model
from portfolio.problems.routing.fleet.search.partitioning import partitioned
from portfolio.problems.routing.fleet.search.regions import split
from portfolio.problems.routing.fleet.search.route_sets import RouteSet, costed, joined, starts_of
from portfolio.problems.routing.fleet.search.schedule import Schedule, schedule_for
from portfolio.problems.routing.fleet.search.searching import Search
from portfolio.problems.routing.fleet.search.seen import logged_routes, newest
from portfolio.problems.routing.fleet.search.survivors import distances, survivors

NO_HALT = ints(1)


def routes(*listed):
    """Return a set of routes, each given as its kind, its cost and its stops."""
    kinds, costs, stops = zip(*listed, strict=True)
    starts = starts_of(np.array([len(each) for each in stops]))
    return RouteSet(np.array(kinds), np.array(costs), starts, np.concatenate(stops))


def listed(plan):
    stops = np.split(plan.stops, plan.starts[1:-1])
    return sorted(zip(plan.kinds, plan.costs, map(list, stops), strict=True))


def blank_model(customers, counts):
    """Return a model for tests that bring their own costs. Stop 0 is the depot."""
    data = from_matrix("blank", range(customers + 1), 1 - np.eye(customers + 1))
    names = [f"kind {kind}" for kind in range(len(counts))]
    return build_model(with_fleet(data, make_vehicles(names, start=0, count=counts)))


def random_routes(model, seed):
    return costed(model, Search(model, ints(0), seed, NO_HALT).found().solution)


def checked_rank(data, solution):
    return unserved_count(data, solution), plan_cost(data, solution)


def on_threads(count):
    def on_every_thread(call):
        threads = [threading.Thread(target=call) for _ in range(count)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()

    return on_every_thread


@pytest.mark.slow
def test_enumeration_agrees_with_brute_force():
    for seed in range(150):
        data = build(random_fleet(seed))
        best = truth(seed)
        output = enumerate_plans(data, NO_HALT)
        assert checked_rank(data, output.solution) == (best.unserved, best.cost), seed
        assert (output.least_unserved, output.lower_bound) == (best.unserved, best.cost), seed


def test_enumeration_keeps_a_dearer_way_that_is_sooner():
    # Both 1-2-3 and 2-1-3 end at 3. The first is cheaper, but waits for 1 and so misses 4.
    costs = np.full((5, 5), np.inf)
    for origin, end in (0, 1), (1, 2), (2, 3), (3, 4), (4, 0):
        costs[origin, end] = 1
    for origin, end in (0, 2), (2, 1), (1, 3):
        costs[origin, end] = 2
    np.fill_diagonal(costs, 0)
    stops = from_matrix("ways", range(5), costs, directed=True)
    travel = 1 - np.eye(5)
    timing = make_timing(5, opens=[0, 4, 0, 0, 0], closes=[99, 99, 99, 99, 6], travel=travel)
    data = with_fleet(stops, make_vehicles(["van"], start=0), timing=timing)

    output = enumerate_plans(data, NO_HALT)
    assert (output.solution.tolist(), output.lower_bound) == ([-1, 2, 1, 3, 4], 8)


def test_a_halted_enumeration_claims_nothing():
    output = enumerate_plans(build(random_fleet(0)), ints(1, 1))
    assert (output.solution, output.lower_bound) == (None, None)


def test_a_dozen_stops_are_proved_without_a_run():
    result = portfolio.solve(generated_problem("vrp", 13, 0), workers=1)
    assert result.status == "optimal"
    assert not any(arm.runs for arm in result.arms)


@pytest.mark.slow
def test_local_search_keeps_every_limit_and_never_loses():
    gains = 0
    for seed in range(100):
        data = build(random_fleet(seed, most_customers=14))
        model = build_model(data)
        start = random_routes(model, seed).solution()
        improved = local_search(model, start, 3, 200_000, seed, NO_HALT)
        assert checked_rank(data, improved) <= checked_rank(data, start), seed
        gains += plan_cost(data, improved) < plan_cost(data, start)
    assert gains > 20


def test_each_group_of_routes_comes_from_the_plan_that_serves_it_better():
    one = routes((0, 10, [1, 2]), (0, 10, [3, 4]), (0, 9, [5, 6]), (0, 1, [7]))
    other = routes((0, 8, [1, 3]), (0, 11, [2, 4]), (0, 5, [5]), (0, 5, [6]), (0, 50, [7, 8]))
    best = [(0, 8, [1, 3]), (0, 9, [5, 6]), (0, 11, [2, 4]), (0, 50, [7, 8])]
    assert listed(better_groups(blank_model(8, [8]), one, other)) == best


def test_groups_do_not_share_one_vehicle():
    one = routes((0, 1, [1]), (1, 9, [2]))
    other = routes((1, 8, [1]), (0, 1, [2]))
    assert listed(better_groups(blank_model(2, [1, 2]), one, other)) == listed(other)
    assert better_groups(blank_model(2, [2, 2]), one, other).costs.sum() == 2


def test_a_cross_serves_nobody_twice_and_keeps_to_the_fleet():
    crosses = 0
    for seed in range(60):
        model = build_model(build(random_fleet(seed, most_customers=14)))
        rng = np.random.default_rng(seed)
        child = cross(model, random_routes(model, 1), random_routes(model, 2), 2, rng)
        if child is not None:
            crosses += 1
            assert len(set(child.routes.stops)) == len(child.routes.stops)
            assert (child.routes.vehicles_used(len(model.counts)) <= model.counts).all()
    assert crosses > 20


def test_the_store_keeps_the_cheapest_order_for_each_kind_and_the_newest_routes():
    entries = [[99, 0, 7, 2, 1, 2], [99, 0, 6, 2, 2, 1], [99, 1, 8, 2, 1, 2], [99, 0, 3, 1, 1]]
    log = np.array([23, *itertools.chain(*entries), 5, 5])
    seen = logged_routes(log)
    assert listed(seen) == [(0, 3, [1]), (0, 6, [2, 1]), (1, 8, [1, 2])]
    assert listed(newest([routes((0, 4, [3])), seen], 4)) == [(0, 4, [3]), (0, 6, [2, 1])]


def test_partitioning_finds_a_cycle_through_three_routes_if_there_are_vehicles_for_it():
    plan = routes((0, 10, [1, 2]), (0, 10, [3, 4]), (0, 10, [5, 6]))
    store = routes((1, 12, [2, 3]), (1, 12, [4, 5]), (0, 5, [6, 1]), (0, 1, [1, 3]))
    assert partitioned(blank_model(6, [3, 2]), plan, store, NO_HALT).costs.sum() == 29
    assert partitioned(blank_model(6, [3, 1]), plan, store, NO_HALT).costs.sum() == 30


def test_partitioning_serves_more_at_a_higher_cost():
    plan = routes((0, 1, [1, 2]), (0, 1, [3]))
    store = routes((0, 20, [1, 4]), (0, 20, [2, 3]))
    assert listed(partitioned(blank_model(4, [2]), plan, store, NO_HALT)) == listed(store)


def test_partitioning_mostly_finds_the_best_set_of_a_small_store():
    model = blank_model(9, [3])
    hits = 0
    for seed in range(30):
        rng = random.Random(seed)
        triples = [[1, 2, 3], [4, 5, 6], [7, 8, 9]]
        triples += [rng.sample(range(1, 10), 3) for _ in range(30)]
        store = routes(*((0, rng.randint(50, 99), stops) for stops in triples))
        best = min(
            store.costs[list(chosen)].sum()
            for chosen in itertools.combinations(range(len(triples)), 3)
            if len({stop for route in chosen for stop in triples[route]}) == 9
        )
        found = partitioned(model, store.take(np.arange(3)), store, NO_HALT)
        assert sorted(found.stops) == list(range(1, 10))
        hits += found.costs.sum() == best
    assert hits >= 27


def test_regions_share_out_every_route_customer_and_vehicle():
    model = build_model(generated_problem("vrp", 300, 0).data)
    whole = random_routes(model, 0)
    plan = whole.take(np.arange(1, whole.size))
    regions = split(model, plan, 3, np.random.default_rng(0))
    assert len(regions) == 3
    assert listed(joined([region.routes for region in regions])) == listed(plan)
    customers = np.concatenate([region.model.customers for region in regions])
    assert sorted(customers) == list(model.customers)
    assert (sum(region.model.counts for region in regions) == model.counts).all()
    for region in regions:
        assert set(region.routes.stops) <= set(region.model.customers)
        assert (region.routes.vehicles_used(len(model.counts)) <= region.model.counts).all()


def combined(model, schedule, threads=1, resumed_after=None):
    """Return the last improvement of a stage, which may be taken up from a snapshot on the way."""
    pool = [
        plan.solution()
        for plan in sorted(
            (random_routes(model, seed) for seed in range(3)), key=lambda plan: plan.rank
        )
    ]
    combiner = FleetCombiner(model, schedule, 0, NO_HALT, pool)
    best = pool[0]
    for step in itertools.count():
        if step == resumed_after:
            snapshot = combiner.snapshot()
            combiner = FleetCombiner(model, schedule, 0, NO_HALT, pool)
            combiner.restore(snapshot)
        goes_on = combiner.step(on_threads(threads), 0.0)
        improvement = combiner.take_improvement()
        best = best if improvement is None else improvement
        if not goes_on:
            return best


@pytest.mark.slow
@pytest.mark.parametrize(("members", "cooling"), [(1, 1.0), (3, 0.5)])
def test_combining_depends_neither_on_threads_nor_on_being_resumed(members, cooling):
    model = build_model(generated_problem("vrp", 150, 0).data)
    schedule = Schedule(members, 2, cooling, steps=6, work=4_000_000, lanes=2, is_timed=False)
    alone = combined(model, schedule).tolist()
    assert combined(model, schedule, threads=3).tolist() == alone
    for step in 2, 4:
        assert combined(model, schedule, resumed_after=step).tolist() == alone


@pytest.mark.slow
def test_combining_mostly_reaches_the_optimum_whatever_the_features():
    schedule = Schedule(3, 2, 0.5, steps=4, work=2_000_000, lanes=2, is_timed=False)
    hits = 0
    for seed in range(50):
        data = build(random_fleet(seed, most_customers=11))
        found = checked_rank(data, combined(build_model(data), schedule))
        best = checked_rank(data, enumerate_plans(data, NO_HALT).solution)
        assert found >= best, seed
        hits += found == best
    assert hits >= 45


def test_more_work_makes_more_members_but_not_of_a_huge_plan():
    members = [schedule_for(300, work).members for work in (1e8, 1e10, 1e11)]
    assert members[0] == 1 < members[1] < members[2]
    assert schedule_for(10_000, 1e11).members == 1


def test_a_near_copy_of_a_better_plan_makes_way_for_one_that_differs():
    best = routes((0, 10, [1, 2, 3]), (0, 10, [4, 5, 6]))
    turned = routes((0, 11, [3, 2, 1]), (0, 10, [4, 5, 6]))
    near = routes((0, 12, [1, 2, 3]), (0, 10, [4, 6, 5]))
    far = routes((0, 15, [1, 4, 2]), (0, 15, [5, 3, 6]))
    assert distances([best, turned, near, far], 7)[0].tolist() == [0, 0, 2, 8]

    def costs(count, radius):
        return [plan.rank[1] for plan in survivors([far, near, best, turned], count, radius, 7)]

    assert costs(2, 0) == [20, 21]
    assert costs(2, 3) == [20, 30]
    assert costs(9, 3) == [20, 30, 22, 21]

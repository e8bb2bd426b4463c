"""What a solve on one machine knows before its first run, beside the rules and brute force."""

import math
from itertools import permutations

import numpy as np
import pytest

import portfolio
from portfolio.kernels.jit import ints
from portfolio.problems.scheduling.one_machine import dispatching, subsets
from portfolio.problems.scheduling.one_machine.dispatching import Rule
from portfolio.problems.scheduling.one_machine.model import build_model

SETUPS = ["none", "random", "families"]


class Jobs:
    """Random jobs, with costs and rules as the textbooks write them."""

    def __init__(self, size, seed, setups, shortest=1, longest=100):
        rng = np.random.default_rng(seed)
        self.all = range(size)
        self.p = rng.integers(shortest, longest + 1, size).tolist()
        self.w = rng.integers(shortest, 6, size).tolist()
        middle = sum(self.p) * rng.uniform(0.1, 0.8)
        self.d = (middle * rng.uniform(0.2, 1.8, size)).astype(int).tolist()
        self.s = rng.integers(0, longest // 2 + 2, (size + 1, size)) * (setups != "none")
        if setups == "families":
            family = rng.integers(0, min(size, 3), size + 1)
            self.s = self.s[family][:, family[:-1]] * (family[:, None] != family[:-1])
        self.s = self.s.tolist()
        given = None if setups == "none" else self.s
        self.problem = portfolio.tardiness(self.p, self.d, self.w, given)
        self.kernel_jobs = build_model(self.problem.data).jobs

    def cost(self, order):
        now = total = 0
        for last, job in zip([-1, *order], order, strict=False):
            now += self.s[last][job] + self.p[job]
            total += self.w[job] * max(now - self.d[job], 0)
        return total

    def optimum(self):
        """Keep, for every set of first jobs, its last job and its end, the least cost."""
        states = {(frozenset(), -1, 0): 0}
        for _ in self.all:
            longer = {}
            for (done, last, now), cost in states.items():
                for job in set(self.all) - done:
                    end = now + self.s[last][job] + self.p[job]
                    key = done | {job}, job, end
                    total = cost + self.w[job] * max(end - self.d[job], 0)
                    longer[key] = min(total, longer.get(key, total))
            states = longer
        return min(states.values())

    def dispatch(self, priority):
        left = sorted(self.all, key=self.d.__getitem__)
        order = []
        now = 0
        while left:
            setup = self.s[order[-1] if order else -1]
            mean = sum(self.p[j] for j in left) / len(left)
            values = [priority(self.p[j], self.w[j], self.d[j] - now, setup[j], mean) for j in left]
            job = left.pop(values.index(max(values)))
            order.append(job)
            now += setup[job] + self.p[job]
        return order


def edd(p, w, time_left, setup, mean):
    return -time_left


def wspt(p, w, time_left, setup, mean):
    return w / (p + setup)


def wmdd(p, w, time_left, setup, mean):
    return w / max(p + setup, time_left)


def covert(k):
    def priority(p, w, time_left, setup, mean):
        return w / (p + setup) * max(1 - max(time_left - p, 0) / (k * p), 0)

    return priority


def atcs(k, setup_scale):
    def priority(p, w, time_left, setup, mean):
        return w / p * math.exp(-max(time_left - p, 0) / (k * mean) - setup / setup_scale)

    return priority


@pytest.mark.parametrize("setups", SETUPS)
def test_searching_by_blocks_gives_the_order_of_the_plain_rule(setups):
    jobs = Jobs(150, 1, setups)
    for rule, plain in (
        (Rule(dispatching.WSPT, 1.0, 1.0), wspt),
        (Rule(dispatching.WMDD, 1.0, 1.0), wmdd),
        (Rule(dispatching.COVERT, 4.0, 1.0), covert(4)),
        (Rule(dispatching.ATC, 2.0, 1 / 7), atcs(2, 7)),
    ):
        order = dispatching.dispatched(jobs.kernel_jobs, rule, ints(1))
        assert order.tolist() == jobs.dispatch(plain)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("setups", SETUPS)
def test_the_least_solve_is_no_worse_than_any_rule(setups, seed):
    jobs = Jobs(140, seed, setups)
    setup_scale = 0.2 * np.mean(jobs.s) or 1
    rules = [edd, wspt, wmdd, covert(2), covert(4), *(atcs(k, setup_scale) for k in (1, 2, 5))]
    result = portfolio.solve(jobs.problem, 1, effort=1e-6)
    first = result.progress()[0]
    assert first["source"] == "dispatch rules"
    assert result.cost <= first["cost"] <= min(jobs.cost(jobs.dispatch(rule)) for rule in rules)


def test_a_halted_rule_still_orders_every_job():
    order = dispatching.best_dispatched(Jobs(70, 0, "random").kernel_jobs, ints(1, 1))
    assert sorted(order) == list(range(70))


@pytest.mark.slow
def test_the_search_of_many_jobs_goes_on_from_the_best_rule():
    result = portfolio.solve(Jobs(1100, 0, "none").problem, 1, effort=0.01)
    assert [row["source"] for row in result.progress()] in (
        ["dispatch rules", "continue"],
        ["dispatch rules", "crossover"],
    )


@pytest.mark.slow
@pytest.mark.parametrize(("shortest", "longest"), [(0, 3), (1, 100), (0, 10**7)])
@pytest.mark.parametrize("setups", SETUPS)
def test_the_subsets_agree_with_brute_force(setups, shortest, longest):
    for seed in range(18):
        jobs = Jobs(1 + seed % 6, seed, setups, shortest, longest)
        costs = {order: jobs.cost(order) for order in permutations(jobs.all)}
        least = min(costs.values())
        # The second best order is the hardest to beat, and the worst gives the loosest bound.
        worse = [order for order in costs if costs[order] > least] or list(costs)
        for known in min(worse, key=costs.get), max(worse, key=costs.get):
            found = subsets.optimal_order(jobs.kernel_jobs, np.array(known), ints(1))
            assert costs[tuple(found)] == least


@pytest.mark.slow
@pytest.mark.parametrize("setups", SETUPS)
def test_the_subsets_agree_with_a_programme_that_drops_nothing(setups):
    for seed in range(3):
        jobs = Jobs(9, seed, setups, longest=9)
        found = subsets.optimal_order(jobs.kernel_jobs, np.arange(9), ints(1))
        assert jobs.cost(found.tolist()) == jobs.optimum()


@pytest.mark.slow
@pytest.mark.parametrize("setups", SETUPS)
def test_twenty_jobs_are_proved_without_a_run(setups):
    problem = Jobs(20, 2, setups).problem
    result = portfolio.solve(problem)
    assert (result.status, result.stopped_by, result.runs) == ("optimal", "proof", 0)
    assert 0 < result.cost <= portfolio.solve(problem, 20, arms="iterated").cost


def test_a_proof_that_is_out_of_reach_is_left_to_the_search(monkeypatch):
    monkeypatch.setattr(subsets, "_MOST_LABELS", 5)
    result = portfolio.solve(Jobs(10, 2, "random").problem, 3, effort=0.1)
    assert (result.status, result.runs) == ("feasible", 3)

"""The rules that a project's solve starts from, beside both schemes as the textbooks write them."""

from collections import defaultdict
from functools import cache

import numpy as np
import pytest

import portfolio
from portfolio.kernels.jit import ints
from portfolio.problems.scheduling.project import dispatching
from portfolio.problems.scheduling.project.model import build_model


class Project:
    def __init__(self, size, seed, resources):
        rng = np.random.default_rng(seed)
        self.all = range(size)
        self.duration = rng.integers(0, 9, size).tolist()
        self.demand = rng.integers(0, 8, (size, resources))
        self.capacity = rng.integers(8, 20, resources)
        # Links follow a hidden order, so that the numbers of activities say nothing.
        hidden = rng.permutation(size).tolist()
        self.before = [[] for _ in self.all]
        for place in range(size // 4, size):
            self.before[hidden[place]] = sorted({hidden[i] for i in rng.integers(0, place, 2)})
        self.after = [[j for j in self.all if i in self.before[j]] for i in self.all]
        self.problem = portfolio.project(self.duration, self.before, self.demand, self.capacity)

    def rules(self):
        @cache
        def latest_finish(i):
            return min((latest_start(j) for j in self.after[i]), default=0)

        def latest_start(i):
            return latest_finish(i) - self.duration[i]

        @cache
        def earliest_start(i):
            return max((earliest_start(j) + self.duration[j] for j in self.before[i]), default=0)

        @cache
        def followers(i):
            return set(self.after[i]).union(*map(followers, self.after[i]))

        return [
            latest_finish,
            latest_start,
            lambda i: -len(followers(i)),
            lambda i: latest_start(i) - earliest_start(i),
            lambda i: -sum(self.duration[j] for j in [i, *self.after[i]]),
            lambda i: self.duration[i],
        ]

    def makespan(self, rule, in_parallel):
        end = {}
        used = defaultdict(int)
        now = 0

        def fits(i, start):
            times = range(start, start + self.duration[i])
            return all((used[t] + self.demand[i] <= self.capacity).all() for t in times)

        def ready_at(i):
            return max((end[j] for j in self.before[i]), default=0)

        while len(end) < len(self.all):
            eligible = [i for i in self.all if i not in end and end.keys() >= set(self.before[i])]
            if in_parallel:
                eligible = [i for i in eligible if ready_at(i) <= now and fits(i, now)]
                if not eligible:
                    now = min(time for time in end.values() if time > now)
                    continue
            chosen = min(eligible, key=rule)
            start = max(now, ready_at(chosen))
            while not fits(chosen, start):
                start += 1
            end[chosen] = start + self.duration[chosen]
            for t in range(start, end[chosen]):
                used[t] = used[t] + self.demand[chosen]
        return max(end.values())


@pytest.mark.parametrize(("seed", "resources"), [(0, 1), (1, 2), (2, 4), (3, 15)])
def test_every_rule_is_the_textbook_s_and_the_least_solve_is_no_worse(seed, resources):
    project = Project(35, seed, resources)
    expected = [
        project.makespan(rule, in_parallel)
        for in_parallel in (True, False)
        for rule in project.rules()
    ]
    model = build_model(project.problem.data)
    schedules = dispatching._schedules(model)
    assert [project.problem.cost(model.solution(start)) for start in schedules] == expected

    result = portfolio.solve(project.problem, 1, effort=1e-6)
    first = result.progress()[0]
    assert first["source"] == "priority rules"
    assert result.cost <= first["cost"] <= min(expected)


def test_when_halted_the_first_rule_still_gives_a_schedule():
    project = Project(20, 0, 2)
    model = build_model(project.problem.data)
    start = dispatching.best_dispatched(model, ints(1, 1))
    assert project.problem.cost(model.solution(start)) == project.makespan(project.rules()[0], True)

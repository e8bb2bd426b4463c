"""Three problems as a researcher would bring them, with solvers that take about a millisecond.

The search over parameters was designed on other problems. Each problem has a solver with a fixed
setting, the same solver with wide ranges, and that solver once more, starting from a parent.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit

from portfolio import between, one_of
from portfolio.core.spaces import Dimension


@dataclass(frozen=True)
class OwnProblem:
    """A problem with its one solver, which takes an instance, a seed, a start and parameters."""

    title: str
    generate: Callable[[int], Any]  #: returns the instance of that number
    features: Callable[[Any], list[float]]
    solver: Callable[..., tuple[int, np.ndarray]]
    fixed: dict[str, Any]  #: a first guess
    space: dict[str, Dimension]


def _layout(number):
    """Return sparse flows between 30 departments, and the distances between 30 sites."""
    rng = np.random.default_rng(number)
    flows = np.triu(rng.integers(1, 10 * 2 ** (number % 3), (30, 30)), 1)
    flows *= rng.random((30, 30)) < 0.3
    sites = rng.integers(0, 50, (30, 2))
    return flows + flows.T, np.abs(sites[:, None] - sites).sum(axis=2)


def accept_below_threshold(layout, seed, parents=None, *, threshold, decay):
    """Swap departments, taking any swap that costs less than a threshold, which falls to 0."""
    site = parents[0] if parents else np.random.default_rng(seed).permutation(30)
    return _threshold_accepting(*layout, site, seed, threshold, decay), site


@njit(cache=True)
def _threshold_accepting(flows, distances, site, seed, threshold, decay):
    np.random.seed(seed)
    size = len(site)
    for stage in range(50):
        limit = threshold * (1 - stage / 49) ** decay
        for _ in range(250):
            i = int(np.random.random() * size)
            j = int(np.random.random() * size)
            change = 0
            for k in range(size):
                if k != i and k != j:
                    farther = distances[site[j], site[k]] - distances[site[i], site[k]]
                    change += (flows[i, k] - flows[j, k]) * farther
            if change <= limit:
                site[i], site[j] = site[j], site[i]
    cost = 0
    for i in range(size):
        for j in range(i):
            cost += flows[i, j] * distances[site[i], site[j]]
    return cost


def _formula(number):
    """Return weighted clauses of three literals over 200 variables, and where each occurs."""
    rng = np.random.default_rng(number)
    clauses = 1400 + 200 * (number % 3)
    variables = np.argsort(rng.random((clauses, 200)), axis=1)[:, :3].copy()
    signs = rng.integers(0, 2, (clauses, 3))
    places = np.argsort(variables.ravel(), kind="stable")
    first = np.searchsorted(variables.ravel()[places], np.arange(201))
    return variables, signs, rng.integers(1, 20, clauses), first, places


def walk(formula, seed, parents=None, *, noise, make, tenure):
    """Flip the best variable of a broken clause that is not tabu, or with some chance any."""
    values = parents[0] if parents else np.random.default_rng(seed).integers(0, 2, 200)
    return _walk(*formula, values, seed, noise, make, tenure), values


@njit(cache=True)
def _walk(variables, signs, weights, first, places, best, seed, noise, make, tenure):
    np.random.seed(seed)
    values = best.copy()
    true_literals = np.zeros(len(weights), np.int64)
    for clause in range(len(weights)):
        for k in range(3):
            true_literals[clause] += values[variables[clause, k]] == signs[clause, k]
    cost = weights[true_literals == 0].sum()
    lowest = cost
    free_from = np.zeros(len(values), np.int64)
    for step in range(1000):
        clause = int(np.random.random() * len(weights))
        while true_literals[clause] and cost:
            clause = clause + 1 if clause + 1 < len(weights) else 0
        chosen = variables[clause, int(np.random.random() * 3)]
        if np.random.random() > noise:
            least_harm = math.inf
            for variable in variables[clause]:
                harm = 0.0
                for place in places[first[variable] : first[variable + 1]]:
                    other = place // 3
                    if signs[other, place % 3] == values[variable]:
                        harm += weights[other] * (true_literals[other] == 1)
                    else:
                        harm -= make * weights[other] * (true_literals[other] == 0)
                if harm < least_harm and free_from[variable] <= step:
                    least_harm = harm
                    chosen = variable
        values[chosen] = 1 - values[chosen]
        free_from[chosen] = step + 1 + tenure
        for place in places[first[chosen] : first[chosen + 1]]:
            other = place // 3
            cost -= weights[other] * (true_literals[other] == 0)
            true_literals[other] += 1 if signs[other, place % 3] == values[chosen] else -1
            cost += weights[other] * (true_literals[other] == 0)
        if cost < lowest:
            lowest = cost
            best[:] = values
    return lowest


def _flow_shop(number):
    """Return the times of 30 to 50 jobs on 5 machines."""
    return np.random.default_rng(number).integers(1, 100, (30 + 10 * (number % 3), 5))


def evolve(times, seed, parents=None, *, size, tournament, crossover, mutations, move):
    """A steady-state genetic algorithm over orders of jobs, for the total flow time."""
    rng = np.random.default_rng(seed)
    orders = np.argsort(rng.random((size, len(times))), axis=1)
    if parents:
        orders[0] = parents[0]
    kind = ["swap", "shift", "reverse"].index(move)
    costs = _evolve(times, orders, seed, tournament, crossover, mutations, kind)
    return int(costs.min()), orders[costs.argmin()]


@njit(cache=True)
def _flow_time(times, order, free_at):
    free_at[:] = 0
    total = 0
    for job in order:
        done = 0
        for machine in range(len(free_at)):
            done = max(done, free_at[machine]) + times[job, machine]
            free_at[machine] = done
        total += done
    return total


@njit(cache=True)
def _winner(costs, tournament):
    winner = int(np.random.random() * len(costs))
    for _ in range(tournament - 1):
        rival = int(np.random.random() * len(costs))
        if costs[rival] < costs[winner]:
            winner = rival
    return winner


@njit(cache=True)
def _mutate(order, kind):
    i = int(np.random.random() * len(order))
    j = int(np.random.random() * len(order))
    if kind == 0:
        order[i], order[j] = order[j], order[i]
    elif kind == 1:
        step = 1 if i < j else -1
        for k in range(i, j, step):
            order[k], order[k + step] = order[k + step], order[k]
    else:
        for k in range((abs(i - j) + 1) // 2):
            left = min(i, j) + k
            right = max(i, j) - k
            order[left], order[right] = order[right], order[left]


@njit(cache=True)
def _evolve(times, orders, seed, tournament, crossover, mutations, kind):
    np.random.seed(seed)
    jobs = len(times)
    free_at = np.zeros(times.shape[1], np.int64)
    costs = np.array([_flow_time(times, order, free_at) for order in orders])
    is_placed = np.zeros(jobs, np.bool_)
    for _ in range(1500 - len(orders)):
        child = orders[_winner(costs, tournament)].copy()
        if np.random.random() < crossover:
            # The child keeps its first jobs, and takes the others in a second parent's order.
            placed = int(np.random.random() * jobs)
            is_placed[:] = False
            for job in child[:placed]:
                is_placed[job] = True
            for job in orders[_winner(costs, tournament)]:
                if not is_placed[job]:
                    child[placed] = job
                    placed += 1
        for _ in range(np.random.poisson(mutations)):
            _mutate(child, kind)
        cost = _flow_time(times, child, free_at)
        worst = costs.argmax()
        if cost < costs[worst]:
            orders[worst] = child
            costs[worst] = cost
    return costs


PROBLEMS = [
    OwnProblem(
        "Quadratic assignment, threshold accepting",
        _layout,
        lambda layout: [math.log(layout[0].mean())],
        accept_below_threshold,
        {"threshold": 0.0, "decay": 1.0},
        {"threshold": between(1.0, 1e5, log=True), "decay": between(0.2, 10.0, log=True)},
    ),
    OwnProblem(
        "Weighted MAX-SAT, WalkSAT with tabu",
        _formula,
        lambda formula: [len(formula[0])],
        walk,
        {"noise": 0.2, "make": 0.0, "tenure": 0},
        {"noise": between(0.0, 1.0), "make": between(0.0, 3.0), "tenure": between(0, 50)},
    ),
    OwnProblem(
        "Flow time in a flow shop, genetic algorithm",
        _flow_shop,
        lambda times: [len(times)],
        evolve,
        {"size": 50, "tournament": 2, "crossover": 0.8, "mutations": 0.5, "move": "swap"},
        {
            "size": between(2, 300, log=True),
            "tournament": between(1, 8),
            "crossover": between(0.0, 1.0),
            "mutations": between(0.05, 10.0, log=True),
            "move": one_of("swap", "shift", "reverse"),
        },
    ),
]

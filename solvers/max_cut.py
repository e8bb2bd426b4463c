"""Max-cut as a problem of your own: split a graph's nodes in two, and cut the most weight.

    python solvers/max_cut.py                      # from Python; max-cut.toml says the same
    python solvers/max_cut.py NODES DEGREE SEED    # prints a random graph

A solution is a list with the side of each node, 0 or 1.
"""

import math
import random
import sys
from pathlib import Path

import portfolio


def load(path):
    """Read a graph in Gset's format. Return each node's list of neighbours with weights."""
    header, *edges = path.read_text().strip().splitlines()
    graph = [[] for _ in range(int(header.split()[0]))]
    for edge in edges:
        one, other, weight = map(int, edge.split())
        graph[one - 1].append((other - 1, weight))
        graph[other - 1].append((one - 1, weight))
    return graph


def cut_weight(graph, sides):
    """Return the weight of the edges between the sides. Every solution is recounted by this."""
    if len(sides) != len(graph) or not set(sides) <= {0, 1}:
        raise ValueError("each node needs a side, 0 or 1")
    return sum(
        weight
        for node, neighbours in enumerate(graph)
        for other, weight in neighbours
        if sides[node] < sides[other]
    )


def features(graph):
    """Describe a graph, so that experience of similar ones counts most."""
    return math.log(len(graph)), sum(map(len, graph)) / len(graph)


def greedy(graph, seed):
    """Start from random sides, and move nodes while that gains."""
    rng = random.Random(seed)
    return _descend(graph, [rng.randrange(2) for _ in graph])


def anneal(graph, seed, heat, sweeps, cooling):
    """Start from random sides, and anneal."""
    rng = random.Random(seed)
    sides = [rng.randrange(2) for _ in graph]
    for sweep in range(sweeps):
        done = sweep / sweeps
        _sweep(graph, sides, heat * (1 - done if cooling == "linear" else 0.05**done), rng)
    return _descend(graph, sides)


def improve(graph, seed, parents, shake, heat):
    """Start from the best solution so far, move a share of its nodes, and anneal briefly."""
    rng = random.Random(seed)
    sides = [1 - side if rng.random() < shake else side for side in parents[0]]
    for sweeps_left in range(20, 0, -1):
        _sweep(graph, sides, heat * sweeps_left / 20, rng)
    return _descend(graph, sides)


def _gain(graph, sides, node):
    """Return how much more weight is cut if a node changes sides."""
    return sum(weight if sides[other] == sides[node] else -weight for other, weight in graph[node])


def _sweep(graph, sides, temperature, rng):
    for node in range(len(graph)):
        if _gain(graph, sides, node) > -temperature * rng.expovariate(1.0):
            sides[node] = 1 - sides[node]


def _descend(graph, sides):
    has_moved = True
    while has_moved:
        has_moved = False
        for node in range(len(graph)):
            if _gain(graph, sides, node) > 0:
                sides[node] = 1 - sides[node]
                has_moved = True
    return sides


def random_graph(nodes, degree, seed):
    """Return the text of a graph with that mean degree, and weights from 1 to 9."""
    rng = random.Random(seed)
    pairs = [(one, other) for other in range(1, nodes + 1) for one in range(1, other)]
    edges = sorted(rng.sample(pairs, nodes * degree // 2))
    lines = [f"{one} {other} {rng.randint(1, 9)}" for one, other in edges]
    return "\n".join([f"{nodes} {len(edges)}", *lines])


MAX_CUT = portfolio.own_problem(
    read=load, cost=cut_weight, features=features, maximise=True, name="max-cut"
)
ARMS = [
    greedy,
    portfolio.arm(
        anneal,
        heat=portfolio.between(0.5, 50.0, log=True),
        sweeps=portfolio.between(5, 50, log=True),
        cooling=portfolio.one_of("geometric", "linear"),
    ),
    portfolio.arm(
        improve,
        parents=1,
        shake=portfolio.between(0.01, 0.5, log=True),
        heat=portfolio.between(0.5, 50.0, log=True),
    ),
]

if __name__ == "__main__":
    if sys.argv[1:]:
        print(random_graph(*map(int, sys.argv[1:])))
    else:
        for file in sorted(Path(__file__).with_name("graphs").iterdir()):
            result = portfolio.solve(file, budget=100, problem=MAX_CUT, arms=ARMS)
            print(file.name, result.cost, result.winner, result.parameters)

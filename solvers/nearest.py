"""A tour solver of one's own: ``solve`` as a function, or ``nearest.py FILE SEED OUTPUT``."""

import sys
from pathlib import Path

import numpy as np

import portfolio


def solve(problem, seed, noise=0.2):
    """Always go to a stop that is nearly the nearest. Return the stops' names in order."""
    rng, instance = np.random.default_rng(seed), problem.instance
    legs, tour = instance.matrix(), [int(rng.integers(instance.size))]
    left = np.delete(np.arange(instance.size), tour)
    while len(left):
        chosen = np.argmin(legs[tour[-1], left] * rng.uniform(1, 1 + noise, len(left)))
        tour.append(left[chosen])
        left = np.delete(left, chosen)
    return [instance.stops[stop] for stop in tour]


if __name__ == "__main__":
    file, seed, output = sys.argv[1:]
    stops = solve(portfolio.read(file), int(seed))
    Path(output).write_text("".join(f"{stop}\n" for stop in stops), encoding="utf-8")

"""Random matrices of legs, in shapes that are hard to prove or hard to find any tour in.

Each shape takes the number of stops and a generator. Infinity forbids a leg.
"""

import math
from functools import partial
from pathlib import Path

import numpy as np

import portfolio
from benchmarks.harness import scratch_folder

_SIDE = 10_000


def saved(legs: np.ndarray) -> Path:
    """Write a matrix to a new CSV file."""
    path = scratch_folder() / "matrix.csv"
    path.write_text(portfolio.matrix(legs).written_out().content, encoding="utf-8")
    return path


def distances(points: np.ndarray) -> np.ndarray:
    return np.linalg.norm(points[:, None] - points, axis=2)


def unrounded(size: int, rng: np.random.Generator) -> np.ndarray:
    return distances(rng.uniform(0, _SIDE, (size, 2)))


def clusters(size: int, rng: np.random.Generator) -> np.ndarray:
    centres = rng.uniform(0, _SIDE, (size // 12, 2))
    return distances(rng.choice(centres, size) + rng.normal(0, _SIDE / 50, (size, 2))).round()


def grid(size: int, rng: np.random.Generator) -> np.ndarray:
    """Stops on two thirds of the corners of a grid, so that many tours are equally short."""
    width = math.isqrt(3 * size // 2)
    corners = rng.choice(width**2, size, replace=False)
    return distances(100 * np.column_stack(np.divmod(corners, width))).round()


def detours(longest: float, size: int, rng: np.random.Generator) -> np.ndarray:
    """Straight lines, each made up to so many times as long in each direction."""
    return (unrounded(size, rng) * rng.uniform(1, longest, (size, size))).round()


def random_legs(size: int, rng: np.random.Generator) -> np.ndarray:
    return rng.integers(1, 1000, (size, size)).astype(float)


def three_roads(size: int, rng: np.random.Generator) -> np.ndarray:
    """A hidden ring, and one more road at each stop."""
    ring = rng.permutation(size)
    roads = np.vstack(
        (np.column_stack((ring, np.roll(ring, 1))), rng.permutation(size).reshape(-1, 2))
    )
    legs = np.full((size, size), math.inf)
    legs[tuple(roads.T)] = rng.integers(1, 1000, len(roads))
    return np.minimum(legs, legs.T)


def dearer_one_way(size: int, rng: np.random.Generator) -> np.ndarray:
    return three_roads(size, rng) + rng.integers(100, size=(size, size))


def three_exits(size: int, rng: np.random.Generator) -> np.ndarray:
    """A hidden one-way ring, and two more legs from each stop to any other."""
    ring = rng.permutation(size)
    legs = np.full((size, size), math.inf)
    for ends in np.roll(ring, 1), *rng.integers(size, size=(2, size)):
        legs[ring, ends] = rng.integers(1, 1000, size)
    return legs


def two_groups(size: int, rng: np.random.Generator) -> np.ndarray:
    half = size // 2
    legs = np.full((size, size), math.inf)
    legs[:half, :half] = three_roads(half, rng)
    legs[half:, half:] = three_roads(half, rng)
    legs[0, -1] = legs[-1, 0] = 1
    return legs


SMALL_SHAPES = {
    "even, unrounded": unrounded,
    "clusters": clusters,
    "on a grid": grid,
    "one-way, random": random_legs,
    "one-way, detours up to 30%": partial(detours, 1.3),
    "one-way, detours up to 5%": partial(detours, 1.05),
}
SPARSE_SHAPES = {
    "three roads each": three_roads,
    "the same, dearer one way": dearer_one_way,
    "three one-way legs out of each": three_exits,
    "two groups joined by one road": two_groups,
}

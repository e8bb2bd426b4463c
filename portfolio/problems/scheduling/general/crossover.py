"""Compares and crosses schedules, by the starts and modes of their tasks."""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Floats, Ints
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.general.plant import Plant


class Placing(NamedTuple):
    """When and how each task runs. After a cross, the starts tell only the order."""

    start: Ints
    mode: Ints  #: among the plant's


def placing_distance(plant: Plant, one: Placing, other: Placing) -> float:
    """Return how far the starts differ, with a mean duration for each change of mode."""
    changes = np.count_nonzero(one.mode != other.mode)
    shifts = np.abs(one.start - other.start).sum(dtype=np.float64)
    return float(shifts + changes * plant.facts.mean_duration)


def job_means(data: SchedulingData, per_task: Ints | Floats) -> Floats:
    """Return, per job, the mean of a number over its tasks."""
    return np.add.reduceat(per_task, data.first_task[:-1]) / np.diff(data.first_task)


def crossed(
    data: SchedulingData, one: Placing, other: Placing, rng: np.random.Generator, uncut: int = 0
) -> Placing:
    """Take the jobs of one stretch of time from one parent, and the other jobs from the other.

    The first ``uncut`` jobs all come from the same parent.
    """
    rank = job_means(data, one.start + other.start).argsort(kind="stable").argsort()
    first, last = np.sort(rng.integers(uncut, data.num_jobs, size=2))
    if rng.random() < 0.5:
        first = 0
    from_one = ((first <= rank) & (rank <= last))[data.job_of]
    start = np.where(from_one, one.start, other.start)
    return Placing(start, np.where(from_one, one.mode, other.mode))

import numpy as np
import pytest

from portfolio.kernels.jit import ints
from portfolio.problems.scheduling.project.activities import Activities
from portfolio.problems.scheduling.project.annealing import serial_starts
from portfolio.problems.scheduling.project.model import build_project


def project_of(activities):
    return build_project(activities, ints(2 * activities.size), least_lag=0)


def random_activities(seed, longest, most):
    """Activities whose links all point forward, and may have a wait."""
    rng = np.random.default_rng(seed)
    size = int(rng.integers(2, 60))
    duration = rng.integers(0, longest + 1, size)
    duration[0] = longest
    capacity = rng.integers(1, most + 1, rng.integers(1, 6))
    capacity[0] = most
    demand = rng.integers(0, capacity + 1, (size, len(capacity)))
    demand[:2, 0] = most
    duration[1] = 1
    pairs = np.sort(rng.integers(0, size, (size // 2, 2)))
    pairs = pairs[pairs[:, 0] < pairs[:, 1]]
    lag = duration[pairs[:, 0]] + rng.choice([0, 0, 0, 5, 70], len(pairs))
    return Activities(range(size), duration, np.column_stack((pairs, lag)), demand, capacity)


def starts_tick_by_tick(activities):
    """Try every start of each activity in turn."""
    starts = []
    used = np.zeros((10_000, len(activities.capacity)), int)
    for activity, duration in enumerate(activities.duration):
        demand = activities.demand[activity]
        lags = activities.arcs[activities.arcs[:, 1] == activity]
        start = max((starts[before] + lag for before, _, lag in lags), default=0)
        while (used[start : start + duration] + demand > activities.capacity).any():
            start += 1
        used[start : start + duration] += demand
        starts.append(start)
    return starts


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(
    ("longest", "most", "has_ticks"),
    [(1, 3, True), (10, 20, True), (32, 255, True), (33, 20, False), (10, 256, False)],
)
def test_each_activity_starts_where_it_first_fits(seed, longest, most, has_ticks):
    activities = random_activities(seed, longest, most)
    project = project_of(activities)

    starts = serial_starts(project, np.arange(activities.size))

    assert bool(project.ticks.horizon) == has_ticks
    assert starts.tolist() == starts_tick_by_tick(activities)


def test_a_long_wait_is_not_kept_tick_by_tick():
    arcs = np.array([[0, 1, 10**12]])
    demand = np.array([[1], [1]])
    project = project_of(Activities(range(2), np.array([1, 1]), arcs, demand, np.array([1])))

    assert serial_starts(project, np.arange(2)).tolist() == [0, 10**12]

"""A Lagrangian bound on what the rest of a sequence costs, after Tanaka and Araki (2013).

In the relaxed problem a sequence may leave jobs out and repeat them, though not within three
places, and earns a reward for each job that it does. Its best continuation from every job and time
is a shortest path. Whatever the rewards, that path plus the rewards of the jobs still to do is a
lower bound. Subgradient steps tune them until the path does each job about once.

Time is a grid of cells. Where a cell is longer than a tick, times are rounded down.
"""

import math
from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Halt
from portfolio.kernels.jit import Floats, Ints, at, helper, ints, kernel
from portfolio.problems.scheduling.one_machine.dispatching import order_cost, order_ends
from portfolio.problems.scheduling.one_machine.model import Jobs

#: The job that follows where a path ends.
STOP = -1
_CELLS_PER_JOB = 70
#: The grid is so many times as long as a good sequence.
_HORIZON = 1.1
_STEPS_PER_JOB = 8
#: Steps shrink by this factor after so many that have not raised the bound.
_SHRINKING = 0.6
_PATIENCE = 6
#: A step keeps this share of the direction before, which damps zigzags.
_MOMENTUM = 0.6


class Paths(NamedTuple):
    """The best continuations once a job has ended in a cell. Arrays are (cells, jobs and dummy)."""

    best: Floats  # its cost, less its rewards
    best_next: Ints
    second: Floats  # the best with another next job
    second_next: Ints


class Relaxation(NamedTuple):
    """The grid, with rewards and the paths that go with them."""

    cell_length: float
    steps: Ints  # (jobs and dummy, jobs): the cells that a job takes after another, setup included
    #: Per job: 1 if it takes an extra cell, since it might else take none, and paths never end.
    padding: Ints
    reward: Floats  # per job
    paths: Paths


def relax(jobs: Jobs, order: Ints, halt: Halt) -> Relaxation:
    """Return a relaxation whose rewards are tuned. ``order`` is a good one, to steer that."""
    size = len(order)
    lengths = setup_matrix(jobs) + jobs.duration[:-1]
    horizon = _HORIZON * order_ends(jobs, order)[-1]
    common_divisor = int(np.gcd.reduce(lengths.astype(np.int64), axis=None))
    cell_length = max(common_divisor, math.ceil(horizon / (_CELLS_PER_JOB * size)), 1)
    steps = (lengths // cell_length).astype(np.int64)
    is_arc = ~np.eye(size + 1, size, dtype=bool)
    padding = ((steps == 0) & is_arc).any(axis=0).astype(np.int64)
    cells = int(horizon / cell_length) + int(padding.sum()) + 1
    # The earliest time that each cell, and the first beyond the grid, can stand for.
    times = (np.arange(cells + 1) - padding.sum()) * float(cell_length)
    costs = jobs.weight[:-1] * np.maximum(times[:, None] - jobs.due[:-1], 0)
    shape = (cells, size + 1)
    paths = Paths(np.zeros(shape), ints(shape), np.zeros(shape), ints(shape))
    first_rewards = _marginal_costs(jobs, order)
    relaxation = Relaxation(float(cell_length), steps + padding, padding, first_rewards, paths)
    _tune(relaxation, costs, order_cost(jobs, order), halt)
    return relaxation


def setup_matrix(jobs: Jobs) -> Floats:
    """Return the setups from each job, and last from the dummy, to each job."""
    size = len(jobs.due) - 1
    return jobs.setup[np.arange(size + 1)[:, None] * jobs.stride + np.arange(size)]


def _marginal_costs(jobs: Jobs, order: Ints) -> Floats:
    """Return about what taking each job out of an order would save."""
    ends = order_ends(jobs, order)
    tardiness = np.maximum(ends - jobs.due[order], 0)
    late_weight = np.where(tardiness > 0, jobs.weight[order], 0)
    late_weight_behind = late_weight.sum() - late_weight.cumsum()
    saved = np.empty(len(order))
    saved[order] = late_weight * tardiness + np.diff(ends, prepend=0) * late_weight_behind
    return saved


def _tune(relaxation: Relaxation, costs: Floats, target: float, halt: Halt) -> None:
    """Set the rewards that give the highest bound, and their paths. No bound passes ``target``."""
    reward = relaxation.reward
    size = len(reward)
    # With no higher reward, no job pays beyond the grid, so paths may end there.
    highest_reward = costs[-1]
    np.minimum(reward, highest_reward, out=reward)
    best_reward = reward.copy()
    best_bound = -math.inf
    visits = ints(size)
    direction = np.zeros(size)
    step_size = 1.0
    failures = 0
    for _ in range(_STEPS_PER_JOB * size):
        bound = _shortest_paths(relaxation, costs - reward, visits) + reward.sum()
        if bound > best_bound:
            best_bound = bound
            best_reward = reward.copy()
            failures = 0
        else:
            failures += 1
            if failures % _PATIENCE == 0:
                step_size *= _SHRINKING
        direction = (1 - visits) + _MOMENTUM * direction
        direction[(reward >= highest_reward) & (direction > 0)] = 0
        squares = (direction**2).sum()
        if halt[0] or best_bound > target - 1 or squares < 1e-9:
            break
        reward += step_size * (target - bound) / squares * direction
        np.minimum(reward, highest_reward, out=reward)
    reward[:] = best_reward
    _shortest_paths(relaxation, costs - reward, visits)


@kernel
def _shortest_paths(relaxation: Relaxation, prices: Floats, visits: Ints) -> float:
    """Fill the paths. Return the cost of that from the start, and count its ``visits`` to each job.

    ``prices`` holds, by cell and job, the cost of ending there less the job's reward.
    """
    paths = relaxation.paths
    size = len(visits)
    for cell in range(len(paths.best) - 1, -1, -1):
        for last in range(size):
            _continue_from(relaxation, prices, cell, last)
    _continue_from(relaxation, prices, 0, size)

    for job in range(size):
        visits[job] = 0
    cell = 0
    last = size
    job = paths.best_next[0, size]
    while job != STOP:
        visits[job] += 1
        cell += relaxation.steps[last, job]
        following = paths.best_next[cell, job]
        if following == last:
            following = paths.second_next[cell, job]
        last = job
        job = following
    return paths.best[0, size]


@helper
def _continue_from(relaxation: Relaxation, prices: Floats, cell: int, last: int) -> None:
    """Find the two best continuations from a job and a cell. Those of later cells are known."""
    paths = relaxation.paths
    steps = relaxation.steps[last]
    best = second = 0.0
    best_next = second_next = STOP
    for job in range(len(steps)):
        end = cell + at(steps, job)
        if job == last or end >= len(paths.best):
            continue
        # Unsigned, to spare the tests for negative indices.
        there = (np.uint64(end), np.uint64(job))
        goes_back = paths.best_next[there] == last
        cost = prices[there] + (paths.second[there] if goes_back else paths.best[there])
        if cost < best:
            second = best
            second_next = best_next
            best = cost
            best_next = job
        elif cost < second:
            second = cost
            second_next = job
    paths.best[cell, last] = best
    paths.best_next[cell, last] = best_next
    paths.second[cell, last] = second
    paths.second_next[cell, last] = second_next

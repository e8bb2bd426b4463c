"""Nothing in a polished schedule could start earlier by itself. The checker is the judge."""

import numpy as np
import pytest
from support import write

import portfolio
from portfolio.core.errors import InvalidSolution
from portfolio.problems.scheduling.schedule import Schedule


def is_valid(problem, solution):
    try:
        problem.cost(solution)
    except InvalidSolution:
        return False
    return True


def with_starts(problem, start):
    return Schedule.from_starts(problem.data, np.array(start)).to_solution()


def assert_polished(problem, start):
    solution = with_starts(problem, start)
    given = solution.copy()
    polished = problem.polished(solution)
    assert np.array_equal(solution, given)
    assert problem.cost(polished) <= problem.cost(solution)
    assert (polished <= solution).all()
    assert np.array_equal(problem.polished(polished), polished)
    for place in range(len(start), len(polished)):
        for earlier in range(polished[place]):
            moved = polished.copy()
            moved[place] = earlier
            assert not is_valid(problem, moved)


def lagged(folder, durations, demands, capacity, arcs):
    lines = [f"{len(durations) - 2} 1 0 0"]
    for i in range(len(durations)):
        own = [(j, lag) for origin, j, lag in arcs if origin == i]
        cells = [i, 1, len(own), *(j for j, _ in own), *(f"[{lag}]" for _, lag in own)]
        lines.append(" ".join(map(str, cells)))
    lines += [f"{i} 1 {duration} {demands[i]}" for i, duration in enumerate(durations)]
    return portfolio.read(write(folder, "a.sch", "\n".join([*lines, str(capacity)])))


@pytest.mark.slow
@pytest.mark.parametrize("has_maximum_lags", [False, True])
def test_projects(tmp_path, has_maximum_lags):
    for seed in range(150):
        rng = np.random.default_rng(seed)
        size = int(rng.integers(2, 12))
        start = np.append(0, rng.integers(0, 25, size - 1))
        duration, demand = rng.integers(0, 5, (2, size))
        capacity = max(demand[(start <= t) & (t < start + duration)].sum() for t in range(30))
        arcs = [
            (i, j, start[j] - start[i] - rng.integers(4))
            for i, j in rng.integers(size, size=(size, 2))
        ]
        if not has_maximum_lags:
            arcs = [(i, j, rng.integers(lag + 1)) for i, j, lag in arcs if lag >= 0 and i != j]
        assert_polished(lagged(tmp_path, duration, demand, capacity, arcs), start)


def test_activities_that_are_tied_closely_move_far_together(tmp_path):
    problem = lagged(tmp_path, [0, 2, 2], [0, 1, 1], 1, [(1, 2, 2), (2, 1, -3)])
    polished = problem.polished(with_starts(problem, [0, 10**12, 10**12 + 2]))
    assert np.array_equal(polished, with_starts(problem, [0, 0, 2]))


def test_job_shops():
    for seed in range(150):
        rng = np.random.default_rng(seed)
        jobs = [rng.integers(0, [3, 5], (rng.integers(1, 5), 2)).tolist() for _ in range(5)]
        starts = [[] for _ in jobs]
        ready, free = [0] * 5, [0] * 3
        for job in rng.permutation(np.repeat(range(5), list(map(len, jobs)))):
            machine, duration = jobs[job][len(starts[job])]
            starts[job].append(max(ready[job], free[machine]) + rng.integers(2))
            ready[job] = free[machine] = starts[job][-1] + duration
        assert_polished(portfolio.job_shop(jobs), np.concatenate(starts))


def test_a_flow_shop_keeps_its_order_and_loses_its_idle_time():
    problem = portfolio.flow_shop([[3, 2], [1, 4]])
    polished = problem.polished(np.array([0, 1, 2, 3, 5, 20, 2, 4]))
    assert polished.tolist() == [0, 1, 2, 3, 1, 5, 0, 1]


def test_jobs_with_due_dates_wait_only_for_their_setups():
    # The modes, the starts and the positions.
    late = np.array([0, 1, 2, 20, 5, 30, 1, 0, 2])
    problem = portfolio.tardiness([2, 3, 0], [0, 0, 0])
    assert problem.polished(late).tolist() == [0, 1, 2, 3, 0, 0, 2, 1, 0]
    problem = portfolio.tardiness([2, 3, 0], [0, 0, 0], setups=[[1] * 3] * 4)
    assert problem.polished(late).tolist() == [0, 1, 2, 5, 1, 8, 1, 0, 2]

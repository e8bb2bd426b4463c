from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from raw_bounds import raw_bounds
from support import write

import portfolio
from portfolio.core.errors import InvalidSolution
from portfolio.problems.scheduling.schedule import Schedule


def tasks(folder, demands, capacity):
    rows = "".join(f"T{i},5,,{demand}\n" for i, demand in enumerate(demands))
    text = f"task,duration,predecessors,staff\n{rows}capacity,,,{capacity}\n"
    return portfolio.read(write(folder, "tasks.csv", text))


def all_at_once(problem):
    starts = np.zeros(problem.data.num_tasks, np.int64)
    return Schedule.from_starts(problem.data, starts).to_solution()


def all_fit_at_once(problem):
    try:
        problem.cost(all_at_once(problem))
    except InvalidSolution:
        return False
    return True


@pytest.mark.parametrize(
    ("demands", "capacity", "cost"),
    [
        (["0.666666666666667"] * 3, 2, 5),
        (["0.666666667"] * 3, 2, 5),
        (["0.666666666666667"] * 4, 2, 10),
        (["0.166666666666667"] * 2, "0.333333333333333", 5),
        (["0.142857142857143"] * 7, 1, 5),
        (["0.666666666666667"], "0.6666666666666666", 5),
        (["0.30000000000000004", "0.7"], 1, 5),
        (["0.333333334"] * 3, 1, 10),
        (["0.5000000004"] * 2, 1, 10),
        (["0.67"] * 3, 2, 10),
        (["2e-10"] * 2, "3e-10", 10),
        (["10000000.6666667"] * 3, 30000002, 5),
    ],
)
def test_fractional_demands(tmp_path, demands, capacity, cost):
    problem = tasks(tmp_path, demands, capacity)
    result = portfolio.solve(problem, 40, effort=0.05)
    assert (result.cost, result.status) == (cost, "optimal")
    assert max(raw_bounds(problem)) <= cost


@pytest.mark.slow
@settings(max_examples=150)
@given(
    st.lists(st.builds(Fraction, st.integers(1, 900), st.integers(1, 400)), min_size=1, max_size=8),
    st.sampled_from([15, 16, 17]),
)
def test_fractions_fill_their_sum_and_no_less(tmp_path, demands, digits):
    cells = [f"{float(demand):.{digits}g}" for demand in demands]
    total = float(sum(demands))
    assert all_fit_at_once(tasks(tmp_path, cells, f"{total:.{digits}g}"))
    assert not all_fit_at_once(tasks(tmp_path, cells, f"{total * (1 - 1e-7):.{digits}g}"))


def test_an_overload_is_told_in_each_resource_s_own_unit():
    problem = portfolio.project([1, 1], [[], []], [[1 / 3, 0.75], [1 / 3, 0.75]], [1, 1])
    with pytest.raises(InvalidSolution, match=r"1\.5 of .* are in use, and there are 1$"):
        problem.cost(all_at_once(problem))

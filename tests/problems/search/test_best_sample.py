import itertools

import pytest

from portfolio.kernels.jit import ints
from portfolio.problems.search.sampling import Sample, best_sample


def ever_better(work=10, reserve=1):
    """Sample n finds n and costs -n, so the result says how many were drawn."""
    return (Sample(n, -n, work, reserve) for n in itertools.count(1))


@pytest.mark.parametrize(("work", "drawn"), [(0, 1), (10, 1), (11, 2), (30, 3), (35, 4)])
def test_draws_until_the_work_is_spent(work, drawn):
    assert best_sample(ever_better(), work, ints(1)) == drawn


@pytest.mark.parametrize(("work", "drawn"), [(19, 1), (20, 2), (35, 3)])
def test_a_reserve_stops_it_before_a_draw_that_would_not_fit(work, drawn):
    assert best_sample(ever_better(reserve=10), work, ints(1)) == drawn


@pytest.mark.parametrize("work", [0, 1000])
def test_a_count_overrides_the_work(work):
    assert best_sample(ever_better(), work, ints(1), count=3) == 3


def test_stops_at_the_bound():
    assert best_sample(ever_better(), 1000, ints(1), bound=-4) == 4


def test_a_halted_run_still_has_one_sample():
    assert best_sample(ever_better(), 1000, ints(1, 1)) == 1


def test_keeps_the_first_of_the_cheapest():
    samples = (Sample(name, cost, 1) for name, cost in zip("abcd", [5, 3, 3, 4], strict=True))

    assert best_sample(samples, 4, ints(1)) == "b"

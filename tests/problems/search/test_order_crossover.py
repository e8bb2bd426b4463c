import numpy as np
import pytest

from portfolio.problems.search.crossover import order_crossover


@pytest.mark.parametrize(
    ("start", "stop", "child"),
    [
        (1, 3, [4, 1, 2, 0, 3]),
        (0, 2, [0, 1, 4, 2, 3]),
        (3, 5, [2, 0, 1, 3, 4]),
        (0, 0, [4, 2, 0, 3, 1]),
        (0, 9, [0, 1, 2, 3, 4]),
    ],
)
def test_keeps_a_stretch_of_one_parent_and_the_order_of_the_other(start, stop, child):
    assert order_crossover(np.arange(5), np.array([4, 2, 0, 3, 1]), start, stop).tolist() == child


@pytest.mark.parametrize("seed", range(10))
def test_crossing_at_the_front_keeps_every_precedence_that_the_parents_share(seed):
    rng = np.random.default_rng(seed)
    first, second = rng.permutation(9), rng.permutation(9)

    child = order_crossover(first, second, 0, rng.integers(10))

    def precedes(order):
        return order.argsort()[:, None] < order.argsort()

    assert sorted(child) == list(range(9))
    assert precedes(child)[precedes(first) & precedes(second)].all()

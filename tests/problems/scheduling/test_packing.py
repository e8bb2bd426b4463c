import numpy as np
import pytest

from portfolio.problems.scheduling.project.packing import pack


def test_a_field_has_a_guard_above_it_and_an_ample_resource_is_left_out():
    packed = pack(np.array([[2, 1, 1], [3, 1, 1]]), np.array([3, 9, 1]))

    assert packed.guards.tolist() == [0b10_100]
    assert packed.full.tolist() == [0b11_111]
    assert packed.need.tolist() == [0b01_010, 0b01_011]


@pytest.mark.parametrize("seed", range(20))
def test_the_guards_show_whether_two_activities_fit_together(seed):
    rng = np.random.default_rng(seed)
    capacity = rng.integers(1, 2 ** rng.integers(1, 50, size=5))
    demand = rng.integers(0, capacity + 1, size=(8, 5)) * (rng.random((8, 5)) < 0.6)

    packed = pack(demand, capacity)

    need = packed.need.reshape(8, -1)
    for i, j in zip(*np.triu_indices(8, 1), strict=True):
        is_short = (~(packed.full - need[i] - need[j]) & packed.guards).any()
        assert is_short == (demand[i] + demand[j] > capacity).any()

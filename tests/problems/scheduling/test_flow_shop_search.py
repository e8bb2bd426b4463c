"""The annealing and the bound of permutation flow shops, against brute force."""

from itertools import permutations

import numpy as np
import pytest

import portfolio
from portfolio.kernels.jit import ints
from portfolio.problems.scheduling.flow_shop.annealing import anneal
from portfolio.problems.scheduling.flow_shop.bounds import two_machine_bound
from portfolio.problems.scheduling.flow_shop.model import build_model


def read_shop(times, folder):
    jobs, machines = times.shape
    rows = "".join(" ".join(map(str, row)) + "\n" for row in times.T.tolist())
    file = folder / "shop.txt"
    file.write_text(
        f"number of jobs, number of machines :\n{jobs} {machines}\nprocessing times :\n{rows}"
    )
    return portfolio.read(file)


def makespan(rows):
    ends = [0] * len(rows[0])
    for row in rows:
        end = 0
        for machine, time in enumerate(row):
            end = ends[machine] = max(end, ends[machine]) + time
    return ends[-1]


def optimum(times):
    return min(map(makespan, permutations(times.tolist())))


def test_the_two_machine_bound_is_true_and_exact_on_two_machines():
    rng = np.random.default_rng(0)
    for _ in range(150):
        jobs, machines = rng.integers(1, 6, 2)
        times = rng.integers(0, 6, (jobs, machines)) * rng.integers(1, 5, (jobs, 1))
        assert two_machine_bound(times) <= optimum(times)
        if machines == 2:
            assert two_machine_bound(times) == optimum(times)


def test_the_two_machine_bound_sees_the_jobs_that_wait_for_a_long_one():
    # The long job takes 30, and each short one adds 1 before or after it.
    assert two_machine_bound(np.array([[1, 1, 1], [10, 10, 10], [1, 1, 1]])) == 32


@pytest.mark.parametrize("unit", [1, 10**8])
@pytest.mark.parametrize("jobs", [1, 2, 6])
def test_annealing_finds_the_optimum_of_a_small_shop(jobs, unit, tmp_path):
    times = unit * np.random.default_rng(jobs).integers(0, 20, (jobs, 5))
    model = build_model(read_shop(times, tmp_path).data)
    order = anneal(model, np.arange(jobs), 1.0, 500_000, 0, ints(1))
    assert makespan(times[order].tolist()) == optimum(times)


@pytest.mark.parametrize("jobs", [17, 90])
def test_annealing_without_heat_never_lengthens_an_order(jobs, tmp_path):
    times = np.random.default_rng(jobs).integers(1, 100, (jobs, 12))
    model = build_model(read_shop(times, tmp_path).data)
    order = np.arange(jobs)
    for seed in range(30):
        shifted = anneal(model, order, 0.0, 20_000, seed, ints(1))
        assert sorted(shifted) == list(range(jobs))
        assert model.makespan(shifted) <= model.makespan(order)
        order = shifted
    assert model.makespan(order) < 0.93 * model.makespan(np.arange(jobs))


@pytest.mark.slow
def test_ten_long_and_short_jobs_are_proved_optimal(tmp_path):
    rng = np.random.default_rng(0)
    times = rng.integers(10, 90, (10, 1)) + rng.integers(0, 20, (10, 20))
    assert portfolio.solve(read_shop(times, tmp_path), workers=1).status == "optimal"


def test_one_very_long_time_makes_a_shop_lumpy(tmp_path):
    # Less the means of jobs and machines, a time of 100 above the rest deviates by 81, the other
    # 18 of its job and machine by 9, and the 81 left by 1. The scatter is 324 / 100.
    times = np.ones((10, 10), int)
    times[3, 4] += 100
    fourth_moment = (81**4 + 18 * 9**4 + 81) / 100 / 3.24**4

    model = build_model(read_shop(times, tmp_path).data)

    assert model.lumpiness == pytest.approx((fourth_moment / 3.5) ** 0.25)


@pytest.mark.parametrize("highest", [1, 99])
def test_evenly_spread_times_are_not_lumpy(tmp_path, highest):
    times = np.random.default_rng(0).integers(1, highest + 1, (50, 20))

    assert build_model(read_shop(times, tmp_path).data).lumpiness == pytest.approx(1, abs=0.02)

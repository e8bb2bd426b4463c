import json
from contextlib import suppress
from itertools import pairwise, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from raw_bounds import raw_bounds
from support import EXAMPLES, best_known, damaged, needs_shared, write

import portfolio
from portfolio.core.plan import PlanRequest
from portfolio.problems.generating import generate_text

#: In the order 2, 1, 3 the jobs end at 2, 5 and 9, which costs 0 + 1 * 2 + 2 * 1 = 4.
THREE = "3 2 4\n1 5 2\n3 2 8\n"
SETUPS = generate_text("tardiness", 3, 0, setups=True)


def cost_of(order, durations, due, weights, setups):
    now, last, total = 0, -1, 0
    for job in order:
        now += durations[job] + (setups[last][job] if setups else 0)
        total, last = total + weights[job] * max(0, now - due[job]), job
    return total


@st.composite
def jobs(draw):
    size = draw(st.integers(1, 6))

    def column(lowest, highest):
        return st.lists(st.integers(lowest, highest), min_size=size, max_size=size)

    setups = st.lists(column(0, 9), min_size=size + 1, max_size=size + 1)
    return draw(column(0, 9)), draw(column(-3, 30)), draw(column(0, 5)), draw(st.none() | setups)


@pytest.mark.slow
@settings(max_examples=100)
@given(jobs())
def test_a_solve_agrees_with_brute_force(given):
    arms = "rules,iterated,crossover"
    result = portfolio.solve(portfolio.tardiness(*given), 12, effort=0.1, arms=arms)
    best = min(cost_of(order, *given) for order in permutations(range(len(given[0]))))
    assert result.cost == best
    proved = portfolio.solve(portfolio.tardiness(*given))
    assert (proved.cost, proved.status) == (best, "optimal")
    assert max(raw_bounds(portfolio.tardiness(*given))) <= best
    assert not any(arm.error for arm in result.arms)


@pytest.mark.parametrize("seed", range(5))
def test_dynasearch_leaves_no_swap_or_shift_that_pays(seed):
    text = generate_text("tardiness", 14, seed)
    durations, weights, due = (list(map(int, line.split())) for line in text.splitlines())
    result = portfolio.solve(portfolio.tardiness(durations, due, weights), 1, arms="edd:samples=1")
    order = np.argsort([row["position"] for row in result.solution["schedule"]]).tolist()
    for i, j in permutations(range(14), 2):
        swapped, shifted = order.copy(), order.copy()
        swapped[i], swapped[j] = order[j], order[i]
        shifted.insert(j, shifted.pop(i))
        for other in swapped, shifted:
            assert cost_of(other, durations, due, weights, None) >= result.cost


@pytest.mark.parametrize("setup", [0, 1])
def test_jobs_travel_far_in_a_long_sequence(setup):
    # All are late from the start, so Smith's rule is optimal: most weight per time first.
    durations, weights = np.random.default_rng(0).integers(1, 50, (2, 250))
    given = durations.tolist(), [0] * 250, weights.tolist(), [[setup] * 250] * 251
    result = portfolio.solve(
        portfolio.tardiness(*given), 1, arms="edd:samples=1:degree=0", effort=50
    )
    best = cost_of(np.argsort((durations + setup) / weights), *given)
    assert best <= result.cost <= 1.001 * best


def test_no_tardiness_is_optimal_at_once():
    result = portfolio.solve(portfolio.tardiness([2, 3, 1], [6, 3, 4]))
    assert (result.cost, result.status, result.stopped_by) == (0, "optimal", "proof")


def test_a_start_comes_after_its_setup_and_fractions_are_kept(cli):
    # Tickets 0.25-1.75, Menus 2.25-4.25, Posters 5.25-8.25, Flyers 8.5-12.5, Labels 14-16.5.
    options = EXAMPLES / "orders.csv", "--setups", EXAMPLES / "changeovers.csv"
    result = json.loads(cli("solve", *options, "--budget", 10, "--json")[1])
    setups = np.loadtxt(options[2], delimiter=",", skiprows=1, usecols=range(1, 6))
    given = [3, 2, 4, 1.5, 2.5], [4, 5, 9, 3, 10], [2, 3, 1, 4, 2], np.roll(setups, -1, 0).tolist()
    assert result["cost"] == min(cost_of(order, *given) for order in permutations(range(5)))
    tickets = result["solution"]["schedule"][3]
    assert (tickets["job"], tickets["start"], tickets["end"]) == ("Tickets", 0.25, 1.75)
    assert f"cost: {result['cost']}" in cli("check", options[0], result["saved"], *options[1:])[1]


@pytest.mark.parametrize(
    ("starts", "message"),
    [([2, 0, 5], "cost: 4"), ([2, 0, 6], "cost: 6"), ([1, 0, 5], "not ready for it before 2")],
)
def test_check(cli, tmp_path, starts, message):
    rows = "".join(f"{job},{start}\n" for job, start in enumerate(starts, 1))
    files = write(tmp_path, "t", THREE), write(tmp_path, "s.csv", "job,start\n" + rows)
    assert message in cli("check", *files, "--jobs", 3)[1]


def test_a_library_file_takes_its_job_count_and_an_instance(tmp_path):
    path = write(tmp_path, "many.txt", "9 9 9 1 1 1 0 0\n0 " + THREE.replace("\n", " "))
    assert portfolio.solve(path, 5, jobs=3, instance=2).cost == 4
    for options, message in (
        ({}, "give it with `jobs`"),
        ({"jobs": 3}, "holds instances 1 to 2"),
        ({"jobs": 4}, "expected 12 numbers for an instance of 4 jobs, found 6"),
    ):
        with pytest.raises(portfolio.InputError, match=message):
            portfolio.read(path, **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SETUPS.rsplit("\n", 4)[0], "expected 9 setup times, found 7"),
        (SETUPS.replace("Size: 3", "Size: 4"), "expected 4 Process Times, found 3"),
        (SETUPS.replace("-1\t2", "-1\t3"), "line 18: there is no job 3"),
        (SETUPS.replace("-1\t2", "-1\t1"), "line 18: this setup .* twice"),
    ],
)
def test_bad_files_are_refused_with_their_line(tmp_path, text, message):
    with pytest.raises(portfolio.InputError, match=message):
        portfolio.read(write(tmp_path, "a", text))


@pytest.mark.slow
@settings(max_examples=300)
@given(damaged([SETUPS, generate_text("tardiness", 8, 0)]))
def test_damaged_files_are_solved_or_refused(tmp_path_factory, data):
    with suppress(portfolio.InputError):
        problem = portfolio.read(write(tmp_path_factory.getbasetemp(), "a", data))
        assert not any(arm.error for arm in portfolio.solve(problem, 6, effort=0.01).arms)


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize("name", ["wt_sds_12", "wt_sds_43", "wt_sds_81"])
def test_published_optima_are_reached(name):
    file, best = best_known("wtsds")[name]
    assert portfolio.solve(file, target=best).cost == best


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(25))
def test_ties_go_to_the_shorter_makespan(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(2, 7))
    durations = rng.integers(0, 6, size).tolist()
    # Loose due dates and jobs without weight make for many ties.
    due = rng.integers(0, 15 * size, size).tolist()
    weights = rng.integers(0, 3, size).tolist()
    setups = rng.integers(0, 10, (size + 1, size)).tolist()

    def rank(order):
        changeovers = sum(setups[last][job] for last, job in pairwise((-1, *order)))
        return cost_of(order, durations, due, weights, setups), sum(durations) + changeovers

    result = portfolio.solve(portfolio.tardiness(durations, due, weights, setups), 12, effort=0.1)
    best = min(map(rank, permutations(range(size))))
    assert (result.cost, result.objectives["makespan"]) == best


@pytest.mark.parametrize(("setups", "goes_on"), [(False, False), (True, True)])
def test_with_setups_the_runs_of_300_jobs_go_on_from_the_best_rule(tmp_path, setups, goes_on):
    path = write(tmp_path, "jobs.txt", generate_text("tardiness", 300, 0, setups=setups))
    arms = {arm.name for arm in portfolio.read(path).plan(PlanRequest()).arms}
    assert (arms == {"continue", "crossover"}) == goes_on

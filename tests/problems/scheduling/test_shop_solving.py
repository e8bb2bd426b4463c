import math
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs
from raw_bounds import raw_bounds
from support import EXAMPLES, best_known, needs_shared, outcome, write

import portfolio
from portfolio.core.arm import RunContext
from portfolio.core.plan import PlanRequest
from portfolio.kernels.jit import ints
from portfolio.problems.scheduling.bounds import load_bound
from portfolio.problems.scheduling.job_shop.arms import ARMS as JOB_SHOP_ARMS

TIMES = st.sampled_from([0, 1, 2, 3, 5, 8, 9])
OPERATIONS = st.dictionaries(st.integers(1, 3), TIMES, min_size=1, max_size=2)
JOBS = st.lists(st.lists(OPERATIONS, min_size=1, max_size=3), min_size=1, max_size=3)


def fjs(jobs, machines=3):
    rows = [[len(jobs), machines, 1]]
    for job in jobs:
        rows.append([len(job)])
        for options in job:
            rows[-1] += [len(options), *(x for pair in options.items() for x in pair)]
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def best_makespan(jobs, ready, free):
    """Try every next operation on every machine."""
    best = math.inf if any(jobs) else max(ready)
    for j, job in enumerate(jobs):
        for machine, time in job[0].items() if job else ():
            end = max(ready[j], free.get(machine, 0)) + time
            rest = [*jobs[:j], job[1:], *jobs[j + 1 :]], [*ready[:j], end, *ready[j + 1 :]]
            best = min(best, best_makespan(*rest, free | {machine: end}))
    return best


def flow_makespan(times, order):
    free = [0] * len(times[0])
    for job in order:
        for k, time in enumerate(times[job]):
            free[k] = max(free[k], free[k - 1] if k else 0) + time
    return free[-1]


@pytest.mark.slow
@settings(max_examples=120)
@given(JOBS.filter(lambda jobs: sum(map(len, jobs)) <= 7), st.sampled_from([None, "cp-sat"]))
def test_small_flexible_shops_match_brute_force(tmp_path, jobs, arms):
    problem = portfolio.read(write(tmp_path, "a.fjs", fjs(jobs)))
    optimum = best_makespan(jobs, [0] * len(jobs), {})
    assert max(raw_bounds(problem)) <= optimum
    result = portfolio.solve(problem, 40, arms=arms)
    assert (result.cost, result.status, result.notes) == (optimum, "optimal", ())


@pytest.mark.slow
def test_the_bound_of_like_machines_never_passes_brute_force():
    rng = np.random.default_rng(0)
    met = 0
    for _ in range(60):
        groups = [[1, 2], [3], [4, 5, 6]]
        lengths = rng.permutation([2, 2, 1, 1])
        jobs = [
            [dict.fromkeys(groups[g], int(rng.integers(9))) for g in rng.choice([0, 0, 0, 1, 2], n)]
            for n in lengths
        ]
        optimum = best_makespan(jobs, [0] * len(jobs), {})
        bound = load_bound(portfolio.job_shop(jobs).data)
        assert bound <= optimum
        met += bound == optimum
    assert met > 30


@pytest.mark.slow
@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([1, 3]))
def test_search_never_closes_a_cycle_with_zero_times_and_repeated_machines(tmp_path, seed, options):
    rng = np.random.default_rng(seed)

    def operation():
        return {int(m) + 1: int(rng.integers(3)) * 2 for m in rng.choice(5, options)}

    jobs = [[operation() for _ in range(rng.integers(1, 12))] for _ in range(7)]
    problem = portfolio.read(write(tmp_path, "a.fjs", fjs(jobs, 5)))
    model = problem.plan(
        PlanRequest(9, lambda: math.inf, 1, 1.0, True, None, None, 0, ints(1))
    ).model
    model = structs.replace(model, shop=model.shop._replace(bound=0))  # so that no run ends early
    found = []
    for arm in JOB_SHOP_ARMS:
        if not arm.group and arm.suits(problem):
            found.append(arm.run(model, RunContext(seed, 0.2, ints(1), tuple(found[-2:]))).solution)
            assert problem.cost(found[-1]) >= load_bound(problem.data)


@pytest.mark.slow
@settings(max_examples=60)
@given(
    st.integers(1, 4).flatmap(
        lambda m: st.lists(st.lists(TIMES, min_size=m, max_size=m), min_size=1, max_size=6)
    ),
    st.sampled_from([None, "cp-sat", "wide-beam", "iterated-greedy"]),
)
def test_small_flow_shops_match_brute_force(tmp_path, times, arms):
    rows = "".join(" ".join(map(str, row)) + "\n" for row in zip(*times, strict=True))
    path = write(tmp_path, "a", f"{len(times)} {len(times[0])} 0 0 0\nprocessing times :\n{rows}")
    optimum = min(flow_makespan(times, order) for order in permutations(range(len(times))))
    result = portfolio.solve(path, 20, arms=arms)
    assert result.cost == optimum and not result.notes
    assert max(raw_bounds(portfolio.read(path))) <= optimum
    assert result.status == "optimal" or arms == "iterated-greedy"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["jobshop15x15.txt", "flexible15x8.fjs", "flowshop50x20.txt"])
def test_a_schedule_is_repeatable_checks_and_is_never_worsened(tmp_path, name):
    path, options = EXAMPLES / name, {"budget": 40, "effort": 0.1}
    result = portfolio.solve(path, out=tmp_path, workers=1, **options)
    assert outcome(portfolio.solve(path, backend="loky", **options)) == outcome(result)
    assert (
        portfolio.check(path, result.saved)
        == portfolio.check(path, tmp_path / "result.json")
        == result.cost
    )
    assert max(row["end"] for row in result.solution["schedule"]) == result.cost
    assert portfolio.solve(path, 1, effort=0.001, initial=result.saved).cost <= result.cost
    assert not portfolio.solve(path, 8, arms="ortools", effort=0.1).notes


GOOD = "job,operation,machine,start,end\n1,1,0,0,3\n1,2,1,3,5\n2,1,1,0,1\n2,2,0,3,7\n"


@pytest.mark.parametrize(
    ("schedule", "status", "message"),
    [
        (GOOD, 0, "cost: 7"),
        ("machine,job,start\n0,1,0\n0,2,3\n1,2,0\n1,1,3\n", 0, "cost: 7"),
        ("Plan\n\nStart;JOB;Operation\n3,0;2;2\n;;\n0;1;1\n3;1;2\n0;2;1\n", 0, "cost: 7"),
        (GOOD.replace("2,2,0,3,7", "2,2,0,2,6"), 1, "overlap on machine 0"),
        (GOOD.replace("1,2,1,3,5", "1,2,1,2,4"), 1, "operation 2 of job 1 starts before"),
        (GOOD.replace("1,2,1,3,5", "1,2,1,3,4"), 1, "takes 2, not 1"),
        (GOOD.replace("1,2,1,3,5", "1,2,0,3,5"), 1, "cannot be done on machine 0"),
        (GOOD.replace("2,1,1,0,1", "2,1,1,-1,0"), 1, "before time 0"),
        (GOOD.replace("2,2,0,3,7\n", ""), 1, "operation 2 of job 2 is missing"),
        (GOOD + "2,2,0,7,11\n", 1, "listed twice"),
        (GOOD.replace("2,2,0,3", "2,2,0,x"), 2, "line 5: start: expected a number"),
        ("1 2 3\n", 2, "expected a header"),
    ],
)
def test_check(cli, tmp_path, schedule, status, message):
    shop = write(tmp_path, "shop", "2 2\n0 3 1 2\n1 1 0 4\n")
    found, out, err = cli("check", shop, write(tmp_path, "s.csv", schedule))
    assert found == status and message in out + err


def test_check_holds_a_flow_shop_to_one_order(cli, tmp_path):
    shop = write(tmp_path, "shop", "2 2\n0 1 1 1\n0 1 1 1\n")
    overtaking = write(tmp_path, "s.csv", "job,start\n1,0\n1,3\n2,1\n2,2\n")
    assert cli("check", shop, overtaking)[0] == 0
    assert "same order" in cli("check", shop, overtaking, "--format", "flowshop")[1]


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize(
    ("folder", "name"),
    [
        ("jobshop", "ft06"),
        ("jobshop", "la03"),
        ("jobshop", "orb07"),
        ("fjsp", "mk01"),
        ("flowshop", "ta001"),
    ],
)
def test_published_optima_are_proved(folder, name):
    path, optimum = best_known(folder)[name]
    result = portfolio.solve(path)
    assert (result.cost, result.status) == (optimum, "optimal")

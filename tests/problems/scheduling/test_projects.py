import json
from contextlib import suppress
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from raw_bounds import raw_bounds
from support import EXAMPLES, best_known, damaged, needs_shared, shared_rows, write

import portfolio
from portfolio.core.plan import PlanRequest
from portfolio.problems.generating import generate_text

#: Activities 2 and 3 cannot overlap, and 4 follows 2. Doing 2 first takes 3 + max(2, 4) = 7.
RCP = "5 1\n3\n0 0 2 2 3\n3 2 1 4\n2 2 1 5\n4 1 1 5\n0 0 0\n"
SM = generate_text("rcpsp", 4, 0, resources=2)
SCH = generate_text("rcpspmax", 6, 0, resources=2)


def sch(durations, demands, capacities, arcs):
    lines = [f"{len(durations) - 2} {len(capacities)} 0 0"]
    for i in range(len(durations)):
        own = [(j, lag) for origin, j, lag in arcs if origin == i]
        cells = [i, 1, len(own), *(j for j, _ in own), *(f"[{lag}]" for _, lag in own)]
        lines.append(" ".join(map(str, cells)))
    lines += [" ".join(map(str, [i, 1, p, *demands[i]])) for i, p in enumerate(durations)]
    return "\n".join([*lines, " ".join(map(str, capacities)), ""])


#: Three activities must start together, and only two fit.
CROWDED = sch([0, 2, 2, 2], [[0], [1], [1], [1]], [2], [(1, 2, 0), (2, 3, 0), (3, 1, 0)])


def shortest(durations, demands, capacities, arcs):
    """Try every start of every activity."""
    horizon = sum(max([p] + [lag for i, _, lag in arcs if i == k]) for k, p in enumerate(durations))
    starts = np.array(list(product([0], *[range(horizon + 1)] * (len(durations) - 1))))
    for i, j, lag in arcs:
        starts = starts[starts[:, j] >= starts[:, i] + lag]
    for time in range(2 * horizon + 1):
        active = (starts <= time) & (time < starts + durations)
        starts = starts[(active @ np.array(demands) <= capacities).all(axis=1)]
    return int((starts + durations).max(axis=1).min()) if len(starts) else None


@st.composite
def lagged_projects(draw):
    size, small = draw(st.integers(2, 5)), st.integers(0, 3)
    durations = [0, *(draw(small) for _ in range(size - 1))]
    demands = [[draw(small), draw(small)] for _ in range(size)]
    arc = st.tuples(st.integers(0, size - 1), st.integers(0, size - 1), st.integers(-4, 3))
    return durations, demands, [3, draw(st.integers(2, 4))], draw(st.lists(arc, max_size=4))


@pytest.mark.slow
@settings(max_examples=80)
@given(lagged_projects())
def test_a_solve_agrees_with_brute_force(tmp_path_factory, project):
    path = write(tmp_path_factory.getbasetemp(), "p.sch", sch(*project))
    result, best = portfolio.solve(path, 40, effort=0.02), shortest(*project)
    assert (result.cost, result.status) == (best, "infeasible" if best is None else "optimal")
    assert not any(arm.error for arm in result.arms)
    if best is not None:
        assert max(raw_bounds(portfolio.read(path))) <= best


def test_many_wide_resources_and_long_durations():
    # Forty resources need several words, and only the last keeps the two activities apart.
    demands = np.full((3, 40), 400_000)
    demands[:2, -1], demands[2] = 600_000, 0
    problem = portfolio.project([3e9, 2e9 + 0.5, 1], [[], [], [0]], demands, np.full(40, 1e6))
    assert portfolio.solve(problem, 10, effort=0.1).cost == 5e9 + 0.5
    demands[2] = 400_000
    problem = portfolio.project([3, 2, 4], [[], [], []], demands, np.full(40, 1e6))
    assert portfolio.solve(problem, 10, effort=0.1).cost == 5


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.rcp", RCP.replace("4 1 1 5", "4 1 1 2"), "2 -> 4 -> 2 form a cycle"),
        ("a.rcp", RCP.replace("3 2 1 4", "3 9 1 4"), "activity 2 needs 9 of resource 1"),
        ("a.sch", sch([0, 2, 2], [[0]] * 3, [1], [(1, 2, 5), (2, 1, -4)]), "form a cycle"),
        (
            "a.sch",
            sch([0, 2, 2], [[0], [1], [1]], [1], [(1, 2, -1), (2, 1, -1)]),
            "activities 1 and 2 overlap",
        ),
        ("a.sch", CROWDED, ""),
    ],
)
def test_infeasible_projects_say_why(cli, tmp_path, name, text, cause):
    status, out, err = cli("solve", write(tmp_path, name, text), "--json")
    assert (status, json.loads(out)["status"]) == (1, "infeasible") and cause in err


def test_finding_nothing_is_not_infeasible(tmp_path):
    result = portfolio.solve(write(tmp_path, "a.sch", CROWDED), 10, arms="rules", effort=0.01)
    assert (result.status, result.runs, result.arms[0].best) == ("unknown", 10, None)


@pytest.mark.parametrize(
    ("starts", "message"),
    [
        ([0, 0, 3, 3, 7], "cost: 7"),
        ([0, 2, 0, 5, 9], "cost: 9"),
        ([0, 0, 3, 2, 7], "activity 4 starts at 2, but activity 2 allows that only from 3"),
        ([0, 0, 2, 3, 7], "at time 2, 4 of resource 1 are in use, and there are 3"),
        ([0, 0, 3, 3], "job 5 is missing"),
    ],
)
def test_check(cli, tmp_path, starts, message):
    rows = "".join(f"{job},{start}\n" for job, start in enumerate(starts, 1))
    solution = write(tmp_path, "s.csv", "job,start\n" + rows)
    assert message in cli("check", write(tmp_path, "p", RCP), solution)[1]


def test_a_schedule_has_every_activity_and_can_be_started_from(cli):
    file = EXAMPLES / "project60.sm"
    first = json.loads(cli("solve", file, "--budget", 6, "--effort", 0.1, "--json")[1])
    rows = first["solution"]["schedule"]
    assert [row["job"] for row in rows] == list(range(1, 63)) and rows[5]["machine"] is None
    again = portfolio.solve(file, 1, arms="mts:samples=1:justify=0", initial=first["saved"])
    assert (again.cost, again.winner) == (first["cost"], "initial")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.rcp", RCP[:-6], "line 6: expected 5 activities, found 4"),
        ("a.rcp", RCP.replace("3 2 1 4", "3 2 1 6"), "line 4: the successors must be from 1 to 5"),
        ("a.rcp", RCP.replace("3 2 1 4", "-3 2 1 4"), "line 4: the duration of activity 2"),
        ("a.rcp", RCP + "1\n", "line 8: the file goes on"),
        ("a.sm", SM.replace("constrained : 0", "constrained : 2"), "line 7: .*doubly constrained"),
        (
            "a.sm",
            SM.replace("\n2\t1\t", "\n2\t3\t", 1),
            "line 23: expected 3 modes of activity 2, found 1",
        ),
        ("a.sm", SM[: SM.index("RESOURCEAV")], "RESOURCEAVAILABILITIES is missing"),
        ("a.sch", SCH.rsplit("\n", 3)[0], "expected 18 lines .* found 16"),
        ("a.sch", SCH.replace("\t[0]", "", 1), "line 2: the line ends early"),
    ],
)
def test_bad_files_are_refused_with_their_line(tmp_path, name, text, message):
    with pytest.raises(portfolio.InputError, match=message):
        portfolio.read(write(tmp_path, name, text))


@pytest.mark.parametrize("text", [RCP, SM, SCH], ids=["rcp", "sm", "sch"])
def test_layouts_are_known_without_their_extension_however_they_were_saved(tmp_path, text):
    clean = portfolio.read(write(tmp_path, "a", text)).instance
    messy = text.lower().replace("\n", " \r\n\r\n").replace("\t", "  ")
    other = portfolio.read(write(tmp_path, "b.txt", "\ufeff" + messy)).instance
    for part in "duration", "arcs", "demand", "capacity":
        assert np.array_equal(getattr(clean, part), getattr(other, part))


@pytest.mark.slow
@settings(max_examples=400)
@given(damaged([RCP, SM, SCH]), st.sampled_from(["a", "a.rcp", "a.sm", "a.sch"]))
def test_damaged_files_are_solved_or_refused(tmp_path_factory, data, name):
    with suppress(portfolio.InputError):
        problem = portfolio.read(write(tmp_path_factory.getbasetemp(), name, data))
        result = portfolio.solve(problem, 2, effort=0.01)
        assert not any(arm.error for arm in result.arms)


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize("folder", ["rcpsp", "rcpspmax"])
def test_public_instances_are_read_and_not_undercut(folder):
    known = best_known(folder)
    for row in shared_rows(f"instances/{folder}/best-known.csv"):
        result = portfolio.solve(known[row["name"]][0], 1, arms="lst:samples=3")
        assert result.problem == folder
        if row["upper"]:
            problem = portfolio.read(known[row["name"]][0])
            assert max(raw_bounds(problem, arms=[])) <= int(row["upper"])
            assert result.cost is None or result.cost >= int(row["lower"])
        else:
            assert result.cost is None


@needs_shared
@pytest.mark.parametrize("name", ["j301_1", "j3029_6", "j601_6"])
def test_published_optima_are_reached(name):
    file, best = best_known("rcpsp")[name]
    assert portfolio.solve(file, target=best).cost == best


# With 300 activities a run does 45 million of work, and a member needs 2,250 million: 50 runs.
@pytest.mark.parametrize(
    ("budget", "members", "searches_on"),
    [(40, 2, True), (200, 4, True), (799, 15, True), (800, 16, False), (5000, 16, False)],
)
def test_a_short_solve_searches_on_from_a_small_pool(tmp_path, budget, members, searches_on):
    file = write(tmp_path, "large.sm", generate_text("rcpsp", 298, 0))
    plan = portfolio.read(file).plan(PlanRequest(budget))
    assert plan.pool_size == members
    assert ("local-search" in [arm.name for arm in plan.arms]) == searches_on

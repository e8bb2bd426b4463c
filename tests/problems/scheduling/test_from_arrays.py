"""Problems from arrays and frames, to which none of the rules for files applies."""

import subprocess
import sys
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from support import write

import portfolio

#: A file would take these for a comment, a total, the row of capacities, and one name twice.
AWKWARD = ["# x", "Total", "capacity", "A", "a", "007"]
HOURS = np.array([1, 2], "timedelta64[h]")


def solved(problem, **options):
    return portfolio.solve(problem, 8, effort=0.05, workers=1, **options)


def column(result, key):
    return [row[key] for row in result.solution["schedule"]]


@pytest.mark.parametrize(
    ("make", "cost"),
    [
        (lambda ones: portfolio.job_shop({name: [(name, 1)] for name in ones.index}), 1),
        (lambda ones: portfolio.flow_shop(ones.to_frame("M")), 6),
        (lambda ones: portfolio.project(ones, [[]] * 6, np.ones((6, 1)), [2]), 3),
        (lambda ones: portfolio.tardiness(ones, [0] * 6), 1 + 2 + 3 + 4 + 5 + 6),
    ],
)
def test_names_stay_as_given(tmp_path, make, cost):
    problem = make(pd.Series(1, AWKWARD))
    result = solved(problem, out=tmp_path)
    assert (result.cost, column(result, "job")) == (cost, AWKWARD)
    assert portfolio.check(problem, result.saved) == cost
    assert portfolio.check(problem, tmp_path / "result.json") == cost
    assert portfolio.resume(tmp_path).solution == result.solution


def test_machines_that_differ_only_in_case_are_two():
    result = solved(portfolio.job_shop([[("A", 3)], [("a", 3)]]))
    assert (result.cost, column(result, "machine")) == (3, ["A", "a"])


def test_a_flow_shop_takes_its_names_from_a_frame():
    result = solved(portfolio.flow_shop(pd.DataFrame([[3, 2], [1, 4]], ["X", "Y"], ["cut", "dry"])))
    assert column(result, "machine") == ["cut", "dry", "cut", "dry"]
    assert column(result, "start") == [1, 5, 0, 1]


def test_a_project_matches_its_arguments_by_their_labels():
    problem = portfolio.project(
        pd.Series({"dig": 1, "lay": 2, "fill": 4}),
        pd.Series({"fill": ["dig"], "lay": ["dig"], "dig": []}),
        pd.DataFrame({"crew": [2, 2, 9], "crane": [1, 0, 0]}, ["fill", "lay", "dig"]),
        pd.Series({"crane": 1, "crew": 9}),
    )
    # By position, the crew would have a capacity of 1.
    assert column(solved(problem), "start") == [0, 1, 1]


def test_predecessors_may_be_a_dictionary_by_label():
    problem = portfolio.project(pd.Series({"a": 1, "b": 2}), {"a": ["b"]}, [[], []], [])
    assert column(solved(problem), "start") == [2, 0]


def test_jobs_match_their_due_dates_and_setups_by_their_labels():
    setups = pd.DataFrame({"B": [9, np.nan, 1], "A": [2, 5, np.nan]}, ["start", "B", "A"])
    problem = portfolio.tardiness(
        pd.Series({"A": 1, "B": 2}),
        pd.Series({"B": 5, "A": 0}),
        pd.Series({"B": 10, "A": 1}),
        setups,
    )
    # A runs from 2 to 3, and B from 4 to 6.
    assert solved(problem).cost == 3 * 1 + 1 * 10


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: portfolio.tardiness(HOURS, [1, 1]), r"durations\[0\] is a timedelta"),
        (lambda: portfolio.tardiness([1, 1], pd.Series(HOURS)), r"due\[0\] is a timedelta"),
        (lambda: portfolio.flow_shop([HOURS]), r"times\[0, 0\] is a timedelta"),
        (lambda: portfolio.project(HOURS, [[], []], [[1], [1]], [1]), "durations.* timedelta"),
        (lambda: portfolio.job_shop([[(0, timedelta(1))]]), r"jobs\[0\]\[0\] is a timedelta"),
        (lambda: portfolio.job_shop([[(0, HOURS[0])]]), r"jobs\[0\]\[0\] is a timedelta"),
        (lambda: portfolio.job_shop([]), "jobs must be a list"),
        (lambda: portfolio.job_shop([[(0, 1)], []]), r"jobs\[1\] must be a list"),
        (lambda: portfolio.job_shop([[(0, 1, 2)]]), r"jobs\[0\]\[0\] must be \(machine, dur"),
        (lambda: portfolio.job_shop([[[(0, 1), "M1"]]]), r"jobs\[0\]\[0\] must be \(machine, dur"),
        (lambda: portfolio.job_shop([[(0, np.nan)]]), r"jobs\[0\]\[0\] is nan"),
        (lambda: portfolio.job_shop([[(None, 1)]]), r"the machine of jobs\[0\]\[0\] is None"),
        (lambda: portfolio.job_shop([[[(0, 1), (0, 2)]]]), "lists the machine 0 twice"),
        (lambda: portfolio.job_shop([[(0, 1e15)] * 10]), "jobs: .* pass 15 digits"),
        (lambda: portfolio.flow_shop([[1, -2]]), r"times\[0, 1\] is -2"),
        (lambda: portfolio.project([1], [[1]], [[1]], [1]), r"predecessors\[0\] has 1, which"),
        (lambda: portfolio.project([1], [0], [[1]], [1]), r"predecessors\[0\] is 0; expected a"),
        (lambda: portfolio.project([1, 1], [[]], [[1], [1]], [1]), "predecessors must have 2"),
        (lambda: portfolio.project([1], {3: []}, [[1]], [1]), "predecessors has 3, which"),
        (lambda: portfolio.project([1], [[]], [[1, 1]], [1]), "demands must have the shape"),
        (lambda: portfolio.tardiness([1], [1], [-1]), r"weights\[0\] is -1"),
        (lambda: portfolio.tardiness([1, 1], [1, 1], None, [[0, 1]]), "setups must have 2 or 3"),
        (lambda: portfolio.tardiness(np.ones(10_001), np.ones(10_001)), "limit of 10000 jobs"),
        (lambda: portfolio.tardiness(pd.Series({"A": 1}), pd.Series({"B": 1})), "due.index lacks"),
    ],
)
def test_a_refusal_names_the_parameter(make, message):
    with pytest.raises(portfolio.InputError, match=message):
        make()


@pytest.mark.parametrize(
    ("make", "reading"),
    [
        (lambda: portfolio.job_shop([[("saw", 2), {"saw": 1.5, "mill": 1}], [("mill", 4)]]), {}),
        (lambda: portfolio.flow_shop([[3, 2.5], [1, 4]]), {"format": "flowshop"}),
        (lambda: portfolio.project([3, 2, 1], [[], [], [0, 1]], [[1 / 3], [1], [0]], [1]), {}),
        (lambda: portfolio.tardiness([2, 3], [1, -2], [0.5, 3]), {}),
        (lambda: portfolio.tardiness([2, 3], [1, 2], [1, 3], [[0, 1], [2.5, 0], [4, 1]]), {}),
    ],
)
def test_the_file_for_a_command_states_the_same_problem(tmp_path, make, reading):
    problem = make()
    file = problem.as_file()
    again = portfolio.read(write(tmp_path, file.path.name, file.content), **reading)
    assert again.kind == problem.kind
    assert solved(again).solution == solved(problem).solution


def test_the_builders_do_not_import_pandas():
    script = """
import sys, portfolio
portfolio.job_shop([[(0, 1)]]), portfolio.flow_shop([[1]])
portfolio.project([1], [[]], [[1]], [1]), portfolio.tardiness([1], [1], [1], [[0]])
print("pandas" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"

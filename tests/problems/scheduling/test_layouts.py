import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from support import best_known, damaged, needs_shared, write

import portfolio

STANDARD = "2 3\n0 3 1 2 2 4\n2 1 0 5 1 6\n"
TAILLARD = (
    "Nb of jobs, Nb of Machines, Time seed, Machine seed, Upper bound, Lower bound\n"
    "2 3 11 22 99 9\nTimes\n3 2 4\n1 5 6\nMachines\n1 2 3\n3 1 2\n"
)
FLEXIBLE = "2 3 1.5\n2 2 1 3 2 4 1 3 5\n1 2 3 1 1 2\n"
FLOW = (
    "number of jobs, number of machines, initial seed, upper bound and lower bound :\n"
    "3 2 1234 20 10\nprocessing times :\n3 1 2\n1 4 2\n"
)
FLOW_BY_JOB = "3 2\n0 3 1 1\n0 1 1 4\n0 2 1 2\n"


def read(tmp_path, text, name="shop", **options):
    return portfolio.read(write(tmp_path, name, text), **options)


@pytest.mark.parametrize(
    "data",
    [
        STANDARD,
        TAILLARD,
        TAILLARD.upper().replace("\n", "\r\n"),
        "#Nb of jobs\n2 3\n#Times\n3 2 4\n1 5 6\n#Machines\n1 2 3\n3 1 2\n",
        "# instance a\n# 2x3 by someone\n" + STANDARD,
        "Week 12, hall 3\n\n" + STANDARD.replace("\n", "\n\n"),
        STANDARD.replace(" ", "\t"),
        "# processing times\n" + STANDARD,
        TAILLARD.replace("Times", "Processing times"),
        STANDARD.replace(" ", ","),
        STANDARD.replace(" ", ";").replace("2;3\n", "2;3;;;;\n"),
        STANDARD.encode("utf-8-sig"),
        gzip.compress(STANDARD.encode(), mtime=0),
        "2 3\n1 3 2 2 3 4\n3 1 1 5 2 6",
        "2 3\n0 3 1 2 2 4 -1 -1\n2 1 0 5 1 6 -1 -1\n",
    ],
)
def test_job_shop_layouts_need_no_flag(tmp_path, data):
    shop = read(tmp_path, data).data
    assert shop.kind == "jobshop"
    assert shop.machine.tolist() == [0, 1, 2, 2, 0, 1]
    assert shop.duration.tolist() == [3, 2, 4, 1, 5, 6]


@pytest.mark.parametrize(
    ("text", "name", "names"),
    [
        (FLEXIBLE, "a.fjs", (1, 2, 3)),
        (FLEXIBLE, "a.txt", (1, 2, 3)),
        (FLEXIBLE.replace(" 1.5", ""), "a.txt", (1, 2, 3)),
        (FLEXIBLE.replace("1.5", "1,5"), "a.FJS", (1, 2, 3)),
        ("2 3\n2 2 0 3 1 4 1 2 5\n1 2 2 1 0 2\n", "a.fjs", (0, 1, 2)),
    ],
)
def test_flexible_layouts_count_machines_from_0_or_1(tmp_path, text, name, names):
    shop = read(tmp_path, text, name).data
    assert (shop.kind, tuple(shop.machine_names)) == ("fjsp", names)
    assert shop.first_mode.tolist() == [0, 2, 3, 5]
    assert shop.machine.tolist() == [0, 1, 2, 2, 0]


@pytest.mark.parametrize(
    ("text", "name", "format", "kind"),
    [
        (FLOW, "a.txt", None, "flowshop"),
        (FLOW_BY_JOB, "VFR3_2_1_Gap.txt", None, "flowshop"),
        (FLOW_BY_JOB, "a.txt", "flowshop", "flowshop"),
        ("3 2\n3 1 2\n1 4 2\n", "a.txt", "flowshop", "flowshop"),
        (FLOW_BY_JOB, "a.txt", None, "jobshop"),
    ],
)
def test_one_job_order_is_imposed_only_when_the_file_or_the_user_says_so(
    tmp_path, text, name, format, kind
):
    problem = read(tmp_path, text, name, format=format)
    assert (problem.kind, problem.data.duration.tolist()) == (kind, [3, 1, 1, 4, 2, 2])
    assert portfolio.solve(problem, 10).cost == 8  # Johnson's order: 2, 3, 1


def test_a_file_of_several_instances_lists_them(tmp_path):
    rule = " +++++++++++++\n"
    library = "This file holds 2 instances.\n" + "".join(
        f"{rule}\n instance {name}\n\n{rule} Someone's 2x3 instance\n{text}"
        for name, text in (("abc1", STANDARD), ("abc2", STANDARD.replace("1 6", "1 60")))
    )
    library += f"{rule} EOF\n"
    with pytest.raises(portfolio.InputError, match="pick one with `instance`: abc1, abc2"):
        read(tmp_path, library)
    assert read(tmp_path, library, instance="ABC1").data.duration.max() == 6
    assert read(tmp_path, library, instance="abc2").data.duration.max() == 60
    assert (
        read(tmp_path, FLOW + FLOW.replace("1 4 2", "1 9 2"), instance="2").data.duration.max() == 9
    )


def test_a_file_that_fits_two_layouts_asks_which(tmp_path):
    with pytest.raises(portfolio.InputError, match="jobshop or as fjsp; say which with `format`"):
        read(tmp_path, "1 3\n1 2 1 2 2 3\n")


OPEN = (
    "number of jobs, number of machines, time seed, machine seed, upper bound, lower bound :\n"
    "2 2 11 22 5 5\nprocessing times :\n1 3\n2 2\nmachines :\n1 2\n1 2\n"
)


@pytest.mark.parametrize("name", ["tai2_2.txt", "a.csv"])
@pytest.mark.parametrize("text", [OPEN, OPEN + OPEN, OPEN.upper().replace(" :", ":")])
def test_open_shops_are_refused_by_name(tmp_path, text, name):
    with pytest.raises(portfolio.InputError, match=r'line 3: .*open shops.*`format="jobshop"`$'):
        read(tmp_path, text, name)


def test_an_open_shop_is_a_job_shop_for_who_says_so_and_for_its_record(tmp_path):
    problem = read(tmp_path, OPEN, format="jobshop")
    assert portfolio.solve(problem, 5).cost == 1 + 3 + 2


@pytest.mark.parametrize(
    ("text", "lengths"),
    [
        ("3 3\n0 3 1 2\n2 4\n1 5 0 6 1 7 2 8\n", [2, 1, 4]),
        ("3 3\n0 3 1 2 2 9\n2 4 1 7\n1 5\n", [3, 2, 1]),
        ("2 3\n0 3 1 2 2 4 -1 -1\n2 1 -1 -1\n", [3, 1]),
    ],
)
def test_jobs_may_differ_in_length(tmp_path, text, lengths):
    shop = read(tmp_path, text).data
    assert (shop.kind, np.diff(shop.first_task).tolist()) == ("jobshop", lengths)


def test_a_flexible_shop_whose_lines_also_pair_up_stays_flexible(tmp_path):
    text = "3 9\n1 1 2 3\n1 2 1 4 2 5\n1 2 3 1 4 2\n"
    assert read(tmp_path, text).kind == "fjsp"
    with pytest.raises(portfolio.InputError, match="line 4: the line ends inside operation 1"):
        read(tmp_path, text.removesuffix(" 4 2\n"))


@pytest.mark.slow
@needs_shared
def test_large_public_job_shops_are_read():
    from portfolio.problems.scheduling.bounds import load_bound

    for name, (path, best) in best_known("jobshop-large").items():
        problem = portfolio.read(path)
        assert problem.kind == "jobshop" and 0.5 * best < load_bound(problem.data) <= best, name


def test_fractions_are_kept(tmp_path):
    result = portfolio.solve(read(tmp_path, "2 1\n0 0.1\n0 0.2\n"))
    assert (result.cost, result.status) == (0.3, "optimal")


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        (
            STANDARD.replace(" 1 6", ""),
            "a",
            "line 3: expected 3 pairs of machine and time, found 4",
        ),
        (STANDARD.replace(" 6", ""), "a", "line 3: expected 3 pairs"),
        (
            STANDARD.replace("2 4", "3 4"),
            "a",
            "line 2: there is no machine 3; they count from 0 to 2",
        ),
        (STANDARD.replace("0 5", "0 -5"), "a", "line 3: the duration -5 is negative"),
        (STANDARD.replace("0 5", "0 five"), "a", "line 3: expected a number, found 'five'"),
        (STANDARD.replace("0 5", "0 1e16"), "a", "line 3: .* pass 15 digits"),
        (STANDARD.replace("2 3\n", "3 3\n"), "a", "line 3: expected 3 jobs, found 2"),
        (STANDARD.replace("2 3\n", "1 3\n"), "a", "line 3: expected 1 jobs, found 2"),
        (STANDARD.replace("2 3\n", "2000000000 3\n"), "a", "line 1: the number of jobs must be"),
        ("3 7\n0 3 1 2\n2 4\n1 5 0 2 3 4 5\n", "a", "line 4: expected pairs of machine and time"),
        ("3 3\n0 3 1 2\n2 4\n", "a", "line 3: expected 3 jobs, found 2"),
        ("2 4\n1 3 2 2\n2 1 1 3\n", "a", "line 2: expected 4 pairs"),
        ("2 3\n0 3 -1 -1\n2 1 0 5 1 6\n", "a", "line 2: there is no machine -1"),
        (TAILLARD.replace("1 5 6", "1 5"), "a", "line 5: expected 3 numbers"),
        (TAILLARD.replace("3 1 2\n", ""), "a", "line 7: expected 4 rows"),
        (
            FLEXIBLE.replace("1 3 5", "1 3"),
            "a.fjs",
            "line 2: the line ends inside operation 2 of 2",
        ),
        (FLEXIBLE.replace("1 3 5", "1 4 5"), "a.fjs", "line 2: there is no machine 4"),
        (FLEXIBLE.replace("1 3 5", "1 3 5 7"), "a.fjs", "line 2: the line goes on"),
        (FLEXIBLE.replace("1 3 5", "0"), "a.fjs", "line 2: expected a number of machines"),
        (FLOW.replace("1 4 2", "1 4"), "a", "line 5: expected 3 times"),
        (FLOW.replace("1 4 2\n", ""), "a", "line 4: expected 2 rows"),
        (FLOW_BY_JOB.replace("0 2 1 2", "1 2 0 2"), "VFR", "line 4: in a flow shop every job"),
    ],
)
def test_bad_input_is_refused_with_its_line(tmp_path, text, name, message):
    with pytest.raises(portfolio.InputError, match=message):
        read(tmp_path, text, name)


@pytest.mark.slow
@settings(max_examples=600)
@given(damaged([STANDARD, TAILLARD, FLEXIBLE, FLOW, FLOW + FLOW]))
def test_a_damaged_file_is_solved_or_refused_in_one_line(tmp_path, data):
    try:
        problem = read(tmp_path, data)
    except portfolio.InputError as error:
        assert "shop" in str(error) and "\n" not in str(error)
    else:
        result = portfolio.solve(problem, 3, arms="perturb", effort=0.05)
        assert result.cost is not None and not result.notes


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize(("folder", "kind"), [("jobshop",) * 2, ("fjsp",) * 2, ("flowshop",) * 2])
def test_public_instances_are_recognised_and_no_bound_passes_a_known_schedule(folder, kind):
    from portfolio.problems.scheduling.bounds import load_bound

    for name, (path, best) in best_known(folder).items():
        problem = portfolio.read(path)
        assert problem.kind == kind and 0.5 * best < load_bound(problem.data) <= best, name
        if name.endswith("-taillard-layout"):
            twin = portfolio.read(path.parents[1] / name[:4]).data
            assert np.array_equal(problem.data.duration, twin.duration)
            assert np.array_equal(problem.data.machine, twin.machine)

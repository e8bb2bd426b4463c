import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import EXAMPLES, damaged, workbook, write

import portfolio

TABLES = [path.read_text() for path in sorted(EXAMPLES.glob("*.csv"))]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "kind", "cost"),
    [
        # The lathe needs 4.5 and can start at once; with the steps as listed it would wait 1.
        (
            "job,op,machine,time\nA,20,Saw,1\nA,10,Lathe,3\nB,1,saw ,2\nB,2,Lathe,1.5",
            "jobshop",
            4.5,
        ),
        (
            "job,step,machine,time\nA,S10,Saw,1\nA,S9,Lathe,3\nB,S1,Saw,2\nB,S2,Lathe,1.5",
            "jobshop",
            4.5,
        ),
        ("Job;Machine;Duration (h)\nA;Saw;1\nB;Saw;2\nA;Lathe;3\nB;Lathe;1,5", "jobshop", 5.5),
        ("job,operation,machine,duration\nA,cut,M1,2\nA,cut,M2,3\nB,cut,M1,2", "fjsp", 3),
        ("job,machine,duration\n1,0,2\n1,1,3\n2,1,4\n2,0,1", "jobshop", 7),
        # One crane: A, then B and C in turn.
        ("task,duration,predecessors,crane\nA,1,,1\nB,2,A,1\nC,3,a,1\nCapacity,,,1", "rcpsp", 6),
        ("Task;Days;Depends on;crane\ncapacity;;;1,5\nA;1;-;1\nB;2;A;0,5\nC;3;A;1", "rcpsp", 4),
        ('id,name,duration,predecessors\n1,Dig,1,\n2,Lay pipe,2,1\n3,Fill,3,"1, 2"', "rcpsp", 6),
        ("task,duration,predecessors\nx y,1,\nz,2,\nw,3,x y;z\nv,1,z w", "rcpsp", 6),
        (
            ",task,duration,predecessors,crane\n0,A,1,NA,1\n1,B,1,,NA\n2,C,1,,1\n3,capacity,,,2",
            "rcpsp",
            1,
        ),
        ('task,duration,predecessors,position\n0,5,,a\n1,1,,b\n2,1,"1,0",c', "rcpsp", 6),
        ("task,duration,predecessors\nX,1,\nY,2,X", "rcpsp", 3),
        ("order,product,machine,time\n1,C,M,1\n1,C,N,3\n2,C,M,1\n2,C,N,3", "jobshop", 7),
        ("job,duration,due,w_j\nX,2,3,1\nY,3,3,3", "tardiness", 2),
        # B first: A is 2 late. A first: B is 2 late, at three times the weight.
        ("job,duration,due,weight\nA,2,3,1\nB,3,3,3", "tardiness", 2),
        ("Due date\tProcessing time\n3\t2\n2.5\t3", "tardiness", 2.5),
    ],
)
def test_tables_of_schedules(cli, tmp_path, text, kind, cost):
    file = write(tmp_path, "t.csv", text)
    result = json.loads(cli("solve", file, "--budget", 10, "--effort", 0.1, "--json")[1])
    assert (result["problem"], result["cost"]) == (kind, cost)
    for saved in result["saved"], Path(result["saved"]).with_name("result.json"):
        assert f"cost: {cost}" in cli("check", file, saved)[1]


def test_a_schedule_keeps_names_and_extra_columns(cli, tmp_path):
    rows = [["job", "machine", "duration", "Start"], ["=SUM(1)", "-x", 1 / 3, "soon"]]
    result = json.loads(cli("solve", workbook(tmp_path / "a.xlsx", Jobs=rows), "--json")[1])
    assert Path(result["saved"]).read_text() == (
        "job,operation,machine,start,end,input Start\n'=SUM(1),1,'-x,0,0.333333333,soon\n"
    )
    assert cli("check", "a.xlsx", result["saved"])[0] == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("job,duration,due,priority\nA,1,5,2\nB,1,5,1", "'priority' looks like a constraint"),
        ("job,machine,duration\nA,M,1\n,M,2", "line 3: job is missing"),
        ("job,machine,duration\nA,M,soon", "line 2: duration: expected a number"),
        ("job,machine,duration\nA,M,-1", "line 2: duration must be from 0"),
        ("job,op,machine,duration\nA,1,M,1\nA,1,m,2", "line 3: this operation is listed twice"),
        ("job,op,machine,time\nA,cut,M,1\nA,bend,N,2\nA,cut,L,1", "line 4: the operation cut"),
        ("task,duration,predecessors\nA,1,\nB,1,A;Q", "line 3: the predecessor 'Q' is no task"),
        ("task,duration,predecessors\nA,1,\nA,1,", "line 3: the task 'A' is listed twice"),
        ("task,duration,predecessors,crew\nA,1,,2", "'crew' looks like a resource"),
        ("ID,hours,delivery\n1,3,2\n2,2,3\n3,4,5", "needs .*predecessors.* or duration,due"),
        ("task,duration,predecessors,Resource Names\nA,3,,Bob", "'Resource Names' looks like"),
        ("job,duration,due,Penalty per day\nA,9,2,5", "'Penalty per day' looks like"),
        ("job,order,machine,duration\nA,7,M,1\nA,7,N,1", "line 3: 'order' repeats in this job"),
        ("job,duration,due\nA,1,2027-01-05", "the durations have no unit"),
    ],
)
def test_bad_tables_are_refused_with_their_line(tmp_path, text, message):
    with pytest.raises(portfolio.InputError, match=message):
        portfolio.read(write(tmp_path, "t.csv", text))


def test_setups_go_by_name_or_by_position(tmp_path):
    jobs = write(tmp_path, "j.csv", "job,duration,due\nA,1,0\nB,1,0\nC,1,0")
    # A, B, C end at 1, 2.5 and 3.5.
    for text in ",C,B,A\nC,0,9,9\nB,0,0,9\nA,9,0.5,0", "0,0.5,9\n9,0,0\n9,9,0":
        assert portfolio.solve(jobs, 10, setups=write(tmp_path, "s.csv", text)).cost == 7
    with pytest.raises(portfolio.InputError, match="no row for the job 'C'"):
        portfolio.read(jobs, setups=write(tmp_path, "s.csv", ",A,B\nA,0,1\nB,1,0"))


def test_jobs_and_setups_may_share_a_workbook(tmp_path):
    jobs = [["job", "duration", "due"], ["A", 1, 0], ["B", 1, 0]]
    path = workbook(
        tmp_path / "a.xlsx", Jobs=jobs, Setups=[[None, "A", "B"], ["A", 0, 2], ["B", 5, 0]]
    )
    result = portfolio.solve(path, 5, setups=path, out=tmp_path / "out")
    assert portfolio.check(path, result.saved, setups=path) == result.cost == 1 + 4


def test_a_merged_cell_counts_for_each_of_its_rows(tmp_path):
    import openpyxl

    path = workbook(
        tmp_path / "a.xlsx", Jobs=[["job", "machine", "hours"], ["A", "M", 1], [None, "N", 2]]
    )
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("A2:A3")
    book.save(path)
    assert portfolio.solve(path, 1).cost == 3


def test_schedules_from_arrays():
    # Johnson's rule gives the order 1, 0 and the makespan 1 + 4 + 2.
    assert portfolio.solve(portfolio.flow_shop([[3, 2], [1, 4]]), 5).cost == 7
    jobs = np.array([[(0, 3), (1, 2)], [(0, 1), (1, 4)]], float)
    result = portfolio.solve(portfolio.job_shop(jobs), 5)
    assert result.cost == 7 and result.solution["schedule"][2]["machine"] == 0
    for make, message in (
        (lambda: portfolio.points([[0, 0], [1, np.nan]]), r"xy\[1, 1\] is nan"),
        (lambda: portfolio.matrix(np.ones((2, 3))), "must be square"),
        (lambda: portfolio.job_shop([[(0, 1)], [(0, -1)]]), r"duration of jobs\[1\]\[0\] is -1"),
        (lambda: portfolio.solve(np.ones((3, 2))), "portfolio.points"),
    ):
        with pytest.raises(portfolio.InputError, match=message):
            make()


def test_a_batch_takes_the_tables_of_a_folder_that_state_problems(tmp_path):
    (folder := tmp_path / "in").mkdir()
    write(folder, "two.csv", "x,y\n0,0\n3,4")
    write(folder, "best-known.csv", "name,upper\ntwo,10\n")
    rows = portfolio.batch(folder, out=tmp_path / "out", backend="threading").results
    assert [(Path(row.file).name, row.cost) for row in rows] == [("two.csv", 10)]


@pytest.mark.slow
@settings(max_examples=600)
@given(damaged(TABLES), st.sampled_from(["t.csv", "t"]))
def test_damaged_tables_are_solved_or_refused(tmp_path_factory, data, name):
    with suppress(portfolio.InputError):
        problem = portfolio.read(write(tmp_path_factory.getbasetemp(), name, data))
        assert not any(arm.error for arm in portfolio.solve(problem, 1, effort=0.01).arms)


@pytest.mark.slow
@settings(max_examples=200)
@given(st.data())
def test_damaged_workbooks_are_read_or_refused(tmp_path_factory, data):
    import zipfile

    path = workbook(tmp_path_factory.getbasetemp() / "a.xlsx", Stops=[["x", "y"], [1, 2]])
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    chosen = data.draw(st.sampled_from(["xl/worksheets/sheet1.xml", "xl/workbook.xml"]))
    parts[chosen] = data.draw(damaged([parts[chosen].decode()]))
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    with suppress(portfolio.InputError):
        assert portfolio.read(path).description

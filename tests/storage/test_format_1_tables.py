"""A table in an old record keeps the meaning that it was solved with."""

from pathlib import Path

from portfolio.io.text import Text
from portfolio.problems.family import ReadOptions
from portfolio.problems.reading import read_problem
from portfolio.storage.format_1_tables import with_old_columns


def read_as_then(content, format):
    text = Text(content, Path("t.csv"))
    return read_problem(text, with_old_columns(text, ReadOptions(format))).data


def test_quantities_lists_and_other_orders_meant_nothing():
    data = read_as_then(
        "Production Order,Part,Machine,Time (min/pc),Qty,Operator\n"
        'P1,Shaft,Saw,2,10,Al\nP2,Shaft,Mill,3,10,Al\nP2,Shaft,"Saw, Mill",4,10,Al',
        "operations",
    )
    assert list(data.job_names) == ["Shaft"]
    assert list(data.machine_names) == ["Saw", "Mill", "Saw, Mill"]
    assert data.duration.tolist() == [2, 3, 4]
    assert list(data.extras) == ["Production Order", "Qty", "Operator"]


def test_jobs_keep_their_times_beside_a_quantity():
    data = read_as_then("job,time,due,qty,rj\nA,2,5,10,3", "due-dates")
    assert data.duration.tolist() == [2]

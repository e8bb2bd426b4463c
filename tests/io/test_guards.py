import csv
import io

from hypothesis import given
from hypothesis import strategies as st
from support import write

import portfolio
from portfolio.io.tables.guards import guarded, unguarded
from portfolio.io.tables.writing import render_rows

TEXTS = st.text("a1=+@-;,'\" \t\n", max_size=8)
NAMES = ["Shop;=1+1;", "Shop;'=1+1;", "=a", "=A", "'=a", "x\t@y", 'q;"+1"']


@given(TEXTS, TEXTS, st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_wherever_a_spreadsheet_splits(name, note, separator):
    text = render_rows([{"order": 1, "name": name, "note": f"x{note}"}])
    for row in csv.reader(io.StringIO(text), delimiter=separator):
        for cell in row:
            is_number = cell.startswith("-") and not cell.strip("-1,")
            assert is_number or not cell.lstrip(" ").startswith(tuple("=+-@"))


@given(TEXTS)
def test_guards_come_off_exactly(text):
    assert unguarded(guarded(text)) == text


def test_a_name_with_a_semicolon_is_quoted():
    assert render_rows([{"order": 1, "name": "Shop;=1+1;"}]) == 'order,name\n1,"Shop;\'=1+1;"\n'


def solved_and_checked(folder, header, rows, **reading):
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    path = write(folder, "t.csv", text.getvalue())
    result = portfolio.solve(path, 2, effort=0.05, out=folder / "out", **reading)
    (saved,) = (folder / "out").glob("[st][co]*.csv")
    assert portfolio.check(path, saved, **reading) == result.cost


def test_a_schedule_is_read_back_with_its_names(tmp_path):
    rows = [[name, name + "m", i + 1] for i, name in enumerate(NAMES) if name not in ("=A", "'=a")]
    solved_and_checked(
        tmp_path, ["job", "machine", "duration"], rows, column={"machine_name": "machine"}
    )


def test_tasks_that_differ_only_in_a_guard_or_in_case_are_read_back(tmp_path):
    rows = [[name, i + 1, ""] for i, name in enumerate(NAMES)]
    solved_and_checked(tmp_path, ["task", "duration", "predecessors"], rows)


def test_a_tour_is_read_back_with_its_names(tmp_path):
    rows = [[name, i, i * i] for i, name in enumerate(NAMES)]
    solved_and_checked(tmp_path, ["name", "x", "y"], rows)

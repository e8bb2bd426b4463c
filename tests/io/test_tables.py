"""The reader of tables, on a kind of table that no problem has."""

import datetime
import re
import sys
import types
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from support import workbook

import portfolio
from portfolio import InputError
from portfolio.core.account import Account, account_lines
from portfolio.io.tables.roles import ColumnChoices, Role, TableKind
from portfolio.io.tables.sources import open_sheets
from portfolio.io.tables.tables import Tables
from portfolio.io.text import Text

DISHES = TableKind(
    "dishes",
    [
        Role("dish", "dish name"),
        Role("time", "cooking_time time"),
        Role("unit", "unit"),
        Role("pot", "pot", repeats=True),
        Role("oven", "oven", honoured=False),
    ],
    required=["dish", "time"],
    constraints="allerg(y|ens)",
    across=True,
)


def opened(source, **choices):
    if isinstance(source, str):
        source = Text(source, Path("menu.csv"))
    return Tables(open_sheets(source)[0], DISHES, choices=ColumnChoices(**choices))


def times(source):
    table = opened(source).table()
    table.settle()
    durations = table["time"].durations(unit_column=table.get("unit"))
    return durations.values.tolist(), durations.unit


@pytest.mark.parametrize(
    ("text", "values", "unit"),
    [
        ("dish,time\na,2\nb,3", [2, 3], None),
        ("dish,CookingTime (Hours)\na,2\nb,3", [2, 3], "h"),
        ("dish,time_in_min\na,2\nb,1 h", [2, 60], "min"),
        ("dish,time\n,[h]\na,2\nb,3", [2, 3], "h"),
        ("dish,time\na,2 days\nb,1 wk\nc,0 hrs\nd,0", [2, 5, 0, 0], "day"),
        ("dish,time\na,1 day?\nb,4h", [8, 4], "h"),
        ("dish;time\na;1,5 h\nb;1h 30m\nc;1:30\nd;PT1H30M0S", [90] * 4, "min"),
        ("dish,time (min)\na,1:30\nb,2", [90, 120], "s"),
        ("dish,time\na,1 days 02:00:00\nb,0:00:30", [93600, 30], "s"),
        ("dish,time,unit\na,2,weeks\nb,3,Days", [10, 3], "day"),
        ("dish,time\na,2 months\nb,1 month", [2, 1], "month"),
        ("Dish,a,b,c\nTime (h),1,2,3", [1, 2, 3], "h"),
    ],
)
def test_durations_come_in_the_smallest_unit_that_they_use(text, values, unit):
    assert times(text) == (values, unit)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dish,time\na,30 min\nb,2", "line 3: time: 2 has no unit"),
        ("dish,time\na,2 days\nb,1 month", "line 3: time: a month has no fixed length"),
        ("dish,time\na,2 edays", "line 2: time: '2 edays' is in no unit"),
        ("dish,time,unit\na,2,pints", "line 2: unit: 'pints' is no unit of time"),
        ("dish,time\na,-2 h", "line 2: time must be from 0"),
        ("dish,time (h),time (min)\na,1,60", "could each be the time; choose with --column"),
    ],
)
def test_unclear_durations_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        times(text)


def test_one_message_names_all_that_is_unclear():
    with pytest.raises(InputError) as caught:
        times("Dish,How long,Oven,Allergens\na,2,left,nuts")
    message = str(caught.value)
    assert "a table of dishes" in message and "no column gives the time" in message
    assert "'How long'" in message and '--ignore-columns "Oven,Allergens"' in message


def test_the_user_has_the_last_word_on_columns():
    text = "Dish,Time,How long?,Oven,Pot 1,Pot 2\na,1,2,left,x,y"
    tables = opened(text, named=[("Time", "how long")], ignored=["oven"])
    table = tables.table()
    assert table["time"].numbers().tolist() == [2]
    assert [column.title for column in table.all("pot")] == ["Pot 1", "Pot 2"]
    assert tables.finish()[0].unused_columns == ["Time", "Oven"]


def test_a_constraint_that_states_nothing_is_none():
    assert times("dish,time,oven\na,2,NA\nb,3,") == ([2, 3], None)


def test_the_account_names_what_was_used_and_what_was_not():
    tables = opened("Menu\nName,Time (h),Cook\na,1,Al\nName,Time (h),Cook\nb,2,\nSum,3,\n\nBy: Al")
    tables.table()
    account = Account("menu", ["menu.csv"], tables.finish(), ["Wine"]).to_json()
    assert account_lines(account) == [
        "menu.csv: 2 rows of dishes",
        "  dish = 'Name', time in h = 'Time (h)'",
        "  unused columns: Cook",
        "  unused lines: 4 (the header again)",
        "  unused lines: 6 (totals)",
        "  unused lines: 8 (remark)",
        "unused sheets: Wine",
    ]


def test_an_opendocument_file_is_refused_with_the_remedy(tmp_path):
    with zipfile.ZipFile(tmp_path / "stops.ods", "w") as archive:
        archive.writestr("content.xml", "<document-content/>")
    with pytest.raises(InputError, match="save it as xlsx"):
        portfolio.read(tmp_path / "stops.ods")


def test_the_cells_of_a_workbook_keep_their_types(tmp_path):
    rows = [["dish", "time"], ["a", 1.125], ["b", "2,5"]]
    assert times(workbook(tmp_path / "a.xlsx", Menu=rows)) == ([1.125, 2.5], None)
    rows = [["dish", "time"], ["a", datetime.time(1, 30)], ["b", datetime.timedelta(hours=26)]]
    assert times(workbook(tmp_path / "b.xlsx", Menu=rows)) == ([90, 1560], "min")
    rows = [["dish", "time"], ["a", datetime.date(2027, 1, 4)]]
    with pytest.raises(InputError, match=r"sheet 'Menu', line 2: time: .* '2027-01-04'"):
        times(workbook(tmp_path / "c.xlsx", Menu=rows))


def with_formula(path, stored):
    """Write a workbook whose last time is a formula, with this XML for its result."""
    book = openpyxl.Workbook()
    for row in ["dish", "time"], ["a", 1], ["b", "=1+1"]:
        book.active.append(row)
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, re.sub(r"(?<=</f>)<v ?(/>|></v>)", stored, content))
    return path


@pytest.mark.parametrize("stored", ["", "<v/>", "<v></v>", "<v>0</v>"])
def test_a_formula_that_nothing_has_worked_out_is_refused(tmp_path, stored):
    with pytest.raises(InputError, match="a formula on line 3 has no stored result"):
        times(with_formula(tmp_path / "a.xlsx", stored))


def test_a_formula_counts_as_its_stored_result(tmp_path):
    assert times(with_formula(tmp_path / "a.xlsx", "<v>2</v>")) == ([1, 2], None)


def test_hidden_rows_are_asked_about_unless_they_are_folded(tmp_path):
    book = openpyxl.Workbook()
    for row in ["dish", "time"], ["a", 1], ["b", 2]:
        book.active.append(row)
    book.active.row_dimensions[3].hidden = True
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="row 3 is hidden"):
        times(tmp_path / "a.xlsx")
    book.active.row_dimensions[3].outlineLevel = 1
    book.save(tmp_path / "a.xlsx")
    assert times(tmp_path / "a.xlsx") == ([1, 2], None)


def test_a_frame_keeps_its_types_and_its_labels():
    frame = pd.DataFrame({"dish": ["a", "b"], "time": pd.to_timedelta([1.5, None], "h")})
    assert times(frame[:1]) == ([90], "min")
    with pytest.raises(InputError, match="the data frame 'lunch', row b: time is missing"):
        times({"lunch": frame.set_index("dish")})


def test_a_file_is_read_while_pandas_is_half_imported(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", types.ModuleType("pandas"))
    assert times("dish,time\na,2") == ([2], None)


def test_what_is_no_source_is_refused():
    for source in 5, [], pd.DataFrame(), [[1, 2]]:
        with pytest.raises(InputError):
            open_sheets(source)

"""Writes the tables of a plant as files, sheets or frames."""

import csv
import io
from contextlib import suppress
from datetime import datetime, time

import pandas as pd
from support import workbook, write

from portfolio.problems.read_options import read_options
from portfolio.problems.reading import read_problem

#: 11 January 2027 is a Monday.
WEEK = {
    "orders": "Order,Family,Qty,Release,Due,Priority\n"
    "A,Red,10,2027-01-11,2027-01-11,High\n"
    "B,Blue,20,2027-01-11,2027-01-12 09:00,Low",
    "operations": "Order,Op,Work centre,Time (min/pc),Operator\n"
    "A,10,Saw,6,Setter\nA,20,Turn,30,\nB,10,Saw,12,Setter\nB,20,Turn,15,",
    "machines": "Machine,Work centre\nSaw 1,Saw\nLathe 1,Turn\nLathe 2,Turn",
    "changeovers": "From,Red,Blue\nRed,0,30\nBlue,45,0",
    "shifts": "Day,From,To\nMon-Fri,08:00,16:00",
    "downtime": "Machine,From,To\nLathe 2,2027-01-11 08:00,2027-01-13 12:00",
    "operators": "Operator,Count\nSetter,1",
}


def source_of(tmp_path, tables, form="files"):
    """Return CSV texts by their names, or one text, as ``files``, ``sheets`` or ``frames``."""
    tables = {"t": tables} if isinstance(tables, str) else tables
    if form == "files":
        return [write(tmp_path, f"{name}.csv", text) for name, text in tables.items()]
    rows = {name: _typed_rows(text) for name, text in tables.items()}
    if form == "sheets":
        return workbook(tmp_path / "t.xlsx", **rows)
    return {name: pd.DataFrame(own[1:], columns=own[0]) for name, own in rows.items()}


def read(tmp_path, tables, form="files", **options):
    return read_problem(source_of(tmp_path, tables, form), read_options(options))


def _typed_rows(text):
    return [list(map(_typed, row)) for row in csv.reader(io.StringIO(text))]


def _typed(cell):
    for parse in float, datetime.fromisoformat, time.fromisoformat:
        with suppress(ValueError):
            return parse(cell)
    return cell or None

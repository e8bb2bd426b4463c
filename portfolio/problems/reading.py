"""Reads files, sheets and data frames as one problem, and accounts for all of them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from portfolio.core.account import Account
from portfolio.core.arm import Solution
from portfolio.core.errors import InputError, InvalidSolution
from portfolio.core.options import as_flag
from portfolio.core.problem import InstanceFile, Problem
from portfolio.io.names import Names
from portfolio.io.tables.doubts import ignoring, joined, workbook_doubts
from portfolio.io.tables.sheets import Sheet, TextSheet, TypedSheet
from portfolio.io.tables.sources import Source, open_sheets
from portfolio.io.tables.titles import key_of, listed, places_named
from portfolio.io.text import Text
from portfolio.problems.constraints import CONSTRAINT_SHEETS, CONSTRAINT_TITLES
from portfolio.problems.family import FITTING, GUESSED, INCOMPLETE, ReadOptions
from portfolio.problems.recognising import (
    Reading,
    best_reading,
    leading,
    refuse_if_unsure,
    tables_of,
)


def read_problem(source: Source, options: ReadOptions) -> Problem:
    """Read one problem from a path or a data frame, or from a sequence or a mapping of those."""
    sheets = [sheet for sheet in open_sheets(source) if not _is_an_option(sheet, options)]
    sheets = sheets or open_sheets(source)
    wanted = _wanted(sheets, options)
    _refuse_unknown_titles(wanted, options)
    # Of a single text, --instance picks a part.
    is_one_text = len(sheets) == 1 and isinstance(sheets[0], TextSheet)
    inner = options if is_one_text else replace(options, instance=None)
    readings = [best_reading(sheet, inner) for sheet in wanted]
    lead = readings[0] if is_one_text else leading(readings, options)
    refuse_if_unsure(lead, options)
    tables = tables_of(lead, readings, options)
    if tables is not None:
        tables.is_picked = options.instance is not None and not is_one_text
    idle = [each for each in readings if each is not lead]
    try:
        refuse_other_options(inner, lead.format.options, lead.format.states)
        if tables is None or lead.layout is None:
            data = _read_as_text(lead, inner)
            accounts = []
        else:
            data = lead.layout.read(tables, inner)
            accounts = tables.finish()
        problem = lead.family.problem(data)
    except InputError as error:
        idle = [each for each in idle if not tables or not tables.kind_of(each.sheet)]
        raise InputError(
            joined([_hinted(error, lead, options), *_left_out(idle, lead, options)])
        ) from None
    idle = [each for each in idle if not tables or not tables.has_read(each.sheet)]
    if doubts := _left_out(idle, lead, options):
        raise lead.sheet.error(f"this states {lead.format.states}, but {joined(doubts)}")
    used = {each.sheet.title for each in readings if each not in idle}
    account = Account(
        lead.format.name,
        list(dict.fromkeys(sheet.path.name for sheet in sheets)),
        accounts,
        [sheet.title for sheet in sheets if sheet.title not in used],
    )
    file = None
    if tables is None or (len(accounts) == 1 and isinstance(lead.sheet, TextSheet)):
        file = InstanceFile(lead.sheet.path, lead.sheet.text.content)
    return replace(problem, file=file, account=account.to_json())


def parse_problem(text: Text, options: ReadOptions) -> Problem:
    """Read a problem from a text that is at hand."""
    return read_problem(text, options)


def _is_an_option(sheet: Sheet, options: ReadOptions) -> bool:
    """Tell a workbook's sheet that an option such as ``--setups`` has taken."""
    files = (value for value in options.declared.values() if isinstance(value, Text))
    return any(file.path == sheet.path and sheet.name in file.sheets for file in files)


def _wanted(sheets: Sequence[Sheet], options: ReadOptions) -> list[Sheet]:
    """Return the sheets and their rows that the user has not set aside."""
    if options.hidden_rows not in (None, "keep", "skip"):
        raise InputError(f"--hidden-rows must be keep or skip, not {options.hidden_rows!r}")
    ignored = Names([key_of(name) for name in options.ignore_sheets])
    wanted = []
    for sheet in sheets:
        if options.hidden_rows and isinstance(sheet, TypedSheet):
            sheet = sheet.with_hidden_rows(keep=options.hidden_rows == "keep")
        if ignored.find(key_of(sheet.title)) is None:
            wanted.append(sheet)
    if not wanted:
        raise InputError("--ignore-sheets leaves nothing to read", sheets[0].path)
    return wanted


def _refuse_unknown_titles(sheets: Sequence[Sheet], options: ReadOptions) -> None:
    """Refuse a mistyped title in ``--column``, before that shows as a missing role."""
    for role, title in options.column:
        rows = (row for sheet in sheets for row in _title_rows(sheet))
        if not any(places_named(title, titles) for titles in rows):
            known = [
                cell for sheet in sheets for _, cells in sheet.top[:1] for cell in cells if cell
            ]
            raise sheets[0].error(
                f"--column {role}={title}: no column has that title; there are {listed(known)}"
            )


def _title_rows(sheet: Sheet) -> list[Sequence[str]]:
    down = [cells[0] for _, cells in sheet.top]
    return [*(row.titles for row in sheet.title_rows), down]


def _read_as_text(reading: Reading, options: ReadOptions) -> Any:
    assert reading.format.read is not None
    if options.column:
        raise InputError(f"--column does not apply to the format {reading.format.name}")
    if doubts := workbook_doubts(reading.sheet):
        raise reading.sheet.error(joined(doubts))
    return reading.format.read(reading.sheet.text, options)


def _hinted(error: InputError, reading: Reading, options: ReadOptions) -> str:
    """Return an error's message, which names the format if that was little more than a guess."""
    if options.format is None and reading.sureness in (GUESSED, FITTING):
        return f"{error} (read as {reading.format.name}; --format names another)"
    return str(error)


def _left_out(idle: Sequence[Reading], lead: Reading, options: ReadOptions) -> list[str]:
    """Name the unread sheets that seem to be a part of the problem."""
    titles = []
    for reading in idle:
        is_rival = reading.is_whole and options.instance is not None
        if _seems_to_matter(reading, lead, is_rival):
            titles.append(reading.sheet.title)
    if not titles:
        return []
    claim = "seems to be a part" if len(titles) == 1 else "seem to be parts"
    return [
        f"{listed(titles)} {claim} of the problem that we do not honour; "
        f"to solve as if it were not there, {ignoring('--ignore-sheets', titles)}"
    ]


def _seems_to_matter(reading: Reading, lead: Reading, is_rival: bool) -> bool:
    """Tell a table that would change the problem from remarks, or another problem."""
    sheet = reading.sheet
    if is_rival:
        return False
    if sheet.path != lead.sheet.path or sheet.name is None:
        return True  # nobody hands over a file for no reason
    if len(sheet.top) < 2 or sum(map(bool, sheet.top[0][1])) < 2:
        return False
    if re.search(CONSTRAINT_SHEETS, key_of(sheet.title)):
        return True
    has_numbers = any(cell[:1].isdigit() for _, cells in sheet.top[1:] for cell in cells)
    constrains = any(re.search(CONSTRAINT_TITLES, key_of(title)) for title in sheet.top[0][1])
    return has_numbers and (constrains or reading.sureness >= INCOMPLETE)


def refuse_other_options(options: ReadOptions, allowed: Sequence[str], subject: str) -> None:
    """Raise ``InputError`` if an option was given that does not apply to the subject."""
    given = list(options.declared)
    if options.instance is not None:
        given.append("instance")
    for name in given:
        if name not in allowed:
            raise InputError(f"{as_flag(name)} does not apply to {subject}")


def is_instance(path: Path) -> bool:
    """Tell a table that states a problem from one of results. One that cannot be read may be."""
    try:
        sheets = open_sheets(path)
    except InputError:
        return True
    return any(best_reading(sheet, ReadOptions()).is_whole for sheet in sheets)


def parse_initial(problem: Problem, text: Text) -> Solution:
    try:
        solution = problem.read_solution(text)
        problem.cost(solution)
    except InvalidSolution as error:
        raise text.error(f"is no solution to start from: {error}") from None
    return solution

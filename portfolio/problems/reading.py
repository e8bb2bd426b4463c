"""Reads files, sheets and data frames as one problem, and accounts for all of them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from portfolio.core.account import Account, TableAccount
from portfolio.core.errors import InputError
from portfolio.core.options import as_flag
from portfolio.core.problem import InstanceFile, Problem
from portfolio.io.names import Names
from portfolio.io.tables.doubts import joined, workbook_doubts
from portfolio.io.tables.sheets import Sheet, TextSheet, TypedSheet
from portfolio.io.tables.sources import Source, open_sheets, tables_in
from portfolio.io.tables.tables import Tables
from portfolio.io.tables.titles import key_of, listed, places_named
from portfolio.io.workbook import NO_RESULT
from portfolio.problems.family import FITTING, GUESSED, ReadOptions
from portfolio.problems.left_out import doubts_about
from portfolio.problems.recognising import (
    Reading,
    best_reading,
    leading,
    refuse_if_unsure,
    tables_of,
)
from portfolio.problems.registry import families

_MOST_TABLES = 20


def read_problem(source: Source, options: ReadOptions) -> Problem:
    """Read one problem from a path or a data frame, or from a sequence or a mapping of those."""
    if options.own is not None:
        if replace(options, own=None) != ReadOptions():
            raise InputError("options for reading do not apply to a problem of your own")
        return options.own.problem(source)
    sheets = open_sheets(source)

    wanted = _wanted(sheets, options)
    _refuse_unknown_titles(wanted, options)
    # In a single text, --instance is for its format. Elsewhere it picks a sheet.
    picks_sheet = len(sheets) > 1 or not isinstance(sheets[0], TextSheet)
    own_options = replace(options, instance=None) if picks_sheet else options
    readings = [best_reading(sheet, own_options) for sheet in wanted]
    lead = leading(readings, options) if picks_sheet else readings[0]
    tables = tables_of(lead, readings, options)
    others = [reading for reading in readings if reading is not lead]
    try:
        refuse_if_unsure(lead, options)
        problem, accounts = _read(lead, tables, own_options)
    except InputError as error:
        strangers = [each for each in others if not (tables and tables.kind_of(each.sheet))]
        if "--ignore-sheets" in str(error):
            strangers = [each for each in strangers if repr(each.sheet.title) not in str(error)]
        doubts = doubts_about(strangers, lead, options) if lead.is_whole else []
        raise InputError(joined([_explained(error, lead, options), *doubts])) from None
    unread = [each for each in others if not (tables and tables.has_read(each.sheet))]
    if doubts := doubts_about(unread, lead, options):
        raise lead.sheet.error(f"this states {lead.format.states}, but {joined(doubts)}")
    data, notes = lead.family.adjusted(problem.data, own_options)
    used = {reading.sheet.title for reading in readings if reading not in unread}
    files = [sheet.path.name for sheet in sheets] + [table.file for table in accounts]
    account = Account(
        format=lead.format.name,
        files=list(dict.fromkeys(files)),
        tables=accounts,
        unused_sheets=[sheet.title for sheet in sheets if sheet.title not in used],
        notes=notes,
    )
    if data is not problem.data:
        # Options may have made another kind of problem of it, as vehicles do of a tour.
        problem = replace(lead.family.problem(data), file=problem.file)
    return replace(problem, account=account.to_json())


def adjusted_problem(problem: Problem, options: ReadOptions) -> Problem:
    """Apply options to a problem that exists already, and refuse those that are for reading."""
    family = families().get(problem.family) if options.declared else None
    allowed = family.adjusting if family else ()
    refuse_other_options(options, allowed, "an instance that has been read; pass it to read()")
    if family is None:
        return problem
    data, notes = family.adjusted(problem.data, options)
    account = problem.account
    if account is not None:
        account = {**account, "notes": [*account.get("notes", ()), *notes]}
    return replace(family.problem(data), file=problem.file, account=account)


def _read(
    lead: Reading, tables: Tables | None, options: ReadOptions
) -> tuple[Problem, list[TableAccount]]:
    """Return the problem, with its file if one text states it all, and the tables' accounts."""
    refuse_other_options(options, lead.format.options, lead.format.states)
    if tables is None or lead.layout is None:
        problem = lead.family.problem(_read_as_text(lead, options))
        accounts = []
    else:
        data = lead.layout.read(tables, options)
        accounts = tables.finish()
        problem = lead.family.problem(data)
        if len(accounts) > 1 or not isinstance(lead.sheet, TextSheet):
            return problem, accounts
    return replace(problem, file=InstanceFile(lead.sheet.path, lead.sheet.text.content)), accounts


def _wanted(sheets: Sequence[Sheet], options: ReadOptions) -> list[Sheet]:
    """Return the sheets and their rows that the user has not set aside."""
    if options.hidden_rows not in (None, "keep", "skip"):
        raise InputError(f"--hidden-rows must be keep or skip, not {options.hidden_rows!r}")
    ignored = Names([key_of(name) for name in options.ignore_sheets])
    wanted = []
    for sheet in sheets:
        if isinstance(sheet, TypedSheet) and not sheet.rows:
            continue  # it is hidden
        if ignored.find(key_of(sheet.title)) is None:
            wanted.append(sheet.with_hidden_rows(options.hidden_rows))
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


def _explained(error: InputError, reading: Reading, options: ReadOptions) -> str:
    """Return an error's message with what may lie behind it: a guess, or a formula."""
    message = str(error)
    if "--format" not in message and not options.format and reading.sureness in (GUESSED, FITTING):
        message += f" (read as {reading.format.name}; --format names another)"
    if NO_RESULT in message or reading.sureness <= GUESSED:
        doubts = workbook_doubts(reading.sheet)
        message = joined([message, *(doubt for doubt in doubts if doubt not in message)])
    return message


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
    readings = (best_reading(sheet, ReadOptions()) for sheet in sheets)
    return any(reading.is_whole and not reading.is_named_as_a_part for reading in readings)


def is_one_instance(folder: Path) -> bool:
    """Tell a folder whose tables state one problem together from a folder of instances."""
    files = tables_in(folder)
    if not 2 <= len(files) <= _MOST_TABLES:
        return False
    options = ReadOptions()
    try:
        readings = [best_reading(sheet, options) for sheet in open_sheets(files)]
        lead = leading(readings, options)
    except InputError:
        return False
    tables = tables_of(lead, readings, options)
    if tables is None or not lead.is_whole:
        return False
    others = [each for each in readings if each.sheet.path != lead.sheet.path]
    kinds = [tables.kind_of(reading.sheet) for reading in others]
    has_mere_part = any(
        kind and not each.is_whole for each, kind in zip(others, kinds, strict=True)
    )
    if has_mere_part and all(kinds):
        return True
    # Otherwise, a table that could be solved alone is a part only if its name says so.
    return any(kinds) and all(
        not reading.is_whole or (kind is not None and kind.is_named_by(reading.sheet))
        for reading, kind in zip(others, kinds, strict=True)
    )

"""Reads what is said of whole jobs, in the main table or in one of their own."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from portfolio.io.names import Name, Names, loosely
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.doubts import ignoring
from portfolio.io.tables.table import Table
from portfolio.io.tables.titles import key_of
from portfolio.problems.family import ReadOptions
from portfolio.problems.scheduling.formats.lot_times import naming
from portfolio.problems.scheduling.formats.plant_tables.time_axis import (
    has_dates,
    has_times_of_day,
    with_times_of_day,
)
from portfolio.problems.scheduling.ticks import Indices

DATE_ROLES = ("release", "due", "deadline")
_PRIORITIES = {
    **dict.fromkeys(("high", "hoch", "haute", "alta"), 4),
    **dict.fromkeys(("normal", "medium", "standard", "mittel", "normale", "media"), 2),
    **dict.fromkeys(("low", "niedrig", "basse", "baja"), 1),
}
_PRIORITY_TITLES = re.compile(r"priorit|prio$|importance|urgency")
_WEIGHT_TITLES = re.compile(rf"{_PRIORITY_TITLES.pattern}|weight|gewicht|penalty")
_MONEY_TITLES = re.compile(r"cost|fee$|profit")
_CLOSED = re.compile(
    r"done|finished|completed?|closed|shipped|cancell?ed|(on_)?hold|blocked|fertig|erledigt"
    r"|storniert|gesperrt"
)
#: Dates under such titles tell of the past.
_PAST_DATES = re.compile(
    r"(^|_)(order(ed)?|created?|entered|entry|booked|received|updated?|modified|changed|printed"
    r"|exported|timestamp|actual|baseline|bestelldatum"
    r"|auftragsdatum|erstellt|angelegt)(_|$)"
)
#: Numbers under such titles change how much is left to make.
_PROGRESS = re.compile(
    r"(qty|quantity|pieces|pcs|percent|pct)_(completed?|done|made|produced|finished)"
    r"|(completed?|done|produced|finished|confirmed)(_(qty|quantity|pieces|pcs))?"
    r"|(work_|percent_)?complete|progress|abgeschlossen|gutmenge|scrap(_(rate|factor|percent))?"
)
_REMAINDER = re.compile(
    r"(remaining|open|outstanding)_(qty|quantity)|(qty|quantity)_(remaining|open|left)|restmenge"
)
_PLANNED_DATES = re.compile(r"(^|_)(start|end|finish|anfang|ende)(_|$)")


def sort_out_weights(tables: Sequence[Table], options: ReadOptions, asks_about_money: bool) -> None:
    """Give priorities in words their role, and take it from weights that change nothing."""
    objective = (options.get("objective") or "").lower()
    matters = any("due" in table for table in tables) or "flow" in objective
    for table in tables:
        if not matters:
            for column in table.all("weight"):
                column.role = None
            continue
        unclear = [
            column
            for column in table.others()
            if _WEIGHT_TITLES.search(column.key)
            or (asks_about_money and _MONEY_TITLES.search(column.key))
        ]
        if "weight" in table and _is_mass(table["weight"]) and not table.is_named("weight"):
            unclear.append(table["weight"])
            table["weight"].role = None
        worded = [column for column in unclear if _has_priorities(column)]
        if worded and "weight" not in table:
            worded[0].role = "weight"
        if not any("weight" in each for each in tables):
            _ask_about_weights(table, unclear)


def _is_mass(column: Column) -> bool:
    return (column.unit or "").casefold() in ("kg", "g", "t", "lb", "lbs")


def _has_priorities(column: Column) -> bool:
    return any(key_of(text) in _PRIORITIES for text in set(column.texts()))


def _ask_about_weights(table: Table, unclear: Sequence[Column]) -> None:
    """A priority could be a weight, or a rank in which 1 comes first."""
    for column in unclear:
        if _PRIORITY_TITLES.search(column.key) and len(set(column.texts())) == 1:
            continue
        table.doubt(
            f"{column.title!r} looks like a constraint; if it is a number that says what each "
            f"unit of lateness costs, pass {naming('weight', column)}, and to solve as if it "
            f"were not there, {ignoring('--ignore-columns', [column.title])}"
        )


def weights(table: Table) -> tuple[NDArray[np.float64], float]:
    """Return each row's weight or NaN, and the weight of a job that has none, if it may."""
    column = table["weight"]
    if not _has_priorities(column):
        return column.numbers(blank=math.nan), math.nan

    def weight(text: str) -> float:
        if not is_nothing(text) and key_of(text) not in _PRIORITIES:
            raise ValueError(f"{text[:30]!r} is not high, normal or low; write those, or numbers")
        return _PRIORITIES.get(key_of(text), math.nan)

    table.notes.append("high, normal and low weigh 4, 2 and 1")
    return np.array(column.parsed(weight, column.texts()), np.float64), _PRIORITIES["normal"]


def refuse_closed_rows(table: Table) -> None:
    """Refuse work that is done, cancelled or on hold, lest it be planned like any other."""
    for column in table.others():
        if re.fullmatch(r"((order|job|op|operation)_)?(status|state)", column.key):
            closed = {text for text in set(column.texts()) if _CLOSED.fullmatch(key_of(text))}
            column.refuse(
                np.array([text in closed for text in column.texts()]),
                f"{column.label} is '{{}}'; remove the rows that need no planning, or to plan "
                f"them all, {ignoring('--ignore-columns', [column.title])}",
            )


def doubt_progress(table: Table) -> None:
    """Note a doubt about work that is partly done, lest all of it be planned again."""
    for column in table.others():
        texts = column.texts()
        is_partly_done = _PROGRESS.fullmatch(column.key) and any(
            re.fullmatch(r"[\d., ]*[1-9][\d., ]*%?", text[:40]) for text in set(texts)
        )
        if _REMAINDER.fullmatch(column.key) and "quantity" in table:
            is_partly_done = texts != table["quantity"].texts()
        if is_partly_done:
            table.doubt(
                f"{column.title!r} changes how much is left to do, which we do not honour; let the "
                "quantities and times say what is left, or to plan them as they stand, "
                + ignoring("--ignore-columns", [column.title])
            )


def sort_out_dates(tables: Sequence[Table]) -> None:
    """Join a time of day to its date, and note a doubt about dates that may be due dates."""
    has_end = any("due" in table or "deadline" in table for table in tables)
    has_release = any("release" in table for table in tables)
    for table in tables:
        for role in DATE_ROLES:
            _join_time_of_day(table, role)
        if has_end and not has_release and table is not tables[0]:
            _ask_about_starts(table)
        for column in () if has_end else table.others():
            # Among operations a start and an end are an old plan. An order's may be its limits.
            is_old_plan = table is tables[0] and _PLANNED_DATES.search(column.key)
            if not is_old_plan and not _PAST_DATES.search(column.key) and _is_all_dates(column):
                table.doubt(
                    f"{column.label!r} holds dates; if jobs are due then, pass "
                    f"{naming('due', column)}, if they are released then, "
                    f"{naming('release', column)}, and else "
                    + ignoring("--ignore-columns", [column.title])
                )


def _ask_about_starts(orders: Table) -> None:
    for column in orders.others():
        is_start = re.search(r"(^|_)start(_|$)", column.key) and not _PAST_DATES.search(column.key)
        if is_start and _is_all_dates(column):
            orders.doubt(
                f"{column.label!r} holds dates; if jobs may not start earlier, pass "
                f"{naming('release', column)}, and else "
                + ignoring("--ignore-columns", [column.title])
            )


def _is_all_dates(column: Column) -> bool:
    sample = [cell for cell in column.cells[:200] if cell != ""][:10]
    is_each = (has_dates(replace(column, cells=[cell])) for cell in sample)
    return bool(sample) and all(is_each) and not column.is_numeric


def _join_time_of_day(table: Table, role: str) -> None:
    rivals = table.rivals(role) if role in table else []
    if not rivals or table.is_named(role):
        return
    first = table[role]
    days = next((column for column in (first, *rivals) if has_dates(column)), None)
    times = next((column for column in (first, *rivals) if has_times_of_day(column)), None)
    if days and times:
        first.cells = with_times_of_day(days, times).cells
        (times if days is first else days).role = f"{role} (with {first.title})"
    elif any(rival.texts() != first.texts() for rival in rivals if len(rival.key) > 2):
        table.doubt(
            f"{first.title!r} and {rivals[0].title!r} could each be the {role} date; "
            f"choose with --column {role}=TITLE"
        )


class JobFacts:
    """The tables that may describe jobs, each with the job of each of its rows."""

    def __init__(self, names: Sequence[Name]) -> None:
        self._names = names
        self._sources: list[tuple[Table, Indices]] = []

    def add(self, table: Table, job: Indices) -> None:
        self._sources.append((table, job))

    def add_by_name(self, orders: Table, error: Callable[[str, int], Exception]) -> Indices:
        """Add a table with a row per job, and return the row of each job.

        ``error`` makes the error for a job, by its number, that the table lacks.
        """
        jobs = Names(self._names)
        column = orders["job"]
        found = [jobs.find(name) for name in column.distinct()]
        lacking = sorted(set(range(len(self._names))) - set(found))
        if lacking:
            name = self._names[lacking[0]]
            raise error(f"{orders.sheet.title!r} has no row for the job {name!r}", lacking[0])
        column.refuse(np.array([job is None for job in found]), "the job '{}' has no operation")
        job = np.array(found, np.int64)
        rows = job.argsort(kind="stable")
        is_again = np.zeros(len(job), np.bool_)
        is_again[rows[1:]] = np.diff(job[rows]) == 0
        column.refuse(is_again, "the job '{}' is listed twice")
        self.add(orders, job)
        return rows

    def columns(self, *roles: str) -> list[Column]:
        return [
            column for table, _ in self._sources for role in roles for column in table.all(role)
        ]

    def others(self) -> list[Column]:
        return [column for table, _ in self._sources for column in table.others()]

    def values(
        self, role: str, read: Callable[[Table], NDArray[np.float64]]
    ) -> NDArray[np.float64] | None:
        """Return a value per job, or NaN. Rows may leave it out, but must not disagree."""
        if not self.columns(role):
            return None
        values = np.full(len(self._names), np.nan)
        for table, job in self._sources:
            if role in table:
                stated = read(table)
                rows = np.flatnonzero(~np.isnan(stated) & np.isnan(values[job]))[::-1]
                values[job[rows]] = stated[rows]
                column = table[role]
                column.refuse(
                    ~np.isnan(stated) & (stated != values[job]),
                    f"{column.label} is '{{}}' here, but another row has another for this job",
                )
        return values

    def weights(self) -> NDArray[np.float64] | None:
        usual = math.nan

        def read(table: Table) -> NDArray[np.float64]:
            nonlocal usual
            stated, usual = weights(table)
            return stated

        values = self.values("weight", read)
        if values is None:
            return None
        values[np.isnan(values)] = usual
        for table, job in self._sources:
            for column in table.all("weight"):
                column.refuse(np.isnan(values[job]), f"{column.label} is missing")
        return values

    def families(self) -> tuple[Indices, list[str]]:
        """Return each job's family, and their names. Jobs without one share the name ``""``."""
        numbers: dict[str, int] = {}
        names: list[str] = []

        def number(text: str) -> float:
            if is_nothing(text):
                return math.nan
            if loosely(text) not in numbers:
                numbers[loosely(text)] = len(names)
                names.append(text)
            return numbers[loosely(text)]

        def read(table: Table) -> NDArray[np.float64]:
            texts = table["family"].texts()
            by_text = {text: number(text) for text in dict.fromkeys(texts)}
            return np.array([by_text[text] for text in texts], np.float64)

        values = self.values("family", read)
        assert values is not None
        if np.isnan(values).any():
            values[np.isnan(values)] = len(names)
            names.append("")
        return values.astype(np.int64), names

"""What the first rows of a sheet show of a grid of times or of machines, with a row per job."""

import re
from collections.abc import Sequence

from portfolio.io.names import loosely
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.decimals import any_number, is_number
from portfolio.io.tables.outline import is_matrix
from portfolio.io.tables.roles import ColumnChoices, Role, TableKind, match_header
from portfolio.io.tables.sheets import Sheet, filled_length
from portfolio.io.tables.titles import is_total, key_of, squeezed
from portfolio.io.tables.units import parse_duration
from portfolio.problems.family import FITTING, GUESSED, HEADED, INCOMPLETE, UNLIKE, ReadOptions
from portfolio.problems.scheduling.formats.shop_kinds import (
    JOB_TITLES,
    MACHINE_TITLES,
    OPERATIONS,
    TIMES,
)
from portfolio.problems.scheduling.limits import MAX_OPERATIONS

_TIME = r"((processing_|process_|proc_)?time_((on|at)_)?)?"
#: These match the whole key of a title or a label such as ``M1``, ``Job A`` or ``Step 2``.
MACHINE = re.compile(
    rf"{_TIME}((m|mc|m_c|ws|wc)_?\d+"
    r"|(machine|maschine|maquina|mach|(work)?station|work_cent(er|re))(_?\d+|_[a-z]|_[ivx]+))"
    r"(_time)?"
)
JOB = re.compile(r"(j|job|order|part|product)_?\d+|job_[a-z]")
STEP = re.compile(r"(o|op|operation|step|stage|task|process|time|duration|t|p)_?\d+(_time)?")
_BARE = re.compile(r"\d+|[a-z]")
_TIMES_NAME = re.compile(r"(^|_)(proc(ess(ing)?)?_?)?(times?|durations?)(_|$)")
_OTHER_TIMES_NAME = re.compile(r"travel|driv|road|walk|set_?up|change")
_ROUTES_NAME = re.compile(r"(^|_)(machines?|routes?|routings?|sequences?|seq)(_|$)")
_JOB_TITLES = set(map(squeezed, JOB_TITLES.split()))
_MACHINE_TITLES = set(map(squeezed, f"{MACHINE_TITLES} machine_job machines_jobs stage".split()))
_SAMPLE_WIDTH = 100


def are(pattern: re.Pattern[str], names: Sequence[str]) -> bool:
    """Tell whether at least two of the names, and most, are of a pattern. Totals do not count."""
    keys = [key_of(name) or name for name in names[:50] if name and not is_total(name)]
    count = sum(bool(pattern.fullmatch(key)) for key in keys)
    return count > 1 and 2 * count > len(keys)


def are_bare(names: Sequence[str]) -> bool:
    """Tell names that are only numbers or letters."""
    return are(_BARE, names)


def names_machines(title: str) -> bool:
    """Tell the title of a column of machines."""
    return squeezed(title) in _MACHINE_TITLES


def names_jobs(title: str) -> bool:
    """Tell the title of a column of jobs."""
    return squeezed(title) in _JOB_TITLES


def is_numbered(title: str) -> bool:
    """Tell a title such as ``M1`` or ``Step 2``."""
    key = key_of(title)
    return bool(MACHINE.fullmatch(key) or STEP.fullmatch(key))


def is_time(cell: str) -> bool:
    """Tell what could be a time from a name."""
    if not cell[:1].isdigit():
        return is_number(cell) and not is_nothing(cell)
    try:
        return is_number(cell) or parse_duration(cell, any_number)[1] is not None
    except ValueError:
        return False


def counts_up(cells: Sequence[str]) -> bool:
    """Tell 0, 1, 2 or 1, 2, 3."""
    return any(list(cells) == [str(i + base) for i in range(len(cells))] for base in (0, 1))


def number_in(title: str) -> int:
    """Return the first number in a title, or 0."""
    number = re.search(r"\d{1,9}", key_of(title))
    return int(number[0]) if number else 0


def in_step_order(columns: Sequence[Column]) -> list[Column]:
    """Return columns such as ``Step 2`` and ``Step 1`` by their numbers, and others as they are."""
    if all(STEP.fullmatch(column.key) or column.key.isdecimal() for column in columns):
        return sorted(columns, key=lambda column: number_in(column.title))
    return list(columns)


def has_header(sheet: Sheet) -> bool:
    """Tell whether the first row of a grid of times holds titles."""
    corner, *titles = _first_rows(sheet)[0]
    return not all(map(is_time, titles)) or (counts_up(titles) and not _is_label(corner))


def _first_rows(sheet: Sheet) -> list[list[str]]:
    """Return the top of a grid without any margin, and with its column of jobs in front."""
    rows = [cells for _, cells in sheet.top]
    width = filled_length(rows[0])
    rows = [(cells + [""] * width)[: min(width, _SAMPLE_WIDTH)] for cells in rows]
    places = [place for place, column in enumerate(zip(*rows, strict=True)) if any(column)]
    places.sort(key=lambda place: not names_jobs(rows[0][place]))
    return [[cells[place] for place in places or [0]] for cells in rows]


def _is_label(cell: str) -> bool:
    """Tell the name of one job from the title of a column of them."""
    return bool(JOB.fullmatch(key_of(cell))) or (is_time(cell) and cell not in ("0", "1"))


def _is_grid(sheet: Sheet) -> bool:
    """Tell whether there are several rows, and none is longer than the first."""
    widths = [filled_length(cells) for _, cells in sheet.top]
    if len(widths) < 2 or widths[0] < 2 or max(widths) > widths[0]:
        return False
    return sheet.separator != " " or min(widths) == widths[0]


def recognises_times(sheet: Sheet, options: ReadOptions) -> int:
    """Tell a grid of times. Unless its titles or ``--format`` show that, it is only likely."""
    if not _is_grid(sheet):
        return UNLIKE
    (corner, *titles), *rows = _first_rows(sheet)
    cells = [cell for row in rows[:20] for cell in row[1:20] if not is_nothing(cell)]
    if 2 * sum(map(is_time, cells)) < len(cells) or not cells or _names_roles(sheet, options):
        return UNLIKE
    if is_routes(sheet):
        return GUESSED
    is_asked_for = options.format is not None and (sheet.is_table or sheet.separator != " ")
    name = key_of(sheet.title)
    is_named = bool(_TIMES_NAME.search(name)) and not _OTHER_TIMES_NAME.search(name)
    if not has_header(sheet):
        # Rows of numbers that are all equally long are no benchmark's layout.
        is_even = len({filled_length(cells) for _, cells in sheet.top}) == 1 and len(titles) > 1
        if is_even and is_named and sheet.is_table and not is_matrix(sheet):
            return FITTING
        return INCOMPLETE if is_even and is_asked_for else UNLIKE
    labels = [row[0] for row in rows]
    is_titled = names_jobs(corner) or names_machines(corner)
    has_other_labels = are(MACHINE, titles) and not are_bare(labels)
    if not is_asked_for and not has_other_labels and is_matrix(sheet):
        return GUESSED if is_titled else UNLIKE
    if are(MACHINE, titles) or are(MACHINE, labels) or (is_titled and are(STEP, titles)):
        return HEADED
    if is_asked_for or (is_named and (are(STEP, titles) or is_titled)):
        return FITTING
    is_likely = is_titled or are(JOB, labels) or (is_named and are_bare(titles))
    return INCOMPLETE if is_likely and len(titles) > 1 else UNLIKE


def _names_roles(sheet: Sheet, options: ReadOptions) -> bool:
    """Tell a table of operations that lacks a column, or whose titles we know only in part."""
    header = match_header(sheet, OPERATIONS, ColumnChoices(ignored=options.ignore_columns))
    if header is None:
        return False
    if header.sheet is not sheet:
        return True
    roles = "machine", "duration", "time_per_piece"
    places = [place for role in roles for place in header.places.get(role, ())]
    return any(place and not header.row.keys[place].startswith("total") for place in places)


def is_routes(sheet: Sheet) -> bool:
    """Tell a grid that gives the machine of each step."""
    name = key_of(sheet.title)
    if not _is_grid(sheet) or _TIMES_NAME.search(name):
        return False
    (_, *titles), *rows = _first_rows(sheet)
    if not (are(STEP, titles) or are(MACHINE, titles) or are_bare(titles)):
        return bool(_ROUTES_NAME.search(name)) and are(MACHINE, titles + rows[0][1:])
    steps = [place for place, title in enumerate(titles, 1) if is_step_title(title)]
    routes = [[loosely(row[i]) for i in steps if not is_nothing(row[i])] for row in rows[:20]]
    cells = [cell for route in routes for cell in route]
    if not any(map(is_time, cells)):
        return bool(cells)
    if _ROUTES_NAME.search(name):
        return all(cell.isdecimal() and len(cell) < 3 for cell in cells)
    # Unless its name says so, it is one only if each job visits each machine once.
    by_size = [sorted(route, key=lambda cell: (len(cell), cell)) for route in routes]
    return len(steps) > 2 and all(map(counts_up, by_size))


def is_step_title(title: str) -> bool:
    """Tell the title of a column in a grid of routes from that of a remark."""
    return is_numbered(title) or bool(_BARE.fullmatch(loosely(title)))


#: Beside ``TIMES``, and of the same shape: the machine of each step.
ROUTES = TableKind(
    "routes",
    [
        TIMES.roles[0],
        *(Role(name, "", repeats=True) for name in ("route", "machine_list", "machine_name")),
    ],
    [],
    max_rows=MAX_OPERATIONS,
    constraints=TIMES.constraints,
    shape=is_routes,
)

"""Reads the setup times between families or jobs, from matrices or from lists of pairs."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from portfolio.io.names import Names, loosely
from portfolio.io.tables import units
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.doubts import ignoring
from portfolio.io.tables.matrix import Matrix
from portfolio.io.tables.outline import is_matrix
from portfolio.io.tables.roles import match_header
from portfolio.io.tables.sheets import Sheet
from portfolio.io.tables.table import Table
from portfolio.io.tables.tables import Tables
from portfolio.io.tables.titles import key_of, listed
from portfolio.problems.scheduling.building import Draft
from portfolio.problems.scheduling.formats.lot_times import in_unit, naming
from portfolio.problems.scheduling.formats.plant_tables.owners import EVERYONE, Owner, Owners
from portfolio.problems.scheduling.formats.shop_kinds import SETUP_ROWS, SETUP_TIMES, SETUPS
from portfolio.problems.scheduling.limits import MAX_JOBS

#: What people call the state of the machine before its first job.
_START = ("start", "initial", "first", "idle", "none", "-1")
_ANY = ("*", "any", "all", "other")
_MOST_TIMES = (MAX_JOBS + 1) ** 2
#: Stand in a list for the number of a family that no job has, and for that of any family.
_FOREIGN = -1
_WILDCARD = -2
#: By the machines that they are for. A row is the family before, and NaN is a pair not listed.
_Matrices = dict[tuple[Owner, ...], NDArray[np.float64]]


@dataclass(frozen=True)
class _Families:
    """What the setups lie between."""

    names: Names
    word: str  #: ``family`` or ``job``
    unit: str | None  #: of the durations
    longest_duration: float

    @property
    def size(self) -> int:
        return len(self.names.names)

    @property
    def starts(self) -> list[str]:
        return [name for name in _START if self.names.find(name) is None]


def claim_family(tables: Tables, described: Sequence[Table]) -> None:
    """Make the family the column whose names the setups have, or none if they have the jobs'."""
    sheets = tables.sheets(SETUPS)
    titled = [column for table in described for column in table.all("family")]
    if not sheets:
        for column in titled:
            column.role = None
        return
    if any(table.is_named("family") for table in described):
        return
    mentioned = {loosely(name) for sheet in sheets for name in _first_names(tables, sheet)}

    def share(column: Column) -> float:
        names = _names_in(column)
        return len(names & mentioned) / max(min(len(names), len(mentioned)), 1)

    jobs = [column for table in described for column in table.all("job")]
    others = [column for table in described for column in table.others() if not column.is_numeric]
    best = max(titled + jobs + others, key=share, default=None)
    if best in titled and _names_in(best) != mentioned and mentioned in map(_names_in, jobs):
        described[0].doubt(
            f"the setups may be between jobs or between families; pass {naming('family', best)} "
            f"for families, and for jobs {ignoring('--ignore-columns', [best.title])}"
        )
    if best in titled or (best in others and share(best) < 0.5 and titled):
        return
    for column in titled:
        column.role = None
    if best in others and share(best) >= 0.5:
        best.role = "family"


def _names_in(column: Column) -> set[str]:
    return {loosely(text) for text in set(column.texts()) if not is_nothing(text)}


def _first_names(tables: Tables, sheet: Sheet) -> list[str]:
    """Return the names that the first rows of a sheet of setups have for families or jobs."""
    header = match_header(sheet, SETUPS, tables.choices)
    if _has_time_per_family(tables, sheet):
        header = match_header(sheet, SETUP_TIMES, tables.choices)
    if header is None or header.missing:
        return [cell for _, cells in sheet.top[:1] for cell in cells[1:] if cell]
    places = [*header.places.get("from", ()), *header.places["to"]]
    rows = [cells for line, cells in sheet.top if line > header.row.line]
    return [cells[place] for cells in rows for place in places if place < len(cells)]


def _has_time_per_family(tables: Tables, sheet: Sheet) -> bool:
    """Tell a list that does not say what came before, from one of pairs and from a matrix."""
    is_narrow = all(len(cells) <= 2 for _, cells in sheet.top)
    if tables.has_titles(sheet, SETUPS) or (is_matrix(sheet) and not is_narrow):
        return False
    return tables.has_titles(sheet, SETUP_TIMES)


def add_setups(draft: Draft, tables: Tables, owners: Owners, unit: str | None) -> None:
    """Add the setups of all sheets. A machine's own times replace those that are for all."""
    sheets = tables.sheets(SETUPS)
    if not sheets:
        return
    longest = float(np.max(draft.duration))
    families = _Families(Names([str(name) for name in draft.job_names]), "job", unit, longest)
    if draft.family_names is not None:
        families = _Families(Names(draft.family_names), "family", unit, longest)
    _refuse_too_many(1, families, sheets[0])
    matrices: _Matrices = {}
    for sheet in sheets:
        of_sheet = _owners_in_name(sheet, owners)
        for whose, times in _read(tables, sheet, families, owners).items():
            whose = of_sheet if whose == (EVERYONE,) else whose
            if whose in matrices and whose:
                tables.sheet(SETUPS)  # refuses two sheets for the same machines
            matrices[whose] = times
    # The widest come first, so that a machine's times replace those of its work centre.
    widest_first = sorted(matrices, key=lambda whose: (whose != (EVERYONE,), -len(whose)))
    layers: list[list[tuple[Owner, ...]]] = [[] for _ in draft.machine_names or [None]]
    for whose in widest_first:
        for owner in whose:
            if owner.resource is not None:
                name = draft.resource_names[owner.resource]
                raise sheets[0].error(f"only machines have setups, and {name!r} is none")
            for machine in range(len(layers)) if owner.machine is None else [owner.machine]:
                layers[machine].append(whose)
    numbers = {own: number for number, own in enumerate(dict.fromkeys(map(tuple, layers)))}
    _refuse_too_many(len(numbers), families, sheets[0])
    draft.setups = np.zeros((len(numbers), families.size + 1, families.size))
    for own, number in numbers.items():
        for whose in own:
            np.copyto(draft.setups[number], matrices[whose], where=~np.isnan(matrices[whose]))
    draft.setup_matrix = np.array([numbers[tuple(own)] for own in layers], np.int64)


def _refuse_too_many(matrices: int, families: _Families, sheet: Sheet) -> None:
    if matrices * families.size**2 > _MOST_TIMES:
        raise sheet.error(
            f"setups between {families.size} {families.word} names are more than the limit of "
            f"{_MOST_TIMES} times; give the jobs fewer families"
        )


def _owners_in_name(sheet: Sheet, owners: Owners) -> tuple[Owner, ...]:
    """Return the machines of a sheet that is named as ``Setups Lathe`` is, or else all."""
    words = key_of(sheet.title.replace("(", " ")).split("_")
    rest = [word for word in words if not SETUPS.is_named_by_word(word) and word != "times"]
    found = owners.find(" ".join(rest)) if 0 < len(rest) < len(words) else None
    return (EVERYONE,) if found is None else tuple(found)


def _read(tables: Tables, sheet: Sheet, families: _Families, owners: Owners) -> _Matrices:
    if tables.has_titles(sheet, SETUPS):
        table = tables.table(sheet)
        whose = owners.of_rows(table, "machine")
        return _from_pairs(table, whose, families)
    if _has_time_per_family(tables, sheet):
        table = tables.table(sheet, SETUP_TIMES)
        return _from_families(table, owners.of_rows(table, "machine"), families)
    if tables.has_titles(sheet, SETUP_ROWS):
        table = tables.table(sheet, SETUP_ROWS)
        return _from_rows(table, owners.of_rows(table, "machine"), families)
    matrix = tables.matrix(sheet, families.starts)
    corner = next((cell for _, cells in sheet.top[:1] for cell in cells if cell), "")
    if key_of(corner) in ("to", "to_from") and (matrix.values != matrix.values.T).any():
        raise sheet.error(
            f"by {corner!r}, a row may be the job after; make each row the job before, "
            "and write From in the corner",
            sheet.top[0][0],
        )
    try:
        factor = units.factor(units.time_unit(matrix.unit), families.unit)
    except ValueError as error:
        raise sheet.error(str(error)) from None
    if families.unit and not units.time_unit(matrix.unit):
        _refuse_likely_minutes(matrix.values, families, sheet)
        matrix.notes.append(f"the times are in the durations' unit, {families.unit}")
    of_corner = owners.find(corner) if corner and families.names.find(corner) is None else None
    machines = tuple(of_corner) if of_corner and not corner.isdecimal() else (EVERYONE,)
    return {machines: _from_matrix(matrix, families) * factor}


def _from_matrix(matrix: Matrix, families: _Families) -> NDArray[np.float64]:
    size = families.size
    starts = families.starts
    order = list(range(len(matrix.values)))
    first = None
    if matrix.names is not None:
        places = Names(matrix.names)
        if len(matrix.names) == size + 1 and families.names.find("0") is None:
            # So papers number the state before jobs 1 to n.
            starts = [*starts, "0"] if families.word == "job" else starts
        first = next((place for place in map(places.find, starts) if place is not None), None)
        order = []
        for name in filter(None, families.names.names):
            place = places.find(name)
            if place is None:
                message = f"there is no row for the {families.word} {name!r}"
                raise matrix.sheet.error(message, matrix.lines[0])
            order.append(place)
    elif families.word == "family":
        raise matrix.sheet.error("the rows and columns need the names of the families")
    elif len(order) != size:
        message = f"expected {size} rows, one per job, found {len(order)}"
        raise matrix.sheet.error(message, matrix.lines[-1])
    if first is not None:
        matrix.values[:, first] = 0
    if families.word == "family":
        np.fill_diagonal(matrix.values, np.nan_to_num(matrix.diagonal, neginf=0, posinf=np.inf))
    elif np.nan_to_num(matrix.diagonal).any():
        matrix.notes.append("the diagonal is unused; a row named start has the first job's setups")
    matrix.refuse(np.isnan(matrix.values), "a setup time is missing")
    matrix.refuse((matrix.values < 0) | np.isinf(matrix.values), "a setup time cannot be {}")
    if len(order) < size:
        matrix.notes.append("a job without a family has no setup")
    times = np.zeros((size + 1, size))
    times[: len(order), : len(order)] = matrix.values[np.ix_(order, order)]
    if first is not None:
        times[size, : len(order)] = matrix.values[first, order]
    return times


def _numbers(cells: Sequence[str], families: _Families) -> NDArray[np.int64]:
    """Return the family that each cell names. The state before the first is one past the last."""
    places = {}
    for cell in set(cells):
        place = families.names.find(cell) if cell else None
        if place is None and cell.casefold() in (*families.starts, "", "-", "0"):
            place = families.size
        elif place is None:
            place = _WILDCARD if cell.casefold() in _ANY else _FOREIGN
        places[cell] = place
    return np.array([places[cell] for cell in cells], np.int64)


def _rows_by_owner(
    whose: Sequence[list[Owner]], table: Table, families: _Families
) -> dict[tuple[Owner, ...], list[int]]:
    groups: dict[tuple[Owner, ...], list[int]] = {}
    for row, owners in enumerate(whose):
        groups.setdefault(tuple(owners), []).append(row)
    _refuse_too_many(len(groups), families, table.sheet)
    return groups


def _from_pairs(table: Table, whose: Sequence[list[Owner]], families: _Families) -> _Matrices:
    """Read a row per pair. ``*`` stands for every other family."""
    table.may_be_empty = True
    table.settle()
    size = families.size
    before = _numbers(table["from"].texts(), families)
    after = _numbers(table["to"].words(), families)
    column = table["setup"]
    times = _times_in(column, table, families)
    is_foreign = (before == _FOREIGN) | (after == _FOREIGN)
    counts = ~is_foreign & (after != size)
    wildcards = (before == _WILDCARD).astype(np.int64) + (after == _WILDCARD)
    if families.word == "job":
        counts &= (before != after) | (wildcards > 0)
    matrices = {}
    differs = np.zeros(len(table), np.bool_)
    for owners, listed_rows in _rows_by_owner(whose, table, families).items():
        own = np.array(listed_rows)[counts[listed_rows]]
        matrix = matrices[owners] = np.full((size + 1, size), np.nan)
        for row in sorted(own[wildcards[own] > 0], key=lambda row: -wildcards[row]):
            ends = (slice(size) if end == _WILDCARD else end for end in (before[row], after[row]))
            matrix[tuple(ends)] = times[row]
        np.fill_diagonal(matrix, np.nan)
        rows = own[wildcards[own] == 0]
        matrix[before[rows], after[rows]] = times[rows]
        differs[rows] = matrix[before[rows], after[rows]] != times[rows]
    column.refuse(differs, "this pair is listed again, with another time than {}")
    is_unlisted = ~np.eye(size, dtype=np.bool_)
    for matrix in matrices.values():
        is_unlisted &= np.isnan(matrix[:size])
    if is_unlisted.any():
        _refuse_misspelt(table, before, after, families)
        table.notes.append(f"a pair that is not listed takes 0; there are {is_unlisted.sum()}")
    others = "other jobs" if families.word == "job" else "other families"
    table.leave_out(np.flatnonzero(is_foreign).tolist(), f"of {others}")
    return matrices


def _from_families(table: Table, whose: Sequence[list[Owner]], families: _Families) -> _Matrices:
    """Read the time that it takes to set up for each family, after any other or at first."""
    for column in table.others():
        if re.match(r"(from|prev|previous|before|von)(_|$)", column.key):
            table.doubt(f"if {column.title!r} is what came before, pass {naming('from', column)}")
    table.settle()
    size = families.size
    after = _numbers(table["to"].words(), families)
    column = table["setup"]
    times = _times_in(column, table, families)
    is_known = (after >= 0) & (after < size)
    named = {number for number, name in enumerate(families.names.names) if name}
    if not named <= set(after.tolist()):
        table["to"].refuse(~is_known, f"there is no {families.word} '{{}}'")
    matrices = {}
    differs = np.zeros(len(table), np.bool_)
    for owners, listed_rows in _rows_by_owner(whose, table, families).items():
        rows = np.array(listed_rows)[is_known[listed_rows]]
        matrix = matrices[owners] = np.full((size + 1, size), np.nan)
        matrix[:, after[rows]] = times[rows]
        np.fill_diagonal(matrix, np.nan)
        differs[rows] = matrix[size, after[rows]] != times[rows]
    column.refuse(differs, f"this {families.word} is listed again, with another time than {{}}")
    table.notes.append(f"a machine needs these at first, and whenever the {families.word} changes")
    table.leave_out(np.flatnonzero(~is_known).tolist(), "no job needs it")
    return matrices


def _times_in(column: Column, table: Table, families: _Families) -> NDArray[np.float64]:
    times = column.durations(unit_column=table.get("unit"))
    if times.unit is None:
        _refuse_likely_minutes(times.values, families, table.sheet)
    return in_unit(times, families.unit, column)


def _refuse_likely_minutes(times: NDArray[np.float64], families: _Families, sheet: Sheet) -> None:
    """Refuse setups without a unit such as 15 and 30, beside operations of a few hours."""
    stated = times[np.isfinite(times) & (times > 0)]
    if families.unit not in ("h", "day") or not len(stated) or (stated % 5).any():
        return
    if stated.max() > max(families.longest_duration, 10):
        raise sheet.error(
            f"the setups have no unit, and {stated.max():g} {families.unit} would be longer than "
            f"any operation; put (min) or ({families.unit}) after their title, or in the corner"
        )


def _refuse_misspelt(
    table: Table, before: NDArray[np.int64], after: NDArray[np.int64], families: _Families
) -> None:
    """Refuse a name that no job has, unless it is plainly a family that has no job this time."""
    mentions = Counter(table["from"].texts() + table["to"].texts())
    named = {number for number, name in enumerate(families.names.names) if name}
    is_complete = families.word == "family" and named <= {*before.tolist(), *after.tolist()}
    for column, numbers in (table["from"], before), (table["to"], after):
        is_usual = np.array([is_complete and mentions[text] > 1 for text in column.texts()], bool)
        column.refuse((numbers == _FOREIGN) & ~is_usual, f"there is no {families.word} '{{}}'")


def _from_rows(table: Table, whose: Sequence[list[Owner]], families: _Families) -> _Matrices:
    """Read matrices that stand one below the other, with the machine at the head of each row."""
    size = families.size
    columns = {families.names.find(column.title): column for column in table.others()}
    lacking = [name for n, name in enumerate(families.names.names) if name and n not in columns]
    if lacking:
        raise table.error(f"there is no column for the {families.word} {listed(lacking)}")
    times = np.zeros((len(table), size))
    for number, column in columns.items():
        if number is not None:
            column.role = "setup"
            times[:, number] = in_unit(column.durations(blank=0), families.unit, column)
    table.settle()
    before = _numbers(table["from"].words(), families)
    matrices = {}
    for owners, rows in _rows_by_owner(whose, table, families).items():
        matrix = matrices[owners] = np.full((size + 1, size), np.nan)
        for row in rows:
            if before[row] >= 0:
                if not np.isnan(matrix[before[row]]).all():
                    raise table.error(f"this {families.word} has a row already", row)
                matrix[before[row]] = times[row]
        for name, listed_times in zip(families.names.names, matrix, strict=False):
            if name and np.isnan(listed_times).all():
                raise table.error(f"this machine has no row for {name!r}", rows[0])
    return matrices

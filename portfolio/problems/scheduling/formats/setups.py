"""Reads the setup times between jobs, from a matrix or from a list of pairs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from portfolio.io.names import Names
from portfolio.io.tables import units
from portfolio.io.tables.matrix import Matrix
from portfolio.io.tables.table import Table
from portfolio.io.tables.tables import Tables
from portfolio.io.tables.titles import key_of
from portfolio.problems.scheduling.formats.lot_times import in_unit
from portfolio.problems.scheduling.formats.shop_kinds import SETUPS

#: What people call the state of the machine before its first job.
_START = ("start", "initial", "first", "idle", "none", "-1")


def read_setups(
    tables: Tables, names: Sequence[str], unit: str | None
) -> NDArray[np.float64] | None:
    """Return the setups in a unit, with a row per job before and one more for the first job."""
    sheet = tables.sheet(SETUPS)
    if sheet is None:
        return None
    jobs = Names(names)
    starts = [name for name in _START if jobs.find(name) is None]
    if tables.has_titles(sheet, SETUPS):
        return _from_pairs(tables.table(sheet), jobs, starts, unit)
    matrix = tables.matrix(sheet, starts)
    corner = next((cell for _, cells in sheet.top[:1] for cell in cells if cell), "")
    if key_of(corner) in ("to", "to_from") and (matrix.values != matrix.values.T).any():
        raise sheet.error(
            f"by {corner!r}, a row may be the job after; make each row the job before, "
            "and write From in the corner",
            sheet.top[0][0],
        )
    try:
        factor = units.factor(units.time_unit(matrix.unit), unit)
    except ValueError as error:
        raise sheet.error(str(error)) from None
    return _from_matrix(matrix, jobs, starts) * factor


def _from_matrix(matrix: Matrix, jobs: Names, starts: Sequence[str]) -> NDArray[np.float64]:
    size = len(jobs.names)
    order = list(range(len(matrix.values)))
    first = None
    if matrix.names is not None:
        places = Names(matrix.names)
        if len(matrix.names) == size + 1 and jobs.find("0") is None:
            starts = [*starts, "0"]  # as papers number the state before jobs 1 to n
        first = next((place for place in map(places.find, starts) if place is not None), None)
        order = []
        for name in jobs.names:
            place = places.find(name)
            if place is None:
                raise matrix.sheet.error(f"there is no row for the job {name!r}", matrix.lines[0])
            order.append(place)
    if len(order) != size:
        message = f"expected {size} rows, one per job, found {len(order)}"
        raise matrix.sheet.error(message, matrix.lines[-1])
    if first is not None:
        matrix.values[:, first] = 0
    matrix.refuse(np.isnan(matrix.values), "a setup time is missing")
    matrix.refuse((matrix.values < 0) | np.isinf(matrix.values), "a setup time cannot be {}")
    if np.nan_to_num(matrix.diagonal).any():
        matrix.notes.append("the diagonal is unused; a row named start has the first job's setups")
    of_first_job = np.zeros(size) if first is None else matrix.values[first, order]
    return np.vstack((matrix.values[np.ix_(order, order)], of_first_job))


def _from_pairs(
    table: Table, jobs: Names, starts: Sequence[str], unit: str | None
) -> NDArray[np.float64]:
    """Read a row per pair. Rows of other jobs are passed over only if no pair of ours lacks one."""
    table.settle()
    size = len(jobs.names)
    unknown = -1
    cells = table["from"].texts() + table["to"].words()
    places = {}
    for cell in set(cells):
        place = jobs.find(cell)
        is_start = cell.casefold() in (*starts, "", "-", "0")
        places[cell] = place if place is not None else size if is_start else unknown
    before, after = np.array([places[cell] for cell in cells]).reshape(2, -1)
    column = table["setup"]
    times = in_unit(column.durations(unit_column=table.get("unit")), unit, column)
    is_foreign = (before == unknown) | (after == unknown)
    rows = np.flatnonzero(~is_foreign & (after != size) & (before != after))
    setups = np.full((size + 1, size), np.nan)
    setups[before[rows], after[rows]] = times[rows]
    differs = np.zeros(len(table), np.bool_)
    differs[rows] = setups[before[rows], after[rows]] != times[rows]
    column.refuse(differs, "this pair is listed again, with another time than {}")
    num_unlisted = int(np.isnan(setups[:size]).sum()) - size
    if num_unlisted:
        table["from"].refuse(before == unknown, "there is no job '{}'")
        table["to"].refuse(after == unknown, "there is no job '{}'")
        table.notes.append(f"a pair that is not listed takes 0; there are {num_unlisted}")
    table.leave_out(np.flatnonzero(is_foreign).tolist(), "of other jobs")
    return np.nan_to_num(setups)

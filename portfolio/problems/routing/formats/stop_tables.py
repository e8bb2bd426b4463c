"""Reads the stops of a table: their names, and where they are."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from portfolio.io.cells import as_text
from portfolio.io.names import Name, as_names
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.decimals import is_number
from portfolio.io.tables.sheets import Sheet, filled_length
from portfolio.io.tables.table import Table
from portfolio.io.tables.titles import listed
from portfolio.io.tables.units import length_unit
from portfolio.problems.routing.building import HIGHEST_DEGREES, LOWEST_DEGREES, MAX_COORDINATE
from portfolio.problems.routing.data import Coordinates
from portfolio.problems.routing.formats.coordinate_pairs import (
    degrees,
    is_pair,
    pair_places,
    split_pair,
)
from portfolio.problems.routing.metrics import PLANE, SPHERE

#: A stop that lies so many times as far off as the others are spread is out of place.
_STRAY = 20
#: No land is within so many degrees of latitude 0, longitude 0.
_OPEN_SEA = 4


def naming_column(table: Table) -> Column | None:
    """Return the column by which a tour's stops go, if there is one."""
    return table.get("name") or table.get("id") or _first_column_of_words(table)


def name_stops(table: Table) -> Sequence[Name]:
    """Return a name for each row. Those that have none count from 1, or as their frame does."""
    column = naming_column(table)
    for other in table.all("id"):
        if other is not column:
            other.role = None  # so that it is handed back
    return _names_in(table, column)


def identify_stops(table: Table) -> Sequence[Name]:
    """Return each row's id, or if some have none, what ``name_stops`` does."""
    ids = table.get("id")
    if ids is None or "" in ids.texts():
        return name_stops(table)
    return _names_in(table, ids)


def _names_in(table: Table, column: Column | None) -> Sequence[Name]:
    given = column.texts() if column else [""] * len(table)
    return told_apart(
        [
            name or table.sheet.label_of(table.lines[row]) or str(row + 1)
            for row, name in enumerate(given)
        ]
    )


def told_apart(names: list[str]) -> Sequence[Name]:
    """Return the names, with those that repeat as ``Shop (1)`` and ``Shop (2)``."""
    while len(counts := Counter(names)) < len(names):
        seen: Counter[str] = Counter()
        for row, name in enumerate(names):
            if counts[name] > 1:
                seen[name] += 1
                names[row] = f"{name} ({seen[name]})"
    return as_names(names)


def _first_column_of_words(table: Table) -> Column | None:
    """A first column of distinct words names the stops, whatever its title."""
    others = table.others()
    if not others or any(not each.is_empty for each in table.columns[: others[0].place]):
        return None
    texts = others[0].texts()
    is_index = others[0].title == "index" and table.sheet.label_of(table.lines[0]) is not None
    if len(set(texts)) < len(texts) or (is_number(texts[0]) and not is_index):
        return None
    others[0].role = "name"
    return others[0]


def claim_pairs(table: Table) -> None:
    """Find the column that holds both coordinates, if its title has not told."""
    if "coordinates" in table or "lon_lat" in table:
        return
    found = [table.columns[place] for place in pair_places(table.sheet)]
    found = [column for column in found if not column.is_ignored]
    if len(found) == 1:
        found[0].role = "coordinates"
    else:
        which = f"{listed([column.title for column in found])} could each" if found else "none does"
        table.doubt(f"{which} give the coordinates; choose with --column coordinates=TITLE")


def read_coordinates(table: Table, format: str | None) -> Coordinates | None:
    """Return where the stops are, if the table says. ``format`` is that of ``--format``."""
    if "x" in table:
        axes = {_angle_in(table[axis].title): table[axis] for axis in "xy"}
        if axes.keys() == {"lat", "lon"} and format != "points":
            return _on_sphere(table, axes["lat"], axes["lon"])
        return _on_plane(table, [table[axis] for axis in "xyz" if axis in table])
    if "lat" in table:
        return _on_sphere(table, table["lat"], table["lon"])
    pairs = table.get("lon_lat") or table.get("coordinates")
    return _from_pairs(table, pairs, format) if pairs else None


def _angle_in(title: str) -> str | None:
    """Return ``lat`` or ``lon``, whichever a title mentions first."""
    found = re.search(r"(?<![a-z])(lat|lon|lng)", title.casefold())
    return found and found[1].replace("lng", "lon")


def _on_plane(table: Table, axes: Sequence[Column]) -> Coordinates:
    values = [axis.numbers(-MAX_COORDINATE, MAX_COORDINATE, beside=axes) for axis in axes]
    units = [length_unit(axis.unit) for axis in axes]
    if len(set(units) - {None}) > 1:
        raise table.error(f"{listed([axis.title for axis in axes])} must have the same unit")
    points = np.column_stack(values)
    is_zero = (points == 0).all(axis=1)
    if _lies_far_off(points, is_zero):
        raise _failed_look_up(table, is_zero)
    return Coordinates(points, PLANE, [axis.title for axis in axes])


def _on_sphere(table: Table, latitude: Column, longitude: Column) -> Coordinates:
    values = []
    for axis, (column, sides) in enumerate([(latitude, "NS"), (longitude, "EW")]):
        if re.search(r"[°ºNSEW]", "".join(cell for cell in column.cells if isinstance(cell, str))):
            column = replace(column, cells=[degrees(text, sides) for text in column.texts()])
        angles = column.numbers(LOWEST_DEGREES[axis], HIGHEST_DEGREES[axis])
        is_turned = (column.unit or "").strip("°º ") == sides[
            1
        ] and 0 <= angles.min() <= angles.max() <= 180
        values.append(-angles if is_turned else angles)
    points = np.column_stack(values)
    _refuse_strays(table, points)
    return Coordinates(points, SPHERE, [latitude.title, longitude.title])


def _from_pairs(table: Table, column: Column, format: str | None) -> Coordinates:
    texts = column.words()
    firsts, seconds = zip(*column.parsed(split_pair, texts), strict=True)
    is_wkt = texts[0].upper().startswith(("POINT", "SRID"))
    is_lon_first = column.role == "lon_lat" or _angle_in(column.title) == "lon"
    if is_lon_first or (is_wkt and _are_degrees(column, seconds, firsts, format)):
        firsts, seconds = seconds, firsts
    elif not _are_degrees(column, firsts, seconds, format):
        axes = [replace(column, title="x", cells=firsts), replace(column, title="y", cells=seconds)]
        return _on_plane(table, axes)
    elif texts[0].startswith("[") and not _angle_in(column.title):
        raise column.error(
            f"in GeoJSON, {texts[0]!r} has the longitude first, but in other lists the latitude; "
            f'pass --column "lon_lat={column.title}", or else title the column lat_lon',
            0,
        )
    latitude = replace(column, title="latitude", cells=firsts)
    return _on_sphere(table, latitude, replace(column, title="longitude", cells=seconds))


def _are_degrees(
    column: Column, firsts: Sequence[str], seconds: Sequence[str], format: str | None
) -> bool:
    """Tell latitude and longitude from x and y, or ask."""
    if format in ("points", "places"):
        return format == "places"
    title = column.title.casefold()
    if re.search(r"lat|gps|geo(?!m)", title) or re.search(r"[°NSEW]", firsts[0]):
        return True
    if re.search(r"(?<![a-z])x\W*y", title):
        return False
    parts = [part for part in (*firsts, *seconds) if is_number(part)]
    if 2 * sum(bool(re.match(r"-?(\d{4}|[2-9]\d\d)", part)) for part in parts) > len(parts):
        return False
    if 2 * sum(bool(re.search(r"[.,]\d{3}", part)) for part in parts) > len(parts):
        return True
    raise column.error(
        f"{column.title!r} could hold x and y, or latitude and longitude; "
        "pass --format points or --format places",
        0,
    )


def _refuse_strays(table: Table, points: NDArray[np.float64]) -> None:
    """Refuse a place that a failed look-up has left at 0, or whose coordinates are swapped."""
    is_zero = (points == 0).all(axis=1)
    rest = points[~is_zero]
    if is_zero.any() and len(rest) and np.abs(rest).max(axis=1).min() > _OPEN_SEA:
        is_looked_up = (rest != rest.round()).any()
        if is_looked_up or _lies_far_off(points, is_zero):
            raise _failed_look_up(table, is_zero)
    if len(points) < 4:
        return
    middle = np.median(points, axis=0)
    away = np.abs(points - middle).max(axis=1)
    reach = np.quantile(away, 0.75, method="lower") * _STRAY
    is_stray = away > max(reach, _OPEN_SEA)
    is_half_zero = is_stray & ((points == 0) & (np.abs(middle) > reach)).any(axis=1)
    if is_half_zero.any():
        raise _failed_look_up(table, is_half_zero)
    is_swapped = is_stray & (np.abs(points[:, ::-1] - middle).max(axis=1) < reach / 5)
    if is_swapped.any():
        message = "this stop lies far from the rest, with its latitude and longitude swapped"
        raise table.error(message, int(is_swapped.argmax()))


def _lies_far_off(points: NDArray[np.float64], is_zero: NDArray[np.bool_]) -> bool:
    rest = points[~is_zero]
    if not is_zero.any() or len(rest) < 3:
        return False
    spread = np.ptp(rest, axis=0).max()
    return bool(np.abs(rest).max(axis=1).min() > _STRAY * spread > 0)


def _failed_look_up(table: Table, wrong: NDArray[np.bool_]) -> Exception:
    lines = [table.lines[row] for row in np.flatnonzero(wrong).tolist()]
    more = f" (so do lines {listed(lines[1:])})" if len(lines) > 1 else ""
    return table.error(
        f"this stop lies at exactly 0, far from the rest, as a failed look-up leaves it{more}; "
        "correct or remove it, or write 0.000001 if it is meant",
        int(wrong.argmax()),
    )


def bare_titles(sheet: Sheet, axes: Sequence[str]) -> list[str] | None:
    """Return titles for rows of two coordinates and perhaps a name, if a sheet has only those."""
    margin = min((_first_filled(cells) for _, cells in sheet.top), default=0)
    rows = [cells[margin : filled_length(cells)] for _, cells in sheet.top]
    if len(rows) > 1 and len(rows[0]) == 1:
        del rows[0]  # the number of stops
    columns = list(zip_longest(*rows, fillvalue=""))
    # Most cells decide, so that a faulty one is reported as such.
    are_numbers = [2 * sum(map(is_number, column)) > len(column) for column in columns]
    titles = None
    if are_numbers == [True, True] and not (len(rows) > 3 and _counts_up(columns[0])):
        titles = [*axes]
    elif are_numbers == [True, True, False]:
        titles = [*axes, "name"]
    elif are_numbers == [False, True, True] or (are_numbers == [True] * 3 and _has_ids(columns)):
        titles = ["name", *axes]
    return titles and [""] * margin + titles


def _first_filled(cells: Sequence[str]) -> int:
    return next(place for place, cell in enumerate(cells) if cell)


def _counts_up(cells: Sequence[str]) -> bool:
    ids = as_names(cells)
    return isinstance(ids[0], int) and list(ids) == list(range(ids[0], ids[0] + len(ids)))


def _has_ids(columns: Sequence[Sequence[str]]) -> bool:
    """Tell ids in the first column from a coordinate: they count up, or the rest are fractions."""
    ids, *others = columns
    are_whole = all(map(str.isdecimal, ids)) and len(set(ids)) == len(ids)
    has_fractions = any(re.search(r"[.,]\d", cell) for column in others for cell in column)
    return _counts_up(ids) or (are_whole and has_fractions)


def bare_pair_titles(sheet: Sheet) -> list[str] | None:
    """Return titles for a sheet whose first row already has both coordinates in a cell."""
    first = sheet.top[0][1] if sheet.top else []
    if not any(map(is_pair, first)):
        return None
    return [""] * max(len(cells) for _, cells in sheet.top)


def leave_out_count(table: Table) -> None:
    """Take out a first line that only says how many stops follow."""
    first, *rest = (as_text(column.cells[0]) for column in table.columns)
    if len(table) > 1 and first == str(len(table) - 1) and all(map(is_nothing, rest)):
        table.leave_out([0], None)

"""Reads stops and matrices from the user's own tables."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from portfolio.io.names import Name, Names, as_names
from portfolio.io.tables.cells import SUFFIXES, Layout, key_of
from portfolio.io.tables.columns import Table
from portfolio.io.tables.decimals import is_number
from portfolio.io.tables.matrix import outline, read_matrix
from portfolio.io.text import Text
from portfolio.problems.family import CERTAIN, FITTING, GUESSED, HEADED, UNLIKE, ReadOptions
from portfolio.problems.routing.building import (
    MAX_COORDINATE,
    MAX_POINTS,
    from_coordinates,
    from_matrix,
)
from portfolio.problems.routing.data import Coordinates, RoutingData
from portfolio.problems.routing.metrics import PLANE, SPHERE

_NAME = (
    "name stop stop_name label place location site customer city town point node station "
    "customer_name location_name title id stop_id customer_id node_id address"
)


def _axis(letter: str, *others: str) -> str:
    forms = "{} {}_coord {}coord {}_coordinate coord_{} {}_pos pos_{} point_{}"
    return " ".join([forms.replace("{}", letter), *others])


POINTS = Layout(
    {"x": _axis("x", "easting"), "y": _axis("y", "northing"), "z": "z", "name": _NAME}, ["x", "y"]
)
PLACES = Layout(
    {
        "lat": "latitude lat stop_lat gps_lat gps_latitude breitengrad breite latitud",
        "lon": "longitude lon lng long stop_lon gps_lon gps_longitude langengrad lange longitud",
        "name": _NAME,
    },
    ["lat", "lon"],
)
_OTHER_TABLES = {"job", "task", "activity", "duration", "machine", "due", "predecessors"}
_TIMES = r"(start|end|from|to|until|begin)(_time)?|pickup"
_ANGLE = re.compile(
    r"""([NSEW-]?) *([\d.,]+) *(?:°(?: *([\d.,]+) *['′](?: *([\d.,]+) *(?:"|″|''))?)?)?"""
    r" *([NSEW]?)"
)


def read_points(text: Text, options: ReadOptions) -> RoutingData:
    table = Table(text, POINTS, options.ignore_columns, MAX_POINTS)
    if "z" in table and not any(table.cells[table.places["z"]]):
        del table.places["z"]
    axes = [axis for axis in "xyz" if axis in table]
    points = table.numbers(*axes, lowest=-MAX_COORDINATE, highest=MAX_COORDINATE)
    return _stops(table, axes, PLANE, points)


def read_places(text: Text, options: ReadOptions) -> RoutingData:
    table = Table(text, PLACES, options.ignore_columns, MAX_POINTS)
    for axis, sides in ("lat", "NS"), ("lon", "EW"):
        if re.search(r"[°NSEW]", "".join(cells := table.words(axis))):
            cells[:] = [_degrees(cell, sides) for cell in cells]
    latitude = table.numbers("lat", lowest=-90, highest=90)
    longitude = table.numbers("lon", lowest=-180, highest=360)
    return _stops(table, ["lat", "lon"], SPHERE, np.concatenate((latitude, longitude)))


def _degrees(cell: str, sides: str) -> str:
    """Turn 50°55'21"N or 11.6 W into a plain number. Leave any other cell to be refused."""
    found = _ANGLE.fullmatch(cell)
    if not found or (found[1] and found[5]) or (found[1] + found[5]) not in (*sides, "", "-"):
        return cell
    try:
        parts = [float((part or "0").replace(",", ".")) for part in found.group(2, 3, 4)]
    except ValueError:
        return cell
    sign = -1 if found[1] + found[5] in ("-", sides[1]) else 1
    return repr(sign * (parts[0] + parts[1] / 60 + parts[2] / 3600))


def _stops(table: Table, axes: list[str], metric: str, columns: NDArray[np.float64]) -> RoutingData:
    extras = table.extras(_TIMES)
    if "name" not in table:
        # A first column of words names the stops, whatever its title.
        first = table.cells[0]
        if (
            0 in table.others().values()
            and len(set(first)) == len(first)
            and not is_number(first[0])
        ):
            table.places["name"] = 0
            del extras[next(iter(extras))]
    given = table.cells[table.places["name"]] if "name" in table else [""] * len(table)
    return from_coordinates(
        table.text.stem,
        _distinct([name or str(row) for row, name in enumerate(given, 1)]),
        Coordinates(np.ascontiguousarray(columns.T), metric, [table.title(axis) for axis in axes]),
        extras=extras,
    )


def _distinct(names: list[str]) -> Sequence[Name]:
    """Number the stops that share a name: Shop (1), Shop (2)."""
    while len(counts := Counter(names)) < len(names):
        seen: Counter[str] = Counter()
        for row, name in enumerate(names):
            if counts[name] > 1:
                seen[name] += 1
                names[row] = f"{name} ({seen[name]})"
    return as_names(names)


def recognises_matrix(text: Text, options: ReadOptions) -> int:
    shape, is_table = outline(text), text.is_named(*SUFFIXES)
    rows = [cells for _, cells in shape.rows]
    if len(rows) <= shape.has_header:
        return UNLIKE
    if shape.has_header:
        titles = Names([cell.strip() for cell in rows[0]])
        labels = [cells[0].strip() for cells in rows[1:] if not is_number(cells[0])]
        if len(labels) > 1 and all(label and titles.find(label) is not None for label in labels):
            return CERTAIN
        keys = set(map(key_of, rows[0][:50]))
        if keys & _OTHER_TABLES or keys >= {"from", "to"}:
            return UNLIKE
        if labels and titles.find(labels[0]) is None:
            return GUESSED * is_table
    values = [cell for cells in rows[shape.has_header :] for cell in cells[1:50] if cell.strip()]
    if sum(map(is_number, values)) < 0.5 * len(values):
        return UNLIKE
    body = text.content.split("\n", shape.rows[0][0] - text.first_line)[-1]
    height = len(re.findall(r'^[ \t,;|"]*[^\s,;|"#].*', body, re.MULTILINE))
    last = body.rstrip(" \n\t,;|").rpartition("\n")[2]
    width = max(shape.width, last.count(shape.separator) + 1 if shape.separator != " " else 0)
    diagonal = {cells[i].strip() for i, cells in enumerate(rows) if i < len(cells)}
    is_plain = not shape.has_header and height == width and len(diagonal) == 1
    if is_plain and (is_table or height > 2):
        return HEADED
    if is_table:
        return FITTING if abs(height - width) <= 1 else GUESSED
    return UNLIKE


def read_legs(text: Text, options: ReadOptions) -> RoutingData:
    matrix = read_matrix(text, allow_huge=True)
    return from_matrix(text.stem, matrix.names or range(1, len(matrix.values) + 1), matrix.values)

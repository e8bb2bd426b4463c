"""Reads a tour from the user's own tables: stops, legs, or both."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from portfolio.core.errors import InputError
from portfolio.io.names import Name, Names
from portfolio.io.tables.column import Column
from portfolio.io.tables.decimals import is_number
from portfolio.io.tables.outline import is_matrix, outline
from portfolio.io.tables.roles import match_header
from portfolio.io.tables.sheets import Sheet, filled_length
from portfolio.io.tables.table import Table
from portfolio.io.tables.tables import Tables
from portfolio.io.tables.titles import listed
from portfolio.problems.family import (
    CERTAIN,
    FITTING,
    GUESSED,
    HEADED,
    INCOMPLETE,
    UNLIKE,
    ReadOptions,
    TableLayout,
)
from portfolio.problems.routing.building import from_coordinates, from_matrix, with_ends
from portfolio.problems.routing.data import Coordinates, RoutingData
from portfolio.problems.routing.formats import stop_tables
from portfolio.problems.routing.formats.coordinate_pairs import has_pairs
from portfolio.problems.routing.formats.leg_tables import Legs, legs_of_list, legs_of_matrix
from portfolio.problems.routing.formats.table_kinds import (
    LEG_LIST,
    MATRIX,
    PAIRS,
    PLACES,
    POINTS,
    STOP_LIST,
)

_AXES = {POINTS: ["x", "y"], PLACES: ["lat", "lon"]}


def with_given_ends(data: RoutingData, options: ReadOptions) -> RoutingData:
    """Apply ``--open``, ``--start`` and ``--end``."""
    return with_ends(data, bool(options.get("open")), options.get("start"), options.get("end"))


def read_tables(tables: Tables, options: ReadOptions) -> RoutingData:
    """Read the stops and the legs, of which either may be missing. Legs give the cost."""
    legs = _legs(tables, options)
    table = _stop_table(tables, legs, options)
    if table is None or (legs and _is_overruled(tables, table, legs)):
        assert legs is not None
        stops = legs.names or range(1, len(legs.costs) + 1)
        return with_given_ends(from_matrix(tables.name, stops, legs.costs), options)
    if legs is None:
        coordinates = stop_tables.read_coordinates(table, options.format)
        assert coordinates is not None
        names = stop_tables.name_stops(table)
        data = from_coordinates(tables.name, names, coordinates, extras=table.extras())
    else:
        data = _joined(tables, table, legs, options)
    return with_given_ends(data, _with_ends_by_name(options, table, data))


def _with_ends_by_name(options: ReadOptions, table: Table, data: RoutingData) -> ReadOptions:
    """Let ``--start`` and ``--end`` give a stop's id, where stops go by their names."""
    declared = dict(options.declared)
    for place in table.header.places.get("id", ()):
        for end in declared.keys() & {"start", "end"}:
            row = Names(table.columns[place].texts()).find(declared[end])
            if row is not None and data.names.find(declared[end]) is None:
                declared[end] = data.stops[row]
    return replace(options, declared=declared)


def _legs(tables: Tables, options: ReadOptions) -> Legs | None:
    no_road = options.get("no_road") and options.get("no_road").strip().casefold()
    if tables.kind is not MATRIX and (sheet := tables.sheet(LEG_LIST)):
        is_bare = sheet is tables.main and _is_bare_list(sheet)
        titles = ["from", "to", "distance"] if is_bare else None
        return legs_of_list(tables.table(sheet, titles=titles), no_road)
    sheet = tables.sheet(MATRIX)
    if sheet is None:
        return None
    matrix = tables.matrix(sheet, allow_huge=True)
    if not matrix.is_evident and options.format is None:
        raise sheet.error(
            "this is a square of numbers, but neither its names nor its diagonal show that its "
            "rows and columns are the same stops",
            matrix.lines[0],
        )
    if matrix.reversed_corner and options.format != "matrix":
        raise sheet.error(
            f"the corner {matrix.reversed_corner!r} may mean that a row is where its legs end; if "
            "so, transpose the matrix. Once each row is where they begin, pass --format matrix"
        )
    return legs_of_matrix(matrix, no_road)


def _stop_table(tables: Tables, legs: Legs | None, options: ReadOptions) -> Table | None:
    sheet = tables.sheet(POINTS) or tables.sheet(PLACES) or tables.sheet(PAIRS)
    if sheet is None and legs is not None:
        sheet = next((each for each in tables.sheets(STOP_LIST) if _shares_names(each, legs)), None)
    if sheet is None:
        return None
    kind = tables.kind_of(sheet)
    if kind in _AXES and _is_bare(sheet) and not tables.has_titles(sheet, kind):
        return _bare_table(tables, sheet, _AXES[kind], options)
    titles = stop_tables.bare_pair_titles(sheet) if kind is PAIRS else None
    table = tables.table(sheet, titles=titles)
    if kind is PAIRS:
        stop_tables.claim_pairs(table)
    table.settle()
    return table


def _is_bare(sheet: Sheet) -> bool:
    """Tell whether a sheet begins with numbers, and so has no header."""
    first = [cell for _, cells in sheet.top[:1] for cell in cells if cell]
    return bool(first) and sum(map(is_number, first)) >= min(2, len(first))


def _is_bare_list(sheet: Sheet) -> bool:
    first = sheet.top[0][1] if sheet.top else []
    return filled_length(first) == 3 and is_number(first[2])


def _bare_table(tables: Tables, sheet: Sheet, axes: list[str], options: ReadOptions) -> Table:
    titles = stop_tables.bare_titles(sheet, axes)
    advice = "add a header with x,y or lat,lon"
    if titles is not None and options.format is None:
        advice += ", or pass --format points or --format places"
    if titles is None or options.format is None:
        raise sheet.error(f"if these rows are stops, {advice}", sheet.top[0][0])
    table = tables.table(sheet, titles=titles)
    table.settle()
    stop_tables.leave_out_count(table)
    return table


def _shares_names(sheet: Sheet, legs: Legs) -> bool:
    names = Names(legs.names or ())
    words = (cell for _, cells in sheet.top[1:] for cell in cells[:50])
    return any(names.find(word) is not None for word in words)


def _is_overruled(tables: Tables, table: Table, legs: Legs) -> bool:
    """Tell whether the user has picked the legs' stops over the table's, which are others."""
    if not tables.is_picked or tables.main is not legs.sheet or legs.names is None:
        return False
    _, places = _naming_column(table, legs)
    if set(places) == set(range(len(legs.costs))):
        return False
    table.notes.append("it is not used, as it has other stops than the legs")
    return True


def _joined(tables: Tables, table: Table, legs: Legs, options: ReadOptions) -> RoutingData:
    """Return the stops of a table, in its order, with their legs from another."""
    names = stop_tables.name_stops(table)
    extras = table.extras()
    places = _places_among_legs(table, legs)
    lacking = sorted(set(range(len(legs.costs))) - set(places))
    if None in places:
        row = places.index(None)
        raise table.error(f"{legs.sheet.title!r} has no legs for the stop {names[row]!r}", row)
    if lacking:
        _leave_out(tables, table, legs, [(legs.names or ())[place] for place in lacking])
    costs = legs.costs
    if places != list(range(len(costs))):
        order = np.array(places)
        costs = costs[np.ix_(order, order)]
    return from_matrix(tables.name, names, costs, coordinates=_map(table, options), extras=extras)


def _leave_out(tables: Tables, table: Table, legs: Legs, stops: Sequence[Name]) -> None:
    """Pass over stops that only the legs have, if the user has said so."""
    if not tables.is_picked:
        raise legs.sheet.error(
            f"this has legs for {listed(stops)}, which {table.sheet.title!r} does not list; "
            f'pass --instance "{table.sheet.title}" to visit only the stops listed there, '
            f'or --instance "{legs.sheet.title}" to visit all'
        )
    legs.notes.append(f"unused, as {table.sheet.title!r} does not list them: {listed(stops)}")


def _naming_column(table: Table, legs: Legs) -> tuple[Column | None, list[int | None]]:
    """Return the column that names most of the legs' stops, and each row's place among those."""
    known = Names(legs.names or ())
    ids = [table.columns[place] for place in table.header.places.get("id", ())]
    titled = [*ids, *table.all("name")] if table.is_named("id") else [*table.all("name"), *ids]
    columns = [*titled, *table.others()]
    found = {column: [known.find(text) for text in column.texts()] for column in columns}
    counts = {column: len(set(places) - {None}) for column, places in found.items()}
    best = max(counts, key=counts.__getitem__, default=None)
    if best is None:
        return None, []
    if best not in titled and counts[best] == len(table):
        rivals = [x for x in found if counts[x] == counts[best] and found[x] != found[best]]
        if rivals:
            raise table.error(
                f"{listed([best.title, rivals[0].title])} could each hold the stops of "
                f"{legs.sheet.title!r}; choose with --column id=TITLE"
            )
    return best, found[best]


def _places_among_legs(table: Table, legs: Legs) -> list[int | None]:
    """Return each stop's place among the legs: by name, or by order if those only count."""
    size = len(legs.costs)
    column, places = _naming_column(table, legs)
    matched = len(set(places) - {None})
    numbers = legs.names or range(size)
    first = next((first for first in (0, 1) if set(numbers) == {*range(first, first + size)}), None)
    if first is not None and matched < len(table) == size:
        legs.notes.append(f"its stops are those of {table.sheet.title!r}, in that order")
        return list(map(Names(numbers).find, range(first, first + size)))
    if column is None or not matched:
        raise legs.sheet.error(
            f"its {size} stops have no names that {table.sheet.title!r}, with {len(table)}, has too"
        )
    column.role = column.role or "id"
    return places


def _map(table: Table, options: ReadOptions) -> Coordinates | None:
    """Return the coordinates, unless they are faulty: beside legs they only give the map."""
    try:
        return stop_tables.read_coordinates(table, options.format)
    except InputError as error:
        table.notes.append(f"there is no map, as the coordinates cannot be used: {error}")
        return None


def _recognises_matrix(sheet: Sheet, options: ReadOptions) -> int:
    shape = outline(sheet, options.ignore_columns)
    if shape.is_named_alike:
        return CERTAIN
    if len(shape.rows) < 2 or not shape.is_numeric:
        return UNLIKE
    is_plain = not shape.has_header and shape.has_even_diagonal(0, 0)
    if is_plain and sheet.extent(shape.rows[0][0])[0] == shape.width:
        return HEADED if sheet.is_table or shape.width > 2 else UNLIKE
    if not sheet.is_table:
        return UNLIKE
    if is_matrix(sheet):
        return FITTING
    is_cut = any(shape.has_even_diagonal(1, left) for left in (0, 1))
    return GUESSED if is_cut or not shape.has_header else UNLIKE


def _recognises_pairs(sheet: Sheet, options: ReadOptions) -> int:
    header = match_header(sheet, PAIRS, options.choices)
    is_titled = header is not None and bool(header.places.keys() & {"coordinates", "lon_lat"})
    return HEADED if is_titled or has_pairs(sheet) else UNLIKE


def _recognises_bare(sheet: Sheet, options: ReadOptions) -> int:
    if not _is_bare(sheet):
        return UNLIKE
    if options.format:
        return FITTING
    has_fractions = any("." in cell for _, cells in sheet.top[:1] for cell in cells)
    is_long = len(sheet.top) > 4 and (sheet.is_table or has_fractions)
    return INCOMPLETE if is_long and stop_tables.bare_titles(sheet, "xy") else UNLIKE


_of_stops = partial(TableLayout, read=read_tables, companions=[LEG_LIST, MATRIX])
_of_legs = partial(TableLayout, read=read_tables, companions=[POINTS, PLACES, PAIRS, STOP_LIST])

POINT_LAYOUTS = [
    _of_stops(POINTS),
    _of_stops(POINTS, recognises=_recognises_bare),
    _of_stops(PAIRS, recognises=_recognises_pairs, on_request=True),
]
PLACE_LAYOUTS = [
    _of_stops(PLACES),
    _of_stops(PLACES, recognises=_recognises_bare, on_request=True),
    _of_stops(PAIRS, recognises=_recognises_pairs),
]
MATRIX_LAYOUTS = [_of_legs(MATRIX, recognises=_recognises_matrix)]
LEG_LAYOUTS = [_of_legs(LEG_LIST)]

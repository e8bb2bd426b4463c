"""Reads the user's own tables: stops, legs or both, and perhaps vehicles."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from portfolio.core.errors import InputError
from portfolio.io.names import Name, Names, loosely
from portfolio.io.tables.column import Column
from portfolio.io.tables.decimals import is_number
from portfolio.io.tables.outline import is_matrix, outline
from portfolio.io.tables.roles import match_header
from portfolio.io.tables.sheets import Sheet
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
from portfolio.problems.routing.formats.fleet_tables.fleet import (
    FleetTables,
    keep_as_a_tour,
    states_a_fleet,
)
from portfolio.problems.routing.formats.fleet_tables.joining import (
    is_detail,
    refuse_orders_of_a_tour,
)
from portfolio.problems.routing.formats.leg_tables import Legs
from portfolio.problems.routing.formats.roads import Roads, find_roads
from portfolio.problems.routing.formats.table_kinds import (
    DEPOTS,
    DETAILS,
    LEG_LIST,
    MATRIX,
    PAIRS,
    PLACES,
    POINTS,
    STOP_LIST,
    TIME_MATRIX,
    VEHICLES,
)

_AXES = {POINTS: ["x", "y"], PLACES: ["lat", "lon"]}


def with_given_ends(data: RoutingData, options: ReadOptions) -> RoutingData:
    """Apply ``--open``, ``--start`` and ``--end``."""
    return with_ends(data, bool(options.get("open")), options.get("start"), options.get("end"))


def read_tables(tables: Tables, options: ReadOptions) -> RoutingData:
    """Read the stops and the legs, of which either may be missing, and any fleet."""
    roads = find_roads(tables, options)
    legs = roads.costs if roads else None
    table = _stop_table(tables, legs, options)
    fleet = None
    if states_a_fleet(tables, table, options):
        fleet = FleetTables(tables, table, legs is not None, options)
    else:
        keep_as_a_tour(table, options)
        refuse_orders_of_a_tour(tables, table)
        if (depots := tables.sheet(DEPOTS)) and not tables.is_picked:
            raise depots.error(
                "a tour has no table of depots; add the depot to the stops, or pick a sheet with "
                f"--instance: {tables.main.title}, {depots.title}"
            )
    if table is not None:
        table.settle()
    if table is None or (legs and not fleet and _is_overruled(tables, table, legs)):
        assert legs is not None
        stops = legs.names or range(1, len(legs.costs) + 1)
        data = with_given_ends(from_matrix(tables.name, stops, legs.costs), options)
        return fleet.read(data, roads, legs.notes) if fleet else data
    if legs and fleet and not fleet.keeps_rows and None in _naming_column(table, legs)[1]:
        raise legs.sheet.error(
            "beside a table of depots or orders, the legs must name every stop and depot"
        )
    data = _listed_stops(tables, table, roads, options, fleet)
    data = with_given_ends(data, _with_ends_by_name(options, table, data))
    return fleet.read(data, roads, table.notes) if fleet else data


def _listed_stops(
    tables: Tables,
    table: Table,
    roads: Roads | None,
    options: ReadOptions,
    fleet: FleetTables | None,
) -> RoutingData:
    """Return the stops of a table, in its order. A fleet's go by their ids, if they have any."""
    coordinates = None if roads else stop_tables.read_coordinates(table, options.format)
    names = stop_tables.identify_stops(table) if fleet else stop_tables.name_stops(table)
    extras = table.extras()
    if "id" in table and "name" in table:
        extras = {table["name"].label: table["name"].texts()} | extras
    name = tables.name_after(table.sheet, table.kind) if fleet else tables.name
    if roads is None:
        assert coordinates is not None
        return from_coordinates(name, names, coordinates, extras=extras)
    costs = _costs_between(tables, table, names, roads, fleet.without_orders if fleet else ())
    return from_matrix(name, names, costs, coordinates=_map(table, options), extras=extras)


def _with_ends_by_name(options: ReadOptions, table: Table, data: RoutingData) -> ReadOptions:
    """Let ``--start`` and ``--end`` give a stop's id or its name, whichever stops do not go by."""
    declared = dict(options.declared)
    places = table.header.places
    for place in (*places.get("id", ()), *places.get("name", ())):
        for end in declared.keys() & {"start", "end"}:
            row = Names(table.columns[place].texts()).find(declared[end])
            if row is not None and data.names.find(declared[end]) is None:
                declared[end] = data.stops[row]
    return replace(options, declared=declared)


def _stop_table(tables: Tables, legs: Legs | None, options: ReadOptions) -> Table | None:
    sheet = tables.sheet(POINTS) or tables.sheet(PLACES) or tables.sheet(PAIRS)
    if sheet is None and legs is not None:
        lists = sorted(tables.sheets(STOP_LIST), key=is_detail)
        sheet = next((each for each in lists if _shares_names(each, legs)), None)
    if sheet is None:
        return None
    kind = tables.kind_of(sheet)
    if kind in _AXES and _is_bare(sheet) and not tables.has_titles(sheet, kind):
        return _bare_table(tables, sheet, _AXES[kind], options)
    titles = stop_tables.bare_pair_titles(sheet) if kind is PAIRS else None
    table = tables.table(sheet, titles=titles)
    if kind is PAIRS:
        stop_tables.claim_pairs(table)
    return table


def _is_bare(sheet: Sheet) -> bool:
    """Tell whether a sheet begins with numbers, and so has no header."""
    first = [cell for _, cells in sheet.top[:1] for cell in cells if cell]
    return bool(first) and sum(map(is_number, first)) >= min(2, len(first))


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


def _costs_between(
    tables: Tables, table: Table, names: Sequence[Name], roads: Roads, idle: Collection[str]
) -> NDArray[np.float64]:
    """Return the legs between the stops of a table, in its order. ``idle`` have no order."""
    legs = roads.costs
    places = _places_among_legs(table, legs)
    lacking = sorted(set(range(len(legs.costs))) - set(places))
    if None in places:
        row = places.index(None)
        raise table.error(f"{legs.sheet.title!r} has no legs for the stop {names[row]!r}", row)
    spare = [(legs.names or ())[place] for place in lacking]
    if unlisted := [name for name in spare if loosely(name) not in idle]:
        _leave_out(tables, table, legs, unlisted)
    if places == list(range(len(legs.costs))):
        return legs.costs
    order = np.array(places)
    roads.places = order.tolist()
    return legs.costs[np.ix_(order, order)]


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


_of_stops = partial(
    TableLayout, read=read_tables, companions=[LEG_LIST, MATRIX, VEHICLES, DEPOTS, DETAILS]
)
_BESIDE_LEGS = [POINTS, PLACES, PAIRS, VEHICLES, DEPOTS, STOP_LIST, TIME_MATRIX]
_of_legs = partial(TableLayout, read=read_tables, companions=_BESIDE_LEGS)

POINT_LAYOUTS = [
    _of_stops(POINTS),
    _of_stops(POINTS, recognises=_recognises_bare),
    _of_stops(PAIRS, recognises=_recognises_pairs, on_request=True),
]
PLACE_LAYOUTS = [
    # With latitudes, a table of jobs, durations and due times is one of stops.
    _of_stops(PLACES, is_telltale=True),
    _of_stops(PLACES, recognises=_recognises_bare, on_request=True),
    _of_stops(PAIRS, recognises=_recognises_pairs),
]
MATRIX_LAYOUTS = [_of_legs(MATRIX, recognises=_recognises_matrix)]
LEG_LAYOUTS = [_of_legs(LEG_LIST)]

"""Puts a fleet on the stops and legs that tables state, if the tables or the options have one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from portfolio.core.errors import InputError
from portfolio.core.options import as_flag
from portfolio.io.tables.column import is_nothing
from portfolio.io.tables.doubts import ignoring, joined
from portfolio.io.tables.table import Table
from portfolio.io.tables.tables import Tables
from portfolio.io.tables.titles import listed
from portfolio.io.tables.units import length_unit
from portfolio.problems.family import ReadOptions
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.building import with_fleet
from portfolio.problems.routing.fleet.data import NO_DEPOT, STOPS, Numbers, Vehicles
from portfolio.problems.routing.formats import choices
from portfolio.problems.routing.formats.fleet_tables.depots import Depots, release_unless_marking
from portfolio.problems.routing.formats.fleet_tables.joining import (
    has_hours_apart,
    join_details,
    vehicle_table,
)
from portfolio.problems.routing.formats.fleet_tables.loads import LoadColumns, Loads
from portfolio.problems.routing.formats.fleet_tables.other_sheets import (
    put_depots_first,
    refuse_unread_limits,
)
from portfolio.problems.routing.formats.fleet_tables.own_depots import (
    add_own_depots,
    release_unusable_positions,
)
from portfolio.problems.routing.formats.fleet_tables.refusals import (
    refuse_between,
    refuse_in_stops,
    refuse_in_vehicles,
)
from portfolio.problems.routing.formats.fleet_tables.timing import TimeColumns
from portfolio.problems.routing.formats.fleet_tables.travel import TravelReader
from portfolio.problems.routing.formats.fleet_tables.unit_columns import (
    apply_unit_columns,
    refuse_mixed_packages,
)
from portfolio.problems.routing.formats.fleet_tables.vehicles import (
    claim_depots,
    claim_numbers,
    leave_out_totals,
    read_vehicles,
    refuse_titles_down,
)
from portfolio.problems.routing.formats.roads import Roads
from portfolio.problems.routing.formats.table_kinds import DEPOTS, FLEET_ROLES, VEHICLES
from portfolio.problems.routing.metrics import SPHERE

#: The roles of a stop's columns that a tour cannot honour.
_LIMITING_ROLES = ("demand", "opens", "closes", "window")


def states_a_fleet(tables: Tables, stops: Table | None, options: ReadOptions) -> bool:
    """Tell a fleet's problem from a tour.

    A title that only may be a limit, such as ``Weight`` or ``Hours``, does not make one.
    """
    if tables.sheets(VEHICLES) or choices.asks_for_a_fleet(options):
        return True
    return bool(_limiting_titles(stops, options)) or (
        not tables.is_picked and has_hours_apart(tables, stops)
    )


def _limiting_titles(stops: Table | None, options: ReadOptions) -> list[str]:
    if stops is None:
        return []
    return [
        column.title
        for role in _LIMITING_ROLES
        for column in stops.all(role)
        if stops.is_named(role) or stops.constrains(column) or options.get("speed") is not None
        if column.says_anything
    ]


def keep_as_a_tour(stops: Table | None, options: ReadOptions) -> None:
    """Take back the roles that only a fleet has, so that a tour hands those columns back."""
    for option in "speed", "time_unit", "date_order":
        if options.get(option) is not None:
            raise InputError(
                f"{as_flag(option)} does not apply to a tour without opening hours or shifts"
            )
    for column in stops.columns if stops else ():
        if column.role in {role.name for role in FLEET_ROLES}:
            # However long the stops take, the shortest tour is the same.
            column.is_ignored = column.role == "service"
            column.role = None


class FleetTables:
    """The stops and the vehicles. Making it gives the columns their roles, or refuses them."""

    def __init__(
        self, tables: Tables, stops: Table | None, has_legs: bool, options: ReadOptions
    ) -> None:
        self._stops = stops
        self._options = options
        self._main = tables.main if stops is None else stops.sheet
        self._doubts: list[str] = []  #: what no table says, and an option could
        self._vehicles = vehicles = vehicle_table(tables)
        #: The ids and names, loosely, of the stops that have no order.
        self.without_orders: set[str] = set()
        #: Whether the stops are still the rows of their own sheet, in order.
        self.keeps_rows = not tables.sheets(DEPOTS)
        if stops is not None:
            if len(stops) == 0:
                stops.settle()
            if vehicles is not None:
                claim_depots(vehicles, stops)
            lines = stops.lines
            self.without_orders = join_details(tables, stops, vehicles, options)
            self.keeps_rows &= stops.lines == lines
            apply_unit_columns(stops)
            _release_other_meanings(stops)
            refuse_in_stops(stops)
        if vehicles is not None:
            refuse_titles_down(vehicles)
            claim_numbers(vehicles)
            apply_unit_columns(vehicles)
            release_unusable_positions(stops, vehicles, has_legs)
            refuse_in_vehicles(vehicles)
            if options.get("vehicles") is not None:
                vehicles.doubt("--vehicles does not apply beside it; give it a column 'Count'")
        refuse_unread_limits(tables)
        self._loads = LoadColumns(stops, vehicles, choices.given_limits(options))
        if vehicles is not None:
            leave_out_totals(vehicles)
        if stops is not None:
            refuse_mixed_packages(stops)
        if stops is not None and vehicles is not None:
            refuse_between(stops, vehicles)
        _settle([table for table in (stops, vehicles) if table is not None])
        self._listed_depots = 0
        if stops is not None and (sheet := tables.sheet(DEPOTS)):
            depots = tables.table(sheet)
            put_depots_first(stops, depots, options)
            self._listed_depots = len(depots)
        if stops is not None and vehicles is not None:
            added = add_own_depots(stops, vehicles, self._listed_depots)
            self._listed_depots += added if self._listed_depots else 0

    def read(self, data: RoutingData, roads: Roads | None, notes: list[str]) -> RoutingData:
        """Return the tour ``data`` with its fleet. ``notes`` are those of the main table."""
        options = self._options
        loads = self._loads.read(data.size)
        vehicles, depots = self._vehicles_and_depots(data, loads, notes)
        loads.demand[depots] = 0
        self._note_empty_demands(depots, notes)
        unit = roads.costs.unit if roads else self._unit_of_coordinates(data)
        timing = None
        times = TimeColumns(self._stops, self._vehicles, options)
        legs = None
        if times.has_hours or options.get("speed") is not None:
            legs = TravelReader(data, roads, length_unit(unit), options.get("speed"), notes)
            self._doubts += filter(None, [legs.doubt])
        self._refuse_doubts()
        if legs is not None:
            timing, vehicles, travel = times.read(legs, vehicles, depots, notes)
            if roads and travel.times is None and options.get("speed") is None:
                unit = travel.unit
            data = _without_untimed_legs(data, timing.travel, notes)
        elif self._stops is not None and "service" in self._stops:
            service = self._stops["service"]
            notes.append(f"{service.title!r} limits nothing, as there are no hours or shifts")
            data = replace(data, extras={**data.extras, service.title: service.texts()})
        if self._has_repeated_stops():
            notes.append("rows that share a stop are separate orders, each with its own service")
        data = with_fleet(
            data,
            vehicles,
            loads=loads.names,
            demand=loads.demand,
            timing=timing,
            depots=depots,
            cost_unit=unit,
        )
        assert data.fleet is not None
        if options.get("capacity") is None:
            choices.refuse_idle_vehicles(data.fleet)
        return data

    def _note_empty_demands(self, depots: Sequence[int], notes: list[str]) -> None:
        for column in self._stops.all("demand") if self._stops else ():
            rows = {row for row, text in enumerate(column.texts()) if is_nothing(text)}
            if lines := [column.lines[row] for row in sorted(rows.difference(depots))]:
                notes.append(f"{column.title!r} is empty, and so 0, on line {listed(lines)}")

    def _has_repeated_stops(self) -> bool:
        column = self._stops and (self._stops.get("id") or self._stops.get("name"))
        names = list(filter(None, column.texts())) if column else []
        return len(set(names)) < len(names)

    def _refuse_doubts(self) -> None:
        if not self._doubts:
            return
        message = joined(self._doubts)
        if self._vehicles is None and not choices.asks_for_a_fleet(self._options):
            titles = _limiting_titles(self._stops, self._options)
            message += f". For a tour that ignores them, {ignoring('--ignore-columns', titles)}"
        raise self._main.error(message)

    def _vehicles_and_depots(
        self, data: RoutingData, loads: Loads, notes: list[str]
    ) -> tuple[Vehicles, list[int]]:
        finder = Depots(data, self._stops, self._listed_depots)
        demands = loads.demand[:, [name != STOPS for name in loads.names]]
        is_idle = demands.sum(axis=1) == 0

        def common_depot() -> int:
            try:
                return finder.only(is_idle)
            except InputError as error:
                self._doubts.append(str(error))
                return 0  # stands in until the doubts are raised

        if self._vehicles is None:
            depot = common_depot()
            vehicles = choices.default_vehicles(data, depot, len(loads.names), self._options)
            if not choices.asks_for_a_fleet(self._options):
                notes.append("there is one vehicle; --vehicles gives more")
        else:
            vehicles = read_vehicles(self._vehicles, data, finder, common_depot, loads.capacity)
        used = sorted({*vehicles.start.tolist(), *vehicles.end.tolist()} - {NO_DEPOT})
        if data.start is not None and data.start not in used:
            raise InputError("--start does not apply, as every vehicle names its depot")
        for end in set(used).difference(vehicles.start.tolist()):
            if not is_idle[end]:
                raise self._main.error(
                    f"routes end at {data.stops[end]!r}, so no vehicle would carry its demand; "
                    "end them at a row of their own that has none"
                )
        depots = sorted({*used, *finder.beside(used, is_idle)})
        names = listed([data.stops[depot] for depot in depots])
        notes.append(f"the depot is {names}" if len(depots) == 1 else f"the depots are {names}")
        if loaded := [data.stops[depot] for depot in depots if not is_idle[depot]]:
            notes.append(f"no vehicle carries the demand of a depot: {listed(loaded)}")
        return vehicles, depots

    def _unit_of_coordinates(self, data: RoutingData) -> str | None:
        if data.metric == SPHERE:
            return "km"
        axes = [self._stops.get(axis) for axis in "xy"] if self._stops else []
        return next(filter(None, (length_unit(axis.unit) for axis in axes if axis)), None)


def _release_other_meanings(stops: Table) -> None:
    """Take back a role from a column whose cells show that its title means something else."""
    for column in stops.all("service"):
        # A Service may be Express or Standard.
        if not stops.is_named("service") and not any(map(_has_digit, column.texts())):
            column.role = None
            column.is_ignored = True
    release_unless_marking(stops)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _settle(tables: Sequence[Table]) -> None:
    """Raise one error for all that is unclear in several tables."""
    messages = []
    for table in tables:
        try:
            table.settle()
        except InputError as error:
            messages.append(str(error))
    if messages:
        raise InputError(joined(messages))


def _without_untimed_legs(
    data: RoutingData, travel: Numbers | None, notes: list[str]
) -> RoutingData:
    """Forbid the legs that have a distance, but no time."""
    if travel is None or data.costs is None:
        return data
    is_untimed = ~np.isfinite(travel) & np.isfinite(data.costs)
    if not is_untimed.any():
        return data
    notes.append(f"legs that have no travel time are forbidden: {is_untimed.sum()}")
    costs = np.where(is_untimed, np.inf, data.costs)
    return replace(data, costs=costs, directed=not np.array_equal(costs, costs.T))

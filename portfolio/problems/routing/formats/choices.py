"""Applies ``--vehicles`` and ``--capacity`` to an instance, whatever it was read from."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from portfolio.core.errors import InputError
from portfolio.io.numerals import MAX_NUMBER
from portfolio.io.tables.decimals import Decimals
from portfolio.io.tables.titles import listed
from portfolio.problems.family import ReadOptions
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.building import MAX_COUNT, make_vehicles, with_fleet
from portfolio.problems.routing.fleet.data import NO_DEPOT, STOPS, Fleet, Vehicles
from portfolio.problems.routing.formats.load_titles import (
    Measure,
    factor,
    load_unit,
    measure_of,
    paired,
)

#: Those that every format takes, and those that only tables do.
OPTIONS = ("vehicles", "capacity")
TABLE_OPTIONS = ("no_road", "speed", "time_unit", "date_order")

_LIMIT = re.compile(r"(?:(?P<title>[^=]+)=)? *(?P<amount>\d[\d.,]*(?:e\+?\d+)?) *(?P<unit>\D.*)?")


class Limit(NamedTuple):
    """A capacity that ``--capacity`` gives."""

    measure: Measure
    amount: float


def given_limits(options: ReadOptions) -> list[Limit]:
    """Return what ``--capacity`` says: ``1200``, ``1.2t`` or ``weight=1200,pallets=8``."""
    text = options.get("capacity")
    if text is None:
        return []
    # A comma before a digit belongs to a number, unless a unit ends the one before.
    return [_limit(part.strip(), text) for part in re.split(r"(?<!\d),|,(?!\d)|(?<=\D3),", text)]


def _limit(part: str, text: str) -> Limit:
    found = _LIMIT.fullmatch(part)
    try:
        amount = Decimals([found["amount"]], ",").one(found["amount"]) if found else 0
    except ValueError:
        amount = 0
    if found is None or not 0 < amount <= MAX_NUMBER or "," in found["amount"]:
        raise InputError(
            f"--capacity takes a number above 0, as in 1200, 1.2t or weight=1200,pallets=8, "
            f"not {text!r}"
        )
    title = f"{found['title'] or ''} {found['unit'] or ''}".strip()
    return Limit(measure_of(title, load_unit(found["unit"])), amount)


def given_count(options: ReadOptions) -> int | None:
    """Return what ``--vehicles`` says."""
    count = options.get("vehicles")
    is_whole = isinstance(count, int | np.integer) and not isinstance(count, bool)
    if count is not None and not (is_whole and 1 <= count <= MAX_COUNT):
        raise InputError(f"--vehicles takes a whole number from 1 to {MAX_COUNT}, not {count!r}")
    return count


def asks_for_a_fleet(options: ReadOptions) -> bool:
    """Tell whether the options say more than one vehicle without limits, which is a tour."""
    return bool(given_limits(options)) or given_count(options) not in (None, 1)


def default_vehicles(data: RoutingData, depot: int, loads: int, options: ReadOptions) -> Vehicles:
    """Return the fleet of an instance that lists none: one vehicle, or any number with a capacity.

    ``data`` is a tour, whose ends say where the routes end.
    """
    return make_vehicles(
        ["vehicle"],
        start=depot,
        end=last_depot(data, depot),
        count=data.size if given_limits(options) else 1,
        capacity=[np.inf] * loads,
    )


def last_depot(data: RoutingData, first: int) -> int:
    """Return where a route ends under ``--open`` and ``--end``, which the tour ``data`` has."""
    if data.end is not None:
        return data.end
    return NO_DEPOT if data.open else first


def with_choices(data: RoutingData, options: ReadOptions) -> tuple[RoutingData, list[str]]:
    """Return the instance under ``--vehicles`` and ``--capacity``, with notes on that."""
    count = given_count(options)
    limits = given_limits(options)
    notes = []
    if data.fleet is None and asks_for_a_fleet(options):
        depot = data.start or 0
        data = with_fleet(data, default_vehicles(data, depot, 0, options))
        notes.append(f"the depot is {data.stops[depot]!r}; --start names another")
    fleet = data.fleet
    if fleet is None or (count is None and not limits):
        return data, notes
    if limits:
        fleet = _with_limits(fleet, limits, notes)
    if count is not None:
        fleet = _with_count(fleet, count)
        notes.append(f"at most {count} of the vehicles may be used")
    elif fleet.vehicles.count.sum() >= len(fleet.customers):
        notes.append("there are as many vehicles as are needed; --vehicles limits them")
    refuse_idle_vehicles(fleet)
    return replace(data, fleet=fleet), notes


def refuse_idle_vehicles(fleet: Fleet) -> None:
    """Refuse several vehicles if nothing would make a second one leave the depot."""
    vehicles = fleet.vehicles
    ends = [fleet.timing.closes, vehicles.shift_end] if fleet.timing else []
    is_limited = any(np.isfinite(limits).any() for limits in (vehicles.capacity, *ends))
    are_alike = len(set(vehicles.start)) == 1 and set(vehicles.end) == set(vehicles.start)
    if vehicles.count.sum() > 1 and are_alike and not is_limited:
        raise InputError(
            "nothing limits a vehicle, so one would serve every stop; give shifts or opening "
            "hours, or pass --capacity, which counts stops if they have no demands"
        )


def _with_count(fleet: Fleet, count: int) -> Fleet:
    if len(fleet.vehicles) > 1:
        raise InputError("--vehicles does not apply to vehicles that differ")
    return replace(fleet, vehicles=replace(fleet.vehicles, count=np.array([count], np.int64)))


def _with_limits(fleet: Fleet, limits: list[Limit], notes: list[str]) -> Fleet:
    counts_stops = any(is_of_stops(limit.measure) for limit in limits)
    if STOPS not in fleet.loads and (counts_stops or not fleet.loads):
        fleet = _with_stops_counted(fleet)
    demands = [measure_of(load) for load in fleet.loads]
    capacity = fleet.vehicles.capacity.copy()
    places = paired([limit.measure for limit in limits], demands, are_chosen=True)
    for limit, place in zip(limits, places, strict=True):
        if place is None or (demands[place].title == STOPS and limit.measure.quantity):
            raise InputError(
                f"the loads are {listed(fleet.loads)}; say which is limited, "
                f'as in --capacity "{fleet.loads[0]}={limit.amount:g}"'
            )
        amount = limit.amount * factor(limit.measure.unit, demands[place].unit)
        capacity[:, place] = amount
        notes.append(f"each vehicle has a capacity of {amount:.15g} for {fleet.loads[place]}")
    return replace(fleet, vehicles=replace(fleet.vehicles, capacity=capacity))


def is_of_stops(measure: Measure) -> bool:
    """Tell a limit on the number of stops, such as ``Max stops``."""
    words = {"stop", "drop", "visit", "customer", "job", "deliverie"}
    return bool(measure.things) and measure.things <= words


def _with_stops_counted(fleet: Fleet) -> Fleet:
    ones = np.zeros(len(fleet.demand))
    ones[fleet.customers] = 1
    unlimited = np.full(len(fleet.vehicles), np.inf)
    capacity = np.column_stack((fleet.vehicles.capacity, unlimited))
    return replace(
        fleet,
        vehicles=replace(fleet.vehicles, capacity=capacity),
        loads=[*fleet.loads, STOPS],
        demand=np.column_stack((fleet.demand, ones)),
    )

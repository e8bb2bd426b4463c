"""The customers whom a plan leaves out, each with the reason."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from portfolio.core.arm import Solution
from portfolio.core.words import counted
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.data import Fleet, Indices
from portfolio.problems.routing.fleet.gaps import Gaps
from portfolio.problems.routing.fleet.timetable import fleet_of
from portfolio.problems.routing.fleet.unservable import (
    Shortage,
    unservable,
    unservable_directly,
    worst_shortage,
)
from portfolio.problems.routing.fleet.wording import amount_words, vehicle_names

#: Customers are tried in no more gaps than this in all. The rest get a vaguer reason.
_MOST_TRIES = 2_000_000
#: A message names so many of the unserved stops.
_STOPS_NAMED = 5
_NOT_PROVED = "it is not proved that no other plan serves it"


class Unserved(NamedTuple):
    """A customer who is in no route."""

    stop: int
    reason: str
    proved: bool  #: whether the reason shows that no plan serves all customers


#: Each file of a plan asks for the reasons, and for a large one they take a good part of a second.
_last_answers: WeakKeyDictionary[RoutingData, tuple[bytes, list[Unserved]]] = WeakKeyDictionary()


def left_out(instance: RoutingData, solution: Solution) -> Indices:
    """Return the customers who are in no route, in the user's order."""
    return np.setdiff1d(fleet_of(instance).customers, solution)


def unserved_in_words(instance: RoutingData, solution: Solution) -> str:
    """Return how many customers are in no route, and the first few of them."""
    stops = left_out(instance, solution).tolist()
    names = ", ".join(_on_one_line(instance.stops[stop]) for stop in stops[:_STOPS_NAMED])
    if len(stops) > _STOPS_NAMED:
        names += f" and {len(stops) - _STOPS_NAMED} more"
    return f"{len(stops)} of {counted(len(fleet_of(instance).customers), 'stop')} ({names})"


def reasons_in_words(instance: RoutingData, solution: Solution) -> list[str]:
    """Return a line for each of the first few customers who are in no route, with the reason."""
    unserved = unserved_stops(instance, solution)
    lines = [
        _on_one_line(f"{instance.stops[each.stop]}: {each.reason}")
        for each in unserved[:_STOPS_NAMED]
    ]
    if len(unserved) > _STOPS_NAMED:
        lines.append(f"and {len(unserved) - _STOPS_NAMED} more, which result.json lists")
    return lines


def _on_one_line(text: object) -> str:
    return " ".join(str(text).split())


def unserved_stops(instance: RoutingData, solution: Solution) -> list[Unserved]:
    """Return the customers whom a valid plan leaves out, in the user's order."""
    key = solution.tobytes()
    last_key, unserved = _last_answers.get(instance, (None, []))
    if key != last_key:
        unserved = _with_reasons(instance, solution)
        _last_answers[instance] = (key, unserved)
    return list(unserved)


def _with_reasons(instance: RoutingData, solution: Solution) -> list[Unserved]:
    stops = left_out(instance, solution)
    if not len(stops):
        return []
    fleet = fleet_of(instance)
    hopeless = unservable(instance, stops)
    shortage = worst_shortage(fleet, list(hopeless))
    only_by_detour = unservable_directly(instance, stops)
    gaps = Gaps(instance, solution)
    names = vehicle_names(fleet.vehicles, gaps.routes)
    tries_left = _MOST_TRIES

    unserved = []
    for stop in stops.tolist():
        if stop in hopeless:
            unserved.append(Unserved(stop, hopeless[stop], proved=True))
            continue
        if not len(gaps.routes_with_room(stop)):
            cause = "the fleet is full: no vehicle has room left for it"
        elif tries_left < len(gaps):
            cause = "no place was found for it"
        else:
            tries_left -= len(gaps)
            fit = gaps.fit(stop)
            if fit.route is not None:
                reason = f"it is in no route, though {names[fit.route]} could serve it"
                unserved.append(Unserved(stop, reason, proved=False))
                continue
            cause = _cause_of_no_fit(fleet, fit.has_road)
        if stop in only_by_detour:
            cause = f"going by the direct legs, {only_by_detour[stop]}"
        proof = _NOT_PROVED if shortage is None else _proof(fleet, shortage)
        unserved.append(Unserved(stop, f"{cause}; {proof}", proved=shortage is not None))
    return unserved


def _cause_of_no_fit(fleet: Fleet, has_road: bool) -> str:
    vehicle = "vehicle with room" if fleet.loads else "vehicle"
    if has_road:
        return f"the fleet is out of time: no {vehicle} can fit it into its route"
    return f"no {vehicle} has roads to and from it along its route"


def _proof(fleet: Fleet, shortage: Shortage) -> str:
    return (
        f"no plan serves all, since they need {amount_words(shortage.demand)} of "
        f"{fleet.loads[shortage.load]} and the fleet carries {amount_words(shortage.capacity)}"
    )

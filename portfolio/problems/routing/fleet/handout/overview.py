"""What a dispatcher asks first: who is left out, how many vehicles go, and when."""

from collections.abc import Sequence

import numpy as np

from portfolio.core.topics import Overview
from portfolio.io.listings import titles_beside, written
from portfolio.problems.routing.fleet.data import STOPS, Fleet, Timing
from portfolio.problems.routing.fleet.handout.dispatch import Dispatch
from portfolio.problems.routing.fleet.handout.listings import moments, rounded
from portfolio.problems.routing.fleet.timetable import Times
from portfolio.problems.routing.fleet.unserved import reasons_in_words, unserved_in_words
from portfolio.problems.routing.fleet.wording import SHORT_UNITS, duration_words, tidy


def overview_of(dispatch: Dispatch) -> Overview:
    """Return the overview of the whole plan."""
    fleet = dispatch.fleet
    facts = {}
    if len(dispatch.unserved):
        facts["unserved"] = unserved_in_words(dispatch.instance, dispatch.solution)
    else:
        facts["served"] = "every stop"
    facts["vehicles"] = _vehicles_used(dispatch)
    if fleet.timing is not None and dispatch.times:
        facts["on the road"] = _hours(fleet.timing, dispatch.times)
    reasons = reasons_in_words(dispatch.instance, dispatch.solution)
    return Overview(facts, _cost_meaning(fleet), reasons)


def route_facts(dispatch: Dispatch, route: int) -> dict[str, str]:
    """Return what stands above one vehicle's table, by label. The user's columns come first."""
    fleet = dispatch.fleet
    timetable = dispatch.timetables[route]
    kind = timetable.route.kind
    ours = {STOPS: str(len(timetable.route.stops))}
    if fleet.timing is not None:
        ours["on the road"] = _hours(fleet.timing, [dispatch.times[route]])
    length = f"{rounded(timetable.length)} {fleet.cost_unit or ''}".rstrip()
    ours[_measure(fleet) or "length"] = length
    capacities = fleet.vehicles.capacity[kind]
    for name, load, capacity in zip(fleet.loads, timetable.load, capacities, strict=True):
        limit = f" of {tidy(capacity)}" if np.isfinite(capacity) else ""
        ours[name] = f"{tidy(load)}{limit}"
    extras = fleet.vehicles.extras
    titles = titles_beside(ours, list(extras))
    own = {title: cells[kind] for title, cells in zip(titles, extras.values(), strict=True)}
    return {title: cell for title, cell in own.items() if cell} | ours


def _vehicles_used(dispatch: Dispatch) -> str:
    count = dispatch.fleet.vehicles.count
    used = len(dispatch.timetables)
    is_unlimited = count.max() >= len(dispatch.fleet.customers)
    return f"{used} used" if is_unlimited else f"{used} of {count.sum()} used"


def _hours(timing: Timing, times: Sequence[Times]) -> str:
    """Return when the first of some routes starts and the last ends, and how long they wait."""
    start = min(each.departure[0] for each in times)
    end = max(each.departure[-1] for each in times)
    text = " to ".join(map(written, moments(timing, [start, end])))
    waiting = rounded(float(sum(each.wait.sum() for each in times)))
    return f"{text}, with {duration_words(timing, waiting)} of waiting" if waiting else text


def _measure(fleet: Fleet) -> str | None:
    """Return what the cost of a leg measures, if that is known."""
    if fleet.cost_unit is None:
        return None
    return "driving time" if fleet.cost_unit in SHORT_UNITS.values() else "distance"


def _cost_meaning(fleet: Fleet) -> str | None:
    measure = _measure(fleet)
    if fleet.vehicles.fixed_cost.any():
        legs = f"{measure} in {fleet.cost_unit}" if measure else "the legs"
        return f"{legs}, plus fixed costs"
    return f"{measure}, in {fleet.cost_unit}" if measure else None

"""What the parts of one step of ruin and recreate share."""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Floats, Ints, Rng, at, inline, ints, new_rng
from portfolio.kernels.references import by_reference
from portfolio.problems.routing.fleet.search.routes import MOST_OPENED, Routes, Totals
from portfolio.problems.search.structs import new_struct

#: No step takes out more customers. Each of them might get a route of its own.
MOST_REMOVED = MOST_OPENED - 1
#: The price of a violation that is not allowed at all. It is above that of an absent customer.
_FORBIDDING = 1e60
#: The price of an absent customer, which is above any cost.
ABSENCE = 1e30


@by_reference
class Tactics(NamedTuple):
    """One form of ruin and recreate. A share is the chance that a step does so."""

    removed: float = 11.0  # customers in a step, on average
    longest: float = 10.0  # string
    split: float = 0.7  # the share of strings that spare some customers in their middle
    spared: float = 12.0  # how many, on average
    # The shares of other ruins than strings.
    in_time: float = 0.0
    whole_route: float = 0.002
    worst: float = 0.0
    # The shares of changes that come before the ruin.
    reconnect: float = 0.3
    divide: float = 0.2
    vehicle: float = 0.1
    # How to recreate.
    new_route: float = 0.03  # the share that gives the first customer a vehicle of its own
    blink: float = 0.01  # the chance of overlooking a position
    neighbours: float = 18.0  # how many are tried
    strangers: float = 12.0  # how many other routes are asked for room
    short_route: float = 25.0  # up to so many stops, a changed route is tried everywhere
    unsound: float = 0.15  # the share of routes that may break a limit at first; 0 allows none
    settled: float = 0.9  # the share of a whole cooling after which none should
    afar: float = 0.25  # the share that asks the strangers
    focus: float = 0.1  # the share of rounds that go to a route that breaks a limit, if one does


class Prices:
    """What a unit of each violation costs in a route of weight 1."""

    excess: float
    warp: float


class Tally:
    """The numbers that change from step to step."""

    number: int  # of the step
    removed: int  # the length of the list
    gaps: int
    looks_afar: int
    absent: int
    # What a unit of each violation costs in this step.
    excess_price: float
    warp_price: float
    road_price: float
    # How much worse the plan may get, and its totals before the step.
    allowance: float
    cost: int
    excess: int
    warp: int
    broken: int
    #: The weight of the absent customers that the step took up, less that of those it left out.
    gain: int


@by_reference
class Step(NamedTuple):
    """The working memory of a search."""

    tactics: Tactics
    rng: Rng
    tally: Tally
    prices: Prices
    excess_weight: Floats  # (slots) by which each route multiplies the price
    warp_weight: Floats
    removed: Ints  # the customers to be inserted
    keys: Ints  # by which they are sorted
    queue: Ints  # the same customers, in the order of their insertion
    gaps: Ints  # the nodes after which something was cut out
    ruined: Ints  # (slots) the last step that ruined each route
    scanned: Ints  # (slots) the last step that tried all of each route
    positions: Ints  # those to be tried for a customer
    beside_gap: Ints  # (nodes) the last step that cut a long route near each node
    alone: Ints  # (places) no route for a customer alone is cheaper
    absent: Ints  # the customers in no route, as of the last commit
    absent_at: Ints  # (places) where each is in that list, or -1
    weight: Ints  # (places) of each customer's absence
    stops: Ints  # room for two routes, twice


def new_step(routes: Routes, tactics: Tactics, seed: int) -> Step:
    """Return the memory for a search of a plan."""
    return Step(
        Tactics(*map(float, tactics)),
        new_rng(seed),
        new_struct(Tally),
        new_struct(Prices),
        excess_weight=np.ones(routes.slots),
        warp_weight=np.ones(routes.slots),
        removed=ints(MOST_REMOVED),
        keys=ints(MOST_REMOVED),
        queue=ints(MOST_REMOVED),
        gaps=ints(MOST_REMOVED + 2),
        ruined=ints(routes.slots),
        scanned=ints(routes.slots),
        positions=ints(4 * MOST_OPENED),
        beside_gap=ints(len(routes.nodes)),
        alone=ints(routes.places),
        absent=ints(routes.places),
        absent_at=ints(routes.places, -1),
        weight=ints(routes.places, 1),
        stops=ints(2 * routes.places),
    )


@inline
def begin_step(step: Step, totals: Totals, allowance: float, is_strict: bool) -> None:
    """Begin a step that may cost so much. A strict one cannot afford to break any limit."""
    tally = step.tally
    prices = step.prices
    tally.excess_price = _FORBIDDING if is_strict else prices.excess
    tally.warp_price = _FORBIDDING if is_strict else prices.warp
    # A forbidden leg's own cost is price enough.
    tally.road_price = _FORBIDDING if is_strict else 0.0
    tally.number += 1
    tally.removed = 0
    tally.gaps = 0
    tally.gain = 0
    tally.allowance = allowance
    tally.cost = totals.cost
    tally.excess = totals.excess
    tally.warp = totals.warp
    tally.broken = totals.broken


@inline
def leeway(routes: Routes, step: Step) -> float:
    """Return how much more the step may cost and still be accepted."""
    tally = step.tally
    totals = routes.totals
    excess = 0.0
    warp = 0.0
    has_violations = totals.excess | totals.warp | tally.excess | tally.warp
    for i in range(totals.saved_routes if has_violations else 0):
        old = at(routes.route_trail, i)
        state = at(routes.states, old.index)
        excess += at(step.excess_weight, old.index) * (state.excess - old.excess)
        warp += at(step.warp_weight, old.index) * (state.warp - old.warp)
    rise = (
        tally.excess_price * excess
        + tally.warp_price * warp
        + tally.road_price * (totals.broken - tally.broken)
        - ABSENCE * tally.gain
    )
    return tally.allowance - (totals.cost - tally.cost) - rise


@inline
def note_presence(step: Step, customer: int, is_absent: bool) -> None:
    """Keep the list of absent customers up to date."""
    position = step.absent_at[customer]
    if is_absent and position < 0:
        step.absent[step.tally.absent] = customer
        step.absent_at[customer] = step.tally.absent
        step.tally.absent += 1
    elif not is_absent and position >= 0:
        step.tally.absent -= 1
        last = step.absent[step.tally.absent]
        step.absent[position] = last
        step.absent_at[last] = position
        step.absent_at[customer] = -1

"""Ruin and recreate, step after step, under simulated annealing."""

import math
from typing import NamedTuple

from portfolio.core.arm import Halt
from portfolio.kernels.jit import Ints, below, halted, helper, inline, kernel, uniform
from portfolio.problems.routing.fleet.search.network import Network
from portfolio.problems.routing.fleet.search.records import Best, log_routes, note_changes
from portfolio.problems.routing.fleet.search.recreate import recreate
from portfolio.problems.routing.fleet.search.reshaping import change_vehicle, reconnect, shed
from portfolio.problems.routing.fleet.search.routes import (
    ABSENT,
    Routes,
    commit,
    is_sound,
    roll_back,
)
from portfolio.problems.routing.fleet.search.ruin import ruin
from portfolio.problems.routing.fleet.search.step import (
    FORBIDDING,
    Step,
    begin_step,
    note_presence,
)

#: So many steps in a row have one temperature and one set of prices. They keep to one
#: neighbourhood, which therefore stays in the processor's cache.
_ROUND = 32
#: By so much a price can change in a round.
_PRICE_RATE = 0.03
#: A price stays within this factor of the one at the start.
_PRICE_RANGE = 1e4


class Course(NamedTuple):
    """One stretch of annealing."""

    hot: float  # the first temperature, in whole costs
    cold: float  # the last
    work: int  # it ends when the plan's count of work gets here
    seeds: Ints  # the customers around whom to ruin
    halt: Halt
    log: Ints  # for ``log_routes``, or empty
    counts_absences: bool  # whether a customer weighs more for each round of being absent
    ends_when_served: bool  # whether it ends once the plan is sound and nobody is absent


@kernel
def run_course(net: Network, routes: Routes, step: Step, best: Best, course: Course) -> None:
    """Anneal a plan."""
    tally = step.tally
    totals = routes.totals
    began = totals.work
    first_excess_price = tally.excess_price
    first_warp_price = tally.warp_price
    while totals.work < course.work and not halted(course.halt):
        progress = (totals.work - began) / (course.work - began)
        temperature = course.hot * (course.cold / course.hot) ** progress if course.hot else 0.0
        centre = course.seeds[below(step.rng, len(course.seeds))]
        overloaded = 0
        late = 0
        is_loose = step.tactics.x4 > 0 and progress < step.tactics.x5 and not course.ends_when_served
        for _ in range(_ROUND):
            begin_step(tally, totals, -temperature * math.log(uniform(step.rng)))
            _change(net, routes, step, _seed(net, routes, step, centre))
            if recreate(net, routes, step, False):
                note_changes(best, routes)
                if len(course.log):
                    log_routes(course.log, routes)
                _keep(routes, step)
            else:
                roll_back(net, routes)
            totals.work += 250
            if is_loose:
                state = routes.states[below(step.rng, totals.ever_used)]
                overloaded += state.excess > 0
                late += state.warp > 0
            else:
                overloaded += totals.excess > 0
                late += totals.warp > 0
            if course.ends_when_served and is_sound(totals) and not tally.absent:
                return
        if first_excess_price < FORBIDDING:
            sound = 1 - step.tactics.x4 if is_loose else step.tactics.sound
            tally.excess_price = _adapted(tally.excess_price, first_excess_price, overloaded, sound, step.tactics.x6)
            tally.warp_price = _adapted(tally.warp_price, first_warp_price, late, sound, step.tactics.x6)
        if course.counts_absences:
            for _ in range(min(tally.absent, _ROUND)):
                step.weight[step.absent[below(step.rng, tally.absent)]] += 1


@kernel
def make_sound(net: Network, routes: Routes, step: Step) -> None:
    """Take customers out until no route breaks a limit."""
    for route in range(routes.slots):
        while not is_sound(routes.states[route]):
            begin_step(step.tally, routes.totals, 0.0)
            shed(net, routes, step, route)
            _keep(routes, step)


@kernel
def insert_each(
    net: Network, routes: Routes, step: Step, customers: Ints, thorough_work: int, halt: Halt
) -> None:
    """Insert those of the customers who are absent, in this order, if they fit at today's prices.

    Until the plan's count of work gets to ``thorough_work``, all routes are tried if need be.
    """
    for customer in customers:
        if routes.nodes[customer].route == ABSENT and not halted(halt):
            begin_step(step.tally, routes.totals, math.inf)
            step.removed[0] = customer
            step.tally.removed = 1
            recreate(net, routes, step, routes.totals.work < thorough_work)
            _keep(routes, step)


@inline
def _seed(net: Network, routes: Routes, step: Step, centre: int) -> int:
    """Draw the customer around whom to ruin: one near the centre, or one who is absent."""
    if step.tally.absent and below(step.rng, 4) == 0:
        return step.absent[below(step.rng, step.tally.absent)]
    seed = net.near[centre, below(step.rng, net.near.shape[1])]
    # A customer who is nobody's neighbour must get a turn too.
    return centre if routes.nodes[seed].route < ABSENT or below(step.rng, 8) == 0 else seed


@inline
def _change(net: Network, routes: Routes, step: Step, seed: int) -> None:
    draw = uniform(step.rng)
    if draw < step.tactics.reconnect:
        reconnect(net, routes, step, seed)
    elif draw > 1 - step.tactics.vehicle and len(net.kinds) > 1:
        change_vehicle(net, routes, step, seed)
    ruin(net, routes, step, seed)


@helper
def _keep(routes: Routes, step: Step) -> None:
    for i in range(step.tally.removed):
        customer = step.removed[i]
        note_presence(step, customer, routes.nodes[customer].route == ABSENT)
    commit(routes)


@inline
def _adapted(price: float, first_price: float, unsound: int, sound_share: float, rate: float) -> float:
    """Return a violation's price after a round, of which so many steps ended with it."""
    price *= 1 + rate * (unsound / _ROUND - (1 - sound_share))
    return min(max(price, first_price / _PRICE_RANGE), first_price * _PRICE_RANGE)

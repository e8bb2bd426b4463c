"""Ruin and recreate, step after step, under simulated annealing."""

import math
from typing import NamedTuple

from portfolio.core.arm import Halt
from portfolio.kernels.jit import Ints, below, halted, helper, inline, kernel, uniform
from portfolio.problems.routing.fleet.search.network import Network
from portfolio.problems.routing.fleet.search.records import (
    Copy,
    is_better,
    log_routes,
    note_changes,
)
from portfolio.problems.routing.fleet.search.recreate import recreate
from portfolio.problems.routing.fleet.search.reshaping import change_vehicle, reconnect, shed
from portfolio.problems.routing.fleet.search.routes import (
    ABSENT,
    OUTSIDE,
    Routes,
    first_node,
    is_sound,
)
from portfolio.problems.routing.fleet.search.ruin import ruin, take_up_absent
from portfolio.problems.routing.fleet.search.step import (
    Step,
    begin_step,
    leeway,
    note_presence,
)
from portfolio.problems.routing.fleet.search.trail import commit, roll_back

#: So many steps in a row have one temperature and one set of prices. They keep to one
#: neighbourhood, which therefore stays in the processor's cache.
_ROUND = 32
#: By so much a price can change in a round.
_PRICE_RATE = 0.01
#: A price stays within this factor of the usual one.
_PRICE_RANGE = 300.0
#: While customers are absent, this share of the steps tries to serve them.
_SERVING_SHARE = 0.3


class Course(NamedTuple):
    """One stretch of annealing."""

    hot: float  # the first temperature, in whole costs
    cold: float  # the last
    begins: int  # the plan's count of work at its start
    ends: int
    seeds: Ints  # the customers around whom to ruin
    halt: Halt
    log: Ints  # for ``log_routes``, or empty
    usual_excess_price: float
    usual_warp_price: float
    #: So many rounds in a row may end with a limit broken, before the course is broken off.
    patience: int
    counts_absences: bool  # whether a customer weighs more for each round of being absent
    ends_when_served: bool  # whether it ends once the plan is sound and nobody is absent


@kernel
def run_course(
    net: Network, routes: Routes, step: Step, course: Course, last: Copy, best: Copy
) -> bool:
    """Anneal a plan, and keep the last and the best sound one. Return False if it got stuck."""
    tally = step.tally
    totals = routes.totals
    prices = step.prices
    is_strict = step.tactics.sound >= 1 or course.counts_absences
    unsound_rounds = 0
    while totals.work < course.ends and not halted(course.halt):
        progress = (totals.work - course.begins) / (course.ends - course.begins)
        temperature = course.hot * (course.cold / course.hot) ** progress if course.hot else 0.0
        centre = course.seeds[below(step.rng, len(course.seeds))]
        overloaded = 0
        late = 0
        if not is_sound(totals) and uniform(step.rng) < step.tactics.focus:
            centre = _in_unsound_route(routes, step)
        unsound_rounds += 1
        for _ in range(_ROUND):
            serves = tally.absent > 0 and is_sound(totals)
            serves = serves and (is_strict or uniform(step.rng) < _SERVING_SHARE)
            allowance = -temperature * math.log(uniform(step.rng))
            begin_step(step, totals, allowance, is_strict or serves)
            _change(net, routes, step, centre, serves)
            if recreate(net, routes, step, False):
                note_changes(last, routes, is_sound(totals))
                note_changes(best, routes, is_sound(totals) and is_better(routes, best))
                if len(course.log):
                    log_routes(course.log, routes)
                _keep(routes, step)
            else:
                roll_back(net, routes)
            totals.work += 250
            overloaded += totals.excess > 0
            late += totals.warp > 0
            if is_sound(totals):
                unsound_rounds = 0
                if course.ends_when_served and not tally.absent:
                    return True
        prices.excess = _adapted(step, prices.excess, course.usual_excess_price, overloaded)
        prices.warp = _adapted(step, prices.warp, course.usual_warp_price, late)
        if unsound_rounds > course.patience:
            return False
        if course.counts_absences:
            for _ in range(min(tally.absent, _ROUND)):
                step.weight[step.absent[below(step.rng, tally.absent)]] += 1
    return True


@kernel
def mend(
    net: Network,
    routes: Routes,
    step: Step,
    customers: Ints,
    is_strict: bool,
    thorough_work: int,
    halt: Halt,
) -> None:
    """Insert those of the customers who are absent, in this order.

    If it ``is_strict``, customers are first taken out until no route breaks a limit, and only those
    who fit go in. Until the plan's count of work gets to ``thorough_work``, all routes are tried
    for one who finds no position nearby.
    """
    for route in range(routes.totals.ever_used if is_strict else 0):
        while not is_sound(routes.states[route]):
            begin_step(step, routes.totals, math.inf, is_strict)
            shed(net, routes, step, route)
            _keep(routes, step)
    for customer in customers:
        if routes.nodes[customer].route == ABSENT:
            begin_step(step, routes.totals, math.inf, is_strict)
            step.removed[0] = customer
            step.tally.removed = 1
            if not halted(halt):
                recreate(net, routes, step, routes.totals.work < thorough_work)
            _keep(routes, step)


@inline
def _change(net: Network, routes: Routes, step: Step, centre: int, serves: bool) -> None:
    """Ruin the plan near the centre or, in a step that ``serves``, near someone absent."""
    seed = net.near[centre, below(step.rng, net.near.shape[1])]
    # A customer who is nobody's neighbour must get a turn too.
    if routes.nodes[seed].route == OUTSIDE or below(step.rng, 8) == 0:
        seed = centre
    if serves:
        if below(step.rng, 2):
            seed = step.absent[below(step.rng, step.tally.absent)]
        take_up_absent(net, routes, step, seed)
    draw = uniform(step.rng)
    if draw < step.tactics.reconnect:
        has_changed = reconnect(net, routes, step, seed)
        if has_changed and leeway(step.tally, routes.totals) >= 0:
            return
    elif draw > 1 - step.tactics.vehicle and len(net.kinds) > 1:
        change_vehicle(net, routes, step, seed)
    ruin(net, routes, step, seed)


@helper
def _keep(routes: Routes, step: Step) -> None:
    for i in range(step.tally.removed):
        customer = step.removed[i]
        note_presence(step, customer, routes.nodes[customer].route == ABSENT)
    commit(routes)


@helper
def _in_unsound_route(routes: Routes, step: Step) -> int:
    """Return a random customer of a route that breaks a limit. There must be such a route."""
    route = below(step.rng, routes.totals.ever_used)
    while is_sound(routes.states[route]):
        route = route + 1 if route + 1 < routes.totals.ever_used else 0
    node = first_node(routes, route)
    for _ in range(1 + below(step.rng, routes.states[route].size)):
        node = routes.nodes[node].after
    return node


@inline
def _adapted(step: Step, price: float, usual: float, unsound: int) -> float:
    """Return a violation's price after a round, of which so many steps ended with it."""
    price *= 1 + _PRICE_RATE * (unsound / _ROUND - (1 - step.tactics.sound))
    return min(max(price, usual / _PRICE_RANGE), usual * _PRICE_RANGE)

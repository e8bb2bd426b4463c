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
from portfolio.problems.routing.fleet.search.reshaping import (
    change_vehicle,
    divide,
    reconnect,
    shed,
)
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

#: So many steps in a row have one temperature. They keep to one
#: neighbourhood, which therefore stays in the processor's cache.
_ROUND = 32
#: By so much a step can raise a route's weight, at the start of a whole cooling and at its end.
_FIRST_RATE = 0.01
_LAST_RATE = 0.1
#: The range of a weight.
_LEAST_WEIGHT = 0.03
MOST_WEIGHT = 300.0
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
    first_share: float  # of the whole cooling that is over at its start
    last_share: float
    counts_absences: bool  # whether a customer weighs more for each round of being absent
    ends_when_served: bool  # whether it ends once the plan is sound and nobody is absent


@kernel
def run_course(net: Network, routes: Routes, step: Step, course: Course, best: Copy) -> None:
    """Anneal a plan, and keep the best sound one. The plan itself may end up breaking limits."""
    tally = step.tally
    totals = routes.totals
    is_strict = step.tactics.unsound == 0 or course.counts_absences
    while totals.work < course.ends and not halted(course.halt):
        progress = (totals.work - course.begins) / (course.ends - course.begins)
        temperature = course.hot * (course.cold / course.hot) ** progress if course.hot else 0.0
        share = course.first_share + progress * (course.last_share - course.first_share)
        rate = _FIRST_RATE * (_LAST_RATE / _FIRST_RATE) ** share
        tolerated = step.tactics.unsound * max(1 - share / step.tactics.settled, 0) ** 2
        if tally.absent:
            # They are only tried in a sound plan, which must therefore be common.
            tolerated = min(tolerated, 0.5 / max(totals.used, 1))
        centre = course.seeds[below(step.rng, len(course.seeds))]
        if not is_sound(totals) and uniform(step.rng) < step.tactics.focus:
            centre = _in_unsound_route(routes, step)
        for _ in range(_ROUND):
            serves = tally.absent > 0 and is_sound(totals)
            serves = serves and (is_strict or uniform(step.rng) < _SERVING_SHARE)
            allowance = -temperature * math.log(uniform(step.rng))
            begin_step(step, totals, allowance, is_strict or serves)
            _change(net, routes, step, centre, serves)
            if recreate(net, routes, step, False):
                note_changes(best, routes, is_sound(totals) and is_better(routes, best))
                if len(course.log):
                    log_routes(course.log, routes)
                _keep(routes, step)
            else:
                roll_back(net, routes)
            totals.work += 250
            if not is_strict:
                _weigh(routes, step, routes.route_trail[0].index, rate, tolerated)
            if course.ends_when_served and is_sound(totals) and not tally.absent:
                return
        if course.counts_absences:
            for _ in range(min(tally.absent, _ROUND)):
                step.weight[step.absent[below(step.rng, tally.absent)]] += 1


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
        if has_changed and leeway(routes, step) >= 0:
            return
    elif draw < step.tactics.reconnect + step.tactics.divide:
        divide(net, routes, step, seed)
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
def _weigh(routes: Routes, step: Step, route: int, rate: float, tolerated: float) -> None:
    """Adapt a route's weights, so that it breaks each limit for the tolerated share of the time.

    Room is worth most far from the depot, and time where windows are tight. One price for all
    routes would have to suit the worst of them, and would leave the others no freedom.
    """
    state = routes.states[route]
    excess = step.excess_weight[route] * (1 + rate * ((state.excess > 0) - tolerated))
    warp = step.warp_weight[route] * (1 + rate * ((state.warp > 0) - tolerated))
    step.excess_weight[route] = min(max(excess, _LEAST_WEIGHT), MOST_WEIGHT)
    step.warp_weight[route] = min(max(warp, _LEAST_WEIGHT), MOST_WEIGHT)

"""A first plan by the savings of Clarke and Wright (1964), among neighbours only.

It heeds loads, but not the clock.
"""

from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Solution
from portfolio.kernels.jit import Ints, inline, ints, kernel
from portfolio.problems.routing.fleet.search.model import FleetModel
from portfolio.problems.routing.fleet.search.network import Network, leg

#: Savings are raised at random by up to this share.
_NOISE = 0.005


class _Chains(NamedTuple):
    """Customers in rows, which grow at their ends."""

    links: Ints  # (places, 2) the customers before and after, or -1. Chains that may turn mix them.
    other_end: Ints  # (places) valid at the ends
    load: Ints  # (places, loads) valid at the ends
    home: Ints  # (places) the largest kind of vehicle at each customer's nearest depot
    may_turn: bool


def savings(model: FleetModel, seed: int) -> Solution:
    """Return routes for as many customers as there are vehicles for. Some may be overloaded."""
    net = model.net
    if not model.size or not model.counts.any():
        return ints(0)
    home = _homes(model)
    origins = model.customers.repeat(net.near.shape[1])
    ends = net.near[model.customers].ravel()
    is_pair = (home[ends] >= 0) & (origins != ends)
    origins = origins[is_pair]
    ends = ends[is_pair]
    direct = model.legs(origins, ends)
    saved = (
        model.legs(origins, net.kinds["end"][home[origins]])
        + model.legs(net.kinds["start"][home[ends]], ends)
        + net.kinds["fixed_cost"][home[ends]]
        - direct
    )
    pairs = np.flatnonzero((saved >= 0) & (direct < net.no_road))
    noise = 1 + _NOISE * np.random.default_rng(seed).random(len(pairs))
    pairs = pairs[np.argsort(-saved[pairs] * noise)]

    chains = _Chains(
        ints((net.places, 2), -1),
        np.arange(net.places),
        net.demand.reshape(net.loads, net.places).T.copy(),
        home,
        may_turn=not net.is_directed and bool((net.kinds["start"] == net.kinds["end"]).all()),
    )
    _join(net, chains, origins[pairs], ends[pairs])
    if chains.may_turn:
        is_first = model.customers <= chains.other_end[model.customers]
        is_first &= (chains.links[model.customers] < 0).any(axis=1)
    else:
        is_first = chains.links[model.customers, 0] < 0
    firsts = model.customers[is_first]
    heaviest_first = firsts[np.argsort(-chains.load[firsts].sum(axis=1), kind="stable")]
    solution = ints(2 * model.size)
    return solution[: _write_routes(net, chains, heaviest_first, model.counts.copy(), solution)]


def _homes(model: FleetModel) -> Ints:
    """Return ``_Chains.home``, with -1 for a place that is none of the model's customers."""
    net = model.net
    usable = np.flatnonzero(model.counts)
    largest_first = usable[np.argsort(-net.capacity[usable].sum(axis=1), kind="stable")]
    depots, first_at_depot = np.unique(net.kinds["start"][largest_first], return_index=True)
    home = ints(net.places, -1)
    nearest = np.full(model.size, np.inf)
    for depot, kind in zip(depots, largest_first[first_at_depot], strict=True):
        legs = model.legs(ints(model.size, depot), model.customers)
        home[model.customers[legs < nearest]] = kind
        nearest = np.minimum(nearest, legs)
    return home


@kernel
def _join(net: Network, chains: _Chains, origins: Ints, ends: Ints) -> None:
    """Join the chains at each pair of customers in turn, if they fit one vehicle."""
    links = chains.links
    for i in range(len(origins)):
        origin = origins[i]
        end = ends[i]
        out_side = 0 if chains.may_turn and links[origin, 1] >= 0 else 1
        in_side = 1 if chains.may_turn and links[end, 0] >= 0 else 0
        first = chains.other_end[origin]
        last = chains.other_end[end]
        if links[origin, out_side] >= 0 or links[end, in_side] >= 0 or first == end:
            continue
        fits = True
        for load in range(net.loads):
            total = chains.load[origin, load] + chains.load[end, load]
            fits &= total <= net.capacity[chains.home[origin], load]
        if not fits:
            continue
        for load in range(net.loads):
            total = chains.load[origin, load] + chains.load[end, load]
            chains.load[first, load] = total
            chains.load[last, load] = total
        links[origin, out_side] = end
        links[end, in_side] = origin
        chains.other_end[first] = last
        chains.other_end[last] = first


@kernel
def _write_routes(
    net: Network, chains: _Chains, firsts: Ints, spare: Ints, solution: Solution
) -> int:
    """Give the chains vehicles while there are any, and write them out. Return the length."""
    length = 0
    for first in firsts:
        kind = _best_kind(net, chains, first, spare)
        if kind < 0:
            break
        spare[kind] -= 1
        solution[length] = -1 - kind
        length += 1
        previous = -1
        customer = first
        while customer >= 0:
            solution[length] = customer
            length += 1
            side = 1 if chains.links[customer, 0] == previous else 0
            previous = customer
            customer = chains.links[customer, side]
    return length


@inline
def _best_kind(net: Network, chains: _Chains, first: int, spare: Ints) -> int:
    """Return the spare kind that a chain overloads least, and of those the cheapest, or -1."""
    best = -1
    lowest = (0, 0)
    for kind in range(len(spare)):
        vehicle = net.kinds[kind]
        excess = 0
        for load in range(net.loads):
            excess += max(chains.load[first, load] - net.capacity[kind, load], 0)
        legs = leg(net, vehicle.start, first) + leg(net, chains.other_end[first], vehicle.end)
        rank = (excess, vehicle.fixed_cost + legs)
        if spare[kind] > 0 and (best < 0 or rank < lowest):
            best = kind
            lowest = rank
    return best

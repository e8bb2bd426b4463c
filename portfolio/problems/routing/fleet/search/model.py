"""Builds the model that every search for a fleet's routes works on."""

import math
from dataclasses import dataclass, replace

import numpy as np

from portfolio.kernels.jit import Floats, Ints, ints
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.data import NO_DEPOT, Fleet
from portfolio.problems.routing.fleet.search.clock import Clock, can_set_out, whole_clock
from portfolio.problems.routing.fleet.search.costs import Costs, whole_costs
from portfolio.problems.routing.fleet.search.neighbours import direct_neighbours, find_neighbours
from portfolio.problems.routing.fleet.search.network import Kind, Network, Window
from portfolio.problems.routing.fleet.search.units import Unit, find_unit
from portfolio.problems.routing.fleet.unservable import unservable
from portfolio.problems.routing.tour.space import edge_lengths
from portfolio.problems.search.structs import new_structs

#: The scale of an instance is read from so many customers, and so many neighbours of each.
_SAMPLED_CUSTOMERS = 1000
_SAMPLED_NEIGHBOURS = 5
#: A leg that is so many times the usual one is left out of the scale.
_OUTLIER_RATIO = 30


@dataclass(frozen=True, eq=False)
class FleetModel:
    """An instance in whole numbers, or a part of one. Stops and kinds keep the user's indices."""

    data: RoutingData  #: the whole instance, as read
    net: Network
    customers: Ints  #: those to be served, without any whom no plan can serve
    counts: Ints  #: how many vehicles of each kind can be used
    cost_unit: Unit  #: a whole cost over its ``scale`` is the user's
    has_exact_limits: bool  #: whether loads and times are exact, so that no plan is lost
    #: The mean cost from a customer to its nearest few, or by how much near legs differ if that is
    #: less. Temperatures go by it.
    short_leg: float
    cost_per_time: float  #: on such legs

    @property
    def size(self) -> int:
        """The number of customers."""
        return len(self.customers)

    def part(self, customers: Ints, counts: Ints) -> "FleetModel":
        """Return the problem of serving only these customers, with so many vehicles of each kind.

        It shares the network, so it takes no time to make, and its solutions need no translating.
        """
        return replace(self, customers=np.array(customers, np.int64), counts=counts)

    def legs(self, origins: Ints, ends: Ints) -> Ints:
        """Return the whole cost of the leg from each place to its end."""
        return edge_lengths(self.net.space, origins, ends)


def build_model(data: RoutingData) -> FleetModel:
    """Return the model of an instance with a fleet."""
    fleet = data.fleet
    assert fleet is not None
    vehicles = fleet.vehicles
    customers = np.setdiff1d(fleet.customers, np.array(list(unservable(data)), np.int64))
    is_open = vehicles.end == NO_DEPOT
    places = data.size + int(is_open.any())
    costs = whole_costs(data, vehicles.fixed_cost, places)
    clock = whole_clock(fleet.timing, vehicles, costs)
    demand, capacity, has_exact_loads = _whole_loads(fleet, places)
    table = costs.space.table
    is_directed = _is_one_way(table, places) or _is_one_way(clock.times, places)
    net = Network(
        places=places,
        space=costs.space,
        costs=table,
        no_road=costs.no_road,
        is_directed=is_directed,
        is_plain=bool(costs.legs is not None and table.max() < costs.no_road),
        origin_stride=places if is_directed else 1,
        end_stride=1 if is_directed else places,
        is_metric=True,
        is_timed=clock.is_timed,
        times=clock.times,
        time_per_cost=clock.time_per_cost,
        time_margin=clock.time_margin,
        windows=new_structs(
            Window, places, opens=clock.opens, closes=clock.closes, service=clock.service
        ),
        loads=len(demand),
        demand=demand.ravel(),
        kinds=new_structs(
            Kind,
            len(vehicles),
            start=vehicles.start,
            end=np.where(is_open, data.size, vehicles.end),
            fixed_cost=costs.fixed,
            leaves=clock.leaves,
            due=clock.due,
        ),
        capacity=capacity,
        near=ints((places, 0)),
    )
    cost_per_time = _cost_per_time(costs, clock)
    net = net._replace(near=find_neighbours(data, net, customers, cost_per_time))
    nearest = direct_neighbours(net, cost_per_time)
    short_leg = _short_leg(net, nearest, customers)
    counts = np.minimum(vehicles.count, len(customers)) * can_set_out(fleet.timing, vehicles)
    return FleetModel(
        data,
        net._replace(is_metric=_is_metric(costs, short_leg, data.size)),
        customers,
        counts,
        costs.unit,
        has_exact_loads and clock.unit.is_exact,
        min(short_leg, _spread_of_legs(net, nearest, customers)),
        cost_per_time,
    )


def _whole_loads(fleet: Fleet, places: int) -> tuple[Ints, Ints, bool]:
    """Return the demands by load, the capacities by kind, and whether they are exact."""
    loads = len(fleet.loads)
    demand = ints((max(loads, 1), places))
    capacity = ints((len(fleet.vehicles), max(loads, 1)))
    is_exact = True
    for load in range(loads):
        amounts = fleet.demand[:, load]
        limits = fleet.vehicles.capacity[:, load]
        # No capacity beyond all demand may coarsen the unit, nor a demand beyond all capacity.
        is_limit = limits < amounts.sum()
        if is_limit.all():
            amounts = np.minimum(amounts, 2 * limits.max(initial=0.0) or 1.0)
        unit = find_unit([amounts, limits[is_limit]], 4 * loads * places)
        demand[load, : len(amounts)] = unit.amounts(amounts)
        capacity[:, load] = demand[load].sum()
        capacity[is_limit, load] = unit.limits(limits[is_limit])
        is_exact &= unit.is_exact
    # With like totals, an excess of one load weighs as much as the same share of another.
    totals = np.maximum(demand.sum(axis=1), 1)
    factors = np.where(demand.any(axis=1), totals.max() // totals, 1)
    return demand * factors[:, None], capacity * factors, is_exact


def _is_one_way(table: Ints, places: int) -> bool:
    if not len(table):
        return False
    square = table.reshape(places, places)
    return not np.array_equal(square, square.T)


def _cost_per_time(costs: Costs, clock: Clock) -> float:
    """Return what a unit of driving usually costs."""
    if not len(clock.times):
        return 1 / clock.time_per_cost if clock.time_per_cost else 1.0
    legs = np.random.default_rng(0).integers(len(clock.times), size=_SAMPLED_CUSTOMERS)
    legs = legs[(clock.times[legs] > 0) & (costs.space.table[legs] > 0)]
    return _middle(costs.space.table[legs] / clock.times[legs]) if len(legs) else 1.0


def _short_leg(net: Network, near: Ints, customers: Ints) -> float:
    sample = customers[:: 1 + len(customers) // _SAMPLED_CUSTOMERS]
    # Where many customers share a place, only farther neighbours or the depot give a scale.
    depots = np.tile(net.kinds["start"][:1], (len(sample), 1))
    for ends in near[sample, :_SAMPLED_NEIGHBOURS], near[sample], depots:
        origins = sample.repeat(ends.shape[1])
        ends = ends.ravel()
        legs = np.minimum(
            edge_lengths(net.space, origins, ends), edge_lengths(net.space, ends, origins)
        )
        legs = legs[(legs > 0) & (legs < net.no_road)]
        if len(legs):
            usual = np.sort(legs)[len(legs) // 4]
            return float(legs[legs <= _OUTLIER_RATIO * usual].mean())
    return 1.0


def _spread_of_legs(net: Network, near: Ints, customers: Ints) -> float:
    """Return by how much a leg to a neighbour exceeds the shortest one, or infinity if none does.

    A part that all legs from a stop share, such as its service time, makes no plan better.
    """
    sample = customers[:: 1 + len(customers) // _SAMPLED_CUSTOMERS]
    ends = near[sample]
    legs = edge_lengths(net.space, sample.repeat(ends.shape[1]), ends.ravel()).reshape(ends.shape)
    is_road = (legs < net.no_road) & (ends != sample[:, None])
    shortest = legs.min(axis=1, keepdims=True, where=is_road, initial=net.no_road)
    excess = (legs - shortest)[is_road]
    return float(excess.mean()) if excess.any() else math.inf


def _is_metric(costs: Costs, short_leg: float, stops: int) -> bool:
    """Tell from a sample whether no detour saves much."""
    if costs.legs is None:
        return True
    table = costs.space.table.reshape(costs.legs.shape)[:stops, :stops]
    for origin in range(0, stops, 1 + stops // 16):
        vias = np.argsort(table[origin], kind="stable")[:32]
        detours = (table[origin, vias, None] + table[vias]).min(axis=0)
        if (table[origin] - detours).max() > short_leg:
            return False
    return True


def _middle(values: Floats) -> float:
    return float(np.sort(values)[len(values) // 2])

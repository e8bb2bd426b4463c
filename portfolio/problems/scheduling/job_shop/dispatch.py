"""Simulates the shop: whenever a machine is free, it takes the first operation of its queue.

Queues and coming events are heaps, so a pass over n operations takes O(n log n). A pass can also
run backward in time, from the jobs' last steps, which gives a schedule of the mirrored shop.
"""

import math
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Floats, Ints, at, helper, inline, ints, kernel
from portfolio.problems.scheduling.job_shop.graph import FORWARD
from portfolio.problems.scheduling.job_shop.model import JobShopModel, Sequencing
from portfolio.problems.scheduling.job_shop.stations import Stations
from portfolio.problems.search import heaps
from portfolio.problems.search.structs import Structs, new_struct, new_structs

#: Looking ahead weighs only so many operations, from the top levels of a queue's heap.
_LOOKED_AT = 31
#: The work of a pass: a fixed part, per operation, and per operation that looking ahead weighs.
_PASS_WORK = 100_000
_OPERATION_WORK = 110
_LOOK_WORK = 8


class Rule(NamedTuple):
    """How a pass decides. An operation's key is its rank in a queue, and the lowest goes first."""

    keys: Floats  # per operation or gap
    direction: int = FORWARD
    arrival: float = 0.0  # the weight in the rank of the time at which it joined the queue
    #: Whether an operation joins the queue where it should end first, or keeps its given station.
    reroutes: bool = False
    #: Looking ahead takes up to this off the rank of an operation whose next station may starve.
    feeding: float = 0.0
    reach: float = 1.0  # the time to starving at which it takes off half as much
    slack: float = 0.0  # the share of the time that a station can spare which adds to that


class Dispatched(NamedTuple):
    """What a pass made. Arrays are per operation or gap, and times run in the pass's direction."""

    order: Ints  # the operations, as they start
    choice: Ints
    seat: Ints
    end: Ints
    makespan: int
    direction: int
    work: int

    def sequencing(self, model: JobShopModel) -> Sequencing:
        option = ints(len(self.choice))
        option[self.order] = model.stations.option(self.choice[self.order], self.seat[self.order])
        return Sequencing(self.order[:: self.direction].copy(), option)


class _Station:
    base: int  # where its queue begins
    waiting: int
    idle: int  # how many of its seats
    share: float  # of its work that falls on one seat
    busy_until: float  # when it runs out of the work that has come
    to_come: float  # the time that it needs for the rest of its work


class _Counts:
    running: int
    started: int
    touched: int
    looks: int


class _Floor(NamedTuple):
    """The state of a pass."""

    station: Structs
    queues: Structs  # a heap for each station
    running: Structs  # a heap of the operations under way, by their ends
    idle_seats: Ints  # a stack for each station
    touched: Ints  # the stations to which something has happened at this moment
    counts: _Counts
    horizon: float  # the highest load
    order: Ints
    choice: Ints
    seat: Ints
    end: Ints


def dispatch(model: JobShopModel, rule: Rule, choice: Ints | None = None) -> Dispatched:
    """Make one pass. ``choice`` gives the operations' stations; by default, loads are even."""
    stations = model.stations
    choice = model.balanced if choice is None else choice
    seats = stations.seats
    chosen = choice[model.numbers]
    loads = np.bincount(stations.station[chosen], stations.duration[chosen], len(seats)) / seats
    room = np.bincount(stations.station, minlength=len(seats))
    floor = _Floor(
        station=new_structs(
            _Station,
            len(seats),
            base=room.cumsum() - room,
            idle=seats,
            share=1 / seats,
            to_come=loads,
        ),
        queues=new_structs(heaps.Entry, len(stations.station)),
        running=new_structs(heaps.Entry, model.shop.machines),
        idle_seats=np.arange(model.shop.machines),
        touched=ints(2 * model.shop.machines + model.data.num_jobs),
        counts=new_struct(_Counts),
        horizon=float(loads.max()),
        order=ints(len(model.numbers)),
        choice=choice.copy(),
        seat=ints(len(choice)),
        end=ints(len(choice)),
    )
    _simulate(stations, rule, floor, model.first_steps(rule.direction))
    work = _PASS_WORK + _OPERATION_WORK * len(floor.order) + _LOOK_WORK * int(floor.counts.looks)
    makespan = int(floor.end.max())
    return Dispatched(
        floor.order, floor.choice, floor.seat, floor.end, makespan, rule.direction, work
    )


@kernel
def _simulate(stations: Stations, rule: Rule, floor: _Floor, first_steps: Ints) -> None:
    """Run the shop from event to event, and fill in the last four arrays of ``floor``."""
    counts = floor.counts
    now = 0
    for operation in first_steps:
        _arrive(stations, rule, floor, operation, now)
    while True:
        for i in range(counts.touched):
            station = at(floor.touched, i)
            while at(floor.station, station).idle and at(floor.station, station).waiting:
                _start_next(stations, rule, floor, station, now)
        counts.touched = 0
        if not counts.running:
            return
        now = at(floor.end, floor.running[0].item)
        # All that ends at one moment arrives before any machine chooses.
        while counts.running and at(floor.end, floor.running[0].item) == now:
            operation = floor.running[0].item
            counts.running -= 1
            heaps.remove(floor.running, 0, counts.running, 0)
            _free_seat(stations, floor, operation)
            if _is_operation(stations, operation + rule.direction):
                _arrive(stations, rule, floor, operation + rule.direction, now)


@helper
def _arrive(stations: Stations, rule: Rule, floor: _Floor, operation: int, now: int) -> None:
    """Put an operation in a queue."""
    if rule.reroutes:
        earliest = math.inf
        for other in range(stations.first_choice[operation], stations.first_choice[operation + 1]):
            busy_until = floor.station[stations.station[other]].busy_until
            end = max(busy_until, now) + stations.duration[other]
            if end < earliest:
                earliest = end
                floor.choice[operation] = other
    choice = at(floor.choice, operation)
    state = at(floor.station, at(stations.station, choice))
    load = at(stations.duration, choice) * state.share
    state.busy_until = max(state.busy_until, now) + load
    state.to_come -= load
    state.waiting += 1
    rank = at(rule.keys, operation) + rule.arrival * now
    heaps.put(floor.queues, state.base, state.waiting, state.waiting - 1, rank, operation)
    _touch(floor, at(stations.station, choice))


@inline
def _start_next(stations: Stations, rule: Rule, floor: _Floor, station: int, now: int) -> None:
    """Start the most urgent operation of a station's queue on one of its idle seats."""
    counts = floor.counts
    state = at(floor.station, station)
    index = 0
    if rule.feeding and state.waiting > 1:
        index = _look_ahead(stations, rule, floor, station, now)
    operation = at(floor.queues, state.base + index).item
    state.waiting -= 1
    heaps.remove(floor.queues, state.base, state.waiting, index)
    state.idle -= 1
    end = now + at(stations.duration, at(floor.choice, operation))
    floor.seat[operation] = at(floor.idle_seats, at(stations.first_seat, station) + state.idle)
    floor.end[operation] = end
    floor.order[counts.started] = operation
    counts.started += 1
    counts.running += 1
    heaps.put(floor.running, 0, counts.running, counts.running - 1, float(end), operation)


@inline
def _look_ahead(stations: Stations, rule: Rule, floor: _Floor, station: int, now: int) -> int:
    """Return the place in a queue of its first operation, when feeding other stations counts."""
    state = at(floor.station, station)
    count = min(state.waiting, _LOOKED_AT)
    floor.counts.looks += count
    best = 0
    lowest = math.inf
    for index in range(count):
        entry = at(floor.queues, state.base + index)
        rank = entry.key
        following = entry.item + rule.direction
        if _is_operation(stations, following):
            fed = at(floor.station, at(stations.station, at(floor.choice, following)))
            runs_out = max(fed.busy_until, now)
            spare = max(floor.horizon - runs_out - fed.to_come, 0.0)
            buffer = runs_out - now + rule.slack * spare
            rank -= rule.feeding * rule.reach / (rule.reach + buffer)
        if rank < lowest:
            lowest = rank
            best = index
    return best


@inline
def _free_seat(stations: Stations, floor: _Floor, operation: int) -> None:
    station = at(stations.station, at(floor.choice, operation))
    state = at(floor.station, station)
    floor.idle_seats[at(stations.first_seat, station) + state.idle] = at(floor.seat, operation)
    state.idle += 1
    _touch(floor, station)


@inline
def _touch(floor: _Floor, station: int) -> None:
    floor.touched[floor.counts.touched] = station
    floor.counts.touched += 1


@inline
def _is_operation(stations: Stations, number: int) -> bool:
    """Tell an operation from a gap, which has no choices."""
    return at(stations.first_choice, number) < at(stations.first_choice, number + 1)

"""What is in use of each resource, tick by tick: for projects of short activities and small crews.

A block is 64 ticks, and has a row of bytes for each resource. So an activity is tried at dozens of
starts at once, which is faster than walking along a list of steps.
"""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.byte_rows import (
    LARGEST,
    WIDTH,
    Bytes,
    add_to_cells,
    cells_above,
    cells_from,
    new_rows,
)
from portfolio.kernels.jit import Ints, at, inline, ints, lowest_bit
from portfolio.problems.scheduling.project.activities import Activities

#: An activity may take up to 2 to this power ticks.
_DOUBLINGS = 5
_LONGEST = 2**_DOUBLINGS
#: With more, a list of steps is faster, since it tests many resources in one word.
_MOST_RESOURCES = 16
#: Long lags could make for more ticks than are worth keeping.
_MOST_TICKS_PER_ACTIVITY = 64
#: The last of 64 ticks, as a set.
_LAST_TICK = -(2**63)


class TickDemands(NamedTuple):
    """What activities need of the resources that can run short. It is never written."""

    horizon: int  # no schedule ends later; 0 if the project does not suit a tick profile
    resources: int
    need: Ints  # (activities * resources)
    room: Ints  # the same: the most that others may use while the activity runs


def no_tick_demands() -> TickDemands:
    """Return the demands of a project that does not suit a tick profile."""
    return TickDemands(0, 0, ints(0), ints(0))


def tick_demands(activities: Activities) -> TickDemands:
    """Lay the demands out for a tick profile, if they suit one. There may be no maximum lags."""
    is_scarce = activities.held.sum(axis=0) > activities.capacity
    need = activities.held[:, is_scarce]
    capacity = activities.capacity[is_scarce]
    if activities.duration.max(initial=0) > _LONGEST or capacity.max(initial=0) > LARGEST:
        return no_tick_demands()
    first, _, lag = activities.arcs.T
    waits = np.maximum(lag - activities.duration[first], 0)
    horizon = 1 + activities.duration.sum() + waits.sum(dtype=float)
    if len(capacity) > _MOST_RESOURCES or horizon > _MOST_TICKS_PER_ACTIVITY * activities.size:
        return no_tick_demands()
    return TickDemands(int(horizon), len(capacity), need.ravel(), (capacity - need).ravel())


def new_profile(demands: TickDemands) -> Bytes:
    """Return a profile in which nothing is in use."""
    return new_rows(_rows_touched(demands, demands.horizon))


@inline
def clear_ticks(demands: TickDemands, used: Bytes, last_end: int) -> None:
    """Free all resources, of which none is in use after ``last_end``."""
    for cell in range(WIDTH * _rows_touched(demands, last_end)):
        used[np.uint64(cell)] = 0


@inline
def first_fit(demands: TickDemands, used: Bytes, activity: int, duration: int, start: int) -> int:
    """Return the first start from ``start`` on at which the resources suffice."""
    resources = demands.resources
    while True:
        row = (start >> 6) * resources
        short_here = 0
        short_next = 0
        for resource in range(resources):
            room = at(demands.room, activity * resources + resource)
            short_here |= cells_above(used, row + resource, room)
            short_next |= cells_above(used, row + resources + resource, room)
        # The last tick stands for all that follow, which are not known yet.
        blocked = cells_from(short_here, short_next, start & 63) | _LAST_TICK
        # A tick that is short blocks the starts before it too, as far as the activity is long.
        covered = 1
        for _ in range(_DOUBLINGS):
            reach = min(covered, max(duration, 1) - covered)
            blocked |= blocked >> reach
            covered += reach
        if ~blocked:
            return start + lowest_bit(~blocked)
        start += WIDTH - duration


@inline
def occupy(demands: TickDemands, used: Bytes, activity: int, duration: int, start: int) -> None:
    """Take what an activity needs, from a start that ``first_fit`` returned."""
    resources = demands.resources
    row = (start >> 6) * resources
    first = start & 63
    for resource in range(resources):
        need = at(demands.need, activity * resources + resource)
        add_to_cells(used, row + resource, first, duration, need)
        add_to_cells(used, row + resources + resource, first - WIDTH, duration, need)


@inline
def _rows_touched(demands: TickDemands, last_start: int) -> int:
    """Return how many rows are looked at for starts up to a tick: its block's, and the next."""
    return (last_start // WIDTH + 2) * demands.resources

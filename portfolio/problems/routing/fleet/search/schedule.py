"""How the second stage of a fleet's solve spends its work."""

import math
from typing import NamedTuple

MOST_MEMBERS = 32
#: There is one member at this much work, times the customers to this power. As the work grows,
#: members become more, and each also gets more of it.
_WORK_FOR_ONE = 95
_SIZE_POWER = 2.5
_GROWTH = 0.7
#: With more customers, a single plan is cooled all the way.
_MOST_BRED = 1500
#: The share of the stage in which several members cool.
_COOLING = 0.45
#: A region has about so many customers at most, and is not made smaller than that for threads.
_LARGEST_REGION = 600
_SMALLEST_REGION = 150
#: A task has this much work, unless there would be fewer steps, but never less than the least.
_TASK_WORK = 50_000_000
_FEWEST_STEPS = 30
_LEAST_TASK_WORK = 2_000_000
#: Counted work is divided for so many threads, however many there are.
_COUNTED_LANES = 2


class Schedule(NamedTuple):
    """The course of the stage."""

    members: int  #: how many plans it begins with
    regions: int  #: into which each is split while it cools
    cooling: float  #: the share of the stage that they are cooled for; breeding follows
    steps: int  #: into which the stage is divided
    work: int  #: of each step
    lanes: int  #: the tasks of a step are a multiple of this, to keep as many threads busy
    is_timed: bool  #: whether the clock alone sets the pace, with as many steps as fit


def schedule_for(customers: int, work: float, threads: int | None = None) -> Schedule:
    """Return the schedule for so much work. With ``threads``, that only estimates the time left."""
    customers = max(customers, 1)
    lanes = threads or _COUNTED_LANES
    members = _members(customers, work, lanes)
    regions = math.ceil(customers / _LARGEST_REGION)
    while members * regions % lanes:
        regions += 1
    tasks = members * regions
    task_work = max(min(_TASK_WORK, work / _FEWEST_STEPS / tasks), _LEAST_TASK_WORK)
    steps = max(round(work / task_work / tasks), 2)
    cooling = _COOLING if members > 1 else 1.0
    return Schedule(members, regions, cooling, steps, int(work / steps), lanes, threads is not None)


def _members(customers: int, work: float, lanes: int) -> int:
    """Return a number of members that divides the lanes, or is a multiple of them."""
    wanted = 1
    if customers <= _MOST_BRED:
        work_for_one = _WORK_FOR_ONE * customers**_SIZE_POWER
        wanted = min(round((work / work_for_one) ** _GROWTH), MOST_MEMBERS)
    members = max(wanted, math.ceil(lanes / math.ceil(customers / _SMALLEST_REGION)))
    while members % lanes and lanes % members:
        members += 1
    return members

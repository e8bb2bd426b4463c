"""What a fleet adds to stops and legs: vehicles, loads and a clock.

Numbers are in the user's units. Records store the fields by name, so a new field needs a default.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from portfolio.io.names import Name

#: In place of the last depot of a vehicle that does not return.
NO_DEPOT = -1
#: The name of the load that stands for a limit on a route's stops. Each customer has 1 of it.
STOPS = "stops"

Numbers = NDArray[np.float64]
Indices = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Vehicles:
    """The kinds of vehicle, with an entry for each kind in every field.

    A vehicle drives at most one route. It leaves its depot no earlier than its shift starts, and
    is back by the end of the shift. One that does not return has served its last stop by then.
    """

    names: Sequence[Name]
    count: Indices  #: how many there are. An unlimited fleet has one for each customer.
    start: Indices  #: the depot that it leaves
    end: Indices  #: the depot where it ends, or ``NO_DEPOT``
    capacity: Numbers  #: (kinds, loads); infinite where there is no limit
    shift_start: Numbers
    shift_end: Numbers  #: infinite where there is no limit
    fixed_cost: Numbers  #: paid for each vehicle that serves a stop
    #: The user's other columns, by title, with a cell for each kind.
    extras: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.names)


@dataclass(frozen=True, eq=False)
class Timing:
    """How long things take, and when stops are open. Times count from 0.

    Service begins inside a stop's window, and a vehicle that comes early waits. A depot's window
    limits when vehicles leave it and when they are back, and its service time is 0.
    """

    opens: Numbers  #: per stop
    closes: Numbers  #: per stop; infinite where there is no limit
    service: Numbers  #: per stop
    #: (stops, stops): the time of each leg. It is finite wherever the leg's cost is.
    travel: Numbers | None = None
    time_per_cost: float = 1.0  #: without ``travel``, a leg takes so many times its cost
    unit: str | None = None  #: ``second``, ``minute`` or ``hour``, if it is known
    on_clock: bool = False  #: whether time 0 is midnight, and times are shown as clock times
    midnight: datetime | None = None  #: the date of time 0, if the user gave dates


@dataclass(frozen=True, eq=False)
class Fleet:
    """Vehicles, and what they carry. Every stop that is no depot is a customer."""

    vehicles: Vehicles
    depots: Indices  #: rising; a depot may have no vehicle
    loads: Sequence[str]  #: the name of each kind of load, such as ``Weight (kg)``
    demand: Numbers  #: (stops, loads); never negative, and 0 at a depot
    timing: Timing | None = None
    cost_unit: str | None = None  #: such as ``km`` or ``min``, if it is known

    @cached_property
    def customers(self) -> Indices:
        """The stops to be served, in the user's order."""
        return np.setdiff1d(np.arange(len(self.demand)), self.depots)

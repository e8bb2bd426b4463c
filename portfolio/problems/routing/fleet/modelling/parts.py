"""The pieces of a ``RoutingModel``. Times are numbers in the model's unit."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from portfolio.io.names import Name
from portfolio.problems.modelling.parts import NamedPart
from portfolio.problems.routing.fleet.data import Numbers


class Position(NamedTuple):
    """Where a stop is."""

    metric: str  #: ``PLANE`` for x and y, or ``SPHERE`` for latitude and longitude
    point: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Stop(NamedPart):
    """A customer or a depot."""

    is_depot: bool
    position: Position | None
    opens: float
    closes: float
    service: float = 0.0
    demand: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Vehicle(NamedPart):
    """One vehicle, or several that are alike."""

    count: int
    start: Stop
    end: Stop | None  #: None if it does not return
    capacity: Mapping[str, float] | None  #: None if there is no limit
    shift_start: float
    shift_end: float
    fixed_cost: float


@dataclass
class Legs:
    """The distances or the travel times, as far as they are given."""

    matrix: Numbers | None = None
    names: list[Name] | None = None  #: of the matrix's rows; None for the stops in their order
    is_frame: bool = False  #: whether its rows have labels, if only 0, 1, 2...
    listed: dict[tuple[Stop, Stop], float] = field(default_factory=dict)
    #: The ways back of listed legs. A leg that is listed itself replaces one of these.
    implied: dict[tuple[Stop, Stop], float] = field(default_factory=dict)

    @property
    def is_given(self) -> bool:
        return self.matrix is not None or bool(self.listed)


@dataclass
class Parts:
    """All that has been added, by the text of its name."""

    stops: dict[str, Stop] = field(default_factory=dict)
    depots: dict[str, Stop] = field(default_factory=dict)  #: they are among the stops too
    vehicles: dict[str, Vehicle] = field(default_factory=dict)
    distances: Legs = field(default_factory=Legs)
    travel_times: Legs = field(default_factory=Legs)
    has_clock_times: bool = False

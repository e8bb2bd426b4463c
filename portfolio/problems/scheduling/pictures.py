"""What a solution looks like, as plain data. Problems make these, and reports draw them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]


class Profile(NamedTuple):
    name: str
    times: Values
    used: Values  #: from each time on
    capacity: float


@dataclass(frozen=True)
class Gantt:
    lanes: Sequence[object]
    lane_title: str
    lane: NDArray[np.int64]  #: per bar
    start: Values
    end: Values
    colour: NDArray[np.int64]  #: bars with the same number belong together
    labels: Sequence[object] = ()  #: per number of a colour, to write on its bars
    legend: Sequence[str] = ()  #: per number of a colour
    due: Values | None = None  #: per bar
    profiles: Sequence[Profile] = ()

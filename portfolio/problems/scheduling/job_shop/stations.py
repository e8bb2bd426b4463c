"""A shop by its stations. A station is a group of like machines with one queue, or one machine."""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Ints, ints
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.like_machines import like_machines, modes_by_machine


class Stations(NamedTuple):
    """Never written. A choice is one station for an operation. A seat is a machine of a station."""

    first_choice: Ints  # per operation or gap, and the total
    station: Ints  # per choice
    duration: Ints  # per choice
    first_seat: Ints  # per station, and the total
    options: Ints  # the shop's options, machine by machine
    first_option: Ints  # per seat: where its machine's begin in ``options``
    offset: Ints  # per choice: of its option among those of any of the station's machines
    choice: Ints  # per option

    @property
    def seats(self) -> Ints:
        """How many machines each station has."""
        return np.diff(self.first_seat)

    def option(self, choice: Ints, seat: Ints) -> Ints:
        """Return the shop's option for each of some choices, on a seat of its station."""
        return self.options[self.first_option[seat] + self.offset[choice]]


def find_stations(data: SchedulingData, numbers: Ints) -> Stations:
    """Group the machines of a shop whose tasks have those ``numbers`` as operations."""
    station_of = like_machines(data)
    machines = np.argsort(station_of, kind="stable")
    first_seat = np.append(0, np.bincount(station_of).cumsum())
    options, first_option = modes_by_machine(data)
    offset = ints(data.num_modes)
    offset[options] = np.arange(data.num_modes) - first_option[data.machine[options]]
    # The options of a station's first machine stand for the station.
    leader = machines[first_seat[station_of]][data.machine]
    choices = np.flatnonzero(leader == data.machine)
    counts = np.bincount(numbers[data.task_of[choices]], minlength=numbers[-1] + 2)
    return Stations(
        first_choice=np.append(0, counts.cumsum()),
        station=station_of[data.machine[choices]],
        duration=data.duration[choices],
        first_seat=first_seat,
        options=options,
        first_option=first_option[machines],
        offset=offset[choices],
        choice=(np.cumsum(leader == data.machine) - 1)[options[first_option[leader] + offset]],
    )

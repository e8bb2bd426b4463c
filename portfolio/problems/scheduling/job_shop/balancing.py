"""Shares the operations of a flexible shop among its stations, so that the highest load is low."""

import math

import numpy as np

from portfolio.kernels.jit import Floats, Ints, kernel
from portfolio.problems.scheduling.job_shop.stations import Stations

#: Each round lowers the sum of the loads to such a power. The first rounds favour fast machines,
#: and the last ones care only for the busiest.
_POWERS = np.array([1.0, 2, 4, 8, 8, 16, 16, 32, 32, 64, 64, 128])


def balanced_choices(stations: Stations, operations: Ints) -> Ints:
    """Return a choice for each operation. A gap gets one too, which means nothing."""
    choice = np.minimum(stations.first_choice[:-1], len(stations.station) - 1)
    has_choice = operations[np.diff(stations.first_choice)[operations] > 1]
    if len(has_choice):
        first = choice[operations]
        loads = np.bincount(stations.station[first], stations.duration[first], len(stations.seats))
        shuffled = np.random.default_rng(0).permutation(has_choice)
        _balance(stations, shuffled, _POWERS, loads.astype(float), choice)
    return choice


@kernel
def _balance(
    stations: Stations, operations: Ints, powers: Floats, loads: Floats, choice: Ints
) -> None:
    """Move each operation in turn to where it adds least. Updates ``loads`` and ``choice``."""
    for power in powers:
        for operation in operations:
            best = choice[operation]
            loads[stations.station[best]] -= stations.duration[best]
            lowest = math.inf
            first = stations.first_choice[operation]
            for other in range(first, stations.first_choice[operation + 1]):
                station = stations.station[other]
                duration = stations.duration[other]
                seats = stations.first_seat[station + 1] - stations.first_seat[station]
                level = (loads[station] + duration / 2 + 1) / seats
                # The logarithm of what it adds, by the slope halfway.
                added = math.log(duration + 1e-9) + power * math.log(level)
                if added < lowest:
                    lowest = added
                    best = other
            choice[operation] = best
            loads[stations.station[best]] += stations.duration[best]

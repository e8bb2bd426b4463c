"""Orders of jobs for one machine with more work than time, which decide who is to be late.

A dispatch rule learns of the overload only once jobs are late. These rules see all of it at once,
and let the jobs with the least weight per duration wait.
"""

import heapq

import numpy as np
from numpy.typing import NDArray

from portfolio.problems.scheduling.ticks import Indices

Floats = NDArray[np.float64]

#: Stands in for a duration of zero, as a divisor.
_TINY = 1e-9


def backward_order(duration: Floats, weight: Floats, due: Floats) -> Indices:
    """Return an order with little weighted tardiness, which is built from its end.

    The last place goes to the job that is due last, if that is on time there, and otherwise to the
    job with the least weight per duration.
    """
    durations = duration.tolist()
    dates = due.tolist()
    # Both lists are taken from their ends.
    by_date = due.argsort(kind="stable").tolist()
    by_worth = np.lexsort((due, -_worth(duration, weight))).tolist()
    is_placed = [False] * len(durations)
    end = sum(durations)
    backward = []
    for _ in durations:
        while is_placed[by_date[-1]]:
            by_date.pop()
        while is_placed[by_worth[-1]]:
            by_worth.pop()
        job = by_date[-1] if dates[by_date[-1]] >= end else by_worth[-1]
        is_placed[job] = True
        backward.append(job)
        end -= durations[job]
    return np.array(backward[::-1], np.int64)


def on_time_first(duration: Floats, weight: Floats, due: Floats) -> Indices:
    """Return an order in which little weight is late, by the rule of Moore and Hodgson.

    The jobs that can be on time are taken by due date. While one would be late, the job with the
    least weight per duration so far is given up. Those that are given up go last. With equal
    weights, no order has fewer late jobs.
    """
    durations = duration.tolist()
    dates = due.tolist()
    worth = _worth(duration, weight).tolist()
    by_date = due.argsort(kind="stable")
    is_given_up = duration > due
    kept: list[tuple[float, int]] = []
    end = 0.0
    for job in by_date[~is_given_up[by_date]].tolist():
        heapq.heappush(kept, (worth[job], job))
        end += durations[job]
        while kept and end > dates[job] and not is_given_up[job]:
            _, least = heapq.heappop(kept)
            is_given_up[least] = True
            end -= durations[least]
    return by_date[is_given_up[by_date].argsort(kind="stable")]


def _worth(duration: Floats, weight: Floats) -> Floats:
    return weight / np.maximum(duration, _TINY)

"""What too much work for one machine costs at least. Each bound goes with a rule of ``triage``.

With thousands of jobs that are all ready at once, rule and bound nearly meet.
"""

import heapq
import math

import numpy as np

from portfolio.problems.scheduling.triage import Floats, backward_order

#: Rounding moves a sum by less than this share of its terms' sizes.
_ROUNDING = 1e-11


def least_tardiness(duration: Floats, weight: Floats, due: Floats) -> int:
    """Return a lower bound on weighted tardiness, after Potts and Van Wassenhove (1985).

    Tardiness is at least lateness, at any lower weights. We choose the best weights for which
    Smith's rule makes the backward order optimal: per duration, they must fall along it.
    """
    order = backward_order(duration, weight, due)
    order = order[duration[order] > 0]
    lengths = duration[order]
    ends = lengths.cumsum()
    # A job's lowered weight per duration passes neither its own, nor that of any job before it.
    highest_worth = np.minimum.accumulate(weight[order] / lengths)
    # Those weights are a sum of layers, one for each fall of that limit. A layer may cover any
    # number of first jobs up to its fall, and covers those whose lateness adds up to the most.
    layers = -np.diff(highest_worth, append=0.0)
    gains = np.maximum.accumulate((lengths * (ends - due[order])).cumsum())
    size = weight[order] @ (ends + np.abs(due[order]))
    return _rounded_up(float(layers @ np.maximum(gains, 0)), float(size))


def least_late_weight(duration: Floats, weight: Floats, due: Floats) -> int:
    """Return the least weight of late jobs, if part of a job could be late for part of its weight.

    That is Moore and Hodgson's rule, giving up no more of a job than it must.
    Dates must not be negative.
    """
    by_date = due.argsort(kind="stable")
    by_date = by_date[duration[by_date] > 0]
    worth = weight[by_date] / duration[by_date]
    kept: list[tuple[float, float]] = []  # the worth of a job, and how much of it is on time
    end = 0.0
    late_weight = 0.0
    for job_worth, length, date in np.stack((worth, duration[by_date], due[by_date]), 1).tolist():
        heapq.heappush(kept, (job_worth, length))
        end += length
        while kept and end > date:
            least_worth, on_time = heapq.heappop(kept)
            given_up = min(on_time, end - date)
            late_weight += least_worth * given_up
            end -= given_up
            if given_up < on_time:
                heapq.heappush(kept, (least_worth, on_time - given_up))
                break
    return _rounded_up(late_weight, worth.max(initial=0) * duration.sum())


def _rounded_up(bound: float, size: float) -> int:
    return max(math.ceil(bound - _ROUNDING * size), 0)

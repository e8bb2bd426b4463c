"""Gives jobs the dates that they can keep, by viewing the plant's bottlenecks as one machine."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Floats, Ints
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.general.plant import Plant
from portfolio.problems.scheduling.relaxation import relaxation_of
from portfolio.problems.scheduling.ticks import NEVER

#: Work counts by how busy its machines or resource are, to this power.
_BOTTLENECK_POWER = 4

#: Orders jobs by their durations, weights and due dates: see ``triage``.
Triage = Callable[[Floats, Floats, Floats], Ints]


class Bottleneck(NamedTuple):
    """The jobs on one machine that stands for the plant. The arrays are per job."""

    share: Floats  #: of that machine's work, so they add up to 1
    length: Floats  #: the least time that the job takes in the plant
    weight: Floats
    due: Floats
    opens: int  #: when the first job can start

    def dates(self, triage: Triage, span: float) -> Floats:
        """Return when each job ends in the order of ``triage``, if all take ``span`` ticks."""
        duration = self.share * span
        # A job spends the rest of its length elsewhere.
        elsewhere = np.maximum(self.length - duration, 0)
        order = triage(duration, self.weight, self.due - self.opens - elsewhere)
        ends = np.empty_like(duration)
        ends[order] = duration[order].cumsum()
        return self.opens + ends


def bottleneck_of(data: SchedulingData, plant: Plant) -> Bottleneck | None:
    """Return the plant as one machine, or None if no machine or resource has work to do."""
    relaxed = relaxation_of(data)
    loads = [load for load in relaxed.loads if len(load.work)]
    if not loads:
        return None
    opens = min(int(load.head.min()) for load in loads)
    busy = np.array([load.all_done_by(opens) - opens for load in loads])
    share = np.zeros(data.num_jobs)
    for load, price in zip(loads, (busy / busy.max()) ** _BOTTLENECK_POWER, strict=True):
        share += price * load.work_by_job(data.num_jobs) / load.work.sum()

    jobs = plant.jobs
    weight = jobs["tardiness_rate"] + jobs["flow_rate"] + jobs["late_cost"]
    has_deadline = jobs["deadline"] != NEVER
    weight[has_deadline] = np.inf
    due = np.minimum(jobs["due"], jobs["deadline"])
    # With flow time alone, a job costs from the start.
    date_counts = has_deadline | (jobs["tardiness_rate"] + jobs["late_cost"] > 0)
    due[(jobs["flow_rate"] != 0) & ~date_counts] = 0
    length = np.bincount(data.job_of, data.shortest_duration).astype(np.float64)
    return Bottleneck(share / share.sum(), length, weight, due.astype(np.float64), opens)

"""What a schedule looks like, as plain data that ``drawing`` draws."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from portfolio.problems.scheduling.schedule import Schedule

Values = NDArray[np.float64]


class Profile(NamedTuple):
    """The use of one resource over time."""

    name: str
    times: Values
    used: Values  #: from each time on
    capacity: float


@dataclass(frozen=True)
class Gantt:
    """Bars in lanes, a bar per task. Times are in the user's unit."""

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


def gantt_of(schedule: Schedule) -> Gantt:
    """Return a lane per machine for a shop, and else a lane per job."""
    return _by_machine(schedule) if schedule.data.is_shop else _by_job(schedule)


def _by_machine(schedule: Schedule) -> Gantt:
    data = schedule.data
    return Gantt(
        lanes=data.machine_names,
        lane_title="machine",
        lane=schedule.machine,
        start=schedule.start / data.ticks,
        end=schedule.end / data.ticks,
        colour=data.job_of,
        labels=data.job_names,
        profiles=_profiles(schedule),
    )


def _by_job(schedule: Schedule) -> Gantt:
    """Each job must be one task. The earliest is at the top."""
    data = schedule.data
    if schedule.position is None:
        order = np.lexsort((schedule.end, schedule.start))
    else:
        order = schedule.position.argsort()
    gantt = Gantt(
        lanes=[data.job_names[job] for job in order.tolist()],
        lane_title="activity" if data.is_project else "job",
        lane=order.argsort(),
        start=schedule.start / data.ticks,
        end=schedule.end / data.ticks,
        colour=np.zeros_like(order),
        profiles=_profiles(schedule),
    )
    if not data.has_due_dates:
        return gantt
    return replace(
        gantt,
        colour=np.where(schedule.tardiness > 0, 1, 0),
        legend=("on time", "late"),
        due=data.jobs.due / data.ticks,
    )


def _profiles(schedule: Schedule) -> list[Profile]:
    resources = schedule.data.resources
    if not resources:
        return []
    times, used = schedule.resource_use()
    return [
        Profile(
            str(resources.names[resource]),
            times / schedule.data.ticks,
            used[:, resource] / parts,
            int(resources.capacity[resource]) / parts,
        )
        for resource, parts in enumerate(resources.parts)
    ]

"""How busy a schedule keeps each machine and crew."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from portfolio.io.names import loosely
from portfolio.io.tables.column import is_nothing
from portfolio.problems.scheduling.data import NO_MACHINE
from portfolio.problems.scheduling.handout.timeline import Timeline
from portfolio.problems.scheduling.handout.wording import machine_name
from portfolio.problems.scheduling.schedule import Schedule


class Usage(NamedTuple):
    """Times are in the user's unit. A crew's are summed over its members."""

    name: str
    tasks: int
    work: float
    setups: float
    available: float  #: the working time between the start of the schedule and its end

    @property
    def share(self) -> float:
        # What had begun before replanning may have run in time off.
        return min((self.work + self.setups) / self.available, 1.0) if self.available else 0.0


def usages(timeline: Timeline) -> list[Usage]:
    """Return the usage of every machine and resource, with the busiest first."""
    span = [timeline.begin, timeline.end.max()]
    worked = np.array([np.diff(each.worked(span))[0] for each in timeline.calendars])
    available = worked / timeline.data.ticks
    machines = _of_machines(timeline.schedule, available[timeline.calendar_of_machine].tolist())
    crews = _of_resources(timeline.schedule, available[timeline.calendar_of_resource].tolist())
    return sorted(machines + crews, key=lambda each: -each.share)


def uncounted_peaks(schedule: Schedule) -> dict[str, int]:
    """Return how many the schedule needs at once of each trade whose number is not limited."""
    data = schedule.data
    if data.uncounted_trades is None or data.uncounted_trades not in data.extras:
        return {}
    cells = data.extras[data.uncounted_trades]
    tasks_of = defaultdict(list)
    spellings: dict[str, str] = {}
    for task, mode in enumerate(schedule.mode.tolist()):
        if not is_nothing(cells[mode]):
            tasks_of[spellings.setdefault(loosely(cells[mode]), cells[mode])].append(task)
    peaks = {}
    for trade, tasks in tasks_of.items():
        starts = np.sort(schedule.start[tasks])
        ended = np.searchsorted(np.sort(schedule.end[tasks]), starts, side="right")
        peaks[trade] = int((np.arange(1, len(tasks) + 1) - ended).max())
    return peaks


def _of_machines(schedule: Schedule, available: list[float]) -> list[Usage]:
    data = schedule.data
    on_machine = schedule.machine != NO_MACHINE
    machine = schedule.machine[on_machine]
    tasks = np.bincount(machine, minlength=data.num_machines)
    work = np.bincount(machine, schedule.duration[on_machine], data.num_machines) / data.ticks
    setups = np.bincount(machine, schedule.setup[on_machine], data.num_machines) / data.ticks
    return [
        Usage(machine_name(data, i), int(tasks[i]), float(work[i]), float(setups[i]), available[i])
        for i in range(data.num_machines)
    ]


def _of_resources(schedule: Schedule, available: list[float]) -> list[Usage]:
    resources = schedule.data.resources
    found = []
    for resource, parts in enumerate(resources.parts):
        demand = resources.demand[schedule.mode, resource] / parts
        usage = Usage(
            name=str(resources.names[resource]),
            tasks=int(np.count_nonzero(demand)),
            work=float((demand * schedule.duration).sum()) / schedule.data.ticks,
            setups=0.0,
            available=available[resource] * int(resources.capacity[resource]) / parts,
        )
        found.append(usage)
    return found

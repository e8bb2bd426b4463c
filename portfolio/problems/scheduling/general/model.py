"""A plant for the kernels, and the way between their sequencings and solutions."""

from dataclasses import dataclass

import numpy as np

from portfolio.core.arm import ArmOutput, Solution
from portfolio.core.errors import InvalidSolution
from portfolio.kernels.jit import Floats, Ints, ints
from portfolio.problems.scheduling import checker
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.general.network import in_order
from portfolio.problems.scheduling.general.plant import Plant, build_plant
from portfolio.problems.scheduling.general.timeline import Sequencing, Timeline, load, new_timeline
from portfolio.problems.scheduling.pacing import RunLength
from portfolio.problems.scheduling.schedule import Schedule, positions_on_machines

_WORK_PER_TASK = 150_000
#: The kernels count the tasks that they place, each of which is so many units of work.
_WORK_PER_COUNT = 6.0


@dataclass(frozen=True, eq=False)
class PlantModel:
    """What every run is given."""

    data: SchedulingData
    plant: Plant
    empty_state: Ints
    usable: Ints  #: the data's number for each of the plant's modes
    pinned: Ints  #: the tasks with which every list begins

    @property
    def run_length(self) -> RunLength:
        return RunLength(self.data.num_tasks, _WORK_PER_TASK, _WORK_PER_COUNT)

    def timeline(self, sequencing: Sequencing | None = None) -> Timeline:
        """Return a new timeline, with the sequencing decoded in it."""
        line = new_timeline(self.plant, self.empty_state)
        if sequencing is not None:
            load(self.plant, line, sequencing)
        return line

    def sequencing(self, priorities: Ints | Floats, mode: Ints) -> Sequencing:
        """List the tasks by their priorities, the least first, as far as the instance allows."""
        data = self.data
        if data.one_job_order:
            priorities = np.add.reduceat(priorities, data.first_task[:-1])[data.job_of]
        wish = np.argsort(priorities, kind="stable")
        wish = np.concatenate((self.pinned, wish[~np.isin(wish, self.pinned)]))
        return Sequencing(in_order(self.plant.network, wish), mode)

    def ranks(self, solution: Solution) -> Ints:
        """Return each task's place when they are sorted by time."""
        schedule = Schedule.from_solution(self.data, solution)
        keys = [schedule.duration > 0, schedule.start]
        if schedule.position is not None:
            keys.insert(0, schedule.position)
        return np.lexsort(keys).argsort()

    def modes(self, solution: Solution) -> Ints:
        """Return each task's mode among the plant's."""
        return np.searchsorted(self.usable, solution[: self.data.num_tasks])

    def encode(self, solution: Solution) -> Sequencing:
        return self.sequencing(self.ranks(solution), self.modes(solution))

    def schedule(self, line: Timeline) -> Schedule:
        """Return a timeline as a schedule, which may miss deadlines, loose links and stocks."""
        data = self.data
        mode = self.usable[line.slots["mode"][:-1]]
        position = None
        if data.has_positions:
            position = positions_on_machines(data.machine[mode], line.order)
        return Schedule(data, mode, line.slots["start"][:-1].copy(), position)

    def output(self, sequencing: Sequencing) -> ArmOutput:
        """Return what a run hands back for a sequencing."""
        line = self.timeline(sequencing)
        schedule = self.schedule(line)
        # The decoder does not judge what fixed tasks do to one another.
        if line.totals.missed or self.data.fixed is not None:
            try:
                checker.check(schedule)
            except InvalidSolution:
                return ArmOutput()
        return ArmOutput(schedule.to_solution())


def build_model(data: SchedulingData) -> PlantModel:
    """Return the model of an instance in which every task has a mode that can be used."""
    usable = np.flatnonzero(data.is_usable)
    pinned = _pinned(data)
    plant, empty_state = build_plant(data, usable, len(pinned))
    return PlantModel(data, plant, empty_state, usable, pinned)


def _pinned(data: SchedulingData) -> Ints:
    """Return the fixed tasks by their starts. With one job order, the rest of their jobs follow."""
    fixed = data.fixed
    if fixed is None:
        return ints(0)
    pinned = fixed.task[np.lexsort((fixed.task, data.duration[fixed.mode], fixed.start))]
    if not data.one_job_order:
        return pinned
    begun = dict.fromkeys(data.job_of[pinned].tolist())
    tasks = np.concatenate([np.arange(*data.first_task[job : job + 2]) for job in begun])
    return np.concatenate((pinned, tasks[~data.is_fixed[tasks]]))

"""A plant for the kernels, and the way between their sequencings and solutions."""

import math
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from portfolio.core.arm import ArmOutput, Solution
from portfolio.core.errors import InvalidSolution
from portfolio.kernels.jit import Floats, Ints, ints
from portfolio.problems.scheduling import checker
from portfolio.problems.scheduling.bounds import heads_and_tails
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.general.course import Goal
from portfolio.problems.scheduling.general.crossover import Placing, placing_distance
from portfolio.problems.scheduling.general.network import cycle_groups, in_order
from portfolio.problems.scheduling.general.overload import Bottleneck, bottleneck_of
from portfolio.problems.scheduling.general.plant import Plant, build_plant
from portfolio.problems.scheduling.general.ruin import Removable
from portfolio.problems.scheduling.general.tails import table_size
from portfolio.problems.scheduling.general.timeline import (
    Aim,
    Sequencing,
    Timeline,
    load,
    new_timeline,
)
from portfolio.problems.scheduling.general.traits import Traits, traits_of
from portfolio.problems.scheduling.pacing import RunLength
from portfolio.problems.scheduling.relaxation import relaxation_of
from portfolio.problems.scheduling.schedule import Schedule, positions_on_machines

_WORK_PER_TASK = 150_000
#: The kernels count the tasks that they place, each of which is so many units of work.
_WORK_PER_COUNT = 17.0
#: Resources and time off each make it take this much longer.
_SLOWER_BY_FEATURE = 0.4
#: So do so many tasks, which outgrow the processor's caches, up to a limit.
_TASKS_PER_SLOWING = 3500
_MOST_SLOWING = 2.0
#: Ruin and recreate is for plants whose tails are no more numbers than this,
_MOST_TAILS = 1_000_000
#: and in which at least this share of the tasks that can move may be taken out.
_LEAST_REMOVABLE = 0.5


@dataclass(frozen=True, eq=False)
class PlantModel:
    """What every run is given."""

    data: SchedulingData
    plant: Plant
    empty_state: Ints
    usable: Ints  #: the data's number for each of the plant's modes
    pinned: Ints  #: the tasks with which every list begins
    is_worth_a_bound: bool = True  #: not for a stage, which is searched too briefly
    tuned_rule: tuple[float, ...] | None = None  #: the parameters from which dispatching goes on

    @cached_property
    def bound(self) -> Goal:
        """No schedule has a lower value or makespan."""
        if not self.is_worth_a_bound:
            return Goal(-math.inf if self.plant.facts.lateness_rate else 0.0, 0.0)
        relaxed = relaxation_of(self.data)
        return Goal(float(relaxed.value), float(relaxed.least.makespan))

    @cached_property
    def in_given_order(self) -> Sequencing:
        """One job after the other, with each task in its first mode."""
        return self.sequencing(np.arange(self.data.num_tasks), self.first_modes.copy())

    @property
    def first_modes(self) -> Ints:
        """Per task, among the plant's modes."""
        return self.plant.tasks["first_mode"][:-1]

    @cached_property
    def traits(self) -> Traits:
        return traits_of(self.data, self.plant, self.in_given_order.order)

    @cached_property
    def bottleneck(self) -> Bottleneck | None:
        return bottleneck_of(self.data, self.plant)

    @cached_property
    def cycle_group(self) -> Ints:
        """A number per task, which those on one cycle of links share."""
        return cycle_groups(self.data, np.ones(len(self.data.links), np.bool_))

    @cached_property
    def is_large(self) -> bool:
        """Whether the tails are too many for ruin and recreate."""
        return table_size(self.plant) > _MOST_TAILS

    @cached_property
    def removable(self) -> Removable | None:
        """What ruin and recreate may take out, or None if it does not suit the instance."""
        data = self.data
        facts = self.plant.facts
        if facts.has_loose_links or facts.one_job_order or self.is_large:
            return None
        held = np.concatenate((self.pinned, data.links.before, data.links.after))
        first = data.first_task[:-1].copy()
        np.maximum.at(first, data.job_of[held], held + 1)
        tasks = np.flatnonzero(np.arange(data.num_tasks) >= first[data.job_of])
        if len(tasks) <= _LEAST_REMOVABLE * (data.num_tasks - len(self.pinned)):
            return None
        _, shortest, rest = heads_and_tails(data)
        return Removable(tasks, first, shortest, rest)

    @property
    def run_length(self) -> RunLength:
        facts = self.plant.facts
        tasks = self.data.num_tasks
        by_features = _SLOWER_BY_FEATURE * (int(facts.has_resources) + int(facts.has_calendars))
        by_size = min(_SLOWER_BY_FEATURE * tasks / _TASKS_PER_SLOWING, _MOST_SLOWING)
        return RunLength(tasks, _WORK_PER_TASK, _WORK_PER_COUNT * (1 + by_features + by_size))

    def with_free_tasks(self, sequencing: Sequencing, count: int) -> "PlantModel":
        """Return the model in which only the last so many tasks of this list can move."""
        pinned = self.data.num_tasks - count
        if pinned <= len(self.pinned):
            return self
        facts = copy(self.plant.facts)
        facts.pinned = pinned
        plant = self.plant._replace(facts=facts)
        return replace(self, plant=plant, pinned=sequencing.order[:pinned])

    def timeline(self, sequencing: Sequencing | None = None, aim: Aim = Aim.VALUE) -> Timeline:
        """Return a new timeline, with the sequencing decoded in it."""
        line = new_timeline(self.plant, self.empty_state, aim)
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

    def starts(self, solution: Solution) -> Ints:
        return Schedule.from_solution(self.data, solution).start

    def placing(self, solution: Solution) -> Placing:
        return Placing(self.starts(solution), self.modes(solution))

    def distance(self, a: Solution, b: Solution) -> float:
        return placing_distance(self.plant, self.placing(a), self.placing(b))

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
                checker.check_apart_from_deadlines(schedule)
            except InvalidSolution:
                return ArmOutput()
        if (schedule.job_end > self.data.jobs.deadline).any():
            return ArmOutput(near_miss=schedule.to_solution())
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

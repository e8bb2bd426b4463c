"""Improves a sequencing within a run's work: first its value, and then the makespan at that."""

import math
from dataclasses import dataclass

import numpy as np

from portfolio.core.arm import Halt
from portfolio.problems.scheduling.general.annealing import anneal
from portfolio.problems.scheduling.general.course import Cooling, Goal, new_course
from portfolio.problems.scheduling.general.model import PlantModel
from portfolio.problems.scheduling.general.proposals import Mix
from portfolio.problems.scheduling.general.reinsertion import reinsert
from portfolio.problems.scheduling.general.timeline import Aim, Sequencing

TASK_MOVES = Mix(machine=0.3, exchange=0.15, batch=0.05, job=0.06, swap=0.03)
JOB_MOVES = Mix(machine=0.2, exchange=0.1, batch=0.2, job=0.25, swap=0.1)
#: After ruin and recreate, single tasks are settled with this share of the work.
_SETTLING_SHARE = 0.2
_SETTLING = Cooling(0.2, 0.04)
#: The share of the work for a shorter makespan at the same value, where ties go to that.
_TIE_SHARE = 0.02
#: Annealing stands in for ruin and recreate at this share of its temperature.
_STAND_IN_HEAT = 0.4
#: A search needs so much work, times the square of the tasks, to recover from its full heat.
_WORK_TO_RECOVER = 15


@dataclass
class Improver:
    """Holds the best sequencing of a run, and searches on from it."""

    model: PlantModel
    best: Sequencing
    work: int  #: that is left
    rng: np.random.Generator
    halt: Halt

    def __post_init__(self) -> None:
        self._full_work = self.work

    def by_annealing(self, cooling: Cooling, mix: Mix) -> Sequencing:
        self._search(1 - _TIE_SHARE, cooling, mix)
        return self._break_ties()

    def by_reinsertion(self, cooling: Cooling, jobs: int) -> Sequencing:
        """Ruin and recreate so many jobs at most, or anneal if the instance does not allow it."""
        if self.model.removable is None:
            return self.by_annealing(
                Cooling(_STAND_IN_HEAT * cooling.heat, _SETTLING.cold), TASK_MOVES
            )
        self._search(1 - _SETTLING_SHARE, cooling, jobs)
        return self.by_annealing(_SETTLING, TASK_MOVES)

    def _break_ties(self) -> Sequencing:
        if self.model.plant.facts.ties_to_makespan:
            self._stage(self.work, _SETTLING, TASK_MOVES, Aim.TIES)
        return self.best

    def _search(self, share: float, cooling: Cooling, moves: Mix | int) -> None:
        """Spend a share of the work: on the value, and once that is at its bound on ties."""
        tasks = max(self.model.data.num_tasks - len(self.model.pinned), 1)
        mildness = min(1.0, math.sqrt(self._full_work / _WORK_TO_RECOVER) / tasks)
        cooling = Cooling(mildness * cooling.heat, mildness * cooling.cold)
        left_over = int((1 - share) * self.work)
        is_at_bound = self._stage(self.work - left_over, cooling, moves, Aim.VALUE)
        if is_at_bound and self.model.plant.facts.ties_to_makespan:
            self._stage(self.work - left_over, cooling, moves, Aim.MAKESPAN)

    def _stage(self, work: int, cooling: Cooling, moves: Mix | int, aim: Aim) -> bool:
        """Search with these moves, or by ruining so many jobs. Return whether the bound is met."""
        model = self.model
        line = model.timeline(self.best, aim)
        goal = Goal(model.bound.value) if aim is Aim.VALUE else model.bound
        course = new_course(line, cooling, goal, work, int(self.rng.integers(2**63)), self.halt)
        if isinstance(moves, Mix):
            anneal(model.plant, line, course, moves)
        else:
            assert model.removable is not None
            reinsert(model.plant, line, course, model.removable, moves)
        self.best = course.best
        self.work -= int(line.totals.work)
        return not course.record.missed and course.record.value <= goal.value

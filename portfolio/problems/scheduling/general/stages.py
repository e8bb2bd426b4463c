"""The stages of a rolling horizon: the instance with its first jobs, and then with ever more."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from portfolio.kernels.jit import Flags, Ints
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.general.crossover import Placing, job_means
from portfolio.problems.scheduling.general.model import PlantModel, build_model
from portfolio.problems.scheduling.general.subset import with_only_jobs
from portfolio.problems.scheduling.general.timeline import Sequencing
from portfolio.problems.scheduling.ticks import NEVER

#: A window has at least so many jobs, jobs per machine, and tasks.
_WINDOW_JOBS = 16
_WINDOW_JOBS_PER_MACHINE = 1.2
_WINDOW_TASKS = 64
#: Each stage adds this share of a window.
_STEP = 0.35
#: When a job joins depends this much on its dates, and otherwise on when it runs in the pool.
_DATES_SHARE = 0.3
#: Its dates shift it by no more than so many windows. The search could not take it back further,
#: and in an overloaded plant some jobs belong far behind their dates.
_MOST_SHIFT = 0.6


def window_jobs(data: SchedulingData) -> int:
    """Return about how many jobs contend with one another at a time."""
    for_tasks = _WINDOW_TASKS * data.num_jobs / data.num_tasks
    return round(max(_WINDOW_JOBS, _WINDOW_JOBS_PER_MACHINE * data.num_machines, for_tasks))


def stage_sizes(data: SchedulingData) -> list[int]:
    """Return the number of jobs at each stage. The first has a window or more, the last has all."""
    window = window_jobs(data)
    step = math.floor(_STEP * window)
    return list(range(data.num_jobs, min(window, data.num_jobs) - 1, -step))[::-1]


def joining_order(model: PlantModel, schedules: Sequence[Placing]) -> Ints:
    """Return the jobs by when they run in these schedules, and by when they ought to."""
    data = model.data
    start = np.mean([each.start for each in schedules], axis=0)
    runs_at = job_means(data, start + data.shortest_duration / 2)
    jobs = model.plant.jobs
    date = np.minimum(jobs["due"], jobs["deadline"])
    wanted_at = np.where(date == NEVER, runs_at, (jobs["release"] + date) / 2)
    window_time = np.ptp(runs_at) * window_jobs(data) / data.num_jobs
    reach = _MOST_SHIFT * window_time
    shift = np.clip(_DATES_SHARE * (wanted_at - runs_at), -reach, reach)
    return (runs_at + shift).argsort(kind="stable")


@dataclass(frozen=True, eq=False)
class Stage:
    """The instance with some of its jobs."""

    model: PlantModel
    has_task: Flags  #: per task of the whole instance

    @classmethod
    def of(cls, whole: PlantModel, jobs: Ints) -> "Stage":
        """Return the stage with these jobs."""
        data = whole.data
        has_job = np.isin(np.arange(data.num_jobs), jobs)
        model = whole
        if not has_job.all():
            model = replace(build_model(with_only_jobs(data, has_job)), is_worth_a_bound=False)
        return cls(model, has_job[data.job_of])

    def extended(self, earlier: "Stage", schedule: Placing) -> Sequencing:
        """Return a schedule of an earlier stage, followed by the jobs that have joined since."""
        is_old = earlier.has_task[self.has_task]
        priority = schedule.start.max() + 1 + np.arange(len(is_old))
        priority[is_old] = schedule.start
        mode = self.model.first_modes.copy()
        mode[is_old] += schedule.mode - earlier.model.first_modes
        return self.model.sequencing(priority, mode)

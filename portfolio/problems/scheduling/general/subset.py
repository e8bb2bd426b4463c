"""An instance with only some of its jobs."""

from dataclasses import replace
from itertools import compress

import numpy as np

from portfolio.kernels.jit import Flags, Ints
from portfolio.problems.scheduling.data import Fixed, JobDates, Links, SchedulingData, Setups
from portfolio.problems.scheduling.objectives import Objective


def with_only_jobs(data: SchedulingData, is_kept: Flags) -> SchedulingData:
    """Return the instance without the other jobs, and without the links from or to those.

    Tasks and modes keep their order. Machines, resources, stocks and calendars stay as they are.
    If none of the jobs has a due date, an objective that needs those gives way to the makespan.
    """
    has_task = is_kept[data.job_of]
    has_mode = has_task[data.task_of]
    new_task = has_task.cumsum() - 1
    new_mode = has_mode.cumsum() - 1
    objective = data.objective
    if objective.needs_due_dates and not data.jobs.has_due[is_kept].any():
        objective = Objective.default(has_due_dates=False)
    return replace(
        data,
        objective=objective,
        job_names=list(compress(data.job_names, is_kept)),
        first_task=np.append(0, np.diff(data.first_task)[is_kept].cumsum()),
        task_names=list(compress(data.step_names, has_task)),
        first_mode=np.append(0, np.diff(data.first_mode)[has_task].cumsum()),
        duration=data.duration[has_mode],
        machine=data.machine[has_mode],
        links=_links(data.links, has_task, new_task),
        resources=replace(data.resources, demand=data.resources.demand[has_mode]),
        stocks=replace(data.stocks, demand=data.stocks.demand[has_mode]),
        jobs=_dates(data.jobs, is_kept),
        may_pause=data.may_pause[has_task],
        setups=_setups(data.setups, has_task, has_mode),
        fixed=_fixed(data.fixed, has_task, new_task, new_mode),
        extras={},
        former=None,
        uncounted_trades=None,
    )


def _dates(jobs: JobDates, is_kept: Flags) -> JobDates:
    columns = (jobs.release, jobs.due, jobs.deadline, jobs.weight)
    release, due, deadline, weight = (column[is_kept] for column in columns)
    return JobDates(release, due, deadline, weight, jobs.parts)


def _links(links: Links, has_task: Flags, new_task: Ints) -> Links:
    is_kept = has_task[links.before] & has_task[links.after]
    return Links(
        before=new_task[links.before[is_kept]],
        after=new_task[links.after[is_kept]],
        lag=links.lag[is_kept],
        from_end=links.from_end[is_kept],
        to_end=links.to_end[is_kept],
    )


def _setups(setups: Setups | None, has_task: Flags, has_mode: Flags) -> Setups | None:
    if setups is None:
        return None
    not_before = None if setups.not_before is None else setups.not_before[has_mode]
    return replace(setups, family=setups.family[has_task], not_before=not_before)


def _fixed(fixed: Fixed | None, has_task: Flags, new_task: Ints, new_mode: Ints) -> Fixed | None:
    if fixed is None or not has_task[fixed.task].any():
        return None
    is_kept = has_task[fixed.task]
    return Fixed(new_task[fixed.task[is_kept]], new_mode[fixed.mode[is_kept]], fixed.start[is_kept])

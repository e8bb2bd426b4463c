"""What an instance may use. An arm is offered only instances whose features it all honours."""

from collections.abc import Iterable
from dataclasses import replace

from portfolio.core.arm import Arm

MACHINES = "machines"  #: a task holds a machine
SEVERAL_MACHINES = "several machines"
TASKS_OFF_MACHINES = "operations without a machine"  #: in anything but a project
ROUTES = "routes"  #: a job has several tasks
ALTERNATIVES = "alternatives"  #: a task has several modes
ONE_JOB_ORDER = "one job order"
RESOURCES = "resources"
LINKS = "links"
TIME_LAGS = "time lags"  #: a link says anything but "after it has ended"
RELEASE_DATE = "release date"  #: one for all tasks, such as the moment of replanning
JOB_RELEASES = "release dates of jobs"
DUE_DATES = "due dates"  #: only if the objective counts them
JOBS_WITHOUT_DUE_DATE = "jobs without a due date"  #: beside others that have one
DEADLINES = "deadlines"
SETUPS = "setups"
STOCKS = "resources that are used up"
CALENDARS = "time off"
UNBROKEN_TASKS = "tasks that may not pause"
WORKING_LAGS = "lags in working time"
FIXED_TASKS = "fixed tasks"
MAKESPAN_OBJECTIVE = "makespan objective"
TARDINESS_OBJECTIVE = "tardiness objective"
OTHER_OBJECTIVE = "other objective"  #: one of the other four, or any weighted sum

ALL = frozenset(
    {
        MACHINES,
        SEVERAL_MACHINES,
        TASKS_OFF_MACHINES,
        ROUTES,
        ALTERNATIVES,
        ONE_JOB_ORDER,
        RESOURCES,
        LINKS,
        TIME_LAGS,
        RELEASE_DATE,
        JOB_RELEASES,
        DUE_DATES,
        JOBS_WITHOUT_DUE_DATE,
        DEADLINES,
        SETUPS,
        STOCKS,
        CALENDARS,
        UNBROKEN_TASKS,
        WORKING_LAGS,
        FIXED_TASKS,
        MAKESPAN_OBJECTIVE,
        TARDINESS_OBJECTIVE,
        OTHER_OBJECTIVE,
    }
)


def honouring(features: Iterable[str], arms: Iterable[Arm]) -> tuple[Arm, ...]:
    """Return the arms, each declared to honour these features."""
    honoured = frozenset(features)
    return tuple(replace(arm, honours=honoured) for arm in arms)

"""What an instance may use. An arm is offered only instances whose features it all honours."""

from collections.abc import Iterable
from dataclasses import replace

from portfolio.core.arm import Arm

MACHINES = "machines"  #: a task holds a machine
SEVERAL_MACHINES = "several machines"
ROUTES = "routes"  #: a job has several tasks
ALTERNATIVES = "alternatives"  #: a task has several modes
ONE_JOB_ORDER = "one job order"
RESOURCES = "resources"
LINKS = "links"
TIME_LAGS = "time lags"  #: a link says anything but "after it has ended"
RELEASE_DATE = "release date"
DUE_DATES = "due dates"
SETUPS = "setups"
MAKESPAN_OBJECTIVE = "makespan objective"
TARDINESS_OBJECTIVE = "tardiness objective"


def honouring(features: Iterable[str], arms: Iterable[Arm]) -> tuple[Arm, ...]:
    """Return the arms, each declared to honour these features."""
    honoured = frozenset(features)
    return tuple(replace(arm, honours=honoured) for arm in arms)

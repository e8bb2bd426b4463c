"""The pieces of a ``SchedulingModel``. Times are numbers in the model's unit."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from portfolio.io.names import Name
from portfolio.problems.modelling.parts import NamedPart
from portfolio.problems.scheduling.objectives import Objective

#: What of the earlier task the lag counts from, and what of the later one waits: Finish or Start.
LinkKind = Literal["FS", "SS", "FF", "SF"]


@dataclass(frozen=True, eq=False)
class Machine(NamedPart):
    """Does one task at a time."""

    work_centre: Name | None


@dataclass(frozen=True, eq=False)
class Resource(NamedPart):
    """Operators, a crew or tools that tasks hold, or something that they use up."""

    capacity: float
    renewable: bool


@dataclass(frozen=True, eq=False)
class Job(NamedPart):
    """A chain of tasks. A date that it does not have is NaN."""

    release: float
    due: float
    deadline: float
    weight: float
    family: Name | None


@dataclass(frozen=True, eq=False)
class Task:
    """A step of a job, which runs in one of its modes."""

    job: Job = field(repr=False)
    name: Name
    pause: bool

    def __str__(self) -> str:
        return f"task {self.name!r} of job {self.job.name!r}"


@dataclass(frozen=True, eq=False)
class Mode:
    """A way to do a task."""

    task: Task
    duration: float
    machine: Machine | None
    demands: Mapping[Resource, float]


@dataclass(frozen=True)
class Link:
    """A job stands for its first task if the link is to its start, and else for its last."""

    before: Task | Job
    after: Task | Job
    kind: LinkKind
    lag: float


@dataclass(frozen=True)
class Period:
    """A shift or a downtime, of everyone if it has no owner."""

    start: float
    end: float
    owner: Machine | Resource | None


#: Between families or jobs, of which the earlier is None before a machine's first task, and on
#: a machine or on all.
SetupKey = tuple[Name | Job | None, Name | Job, Machine | None]


@dataclass
class Parts:
    """All that has been added. Names are keyed by their text, which is how files tell them."""

    machines: dict[str, Machine] = field(default_factory=dict)
    resources: dict[str, Resource] = field(default_factory=dict)
    jobs: dict[str, Job] = field(default_factory=dict)
    tasks: dict[Job, dict[str, Task]] = field(default_factory=dict)
    modes: dict[Task, list[Mode]] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    setups: dict[SetupKey, float] = field(default_factory=dict)
    shifts: list[Period] = field(default_factory=list)
    downtime: list[Period] = field(default_factory=list)
    objective: Objective | None = None
    now: float = 0.0
    started: dict[Task, tuple[Mode, float]] = field(default_factory=dict)

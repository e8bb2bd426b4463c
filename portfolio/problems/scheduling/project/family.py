"""Projects: activities wait for one another and share resources, and the last should end early."""

from functools import partial

from portfolio.problems.family import Family, Format, has_header
from portfolio.problems.scheduling.formats import project_layouts as layouts
from portfolio.problems.scheduling.formats.tasks import TASKS, read_tasks
from portfolio.problems.scheduling.generators.projects import generate_rcpsp, generate_rcpspmax
from portfolio.problems.scheduling.project.instance import ProjectInstance
from portfolio.problems.scheduling.project.problem import ProjectProblem, arms

FAMILY = Family(
    ProjectProblem.family,
    ProjectInstance,
    ProjectProblem,
    [
        Format("psplib", "PSPLIB .sm", layouts.recognises_psplib, layouts.read_psplib, "a project"),
        Format(
            "rcpspmax",
            "ProGen/max .sch, with minimum and maximum lags",
            layouts.recognises_progen,
            layouts.read_progen,
            "a project",
        ),
        Format(
            "patterson",
            "Patterson .rcp",
            layouts.recognises_patterson,
            layouts.read_patterson,
            "a project",
        ),
        Format(
            "tasks",
            "a table of task,duration,predecessors and resources",
            partial(has_header, TASKS),
            read_tasks,
            "a project",
        ),
    ],
    {"projects": arms},
    {"rcpsp": generate_rcpsp, "rcpspmax": generate_rcpspmax},
)

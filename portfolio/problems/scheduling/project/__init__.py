"""Projects: activities wait for one another and share resources, and the last should end early."""

from functools import partial

from portfolio.problems.formats import Family, Format, has_header, reader
from portfolio.problems.scheduling.formats import project_layouts as layouts
from portfolio.problems.scheduling.formats.tasks import TASKS, read_tasks
from portfolio.problems.scheduling.project.generate import generate_rcpsp, generate_rcpspmax
from portfolio.problems.scheduling.project.problem import ProjectProblem, arms

_reader = partial(reader, ProjectProblem, kind="a project")

FAMILY = Family(
    "projects",
    [
        Format("psplib", "PSPLIB .sm", layouts.recognises_psplib, _reader(layouts.read_psplib)),
        Format(
            "rcpspmax",
            "ProGen/max .sch, with minimum and maximum lags",
            layouts.recognises_progen,
            _reader(layouts.read_progen),
        ),
        Format(
            "patterson",
            "Patterson .rcp",
            layouts.recognises_patterson,
            _reader(layouts.read_patterson),
        ),
        Format(
            "tasks",
            "a table of task,duration,predecessors and resources",
            partial(has_header, TASKS),
            _reader(read_tasks),
        ),
    ],
    arms,
    {"rcpsp": generate_rcpsp, "rcpspmax": generate_rcpspmax},
)

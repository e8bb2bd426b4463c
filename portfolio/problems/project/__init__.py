"""Projects: activities wait for one another and share resources, and the last should end early."""

from collections.abc import Callable
from functools import partial

from portfolio.problems.formats import Family, Format, ReadOptions, has_header
from portfolio.problems.project import layouts
from portfolio.problems.project.generate import generate_rcpsp, generate_rcpspmax
from portfolio.problems.project.instance import ProjectInstance
from portfolio.problems.project.problem import ProjectProblem, arms
from portfolio.problems.project.tasks import TASKS, read_tasks
from portfolio.protocols import Source
from portfolio.text import Text


def _reader(
    layout: Callable[[Text, ReadOptions], ProjectInstance],
) -> Callable[..., ProjectProblem]:
    def read(text: Text, options: ReadOptions, source: Source) -> ProjectProblem:
        options.allow_only(kind="a project")
        return ProjectProblem(layout(text, options), source)

    return read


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

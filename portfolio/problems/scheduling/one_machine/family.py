"""Weighted tardiness: jobs take turns on one machine, and each costs for the time it is late."""

from portfolio.problems.family import Family, Format
from portfolio.problems.scheduling.formats import due_dates as orders
from portfolio.problems.scheduling.formats import tardiness_layouts as layouts
from portfolio.problems.scheduling.generators.one_machine import generate_tardiness
from portfolio.problems.scheduling.one_machine.instance import TardinessInstance
from portfolio.problems.scheduling.one_machine.problem import TardinessProblem, arms

FAMILY = Family(
    TardinessProblem.family,
    TardinessInstance,
    TardinessProblem,
    [
        Format(
            "wtsds",
            "weighted tardiness with setups, in Cicirello's layout",
            layouts.recognises_wtsds,
            layouts.read_wtsds,
            "this layout",
        ),
        Format(
            "tardiness",
            "weighted tardiness in the OR-Library's layout, with --jobs",
            layouts.recognises_library,
            layouts.read_library,
            "this layout",
            ["jobs", "instance"],
        ),
        Format(
            "due-dates",
            "a table of job,duration,due,weight, with --setups",
            orders.recognises_orders,
            orders.read_orders,
            "a table of jobs",
            ["setups"],
        ),
    ],
    {"tardiness": arms},
    {"tardiness": generate_tardiness},
)

"""Weighted tardiness: jobs take turns on one machine, and each costs for the time it is late."""

from portfolio.problems.formats import Family, Format, reader
from portfolio.problems.scheduling.formats import due_dates as orders
from portfolio.problems.scheduling.formats import tardiness_layouts as layouts
from portfolio.problems.scheduling.one_machine.generate import generate_tardiness
from portfolio.problems.scheduling.one_machine.problem import TardinessProblem, arms

FAMILY = Family(
    "tardiness",
    [
        Format(
            "wtsds",
            "weighted tardiness with setups, in Cicirello's layout",
            layouts.recognises_wtsds,
            reader(TardinessProblem, layouts.read_wtsds, kind="this layout"),
        ),
        Format(
            "tardiness",
            "weighted tardiness in the OR-Library's layout, with --jobs",
            layouts.recognises_library,
            reader(TardinessProblem, layouts.read_library, "jobs", "instance", kind="this layout"),
        ),
        Format(
            "due-dates",
            "a table of job,duration,due,weight, with --setups",
            orders.recognises_orders,
            reader(TardinessProblem, orders.read_orders, "setups", kind="a table of jobs"),
        ),
    ],
    arms,
    {"tardiness": generate_tardiness},
)

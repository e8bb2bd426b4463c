"""Weighted tardiness: jobs take turns on one machine, and each costs for the time it is late."""

from portfolio.problems.formats import Family, Format
from portfolio.problems.tardiness import layouts, orders
from portfolio.problems.tardiness.generate import generate_tardiness
from portfolio.problems.tardiness.problem import TardinessProblem, arms

FAMILY = Family(
    "tardiness",
    [
        Format(
            "wtsds",
            "weighted tardiness with setups, in Cicirello's layout",
            layouts.recognises_wtsds,
            lambda text, options, source: TardinessProblem(
                layouts.read_wtsds(text, options), source
            ),
        ),
        Format(
            "tardiness",
            "weighted tardiness in the OR-Library's layout, with --jobs",
            layouts.recognises_library,
            lambda text, options, source: TardinessProblem(
                layouts.read_library(text, options), source
            ),
        ),
        Format(
            "due-dates",
            "a table of job,duration,due,weight, with --setups",
            orders.recognises_orders,
            lambda text, options, source: TardinessProblem(
                orders.read_orders(text, options), source
            ),
        ),
    ],
    arms,
    {"tardiness": generate_tardiness},
)

"""Shops: jobs pass over machines, and the last one should finish early.

``job_shop`` searches job shops, flexible or not, and ``flow_shop`` permutation flow shops.
"""

from functools import partial

from portfolio.problems.family import Family, Format, has_header
from portfolio.problems.scheduling.formats.operations import OPERATIONS
from portfolio.problems.scheduling.formats.shop_recognising import recognises
from portfolio.problems.scheduling.generators.shops import (
    generate_fjsp,
    generate_flowshop,
    generate_jobshop,
)
from portfolio.problems.scheduling.shop.instance import ShopInstance
from portfolio.problems.scheduling.shop.problem import (
    ShopProblem,
    flow_shop_arms,
    job_shop_arms,
    read,
)


def _format(name: str, summary: str) -> Format:
    return Format(
        name, summary, partial(recognises, name), partial(read, name), "a shop", ["instance"]
    )


FAMILY = Family(
    ShopProblem.family,
    ShopInstance,
    ShopProblem,
    [
        _format("jobshop", "job shop, in the standard layout or Taillard's"),
        _format("fjsp", "flexible job shop (.fjs), with machines from 0 or 1"),
        Format(
            "operations",
            "a table of job,machine,duration",
            partial(has_header, OPERATIONS),
            partial(read, "operations"),
            "a shop",
        ),
        _format("flowshop", "permutation flow shop, in Taillard's layout or VRF's"),
    ],
    {"job shops": job_shop_arms, "flow shops": flow_shop_arms},
    {"jobshop": generate_jobshop, "fjsp": generate_fjsp, "flowshop": generate_flowshop},
)

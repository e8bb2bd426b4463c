"""Users' own problems, as the registry knows them."""

from portfolio.problems.family import Family, Format
from portfolio.problems.own.problem import OwnData, OwnProblem, read, recognises

FAMILY = Family(
    name=OwnProblem.family,
    data_type=OwnData,
    problem=OwnProblem,
    formats=[
        Format(
            "custom",
            "a TOML line-up with a [problem] table",
            recognises,
            read,
            states="a problem of your own",
        )
    ],
    line_ups={},
    generators={},
)

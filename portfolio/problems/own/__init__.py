"""Any problem at all: the user's solvers take a seed, and say what their result costs."""

from portfolio.problems.formats import Family, Format
from portfolio.problems.own.problem import read, recognises

FAMILY = Family(
    "your own",
    [Format("custom", "a TOML line-up with a [problem] table", recognises, read)],
    lambda: (),
    {},
)

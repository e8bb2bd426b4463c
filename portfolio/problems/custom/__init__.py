"""Any problem at all: the user's solvers take a seed, and say what their result costs."""

from portfolio.problems.custom.problem import read, recognises
from portfolio.problems.formats import Family, Format

FAMILY = Family(
    "your own",
    [Format("custom", "a TOML line-up with a [problem] table", recognises, read)],
    lambda: (),
    {},
)

import sys
from pathlib import Path
from typing import Annotated

import typer

from portfolio.cli.options import Seed, flag, option
from portfolio.errors import InputError


def generate(
    problem: Annotated[
        str, typer.Argument(metavar="PROBLEM", help="tsp, atsp, jobshop, fjsp or flowshop.")
    ],
    size: Annotated[int, option("--size", "N", "How many stops or jobs. Default: 100.")] = 100,
    machines: Annotated[int | None, option("--machines", "N", "For shops. Default: 10.")] = None,
    clustered: Annotated[bool, flag("--clustered", "Put the stops in clusters (tsp).")] = False,
    seed: Seed = 0,
    out: Annotated[Path | None, option("--out", "FILE", "A new file. Default: print it.")] = None,
) -> None:
    """Make a random instance."""
    from portfolio.problems.registry import generate_text

    text = generate_text(problem, size, seed, machines=machines, clustered=clustered)
    if out is None:
        sys.stdout.write(text)
        return
    try:
        with out.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", out) from None

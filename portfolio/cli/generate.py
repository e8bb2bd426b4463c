"""``portfolio generate``."""

import gzip
from pathlib import Path
from typing import Annotated, Any

import typer

from portfolio.cli import terminal
from portfolio.cli.options import Seed, option
from portfolio.cli.shared import generating_options, takes
from portfolio.core.errors import InputError


@takes(generating_options)
def generate(
    problem: Annotated[
        str,
        typer.Argument(
            metavar="PROBLEM",
            help="Such as tsp, jobshop or rcpsp; see 'portfolio list formats'.",
        ),
    ],
    size: Annotated[
        int, option("--size", "N", "How many stops, jobs or activities. Default: 100.")
    ] = 100,
    seed: Seed = 0,
    out: Annotated[Path | None, option("--out", "FILE", "A new file. Default: print it.")] = None,
    **options: Any,
) -> int:
    """Make a random instance."""
    from portfolio.problems.generating import generate_text

    text = generate_text(problem, size, seed, **options)
    if out is None:
        terminal.write(text)
        return 0
    try:
        with out.open("xb") as file:
            file.write(gzip.compress(text.encode()) if out.suffix == ".gz" else text.encode())
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", out) from None
    return 0

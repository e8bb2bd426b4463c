import gzip
from pathlib import Path
from typing import Annotated

import typer

from portfolio.cli import terminal
from portfolio.cli.options import Seed, flag, option
from portfolio.core.errors import InputError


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
    machines: Annotated[int | None, option("--machines", "N", "For shops. Default: 10.")] = None,
    clustered: Annotated[bool, flag("--clustered", "Put the stops in clusters (tsp).")] = False,
    resources: Annotated[
        int | None, option("--resources", "N", "For projects. Default: 4.")
    ] = None,
    tightness: Annotated[
        float | None, option("--tightness", "X", "Of due dates, 0 to 1. Default: 0.6.")
    ] = None,
    spread: Annotated[
        float | None, option("--spread", "X", "Of due dates, 0 to 1. Default: 0.6.")
    ] = None,
    setups: Annotated[bool, flag("--setups", "Add setup times (tardiness).")] = False,
    seed: Seed = 0,
    out: Annotated[Path | None, option("--out", "FILE", "A new file. Default: print it.")] = None,
) -> None:
    """Make a random instance."""
    from portfolio.problems.registry import generate_text

    text = generate_text(
        problem,
        size,
        seed,
        machines=machines,
        clustered=clustered,
        resources=resources,
        tightness=tightness,
        spread=spread,
        setups=setups,
    )
    if out is None:
        terminal.write(text)
        return
    try:
        with out.open("xb") as file:
            file.write(gzip.compress(text.encode()) if out.suffix == ".gz" else text.encode())
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", out) from None

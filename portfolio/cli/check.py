import json
import sys
from pathlib import Path
from typing import Annotated

import typer

import portfolio
from portfolio.cli.options import End, File, Format, Instance, Json, Open, Start


def check(
    file: File,
    solution: Annotated[Path, typer.Argument(metavar="SOLUTION", help="The solution's file.")],
    format: Format = None,
    instance: Instance = None,
    open: Open = False,
    start: Start = None,
    end: End = None,
    as_json: Json = False,
) -> int:
    """Check a solution from any solver, and recount its cost."""
    from portfolio.text import read_text

    problem = portfolio.read(
        file, format=format, instance=instance, open=open, start=start, end=end
    )
    try:
        cost, error = portfolio.check(problem, solution), None
    except portfolio.InvalidSolution as fault:
        cost, error = None, str(fault)
    if as_json:
        print(
            json.dumps({"problem": problem.kind, "valid": not error, "cost": cost, "error": error})
        )
    else:
        print(f"invalid: {error}" if error else f"valid: {problem.description}\ncost: {cost}")
    if not open and end is None and "Open path" in read_text(solution).content[:500]:
        print(
            "This is a path, counted as a round trip. Pass --open to count it as a path.",
            file=sys.stderr,
        )
    return int(bool(error))

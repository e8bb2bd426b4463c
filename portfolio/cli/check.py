import json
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
    return int(bool(error))

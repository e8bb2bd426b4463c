import json
from pathlib import Path
from typing import Annotated, Any

import typer

import portfolio
from portfolio.cli import terminal
from portfolio.cli.options import File, Json
from portfolio.cli.shared import reading_options, takes


@takes(reading_options)
def check(
    file: File,
    solution: Annotated[Path, typer.Argument(metavar="SOLUTION", help="The solution's file.")],
    as_json: Json = False,
    **reading: Any,
) -> int:
    """Check a solution from any solver, and recount its cost."""
    problem = portfolio.read(file, **reading)
    try:
        cost, error = portfolio.check(problem, solution), None
    except portfolio.InvalidSolution as fault:
        cost, error = None, str(fault)
    if as_json:
        terminal.show(
            json.dumps({"problem": problem.kind, "valid": not error, "cost": cost, "error": error})
        )
    else:
        terminal.show(
            f"invalid: {error}" if error else f"valid: {problem.description}\ncost: {cost}"
        )
    return int(bool(error))

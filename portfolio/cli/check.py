"""``portfolio check``."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import portfolio
from portfolio.cli import terminal
from portfolio.cli.options import Files, Json
from portfolio.cli.shared import own_options, reading_options, takes


@takes(own_options, reading_options)
def check(
    files: Files,
    solution: Annotated[Path, typer.Argument(metavar="SOLUTION", help="The solution's file.")],
    as_json: Json = False,
    **reading: Any,
) -> int:
    """Check a solution from any solver, and recount its cost."""
    problem = portfolio.read(files, **reading)
    cost = None
    error = None
    try:
        cost = portfolio.check(problem, solution)
    except portfolio.InvalidSolution as fault:
        error = str(fault)
    if as_json:
        terminal.show(
            json.dumps({"problem": problem.kind, "valid": not error, "cost": cost, "error": error})
        )
    else:
        terminal.show(
            f"invalid: {error}" if error else f"valid: {problem.description}\ncost: {cost}"
        )
    return int(bool(error))

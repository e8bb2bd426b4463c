import json
import sys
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
    from portfolio.text import read_text

    problem = portfolio.read(file, **reading)
    try:
        cost, error = portfolio.check(problem, solution), None
    except portfolio.InvalidSolution as fault:
        cost, error = None, str(fault)
    if as_json:
        print(
            json.dumps({"problem": problem.kind, "valid": not error, "cost": cost, "error": error})
        )
    else:
        terminal.show(
            f"invalid: {error}" if error else f"valid: {problem.description}\ncost: {cost}"
        )
    saved = read_text(solution).content
    is_path = "Open path" in saved[:500] or (
        saved.startswith("order,name,leg,total")
        and f" of {saved.count(chr(10)) - 1} stops" in problem.description
    )
    if is_path and "round trip" in problem.description:
        print(
            "This is a path, counted as a round trip. Pass --open to count it as a path.",
            file=sys.stderr,
        )
    return int(bool(error))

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
    from portfolio.solving.arguments import full_cost, solution_of

    problem = portfolio.read(files, **reading)
    verdict: dict[str, Any] = {"problem": problem.kind, "valid": True, "cost": None, "error": None}
    try:
        given = solution_of(problem, solution)
        verdict["cost"] = full_cost(problem, given)
    except portfolio.PartialSolution as fault:
        verdict |= {"valid": False, "error": str(fault)}
        verdict |= {"cost": fault.cost, "unserved": fault.unserved}
        text = f"partial: {fault}; its routes keep every rule\ncost: {fault.cost}"
    except portfolio.InvalidSolution as fault:
        verdict |= {"valid": False, "error": str(fault)}
        text = f"invalid: {fault}"
    else:
        text = f"valid: {problem.description}\ncost: {verdict['cost']}"
        objectives = problem.objectives(given)
        if objectives:
            verdict["objectives"] = objectives
    terminal.show(json.dumps(verdict) if as_json else text)
    return 0 if verdict["valid"] else 1

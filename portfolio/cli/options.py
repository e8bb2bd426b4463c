"""Options that several commands share."""

from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any

import typer

from portfolio.core.options import Option
from portfolio.core.parameters import DEFAULT_ALLOCATOR

_TYPES: dict[str, Any] = {
    "text": str,
    "names": str,
    "whole": int,
    "number": float,
    "file": Path,
    "solution": Path,
    "pairs": list[str],
}
_BY_NAME = Parameter.POSITIONAL_OR_KEYWORD


def option(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, show_default=False)


def flag(name: str, help: str) -> Any:
    return typer.Option(name, help=help)


def declared(each: Option) -> Parameter:
    """Return the parameter by which a command takes an option that a problem has declared."""
    if each.kind == "flag":
        annotation: Any = Annotated[bool, flag(each.flag, each.help)]
        return Parameter(each.name, _BY_NAME, default=False, annotation=annotation)
    annotation = Annotated[_TYPES[each.kind] | None, option(each.flag, each.metavar, each.help)]
    return Parameter(each.name, _BY_NAME, default=None, annotation=annotation)


Files = Annotated[
    list[Path],
    typer.Argument(metavar="FILE...", help="One instance: text, gzipped text or xlsx files."),
]
Seed = Annotated[int, option("--seed", "N", "The same seed gives the same result. Default: 0.")]
Json = Annotated[bool, flag("--json", "Print one JSON object and nothing else.")]
Budget = Annotated[
    int | None, option("--budget", "N", "Runs to spend. Default: 500, if nothing else limits.")
]
TimeLimit = Annotated[float | None, option("--time-limit", "S", "Seconds, start-up included.")]
Target = Annotated[float | None, option("--target", "COST", "Stop at this cost.")]
Stall = Annotated[int | None, option("--stall", "N", "End the runs after N without a better cost.")]
Allocator = Annotated[
    str,
    option("--allocator", "NAME[:key=value]", f"Or FILE.py:Class. Default: {DEFAULT_ALLOCATOR}."),
]
Arms = Annotated[
    str | None, option("--arms", "NAMES|FILE.toml", "From 'portfolio list', with commas.")
]
Effort = Annotated[float, option("--effort", "X", "Scales the work of a run. Default: 1.")]
NoCombine = Annotated[bool, flag("--no-combine", "Use fresh runs only.")]
Window = Annotated[
    int | None, option("--window", "N", "Runs under way at once. Default: budget/30, at least 8.")
]
Initial = Annotated[Path | None, option("--initial", "FILE", "A solution to improve.")]
Workers = Annotated[int | None, option("--workers", "N", "Default: all cores.")]
Backend = Annotated[str | None, option("--backend", "threading|loky|dask", "Default: as needed.")]
Scheduler = Annotated[
    str | None, option("--scheduler", "ADDRESS", "A dask scheduler. Default: a local cluster.")
]
Out = Annotated[
    Path | None, option("--out", "DIR", "The folder for results. Default: under runs/.")
]
Experience = Annotated[
    str | None, option("--experience", "DIR|CSV|none", "Earlier solves or runs to learn from.")
]
OwnProblem = Annotated[
    Path | None, option("--problem", "FILE.toml", "A line-up that states a problem of your own.")
]

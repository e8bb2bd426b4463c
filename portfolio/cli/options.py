"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def option(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, show_default=False)


def flag(name: str, help: str) -> Any:
    return typer.Option(name, help=help)


File = Annotated[Path, typer.Argument(metavar="FILE", help="The instance; it may be gzipped.")]
Format = Annotated[str | None, option("--format", "NAME", "One of 'portfolio list formats'.")]
Instance = Annotated[str | None, option("--instance", "NAME", "Which one, if FILE holds several.")]
Open = Annotated[bool, flag("--open", "A path that does not return to its start.")]
Start = Annotated[str | None, option("--start", "STOP", "The first stop.")]
End = Annotated[str | None, option("--end", "STOP", "The last stop; this implies --open.")]
Seed = Annotated[int, option("--seed", "N", "The same seed gives the same result. Default: 0.")]
Json = Annotated[bool, flag("--json", "Print one JSON object and nothing else.")]

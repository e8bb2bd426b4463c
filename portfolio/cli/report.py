"""``portfolio report``."""

from pathlib import Path
from typing import Annotated

import typer

import portfolio
from portfolio.cli import terminal
from portfolio.cli.options import option


def report(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The folder of a solve, a batch or a comparison.")
    ],
    figures: Annotated[
        str | None, option("--figures", "svg|png|pdf", "Also save each figure as a file.")
    ] = None,
    out: Annotated[Path | None, option("--out", "FILE", "Default: DIR/report.html.")] = None,
) -> None:
    """Write one HTML page that shows the results, and needs no network."""
    terminal.show(f"saved: {portfolio.report(folder, figures=figures, out=out)}")

"""``portfolio generate``."""

import gzip
from pathlib import Path
from typing import Annotated, Any

import typer

from portfolio.cli import terminal
from portfolio.cli.options import Seed, option
from portfolio.cli.shared import generating_options, takes
from portfolio.core.errors import InputError


@takes(generating_options)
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
    seed: Seed = 0,
    out: Annotated[
        Path | None, option("--out", "FILE", "A new file, or folder for tables. Default: print.")
    ] = None,
    **options: Any,
) -> int:
    """Make a random instance."""
    from portfolio.problems.generating import generate_files, generate_text

    if out is None:
        terminal.write(generate_text(problem, size, seed, **options))
        return 0
    generated = generate_files(problem, size, seed, **options)
    try:
        if isinstance(generated, str):
            _write_new(out, generated)
        else:
            out.mkdir()
            for name, text in generated.items():
                _write_new(out / name, text)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", out) from None
    return 0


def _write_new(path: Path, text: str) -> None:
    with path.open("xb") as file:
        file.write(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())

"""Turns a solution that a user hands over into the text of its file."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from portfolio.core.errors import InputError
from portfolio.core.plain_data import as_json
from portfolio.core.result import Result
from portfolio.io.tables.sources import is_frame
from portfolio.io.text import Text, read_text


def solution_text(solution: Any) -> Text:
    """Return a path, a result or a data frame as a text, from which every problem can read it."""
    if isinstance(solution, Text):
        return solution
    if isinstance(solution, Result):
        if solution.solution is None:
            raise InputError("the result holds no solution")
        return Text(as_json({"solution": solution.solution}), Path("the result"))
    if is_frame(solution):
        return Text(solution.to_csv(index=False), Path("frame.csv"))
    if isinstance(solution, Mapping):
        return Text(as_json({"solution": dict(solution)}), Path("the solution"))
    if not isinstance(solution, str | PathLike):
        found = type(solution).__name__
        raise InputError(f"a solution is a file, a result, a list or a data frame, not {found}")
    return read_text(Path(solution))

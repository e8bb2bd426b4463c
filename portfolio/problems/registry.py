"""The problems that we can read and generate."""

import inspect
from pathlib import Path
from typing import Any

import numpy as np

from portfolio.errors import InputError
from portfolio.problems import tour
from portfolio.problems.formats import ReadOptions
from portfolio.protocols import Problem
from portfolio.text import read_text

FAMILIES = (tour.FAMILY,)
FORMATS = {format.name: format for family in FAMILIES for format in family.formats}
GENERATORS = {kind: make for family in FAMILIES for kind, make in family.generators.items()}


def read_problem(path: Path, format: str | None, options: ReadOptions) -> Problem:
    choices = ", ".join(FORMATS)
    if format is not None and format.lower() not in FORMATS:
        raise InputError(f"there is no format {format!r}; choose from {choices}")
    text = read_text(path)
    if format is not None:
        return FORMATS[format.lower()].read(text, options)
    sureness, surest = max(
        ((each.recognises(text), each) for each in FORMATS.values()), key=lambda x: x[0]
    )
    if not sureness:
        raise text.error(f"this is in no format that we know; name one with --format: {choices}", 1)
    return surest.read(text, options)


def generate_text(kind: str, size: int, seed: int, **options: Any) -> str:
    """Return the file of a random instance. Options that are None or False count as not given."""
    make = GENERATORS.get(kind.lower())
    if make is None:
        raise InputError(f"cannot generate {kind!r}; choose from {', '.join(GENERATORS)}")
    given = {
        key: value for key, value in options.items() if value is not None and value is not False
    }
    for key in given.keys() - inspect.signature(make).parameters.keys():
        raise InputError(f"--{key} does not apply to {kind}")
    return make(size, np.random.default_rng(seed % 2**64), **given)

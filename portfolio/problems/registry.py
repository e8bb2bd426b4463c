"""The problems that we can read and generate."""

import inspect
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from portfolio.errors import InputError, InvalidSolution
from portfolio.problems import shop, tour
from portfolio.problems.formats import CERTAIN, ReadOptions
from portfolio.protocols import Problem, Solution, Source
from portfolio.text import Text, read_text

FAMILIES = (tour.FAMILY, shop.JOB_SHOPS, shop.FLOW_SHOPS)
FORMATS = {format.name: format for family in FAMILIES for format in family.formats}
GENERATORS = {kind: make for family in FAMILIES for kind, make in family.generators.items()}


def read_problem(path: Path, format: str | None, options: ReadOptions) -> Problem:
    return parse_problem(read_text(path), format, options)


def reread(source: Source) -> Problem:
    text = Text(source.content, Path(source.file_name))
    return parse_problem(text, source.format, ReadOptions(**source.options))


def parse_problem(text: Text, format: str | None, options: ReadOptions) -> Problem:
    name, sureness = _recognised(text) if format is None else (format.lower(), CERTAIN)
    if name not in FORMATS:
        raise InputError(f"there is no format {format!r}; choose from {', '.join(FORMATS)}")
    source = Source(text.path.name, text.content, name, asdict(options))
    try:
        return FORMATS[name].read(text, options, source)
    except InputError as error:
        if sureness == CERTAIN:
            raise
        raise InputError(f"{error} (read as {name}; --format names another)") from None


def parse_initial(problem: Problem, text: Text) -> Solution:
    try:
        solution = problem.read_solution(text)
        problem.cost(solution)
    except InvalidSolution as error:
        raise text.error(f"is no solution to start from: {error}") from None
    return solution


def refuse_unknown_arms(specs: Sequence[str]) -> None:
    for spec in specs:
        name = spec.partition(":")[0].strip().lower()
        if not any(name in (arm.name, arm.family) for family in FAMILIES for arm in family.arms()):
            raise InputError(f"there is no arm {name!r}; see 'portfolio list arms'")


def _recognised(text: Text) -> tuple[str, int]:
    sureness = {}
    for name, format in FORMATS.items():
        sureness[name] = format.recognises(text)
        if sureness[name] == CERTAIN:
            return name, CERTAIN
    surest = [name for name in FORMATS if sureness[name] == max(sureness.values())]
    if not sureness[surest[0]]:
        choices = ", ".join(FORMATS)
        raise text.error(f"this is in no format that we know; name one with --format: {choices}", 1)
    if len(surest) > 1:
        raise text.error(f"this could be read as {' or as '.join(surest)}; say which with --format")
    return surest[0], sureness[surest[0]]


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

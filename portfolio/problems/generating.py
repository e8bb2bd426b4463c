"""Makes the files of a random instance."""

import inspect
from pathlib import Path
from typing import Any

import numpy as np

from portfolio.core.errors import InputError
from portfolio.core.options import as_flag
from portfolio.core.problem import Problem
from portfolio.io.text import Text
from portfolio.problems.family import Generated, ReadOptions
from portfolio.problems.reading import read_problem
from portfolio.problems.registry import generators


def generate_text(kind: str, size: int, seed: int, **options: Any) -> str:
    """Return the file of a random instance, of a kind that has only one."""
    generated = generate_files(kind, size, seed, **options)
    if not isinstance(generated, str):
        raise InputError(f"a {kind} is several tables; name a new folder for them with --out")
    return generated


def generated_problem(kind: str, size: int, seed: int) -> Problem:
    """Return a random instance, as read from its files."""
    generated = generate_files(kind, size, seed)
    files = {kind: generated} if isinstance(generated, str) else generated
    return read_problem([Text(text, Path(name)) for name, text in files.items()], ReadOptions())


def generate_files(kind: str, size: int, seed: int, **options: Any) -> Generated:
    """Return a random instance. Options that are None or False count as not given."""
    generate = generators().get(kind.lower())
    if generate is None:
        raise InputError(f"cannot generate {kind!r}; choose from {', '.join(generators())}")
    given = {
        name: value for name, value in options.items() if value is not None and value is not False
    }
    for name in given:
        if name not in inspect.signature(generate).parameters:
            raise InputError(f"{as_flag(name)} does not apply to {kind}")
    return generate(size, np.random.default_rng(seed % 2**64), **given)

"""Makes the file of a random instance."""

import inspect
from typing import Any

import numpy as np

from portfolio.core.errors import InputError
from portfolio.core.options import as_flag
from portfolio.problems.registry import generators


def generate_text(kind: str, size: int, seed: int, **options: Any) -> str:
    """Return the file of a random instance. Options that are None or False count as not given."""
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

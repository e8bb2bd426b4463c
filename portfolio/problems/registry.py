"""The problems that we can read and generate."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np

from portfolio.core.errors import InputError
from portfolio.core.parameters import name_of
from portfolio.problems import own as custom
from portfolio.problems import routing as tour
from portfolio.problems.own.plugin import Plugin
from portfolio.problems.scheduling import one_machine as tardiness
from portfolio.problems.scheduling import project, shop

FAMILIES = (
    custom.FAMILY,
    tour.FAMILY,
    project.FAMILY,
    tardiness.FAMILY,
    shop.JOB_SHOPS,
    shop.FLOW_SHOPS,
)
FORMATS = {format.name: format for family in FAMILIES for format in family.formats}
GENERATORS = {kind: make for family in FAMILIES for kind, make in family.generators.items()}


def refuse_unknown_arms(specs: Sequence[str | Plugin]) -> None:
    for spec in (spec for spec in specs if isinstance(spec, str)):
        name = name_of(spec)
        if not any(name in (arm.name, arm.family) for family in FAMILIES for arm in family.arms()):
            raise InputError(f"there is no arm {name!r}; see 'portfolio list arms'")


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

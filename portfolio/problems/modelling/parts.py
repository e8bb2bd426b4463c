"""Finds the parts of a model, which users give as themselves or by their names."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from portfolio.core.errors import InputError
from portfolio.io.arrays import as_name
from portfolio.io.names import Name


@dataclass(frozen=True, eq=False)
class NamedPart:
    """A part of a model for which its name may stand."""

    name: Name


Part = TypeVar("Part", bound=NamedPart)


def name_key(name: object) -> str:
    """Return the text of a name, which is how files tell names apart."""
    return str(name).strip()


def flag(parameter: str, value: bool) -> bool:
    """Return a value that must be true or false."""
    if value not in (True, False):
        raise InputError(f"{parameter} is {value!r}; expected True or False")
    return bool(value)


def unused_name(given: Name, taken: Mapping[str, object], what: str) -> Name:
    """Return the name for a new part. ``what`` says which parts have the ``taken`` ones."""
    name = as_name("name", given)
    if name_key(name) in taken:
        raise InputError(f"name is {name!r}, which {what} has already")
    return name


def found_part(parameter: str, given: object, known: Mapping[str, Part]) -> Part:
    """Return the part of the model that is given as itself, or by its name."""
    if isinstance(given, NamedPart):
        found = known.get(name_key(given.name))
        if found is not given:
            raise InputError(f"{parameter} is {given.name!r}, of another kind or another model")
    else:
        found = known.get(name_key(as_name(parameter, given)))
    if found is None:
        raise InputError(f"{parameter} is {given!r}, which has not been added")
    return found

"""Reads what users pass as an allocator: one of ours by name, or a class of their own."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from portfolio.core.errors import InputError, one_line
from portfolio.core.plain_data import digest
from portfolio.core.specs import AllocatorSpec, Spec
from portfolio.problems.own.code import UserCode
from portfolio.problems.own.plugin import name_of

#: ``NAME[:key=value...]``, ``FILE.py:Class[:key=value...]``, or a class.
GivenAllocator = str | Callable[..., Any]
_IN_FILE = re.compile(r"(?P<file>.+\.py):(?P<name>\w+)(?P<settings>([:,]\w+=[^:,]*)*)")
#: A class is tried out on so many arms, if their number is not known yet.
_TRIAL_ARMS = 4


@dataclass(frozen=True)
class AllocatorClass:
    """A user's class, as an ``OwnAllocator``."""

    text: str
    code: UserCode
    version: str
    keywords: Mapping[str, Any] = field(default_factory=dict, compare=False)

    def make(self, arms: int, budget: int, seed: int) -> Any:
        """Return a new instance."""
        return self.code.load()(arms, budget, seed, **self.keywords)


def allocator_spec(given: GivenAllocator, budget: int, arms: int | None = None) -> AllocatorSpec:
    """Return an allocator as data. A user's class is tried out first, and raises ``InputError``."""
    if isinstance(given, str) and not _names_a_file(given):
        return Spec.parse(given)
    from portfolio.allocators.plain_allocator import try_out

    own = _class_in_file(given.strip()) if isinstance(given, str) else _given_class(given)
    try_out(own, arms or _TRIAL_ARMS, budget)
    return own


def split_allocators(text: str) -> list[str]:
    """Split ``A,B`` at its commas, but not at those between parameters or in a file's path."""
    parts = re.split(r",(?![^,:/]*=)", text)
    allocators = []
    while parts:
        joined = (",".join(parts[:count]).strip() for count in range(1, len(parts) + 1))
        count = next((n for n, each in enumerate(joined, 1) if _is_in_existing_file(each)), 1)
        allocators.append(",".join(parts[:count]))
        del parts[:count]
    return allocators


def allocator_again(
    recorded: AllocatorSpec, was_own: bool, given: AllocatorSpec | None
) -> AllocatorSpec:
    """Return the allocator to resume with. A record never decides what code is run."""
    if not was_own:
        if given is not None and given != recorded:
            raise InputError(f"this solve ran the allocator {recorded.text}; leave --allocator out")
        return recorded
    if isinstance(given, AllocatorClass) and _class_name(given.text) == _class_name(recorded.text):
        return given
    raise InputError(
        f"this solve ran {recorded.text}, an allocator of your own; "
        "to go on, name it again with --allocator"
    )


def _names_a_file(text: str) -> bool:
    return ".py:" in text or text.strip().endswith(".py")


def _is_in_existing_file(text: str) -> bool:
    found = _IN_FILE.fullmatch(text)
    return found is not None and Path(found["file"]).expanduser().is_file()


def _class_name(text: str) -> str:
    found = _IN_FILE.fullmatch(text)
    return text if found is None else found["name"]


def _given_class(given: Any) -> AllocatorClass:
    if not callable(given):
        raise InputError(
            "--allocator takes a name, FILE.py:Class or a class, "
            f"not an instance of {type(given).__name__}"
        )
    code = UserCode(given, Path.cwd())
    return AllocatorClass(name_of(given), code, code.version)


def _class_in_file(text: str) -> AllocatorClass:
    found = _IN_FILE.fullmatch(text)
    if found is None:
        raise InputError(f"write an allocator of your own as FILE.py:Class, not {text!r}")
    file = Path(found["file"]).expanduser()
    if not file.is_file():
        raise InputError("there is no such file", file)
    code = UserCode(f"{file.name}:{found['name']}", file.parent.resolve())
    try:
        code.load()
    except (Exception, SystemExit) as error:
        reason = one_line(error)
        raise InputError(f"{found['name']} cannot be loaded: {reason}", file) from error
    settings = re.findall(r"(\w+)=([^:,]*)", found["settings"])
    keywords = {key: _value(value) for key, value in settings}
    return AllocatorClass(text, code, digest(code.version, keywords), keywords)


def _value(text: str) -> int | float | bool | str:
    for kind in int, float:
        with suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False}.get(text.lower(), text)

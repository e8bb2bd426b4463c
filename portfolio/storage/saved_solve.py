"""A solve as its record holds it: writing one, and reading it back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from portfolio.allocators.experience import Experience
from portfolio.core.arm import Solution
from portfolio.core.errors import InputError
from portfolio.core.problem import InstanceFile, Problem
from portfolio.core.result import History
from portfolio.core.settings import Settings
from portfolio.core.specs import Spec
from portfolio.engine.state import State
from portfolio.problems.registry import families
from portfolio.storage.record import Record
from portfolio.storage.schema import StoredFile, StoredInstance, StoredSettings, converted


@dataclass
class SavedSolve:
    """All that is needed to show a solve, or to go on with it."""

    problem: Problem
    settings: Settings  #: without the arms, since a record never decides what is run
    arms: Sequence[str | Mapping[str, str]] | None  #: what the user asked for, to ask again
    initial: Solution | None
    versions: Mapping[str, str]
    experience: Experience | None
    state: State | None = None
    history: History = field(default_factory=History)
    #: False if the bounds may have been proved for another reading of the instance.
    trusts_bounds: bool = True
    #: If so, the settings hold only its name, and the user must give it again.
    has_own_allocator: bool = False


def instance_document(
    problem: Problem, initial: Solution | None, with_file: bool
) -> StoredInstance:
    """Return the problem as it is stored. Its file is kept only ``with_file``."""
    file = None
    if with_file and problem.file is not None and isinstance(problem.file.content, str):
        file = StoredFile(problem.file.path.name, problem.file.content)
    account = None if problem.account is None else dict(problem.account)
    return StoredInstance(problem.family, problem.data, account, initial, file)


def load(record: Record) -> SavedSolve:
    """Read a record of the current format. Raise ``InputError`` if it is damaged."""
    with record.reading():
        instance = converted(record.get("instance"), StoredInstance)
        return saved_solve(
            record,
            _problem(instance, record),
            record.get("settings"),
            instance.initial,
            record.get("state"),
        )


def saved_solve(
    record: Record, problem: Problem, settings: Any, initial: Solution | None, state: Any
) -> SavedSolve:
    """Check the documents of the settings and the state, and add the rest from the record."""
    stored = converted(settings, StoredSettings)
    options = msgspec.structs.asdict(stored)
    has_own_allocator = options.pop("own_allocator")
    name = stored.allocator
    allocator = Spec(name, name) if has_own_allocator else Spec.parse(name)
    options |= {"arms": None, "allocator": allocator}
    history = history_in(record)
    if state is None and history.arms:
        raise ValueError("it has runs, but no state")
    experience = record.get("experience")
    return SavedSolve(
        problem=problem,
        settings=Settings(**options),
        arms=stored.arms,
        initial=initial,
        versions=record.get("versions") or {},
        experience=None if experience is None else Experience.from_data(experience),
        state=None if state is None else converted(state, State),
        history=history,
        has_own_allocator=has_own_allocator,
    )


def history_in(record: Record) -> History:
    """Return the arm and the cost of each run."""
    history = History()
    for run in record.runs():
        history.add(run)
    return history


def _problem(instance: StoredInstance, record: Record) -> Problem:
    family = families().get(instance.family)
    if family is None:
        message = f"holds a problem of the kind {instance.family!r}, which this portfolio lacks"
        raise InputError(message, record.path)
    problem = family.problem(converted(instance.data, family.data_type))
    file = None
    if instance.file is not None:
        file = InstanceFile(Path(instance.file.name), instance.file.content)
    return replace(problem, file=file, account=instance.read)

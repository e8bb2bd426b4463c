"""Reads experience from finished solves and from recorded runs."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from portfolio.allocators import NAMES, parsed
from portfolio.allocators.experience import Experience
from portfolio.allocators.parameter_search.past_runs import PastRun
from portfolio.core.errors import InputError
from portfolio.core.specs import AllocatorSpec
from portfolio.io.tables.rows import Layout, read_rows
from portfolio.io.text import read_text
from portfolio.problems.registry import generators
from portfolio.storage.files import stored
from portfolio.storage.folder import RECORDED, RESULT, RUNS, UNSERVED
from portfolio.storage.past_parameters import runs_with_parameters
from portfolio.storage.recordings import recorded_costs


@dataclass(frozen=True)
class _Solved:
    """An instance, as the result of a solve describes it."""

    kind: str
    name: str = field(compare=False)
    fingerprint: str
    features: tuple[float, ...]


def runs_in(folder: Path, unserved: int = 0) -> Iterator[tuple[str, float, bool]]:
    """Yield each run's arm, its cost (infinite if it failed), and whether it was fresh.

    Costs are those that were minimised, so a maximised score is negated. A run that left out more
    than ``unserved`` counts as failed.
    """
    columns = {name: name for name in ("arm", "cost", "role", UNSERVED)}
    for row in read_rows(read_text(folder / RUNS), Layout(columns, ["arm", "cost"])):
        cost = row.number("cost")
        if cost is None or not math.isfinite(cost) or (row.number(UNSERVED) or 0) > unserved:
            cost = math.inf
        yield row.get("arm") or "", cost, row.get("role") == "fresh"


def require_learner(*allocators: AllocatorSpec | str) -> None:
    """Refuse allocators of which none can use experience."""
    if not any(parsed(allocator).learns for allocator in allocators):
        learners = ", ".join(name for name in NAMES if parsed(name).learns)
        raise InputError(f"--experience needs one of the allocators {learners}")


def read_experience(sources: Sequence[Path]) -> dict[str, Experience]:
    """Return what folders of solves and files of recorded runs teach, by kind of problem.

    All solves of one instance count as one. A recorded instance that is named ``family/name`` has
    that family as its kind, and any other has the kind ``""``.
    """
    results, recordings = _files_of(sources)
    experience: dict[str, Experience] = defaultdict(Experience)
    folders: dict[_Solved, list[Path]] = defaultdict(list)
    for path in results:
        folders[_instance_of(path)].append(path.parent)
    for instance, solves in folders.items():
        _learn_from_solves(experience[instance.kind], instance, solves)
    if recordings:
        recorded = recorded_costs([read_text(path) for path in recordings])
        for (name, _), costs in recorded.items():
            experience[family_of(name)].add((), costs, fresh=costs.keys(), name=name)
    return dict(experience)


def family_of(name: str) -> str:
    """Return the family of an instance that is named ``family/name``, or else ``""``."""
    return name.rpartition("/")[0]


def experience_of_kind(by_kind: Mapping[str, Experience], kind: str) -> Experience:
    """Return the part of the experience that may bear on a kind of problem, or on any for ``""``.

    A recording need not use our names of kinds. So where no instance is of this very kind, those
    of a family that we do not know are taken too, and the names of their arms decide.
    """
    ours = generators()

    def may_bear(other: str) -> bool:
        if not kind or other in ("", kind):
            return True
        if kind in by_kind:
            return False
        is_solved = any(past.fingerprint for past in by_kind[other].instances)
        return other not in ours and not is_solved

    parts = [each for other, each in by_kind.items() if may_bear(other)]
    return Experience([past for part in parts for past in part.instances])


def _learn_from_solves(experience: Experience, instance: _Solved, folders: Sequence[Path]) -> None:
    costs: dict[str, list[float]] = defaultdict(list)
    fresh = set()
    searched: dict[str, list[PastRun]] = defaultdict(list)
    unserved = min(stored(folder / RESULT).get(UNSERVED, 0) for folder in folders)
    for folder in folders:
        runs = list(runs_in(folder, unserved))
        for arm, own in runs_with_parameters(folder, runs).items():
            searched[arm] += own
        for arm, cost, is_fresh in runs:
            costs[arm].append(cost)
            if is_fresh:
                fresh.add(arm)
    arrays = {arm: np.array(own) for arm, own in costs.items()}
    experience.add(instance.features, arrays, fresh, instance.name, instance.fingerprint, searched)


def _files_of(sources: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """Return the results of solves and the recordings that the sources stand for, each once."""
    found: dict[Path, Path] = {}
    for source in sources:
        if source.is_dir():
            paths = sorted(source.rglob(RESULT)) or sorted(source.rglob(RECORDED))
            if not paths:
                raise InputError("holds no finished solve to learn from", source)
        elif source.name == RUNS and source.with_name(RESULT).exists():
            paths = [source.with_name(RESULT)]
        else:
            paths = [source]
        found |= {path.resolve(): path for path in paths}
    results = [path for path in found.values() if path.name == RESULT]
    recordings = [path for path in found.values() if path.name != RESULT]
    return results, recordings


def _instance_of(path: Path) -> _Solved:
    try:
        result = json.loads(read_text(path).content)
        return _Solved(
            kind=str(result["problem"]),
            name=str(result["instance"]),
            fingerprint=str(result.get("fingerprint") or result["instance"]),
            features=tuple(map(float, result["features"])),
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError("is not the result of a solve", path) from None

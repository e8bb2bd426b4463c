"""Reads back the runs of finished solves."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from portfolio.allocators import NAMES, parsed
from portfolio.allocators.experience import Experience
from portfolio.core.errors import InputError
from portfolio.core.specs import Spec
from portfolio.io.tables.rows import Layout, read_rows
from portfolio.io.text import read_text
from portfolio.storage.folder import RESULT, RUNS

#: An instance's kind of problem, its fingerprint and its features.
_Instance = tuple[str, str, tuple[float, ...]]


def runs_in(folder: Path) -> Iterator[tuple[str, float, bool]]:
    """Yield each run's arm, its cost (infinite if it failed), and whether it was fresh."""
    columns = {name: name for name in ("arm", "cost", "role")}
    for row in read_rows(read_text(folder / RUNS), Layout(columns, ["arm", "cost"])):
        cost = row.number("cost")
        yield row.get("arm") or "", math.inf if cost is None else cost, row.get("role") == "fresh"


def require_learner(allocator: Spec) -> None:
    """Refuse an allocator that cannot use experience."""
    if not parsed(allocator).link:
        learners = ", ".join(name for name in NAMES if parsed(name).link)
        raise InputError(f"--experience needs --allocator {learners}")


def read_experience(folders: Sequence[Path]) -> dict[str, Experience]:
    """Return what the solves in or below the folders teach, by kind of problem.

    All solves of one instance count as one case.
    """
    costs: dict[_Instance, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for path in _results_below(folders):
        by_arm = costs[_instance_of(path)]
        for arm, cost, _ in runs_in(path.parent):
            by_arm[arm].append(cost)
    experience: dict[str, Experience] = defaultdict(Experience)
    for (kind, _, features), by_arm in costs.items():
        experience[kind].add(features, {arm: np.array(own) for arm, own in by_arm.items()})
    return dict(experience)


def _results_below(folders: Sequence[Path]) -> list[Path]:
    found: dict[Path, Path] = {}
    for folder in folders:
        results = sorted(folder.rglob(RESULT))
        if not results:
            raise InputError("holds no finished solve to learn from", folder)
        found |= {path.resolve(): path for path in results}
    return list(found.values())


def _instance_of(path: Path) -> _Instance:
    try:
        result = json.loads(read_text(path).content)
        identity = result.get("fingerprint", result["instance"])
        return str(result["problem"]), str(identity), tuple(map(float, result["features"]))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError("is not the result of a solve", path) from None

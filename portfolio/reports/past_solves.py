"""Reads back the runs of finished solves."""

import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from portfolio.allocators import NAMES, parsed
from portfolio.allocators.experience import Experience
from portfolio.errors import InputError
from portfolio.reports.folder import RESULT, RUNS
from portfolio.tables.cells import Layout
from portfolio.tables.rows import read_rows
from portfolio.text import read_text


def runs_in(folder: Path) -> Iterator[tuple[str, float, bool]]:
    """Yield each run's arm, its cost (infinite if it failed), and whether it was fresh."""
    columns = {name: name for name in ("arm", "cost", "role")}
    for row in read_rows(read_text(folder / RUNS), Layout(columns, ["arm", "cost"])):
        cost = row.number("cost")
        yield row.get("arm") or "", math.inf if cost is None else cost, row.get("role") == "fresh"


def read_experience(folders: Sequence[Path], allocator: str) -> Experience | None:
    """Learn from every solve in or below the folders."""
    if not folders:
        return None
    if not parsed(allocator).link:
        learners = ", ".join(name for name in NAMES if parsed(name).link)
        raise InputError(f"--experience needs --allocator {learners}")
    experience = Experience()
    for folder in folders:
        if not (results := sorted(folder.rglob(RESULT))):
            raise InputError("holds no finished solve to learn from", folder)
        for path in results:
            try:
                features = list(map(float, json.loads(read_text(path).content)["features"]))
            except (ValueError, KeyError, TypeError):
                raise InputError("is not the result of a solve", path) from None
            costs: dict[str, list[float]] = {}
            for arm, cost, _ in runs_in(path.parent):
                costs.setdefault(arm, []).append(cost)
            experience.add(features, {arm: np.array(own) for arm, own in costs.items()})
    return experience

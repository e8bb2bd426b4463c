"""Random jobs with due dates, by the recipe of Potts and Van Wassenhove (1985)."""

import numpy as np

from portfolio.core.errors import InputError
from portfolio.problems.scheduling.limits import MAX_JOBS

_MOST_WITH_SETUPS = 2000
_LONGEST_SETUP = 50


def generate_tardiness(
    size: int,
    rng: np.random.Generator,
    tightness: float = 0.6,
    spread: float = 0.6,
    setups: bool = False,
) -> str:
    """Due dates lie around ``1 - tightness`` of all work, within a range of ``spread`` of it."""
    most = _MOST_WITH_SETUPS if setups else MAX_JOBS
    if not (1 <= size <= most and 0 <= tightness <= 1 and 0 <= spread <= 1):
        raise InputError(f"--size must be from 1 to {most}, --tightness and --spread from 0 to 1")
    duration = rng.integers(1, 101, size)
    weight = rng.integers(1, 11, size)
    total = duration.sum()
    if setups:
        # A good sequence has setups of about a fifth of the longest.
        total += size * _LONGEST_SETUP // 5
    due = (total * (1 - tightness + spread * rng.uniform(-0.5, 0.5, size))).clip(0).astype(int)
    if not setups:
        return "".join(" ".join(map(str, row.tolist())) + "\n" for row in (duration, weight, due))
    lines = [f"Problem Size: {size}", "Begin Problem Specification"]
    for title, column in ("Process Times:", duration), ("Weights:", weight), ("Duedates:", due):
        lines += [title, *map(str, column.tolist())]
    lines.append("Setup Times:")
    for first, row in enumerate(rng.integers(0, _LONGEST_SETUP + 1, (size + 1, size)).tolist(), -1):
        lines += [f"{first}\t{job}\t{time}" for job, time in enumerate(row) if job != first]
    return "\n".join([*lines, "End Problem Specification", ""])

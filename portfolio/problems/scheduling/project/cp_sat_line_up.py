"""The arms that run CP-SAT on a project, with modes or without."""

from collections.abc import Callable
from functools import partial
from typing import Any

from portfolio.core.arm import Arm, RunContext, Runner
from portfolio.problems.scheduling.cp_sat.runs import (
    Search,
    run_neighbourhood,
    some_jobs,
    time_window,
)
from portfolio.problems.search.cp_sat import cp_sat_arm


def project_arms(
    search: Callable[[Any, RunContext], Search],
    run_exact: Runner,
    freed: int,
    suits: Callable[[Any], bool],
) -> list[Arm]:
    """Return two arms that each free so many activities of a schedule, and the exact arm."""
    window = partial(run_neighbourhood, search, partial(time_window, freed))
    some = partial(run_neighbourhood, search, partial(some_jobs, freed))
    return [
        cp_sat_arm("cp-sat-window", "on a stretch of time", window, "seeded", suits=suits),
        cp_sat_arm("cp-sat-some", "on random activities", some, "seeded", suits=suits),
        cp_sat_arm("cp-sat", "for bounds and proofs", run_exact, "exact", suits=suits),
    ]

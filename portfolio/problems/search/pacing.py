"""How long the runs of a solve are, and how many there will be."""

from collections.abc import Callable
from typing import NamedTuple

from portfolio.core.plan import PlanRequest


class Pace(NamedTuple):
    effort: float  #: of each run, as a multiple of a standard run
    runs: int  #: about how many there will be


def has_library_runs(request: PlanRequest) -> bool:
    """Tell whether the user chose a library's heuristic, which needs far longer runs than ours."""
    return any(arm.is_library and arm.role != "exact" for arm in request.arms or ())


def pace(
    request: PlanRequest,
    standard_runs: float,
    library_effort: float,
    timed_effort: Callable[[], float],
) -> Pace:
    """Return the pace of a solve, with the effort that the user asked for.

    With a budget, runs are of standard length, or ``library_effort`` times that for a library's
    heuristic. Without one, there is time for ``standard_runs``, and ``timed_effort`` says how long
    the problem wants its runs to be.
    """
    if request.budget is not None:
        effort = library_effort if has_library_runs(request) else 1
        return Pace(effort * request.effort, request.budget)
    effort = timed_effort() * request.effort
    return Pace(effort, max(1, int(standard_runs / effort)))

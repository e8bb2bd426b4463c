"""One pass of each textbook priority rule in both schemes. A solve starts from the best of them.

Of activities with the same priority, the first in the file goes first.
"""

import heapq
from collections.abc import Iterator

import numpy as np

from portfolio.core.arm import Halt
from portfolio.kernels.jit import Ints, ints, new_rng
from portfolio.problems.scheduling.project import network
from portfolio.problems.scheduling.project.annealing import Annealing, anneal, serial_starts
from portfolio.problems.scheduling.project.model import ProjectModel
from portfolio.problems.scheduling.project.parallel import schedule_in_parallel
from portfolio.problems.scheduling.project.partial_schedule import new_partial_schedule

#: One pass builds the best schedule again, and two more justify it to the right and back.
_JUSTIFYING = Annealing(work=0, plain_passes=3, heat=0.0, slack=0, bound=0)


def best_dispatched(model: ProjectModel, halt: Halt) -> Ints | None:
    """Return the starts of the shortest schedule that any rule gives, once it is justified.

    When halted, fewer rules are tried. Maximum lags may defeat them all.
    """

    def makespan(start: Ints) -> int:
        return int((start + model.activities.duration).max())

    best = None
    for start in _schedules(model):
        if start is not None and (best is None or makespan(start) < makespan(best)):
            best = start
        if halt[0] or (best is not None and makespan(best) <= model.bound):
            return best
    if best is None:
        return None
    schedule = new_partial_schedule(model.project)
    order = model.listed_by(best)
    justified = anneal(model.project, schedule, order, _JUSTIFYING, new_rng(0), halt)
    return justified.starts if justified.makespan < makespan(best) else best


def priorities(model: ProjectModel) -> dict[str, Ints]:
    """Return each rule's value for every activity. The lowest goes first."""
    duration = model.activities.duration
    first, second = np.unique(_precedences(model), axis=0).T
    following_work = ints(len(duration))
    np.add.at(following_work, first, duration[second])
    return {
        "latest finish": duration - model.tails,
        "latest start": -model.tails,
        "most successors": -model.successors,
        "least slack": -model.tails - model.heads,
        "greatest rank positional weight": -duration - following_work,
        "shortest time": duration,
    }


def _schedules(model: ProjectModel) -> Iterator[Ints | None]:
    """Yield each rule's starts: first in the parallel scheme, which wins on large projects."""
    project = model.project
    ranks = [values.argsort(kind="stable").argsort() for values in priorities(model).values()]
    # With few links many rules agree, and just there a pass is slow.
    ranks = list({rank.tobytes(): rank for rank in ranks}.values())
    for rank in ranks:
        order, start = schedule_in_parallel(project, rank, model.least_lag)
        # Only the serial scheme mends maximum lags.
        yield serial_starts(project, order) if project.tied else start
    successors: list[list[int]] = [[] for _ in range(model.activities.size)]
    for first, second in _precedences(model).tolist():
        successors[first].append(second)
    for rank in ranks:
        yield serial_starts(project, _listed(successors, rank))


def _precedences(model: ProjectModel) -> Ints:
    return network.precedences(model.activities.arcs, model.least_lag)


def _listed(successors: list[list[int]], rank: Ints) -> Ints:
    """List the activities. The next is that of lowest rank among those with no predecessor left."""
    ranks = rank.tolist()
    waiting_for = [0] * len(ranks)
    for own in successors:
        for successor in own:
            waiting_for[successor] += 1
    eligible = sorted((ranks[each], each) for each, count in enumerate(waiting_for) if not count)
    order = []
    while eligible:
        _, activity = heapq.heappop(eligible)
        order.append(activity)
        for successor in successors[activity]:
            waiting_for[successor] -= 1
            if not waiting_for[successor]:
                heapq.heappush(eligible, (ranks[successor], successor))
    return np.array(order, np.int64)

"""The parallel scheme: as time goes on, whatever is ready and fits is started, by priority."""

from typing import NamedTuple

from portfolio.kernels.jit import Ints, at, helper, inline, ints, kernel
from portfolio.problems.scheduling.project.model import Project
from portfolio.problems.scheduling.project.partial_schedule import lag_to_successor
from portfolio.problems.search import heaps
from portfolio.problems.search.structs import Structs, new_struct, new_structs


class _Counts:
    events: int
    ready: int
    started: int


class _Scheme(NamedTuple):
    """Arrays are per activity, unless noted."""

    rank: Ints
    least_lag: int  # an arc with this lag or more makes its origin a predecessor
    waiting_for: Ints  # how many predecessors have not started
    start: Ints  # until it starts, the earliest that is known
    order: Ints  # the activities as they are started
    ready: Ints  # the activities that wait only for resources, by rank
    free: Ints  # per word, as in ``Packed``
    #: A heap by time. An item is an activity that gets ready or, counted on from those, that ends.
    events: Structs
    counts: _Counts


class Started(NamedTuple):
    order: Ints
    start: Ints


def schedule_in_parallel(project: Project, rank: Ints, least_lag: int) -> Started:
    """Start the activities, those of lower ``rank`` first. Lags below ``least_lag`` are ignored."""
    size = len(rank)
    scheme = _Scheme(
        rank=rank,
        least_lag=least_lag,
        waiting_for=ints(size),
        start=project.head[:size].copy(),
        order=ints(size),
        ready=ints(size),
        free=project.full.copy(),
        events=new_structs(heaps.Entry, size),
        counts=new_struct(_Counts),
    )
    _schedule(project, scheme)
    return Started(scheme.order, scheme.start)


@kernel
def _schedule(project: Project, scheme: _Scheme) -> None:
    size = len(scheme.rank)
    counts = scheme.counts
    for activity in range(size):
        for arc in range(project.first[activity], project.first[activity + 1]):
            if project.lag[arc] >= scheme.least_lag:
                scheme.waiting_for[activity] += 1
        if scheme.waiting_for[activity] == 0:
            _add_event(scheme, scheme.start[activity], activity)
    while counts.events > 0:
        now = int(scheme.events[0].key)
        while _has_event_by(scheme, now):
            item = scheme.events[0].item
            counts.events -= 1
            heaps.remove(scheme.events, 0, counts.events, 0)
            if item < size:
                _make_ready(scheme, item)
            else:
                _add_need(project, scheme, item - size, 1)
        _start_what_fits(project, scheme, now)


@inline
def _start_what_fits(project: Project, scheme: _Scheme, now: int) -> None:
    """Go through the ready activities. If one makes another ready at once, start no more yet."""
    kept = 0
    may_start = True
    for i in range(scheme.counts.ready):
        activity = at(scheme.ready, i)
        if may_start and _fits(project, scheme, activity):
            _start(project, scheme, activity, now)
            may_start = not _has_event_by(scheme, now)
        else:
            scheme.ready[kept] = activity
            kept += 1
    scheme.counts.ready = kept


@helper
def _start(project: Project, scheme: _Scheme, activity: int, now: int) -> None:
    size = len(scheme.rank)
    scheme.start[activity] = now
    scheme.order[scheme.counts.started] = activity
    scheme.counts.started += 1
    if project.duration[activity] > 0:
        _add_need(project, scheme, activity, -1)
        _add_event(scheme, now + project.duration[activity], size + activity)
    for arc in range(project.first[size + activity], project.first[size + activity + 1]):
        lag = lag_to_successor(project, activity, arc)
        if lag >= scheme.least_lag:
            successor = project.origin[arc]
            scheme.start[successor] = max(scheme.start[successor], now + lag)
            scheme.waiting_for[successor] -= 1
            if scheme.waiting_for[successor] == 0:
                _add_event(scheme, scheme.start[successor], successor)


@inline
def _make_ready(scheme: _Scheme, activity: int) -> None:
    place = scheme.counts.ready
    scheme.counts.ready += 1
    while place > 0 and at(scheme.rank, at(scheme.ready, place - 1)) > scheme.rank[activity]:
        scheme.ready[place] = at(scheme.ready, place - 1)
        place -= 1
    scheme.ready[place] = activity


@inline
def _fits(project: Project, scheme: _Scheme, activity: int) -> bool:
    words = len(scheme.free)
    for word in range(words):
        left = at(scheme.free, word) - at(project.need, activity * words + word)
        if ~left & at(project.guards, word):
            return False
    return True


@inline
def _add_need(project: Project, scheme: _Scheme, activity: int, sign: int) -> None:
    words = len(scheme.free)
    for word in range(words):
        scheme.free[word] += sign * project.need[activity * words + word]


@helper
def _add_event(scheme: _Scheme, time: int, item: int) -> None:
    scheme.counts.events += 1
    heaps.put(scheme.events, 0, scheme.counts.events, scheme.counts.events - 1, float(time), item)


@inline
def _has_event_by(scheme: _Scheme, time: int) -> bool:
    return scheme.counts.events > 0 and scheme.events[0].key <= time

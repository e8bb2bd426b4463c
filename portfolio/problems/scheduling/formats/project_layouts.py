"""Reads PSPLIB's ``.sm`` and ``.mm``, Patterson's ``.rcp`` and ProGen/max's ``.sch``."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from portfolio.core.errors import InputError
from portfolio.io.number_stream import Stream, lines_of
from portfolio.io.numerals import MAX_NUMBER, Numbers, read_numbers
from portfolio.io.text import Text
from portfolio.problems.family import CERTAIN, FITTING, UNLIKE, ReadOptions
from portfolio.problems.scheduling.building import Draft, Link, build
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.limits import MAX_ACTIVITIES, MAX_MODES, MAX_RESOURCES

_FLAGS = re.IGNORECASE | re.MULTILINE
_PRECEDENCE, _REQUESTS = r"precedence\s+relations", r"requests\s*/\s*durations"
_AVAILABLE = r"resource\s*availabilities"
_RELEASE = re.compile(
    r'^(?P<captions>[ \t"]*pronr.*?)"?rel\.? ?date.*(?P<rows>(?:\n[ \t",;]*(?:-?\d.*|#.*)?$)*)',
    _FLAGS,
)
_NUMBERS_BEGIN = re.compile(r'^[ \t"]*\d[-\d \t.,;"]*(#.*)?$', re.MULTILINE)


def recognises_psplib(text: Text, options: ReadOptions) -> int:
    found = re.search(rf"^[^\w\n]*({_PRECEDENCE}|jobs\s*\(incl)", text.content[:10_000], _FLAGS)
    return CERTAIN if found or text.is_named(".sm", ".mm") else UNLIKE


def recognises_progen(text: Text, options: ReadOptions) -> int:
    # Activity 0 has one mode, its successors, and then a lag in brackets for each.
    first_activity = (
        r'^[^\w\n]*0[^\w\n]+1\W[\d \t,;"]*\[ *-?\d+ *\](?:[ \t,;"]|\[ *-?\d+ *\])*(#.*)?$'
    )
    lags = re.search(first_activity, text.content[:1_000_000], _FLAGS)
    return CERTAIN if lags or text.is_named(".sch") else UNLIKE


def recognises_patterson(text: Text, options: ReadOptions) -> int:
    if text.is_named(".rcp"):
        return CERTAIN
    # Its first activity is a dummy: no duration, no demands, and then its successors.
    if re.match(r"\s*\d+[ \t]+\d+\s*\n[\d \t]*\n\s*0\s", text.content):
        with suppress(InputError):
            read_patterson(text, options)
            return FITTING
    return UNLIKE


def read_psplib(text: Text, options: ReadOptions) -> SchedulingData:
    size = _stated(text, r"jobs\s*\(incl", "jobs", 1, MAX_ACTIVITIES)
    resources = _stated(text, r"renewable", "renewable resources", 0, MAX_RESOURCES)
    stocks = _stated_or_0(text, r"non-? ?renewable", "nonrenewable resources", MAX_RESOURCES)
    unsupported = "doubly constrained resources, which we do not schedule,"
    _stated_or_0(text, "doubly constrained", unsupported, 0)
    draft = Draft(text.stem, range(1, size + 1), release=_release_date(text))
    mode_counts = [0] * size
    seen: set[int] = set()
    for line in lines_of(_section(text, _PRECEDENCE, "PRECEDENCE RELATIONS"), size, "successors"):
        activity = _activity(line, seen, 1, size)
        mode_counts[activity] = line.count("the number of modes", 1, MAX_MODES)
        draft.links += [Link(activity, after) for after in _successors(line, size, 1)]
        line.finish("its successors")
    lines = lines_of(_section(text, _REQUESTS, "REQUESTS/DURATIONS"), sum(mode_counts), "demands")
    modes = _modes(lines, mode_counts, resources + stocks, base=1)
    draft.first_mode = np.cumsum([0, *mode_counts])
    draft.duration = modes[:, 0]
    draft.demand = modes[:, 1 : 1 + resources]
    draft.consumption = modes[:, 1 + resources :]
    if resources or stocks:
        numbers = _section(text, _AVAILABLE, "RESOURCEAVAILABILITIES")
        capacities = _capacities(Stream(numbers, 0, len(numbers), "the line"), resources + stocks)
        draft.capacity = capacities[:resources]
        draft.stock = capacities[resources:]
    return build(draft, text.error)


def read_patterson(text: Text, options: ReadOptions) -> SchedulingData:
    numbers = _body(text)
    stream = Stream(numbers, 0, len(numbers))
    size = stream.count("the number of activities", 1, MAX_ACTIVITIES)
    resources = stream.count("the number of resources", 0, MAX_RESOURCES)
    draft = Draft(text.stem, range(1, size + 1), capacity=stream.take(resources, "the capacities"))
    durations = []
    demands = []
    for activity in range(size):
        if stream.at == stream.stop:
            raise stream.error(f"expected {size} activities, found {activity}")
        durations += stream.take(1, f"the duration of activity {activity + 1} of {size}")
        demands.append(stream.take(resources, f"the demands of activity {activity + 1}"))
        draft.links += [Link(activity, after) for after in _successors(stream, size, 1)]
    draft.duration = durations
    draft.demand = demands
    stream.finish(f"its {size} activities")
    return build(draft, text.error)


def read_progen(text: Text, options: ReadOptions) -> SchedulingData:
    numbers = _body(Text(re.sub(r"[][]", " ", text.content), text.path, text.first_line))
    head = Stream(numbers, 0, int(numbers.rows()[1][0]), "the line")
    size = head.count("the number of activities", 0, MAX_ACTIVITIES - 2) + 2
    resources = head.count("the number of resources", 0, MAX_RESOURCES)
    head.counts(head.stop - head.at, "the number of resources that are not renewable", 0, 0)
    draft = Draft(text.stem, range(size), kind="rcpspmax")
    seen: set[int] = set()
    lines = lines_of(
        numbers, 2 * size + 1 + bool(resources), "counts, lags, demands and capacities"
    )
    for line in islice(lines, 1, size + 1):
        activity = _activity(line, seen, 0, size)
        line.count("the number of modes (with time lags, we read only one)", 1, 1)
        successors = _successors(line, size, 0)
        lags = line.take(len(successors), "the lags", -MAX_NUMBER)
        for after, lag in zip(successors, lags, strict=True):
            draft.links.append(Link(activity, after, lag, from_end=False))
        line.finish("its lags")
    rest = list(lines)
    modes = _modes(iter(rest[:size]), [1] * size, resources, base=0)
    draft.duration = modes[:, 0]
    draft.demand = modes[:, 1:]
    for line in rest[size:]:
        draft.capacity = _capacities(line, resources)
    # Activity 0 is the start of the project.
    draft.links += [Link(0, activity, from_end=False) for activity in range(1, size)]
    return build(draft, text.error)


def _body(text: Text) -> Numbers:
    """Return the numbers below any title."""
    first = _NUMBERS_BEGIN.search(text.content)
    if first is None:
        raise text.error("expected a line with the numbers of activities and resources", 1)
    return read_numbers(text.part(first.start()))


def _stated(text: Text, key: str, what: str, lowest: int, highest: int) -> int:
    found = re.search(rf"^[^\w\n]*{key}[^\d\n]*(\d+)", text.content, _FLAGS)
    if found is None:
        raise text.error(f"the header does not give the number of {what}", 1)
    numbers = read_numbers(text.part(*found.span(1)))
    return Stream(numbers, 0, 1).count(f"the number of {what}", lowest, highest)


def _stated_or_0(text: Text, key: str, what: str, highest: int) -> int:
    is_stated = re.search(rf"^[^\w\n]*{key}", text.content, _FLAGS)
    return _stated(text, key, what, 0, highest) if is_stated else 0


def _release_date(text: Text) -> float:
    """Return the ``rel.date`` under PROJECT INFORMATION, or 0 if the file has none."""
    found = _RELEASE.search(text.content)
    if found is None:
        return 0
    column = len(re.findall(r'[^\s,;"]+', found["captions"]))
    numbers = read_numbers(text.part(*found.span("rows")))
    dates = set()
    for line in lines_of(numbers, len(numbers.rows()[0]), "projects"):
        line.take(column, "the values before rel.date")
        dates.update(line.take(1, "rel.date"))
        if len(dates) > 1:
            raise line.error("the projects differ in rel.date; we schedule one project at a time")
    return max(dates, default=0)


def _section(text: Text, title: str, name: str) -> Numbers:
    """Return the numbers between a title, with its captions, and the next line of stars."""
    captions = r"(?:\n[^\w\n]*(?:jobnr.*|[rn]\W*\d.*)?(?=\n|\Z))*"
    found = re.search(rf"^[^\w\n]*{title}.*{captions}", text.content, _FLAGS)
    if found is None:
        raise text.error(f"the section {name} is missing", text.line_at(len(text.content.rstrip())))
    end = re.compile(rf'^[ \t"]*(\*|{_REQUESTS}|{_AVAILABLE})', _FLAGS).search(
        text.content, found.end()
    )
    return read_numbers(text.part(found.end(), end.start() if end else None))


def _activity(line: Stream, seen: set[int], base: int, size: int) -> int:
    activity = line.count("the activity", base, base + size - 1) - base
    if activity in seen:
        raise line.error(f"activity {activity + base} is listed twice")
    seen.add(activity)
    return activity


def _successors(line: Stream, size: int, base: int) -> list[int]:
    """Read a count and so many activities, and return those counted from 0."""
    count = line.count("the number of successors", 0, 2 * size)
    return [each - base for each in line.counts(count, "the successors", base, base + size - 1)]


def _modes(
    lines: Iterator[Stream], mode_counts: list[int], resources: int, base: int
) -> NDArray[np.float64]:
    """Read a line per mode. Return rows of the duration and the demands, activity by activity."""
    rows: list[list[list[float]]] = [[] for _ in mode_counts]
    seen: set[int] = set()
    activity = None  # the one whose modes are being read
    for line in lines:
        if activity is None:
            activity = _activity(line, seen, base, len(mode_counts))
        elif line.stop - line.at == resources + 3:
            # Later modes usually leave out their activity, but they may repeat it.
            named = line.take(1, "the activity")[0]
            if named != activity + base:
                raise line.error(
                    f"expected {mode_counts[activity]} modes of activity {activity + base}, "
                    f"found {len(rows[activity])}"
                )
        mode = len(rows[activity]) + 1
        line.count(f"the next mode of activity {activity + base}", mode, mode)
        rows[activity].append(line.take(1, "the duration") + line.take(resources, "the demands"))
        line.finish(f"its {resources} demands")
        if mode == mode_counts[activity]:
            activity = None
    return np.array([row for own in rows for row in own])


def _capacities(line: Stream, resources: int) -> list[float]:
    capacities = line.take(resources, "the capacities")
    line.finish(f"its {resources} capacities")
    return capacities

"""The part of a Gantt chart that one figure shows, and which labels fit into it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from portfolio.core.charts import height_for_lanes
from portfolio.problems.scheduling.handout.pictures import Gantt
from portfolio.problems.time_charts import Spans

#: The size of a bar's label, and the mean width of its letters. Both are in points.
LABEL_POINTS = 7
_LETTER_POINTS = 4.5
LONGEST_LABEL = 24
LONGEST_LANE_NAME = 40
#: More lanes than this cannot all be named.
NAMED_LANES = 70
#: The share of its lane's height that a bar fills.
BAR_HEIGHT = 0.8
#: A label on its side needs a lane as high as it is long, up to so many letters.
_LONGEST_UPRIGHT = 11
#: The width of a figure in points, less its margins.
_FIGURE_POINTS = 680
#: The height that the legend and the time axis take, and the most that a figure has.
_FRAME_INCHES = 1.0
_TALLEST_INCHES = 11.0
#: A chart needs no close-ups if this share of its bars is labelled.
_ENOUGH_LABELLED = 0.8
#: With a smaller share than this, its lanes are kept low, since height would buy few labels.
_FEW_LABELLED = 0.3
#: If more close-ups or bars than these would be needed, only the first few are shown.
_MOST_CLOSE_UPS = 12
_FIRST_FEW = 3
_MOST_BARS_CLOSE_UP = 1500
_LANES_PER_CLOSE_UP = 60
#: Lengths of close-ups that suit dates, in days.
_ROUND_DAYS = (1 / 24, 1 / 12, 1 / 6, 1 / 3, 1 / 2, 1, 2, 3, 4, 7, 14, 28)


class Label(NamedTuple):
    task: int
    place: float  #: on the time axis
    is_upright: bool


@dataclass(frozen=True, eq=False)
class View:
    gantt: Gantt
    lanes: range
    start: float
    end: float
    has_tall_lanes: bool = True  #: for labels that stand upright

    @classmethod
    def whole(cls, gantt: Gantt) -> "View":
        view = cls(gantt, range(len(gantt.lanes)), gantt.axis.start, gantt.axis.end)
        return replace(view, has_tall_lanes=view.labelled_share >= _FEW_LABELLED)

    @property
    def labelled_share(self) -> float:
        drawn = len(np.unique(self.of_tasks(self.gantt.work).owner))
        return len(self.labels) / drawn if drawn else 1.0

    @cached_property
    def inches(self) -> float:
        """The height of the figure."""
        lanes = len(self.lanes)
        if lanes > NAMED_LANES:
            return 7.0
        each = 0.3 if self.gantt.by_machine else 0.15
        if self.gantt.by_machine and self.has_tall_lanes:
            letters = min(int(self._letters.max()), _LONGEST_UPRIGHT)
            each = max(0.34, (letters * _LETTER_POINTS + 3) / BAR_HEIGHT / 72)
        return min(height_for_lanes(lanes, each), _TALLEST_INCHES)

    @cached_property
    def width_points(self) -> float:
        """About how wide the time axis is."""
        longest = max(len(self.gantt.lanes[lane]) for lane in self.lanes)
        return _FIGURE_POINTS - 5 * min(longest, LONGEST_LANE_NAME)

    @property
    def bar_points(self) -> float:
        """About how high a bar is."""
        return BAR_HEIGHT * 72 * (self.inches - _FRAME_INCHES) / len(self.lanes)

    @property
    def longest_label_points(self) -> float:
        return int(self._letters.max()) * _LETTER_POINTS + 1

    @cached_property
    def bars(self) -> Spans:
        return self.of_tasks(self.gantt.bars)

    def of_tasks(self, spans: Spans) -> Spans:
        """Return what is in view of spans that belong to tasks."""
        return self._cut(spans, self.gantt.lane[spans.owner])

    def of_lanes(self, spans: Spans) -> Spans:
        """Return what is in view of spans that belong to lanes."""
        return self._cut(spans, spans.owner)

    @cached_property
    def labels(self) -> list[Label]:
        """The labels that fit on the machines' bars, each on its task's longest piece."""
        if self.bar_points < LABEL_POINTS:
            return []
        work = self.of_tasks(self.gantt.work)
        work = work.only((work.start - work.end).argsort(kind="stable"))
        work = work.only(np.unique(work.owner, return_index=True)[1])
        room = (work.end - work.start) / (self.end - self.start) * self.width_points
        length = self._letters[work.owner] * _LETTER_POINTS + 1
        fits_flat = room >= length
        fits_upright = (room >= LABEL_POINTS) & (self.bar_points >= length)
        middle = (work.start + work.end) / 2
        return [
            Label(int(work.owner[i]), float(middle[i]), not fits_flat[i])
            for i in np.flatnonzero(fits_flat | fits_upright)
        ]

    @cached_property
    def _letters(self) -> NDArray[np.int64]:
        return np.fromiter(map(len, self.gantt.labels), np.int64).clip(max=LONGEST_LABEL)

    def _cut(self, spans: Spans, lane: NDArray[np.int64]) -> Spans:
        in_lanes = (self.lanes.start <= lane) & (lane < self.lanes.stop)
        overlaps = (spans.end > self.start) & (spans.start < self.end)
        lies_within = (spans.start >= self.start) & (spans.end <= self.end)
        owner, start, end = spans.only(in_lanes & (overlaps | lies_within))
        return Spans(owner, np.maximum(start, self.start), np.minimum(end, self.end))


def close_ups(whole: View, detailed: Gantt) -> tuple[list[View], bool]:
    """Return views that name the bars which the whole does not, and whether they show them all.

    ``detailed`` is the same chart with all its breaks.
    """
    if not whole.gantt.by_machine:
        return _by_lanes(whole) if len(whole.lanes) > NAMED_LANES else ([], True)
    if whole.labelled_share >= _ENOUGH_LABELLED or whole.bar_points < LABEL_POINTS:
        return [], True
    return _by_time(replace(whole, gantt=detailed, has_tall_lanes=True))


def _by_lanes(whole: View) -> tuple[list[View], bool]:
    gantt = whole.gantt
    count = math.ceil(len(whole.lanes) / _LANES_PER_CLOSE_UP)
    size = math.ceil(len(whole.lanes) / count)
    views = []
    for first in whole.lanes[::size][: count if count <= _MOST_CLOSE_UPS else _FIRST_FEW]:
        lanes = whole.lanes[first : first + size]
        bars = View(gantt, lanes, whole.start, whole.end).bars
        start, end = float(bars.start.min()), float(bars.end.max())
        views.append(View(gantt, lanes, start, end if end > start else whole.end + 1))
    return views, count <= _MOST_CLOSE_UPS


def _by_time(whole: View) -> tuple[list[View], bool]:
    """Return views of one length, one after the other, passing over times without work."""
    gantt = whole.gantt
    starts = np.concatenate((gantt.work.start, gantt.setups.start))
    ends = np.concatenate((gantt.work.end, gantt.setups.end))
    length = _close_up_length(whole)
    # Lengths of days and more begin at midnight.
    origin = math.floor(whole.start) if gantt.axis.has_dates and length >= 1 else whole.start
    views: list[View] = []
    # This keeps rounding errors from making a view of nothing.
    sliver = length * 1e-6
    shown_until = whole.start
    while ends.max() > shown_until + sliver:
        bars_shown = sum(len(view.bars.owner) for view in views)
        if len(views) == _MOST_CLOSE_UPS or bars_shown > _MOST_BARS_CLOSE_UP:
            return views[:_FIRST_FEW], False
        first = max(starts[ends > shown_until + sliver].min(), shown_until)
        shown_until = origin + length * (math.floor((first + sliver - origin) / length) + 1)
        last = min(ends[starts < shown_until].max(), shown_until)
        views.append(View(gantt, whole.lanes, float(first), float(last)))
    return (views, True) if len(views) > 1 else ([], True)


def _close_up_length(whole: View) -> float:
    """Return a round length of time at which nearly all bars are wide enough for a label."""
    work = whole.gantt.work
    longest_piece = np.zeros(len(whole.gantt.lane))
    np.maximum.at(longest_piece, work.owner, work.end - work.start)
    short_bar = float(np.quantile(longest_piece[longest_piece > 0], 0.05))
    label_points = whole.longest_label_points
    needed = LABEL_POINTS if whole.bar_points >= label_points else label_points
    length = short_bar * whole.width_points / needed
    if whole.gantt.axis.has_dates and _ROUND_DAYS[0] <= length <= 2 * _ROUND_DAYS[-1]:
        return max(each for each in _ROUND_DAYS if each <= length)
    span = whole.end - whole.start
    even = span / math.ceil(span / length)
    second_digit = 10 ** (math.floor(math.log10(even)) - 1)
    return math.ceil(even / second_digit) * second_digit

"""What charts with lanes along an axis of time share. Importing it loads matplotlib."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from portfolio.core.charts import MOST_SHAPES

#: With dates, a place on the time axis is the number of days since this one.
EPOCH = datetime(1970, 1, 1)
_DAY_SECONDS = 86_400
#: Distances between the marks of an axis of dates, in hours.
_MARK_HOURS = (1 / 60, 1 / 12, 0.25, 0.5, 1, 2, 3, 6, 12, 24, 48, 168, 336, 672, 2184, 8736)
_MOST_MARKS = 13
#: The first Monday, in days since ``EPOCH``.
_MONDAY = 4


class Spans(NamedTuple):
    """Stretches of the time axis, each of a task or of a lane."""

    owner: NDArray[np.int64]
    start: NDArray[np.float64]
    end: NDArray[np.float64]

    def only(self, chosen: NDArray[np.bool_] | NDArray[np.int64]) -> "Spans":
        return Spans(self.owner[chosen], self.start[chosen], self.end[chosen])


class TimeAxis(NamedTuple):
    start: float
    end: float
    has_dates: bool
    title: str
    names_days: bool = True  #: False for times of day, whose date is not known


def date_at(place: float) -> datetime:
    """Return the date of a place on the time axis, to the second."""
    return EPOCH + timedelta(seconds=round(place * _DAY_SECONDS))


def draw_boxes(
    spans: Spans, middle: ArrayLike, height: ArrayLike, axes: Axes, **style: Any
) -> None:
    """Draw a box for each span, around its ``middle`` on the axis of lanes."""
    if not len(spans.owner):
        return
    half = np.asarray(height) / 2
    low = np.asarray(middle) - half
    high = np.asarray(middle) + half
    x = np.column_stack((spans.start, spans.end, spans.end, spans.start))
    y = np.column_stack((low, low, high, high))
    corners: Any = np.stack((x, y), axis=2)
    boxes = PolyCollection(corners, rasterized=len(x) > MOST_SHAPES, **style)
    axes.add_collection(boxes, autolim=False)


def draw_time_axis(axis: TimeAxis, axes: Axes) -> None:
    """Mark and limit the x axis."""
    margin = 0.006 * (axis.end - axis.start)
    if axis.has_dates:
        axes.set_xticks(*_date_marks(axis), fontsize=8)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(10, steps=[1, 2, 5, 10]))
        axes.ticklabel_format(axis="x", useOffset=False, scilimits=(-5, 10))
    axes.set(xlim=(axis.start - margin, axis.end + margin), xlabel=axis.title)
    axes.grid(axis="x", alpha=0.35, lw=0.5)
    axes.set_axisbelow(True)


def _date_marks(axis: TimeAxis) -> tuple[list[float], list[str]]:
    """Return round times and their labels. Weeks begin on Monday, and a day is named once."""
    hours = 24 * (axis.end - axis.start)
    longest = hours / _MOST_MARKS
    step = next((each for each in _MARK_HOURS if hours / each <= _MOST_MARKS), longest) / 24
    first = math.ceil((axis.start - _MONDAY) / step - 1e-6)
    last = math.floor((axis.end - _MONDAY) / step + 1e-6)
    places = [_MONDAY + number * step for number in range(first, last + 1)] or [axis.start]
    labels = []
    named = ""
    for moment in map(date_at, places):
        if not axis.names_days:
            day = (moment - EPOCH).days + 1
            upper, lower = f"{moment:%H:%M}", f"day {day}" if axis.end > 1 else ""
        elif step < 1:
            upper, lower = f"{moment:%H:%M}", f"{moment:%a} {moment.day} {moment:%b}"
        else:
            upper, lower = f"{moment:%a} {moment.day}", f"{moment:%b %Y}"
        labels.append(upper if lower == named else f"{upper}\n{lower}")
        named = lower
    return places, labels


def draw_legend(handles: Sequence[Artist], axes: Axes) -> None:
    """Draw a legend in one line above the chart."""
    if handles:
        axes.legend(
            handles=handles,
            frameon=False,
            fontsize=8,
            ncols=len(handles),
            loc="lower right",
            bbox_to_anchor=(1, 1),
            borderaxespad=0,
        )

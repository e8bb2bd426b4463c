"""Draws when each vehicle drives, waits and serves.

Nothing rests on hue alone, so that a grey print says the same: driving is a thin bar, waiting is
hatched, and service is a full bar.
"""

import math
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from portfolio.core.charts import height_for_lanes, plain
from portfolio.problems.routing.fleet.data import Numbers, Timing
from portfolio.problems.routing.fleet.handout.dispatch import Dispatch
from portfolio.problems.routing.fleet.wording import SECONDS_PER_UNIT, moment
from portfolio.problems.time_charts import (
    EPOCH,
    Spans,
    TimeAxis,
    draw_boxes,
    draw_legend,
    draw_time_axis,
)

BAR_HEIGHT = 0.7
_DRIVING_HEIGHT = 0.16
_DRIVING = "#4a5568"
_SERVICE = "#8fbce6"
_WAITING: dict[str, Any] = {"facecolor": "#ffe2b8", "edgecolor": "#b45f06", "hatch": "////"}
#: More lanes than this cannot all be named, and their bars are drawn plain.
_NAMED_LANES = 60
#: A stop's number is written on its bar if that takes this share of the axis for each digit.
_SHARE_PER_DIGIT = 0.008
_MOST_NUMBERS = 400


@dataclass(frozen=True, eq=False)
class Day:
    """The times of a plan that has routes and a clock, as places on an axis."""

    dispatch: Dispatch
    timing: Timing

    @cached_property
    def axis(self) -> TimeAxis:
        start = self.services.start.min()
        end = self.services.end.max()
        if end == start:
            end = start + self._scale
        if self._is_on_clock:
            return TimeAxis(start, end, True, "", names_days=self.timing.midnight is not None)
        unit = self.timing.unit
        return TimeAxis(start, end, False, f"time, in {unit}s" if unit else "time")

    @cached_property
    def services(self) -> Spans:
        """Per visit. Its owner is the route."""
        times = self.dispatch.times
        return self._spans([each.start for each in times], [each.departure for each in times])

    @cached_property
    def waits(self) -> Spans:
        """Per visit."""
        times = self.dispatch.times
        return self._spans([each.arrival for each in times], [each.start for each in times])

    @cached_property
    def routes(self) -> Spans:
        """Per route, from leaving the depot to the end."""
        times = self.dispatch.times
        starts = [each.departure[:1] for each in times]
        return self._spans(starts, [each.departure[-1:] for each in times])

    @property
    def inches(self) -> float:
        """The height of the figure."""
        lanes = len(self.dispatch.times)
        if lanes > _NAMED_LANES:
            return 8.0
        return height_for_lanes(lanes, 0.4 if lanes <= 12 else 0.17)

    @cached_property
    def _is_on_clock(self) -> bool:
        last = max(each.departure[-1] for each in self.dispatch.times)
        return not isinstance(moment(self.timing, last), int | float)

    @property
    def _scale(self) -> float:
        """How long a unit of time is on the axis. On the clock, the axis counts days."""
        if self._is_on_clock and self.timing.unit is not None:
            return timedelta(seconds=SECONDS_PER_UNIT[self.timing.unit]) / timedelta(days=1)
        return 1.0

    def _spans(self, starts: list[Numbers], ends: list[Numbers]) -> Spans:
        """Return the spans of times that are listed by route."""
        zero = 0.0
        if self._is_on_clock and self.timing.midnight is not None:
            zero = (self.timing.midnight - EPOCH) / timedelta(days=1)
        owner = np.arange(len(starts)).repeat([len(each) for each in starts])
        start = zero + self._scale * np.concatenate(starts)
        return Spans(owner, start, zero + self._scale * np.concatenate(ends))


def draw_day(day: Day, axes: Axes) -> None:
    """Give each vehicle a lane."""
    lanes = len(day.dispatch.timetables)
    is_detailed = lanes <= _NAMED_LANES
    height = BAR_HEIGHT if is_detailed else 1.0
    driving_height = _DRIVING_HEIGHT if is_detailed else 0.4
    draw_boxes(day.routes, day.routes.owner, driving_height, axes, fc=_DRIVING, lw=0)
    legend: list[Artist] = [Line2D([], [], color=_DRIVING, lw=3, label="driving")]
    waits = day.waits.only(day.waits.end > day.waits.start)
    if len(waits.owner):
        style = _WAITING if is_detailed else {"facecolor": "#f0a03c"}
        draw_boxes(waits, waits.owner, height * 0.7, axes, lw=0, **style)
        legend.append(Patch(label="waiting", lw=0, **style))
    # The outline shows a stop that takes no time.
    services = day.services.only(day.dispatch.is_customer)
    outline = 0.5 if is_detailed else 0
    draw_boxes(services, services.owner, height, axes, fc=_SERVICE, ec=_DRIVING, lw=outline)
    legend.append(Patch(fc=_SERVICE, ec=_DRIVING, lw=outline, label="service"))
    if is_detailed and len(services.owner) <= _MOST_NUMBERS:
        _number_stops(day, services, axes)
    named = range(0, lanes, 1 if is_detailed else math.ceil(lanes / 30))
    names = [plain(day.dispatch.timetables[lane].vehicle) for lane in named]
    axes.set_yticks(named, names, fontsize=9)
    axes.set_ylim(lanes - 0.4, -0.6)
    draw_time_axis(day.axis, axes)
    draw_legend(legend, axes)


def _number_stops(day: Day, services: Spans, axes: Axes) -> None:
    """Write each stop's number on its bar, where it fits."""
    first_of_route = np.searchsorted(services.owner, services.owner)
    numbers = np.arange(len(services.owner)) - first_of_route + 1
    room = (services.end - services.start) / (day.axis.end - day.axis.start)
    middles = (services.start + services.end) / 2
    for number, share, middle, lane in zip(numbers, room, middles, services.owner, strict=True):
        text = str(number)
        if share >= _SHARE_PER_DIGIT * len(text):
            axes.text(
                middle, lane, text, ha="center", va="center_baseline", fontsize=7, in_layout=False
            )

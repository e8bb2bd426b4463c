"""Makes a fleet's ``Timing`` and shifts from the columns that say when and for how long."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from portfolio.io.tables.column import is_nothing
from portfolio.io.tables.dates import DAY_SECONDS
from portfolio.io.tables.table import Table
from portfolio.io.tables.units import Durations, factor
from portfolio.problems.family import ReadOptions
from portfolio.problems.routing.fleet.building import make_timing
from portfolio.problems.routing.fleet.data import Timing, Vehicles
from portfolio.problems.routing.formats.fleet_tables.clock import (
    Clock,
    Spans,
    given_unit,
    in_unit,
    in_working_hours,
    service_unit,
)
from portfolio.problems.routing.formats.fleet_tables.hours import Periods, periods_of
from portfolio.problems.routing.formats.fleet_tables.travel import Travel, TravelReader

_UNIT_NAMES = {"s": "second", "min": "minute", None: None}


class TimeColumns:
    """The windows and service times of the stops, and the shifts of the vehicles."""

    def __init__(self, stops: Table | None, vehicles: Table | None, options: ReadOptions) -> None:
        self._stops = stops
        self._options = options
        self._windows = periods_of(stops, "opens", "closes", "window") if stops else None
        self._shifts = (
            periods_of(vehicles, "shift_start", "shift_end", "shift") if vehicles else None
        )
        if self._shifts:
            _refuse_missing_shifts(self._shifts)
        self._service = stops.get("service") if stops else None

    @property
    def has_hours(self) -> bool:
        """Whether there are windows or shifts."""
        return any(periods.columns for periods in self._periods)

    @property
    def _periods(self) -> list[Periods]:
        return [periods for periods in (self._windows, self._shifts) if periods]

    def read(
        self, legs: TravelReader, vehicles: Vehicles, depots: Sequence[int], notes: list[str]
    ) -> tuple[Timing, Vehicles, Travel]:
        """Return the timing, the vehicles with their shifts, and how the legs were timed."""
        clock = Clock(self._periods, self._options)
        service = self._service.durations(blank=0) if self._service else None
        needs_unit = clock.states_a_unit or legs.states_a_unit or bool(service and service.unit)
        travel = legs.read(needs_unit, given_unit(self._options), clock.day_hours)
        service = self._with_unit(service, needs_unit, legs.size)
        # Plain numbers for hours are in the unit of the durations, and so are the results.
        stated = service.unit if service.values.any() else travel.unit
        windows = _spans(clock, self._windows, legs.size, stated, legs.is_on_the_globe)
        shifts = _spans(clock, self._shifts, len(vehicles), stated, legs.is_on_the_globe)
        if clock.is_on_clock and self._shifts:
            _refuse_days_off(self._shifts, shifts)
        if clock.is_on_clock and clock.midnight is None:
            windows = _on_the_working_day(windows, shifts, vehicles)
        if clock.is_on_clock and not (shifts.starts.any() or windows.starts[depots].any()):
            notes.append("no shift or depot says when vehicles may leave, so they may from 00:00")

        unit = travel.unit and ("s" if "s" in (travel.unit, service.unit) else "min")
        scale = travel.scale * factor(travel.unit, unit)
        timing = make_timing(
            legs.size,
            opens=in_unit(windows.starts, unit),
            closes=in_unit(windows.ends, unit),
            service=service.to(unit),
            travel=None if travel.times is None else travel.times * scale,
            time_per_cost=scale if travel.times is None else 1.0,
            unit=_UNIT_NAMES[unit],
            on_clock=clock.is_on_clock,
            midnight=clock.midnight,
        )
        vehicles = replace(
            vehicles, shift_start=in_unit(shifts.starts, unit), shift_end=in_unit(shifts.ends, unit)
        )
        return timing, _after_loading(vehicles, timing, notes), travel

    def _with_unit(self, service: Durations | None, needs_unit: bool, size: int) -> Durations:
        column = self._service
        if service is None or column is None or self._stops is None:
            return Durations(np.zeros(size), None)
        if service.unit not in (None, "s", "min", "h"):
            raise self._stops.error(f"{column.label} must be in s, min or h, not in {service.unit}")
        if service.unit == "s" and 0 < service.values.max() <= 90:
            is_clock = np.array([text.count(":") == 1 for text in column.texts()])
            is_clock &= service.values > 0
            column.refuse(is_clock, f"{column.label}: {{}} would be seconds; write 5 for 0:05")
        if service.unit is None and needs_unit:
            given = given_unit(self._options)
            column.unit = service_unit(column, service.values, given, self._stops.notes)
            return Durations(service.values, column.unit)
        return service


def _refuse_missing_shifts(shifts: Periods) -> None:
    """Among vehicles with shifts, one that has none could as well be off as always on."""
    columns = [
        column
        for role in ("shift_start", "shift_end", "shift")
        for column in shifts.table.all(role)
    ]
    rows = zip(*(column.texts() for column in columns), strict=True)
    is_missing = np.array([all(map(is_nothing, texts)) for texts in rows])
    if is_missing.any() and not is_missing.all():
        message = "this vehicle has no shift; give it one, write 'any time', or remove the row"
        raise shifts.table.error(message, is_missing.argmax())


def _refuse_days_off(periods: Periods, shifts: Spans) -> None:
    """Beside other shifts, a roster's 00:00 to 00:00 is a day off as often as a whole day."""
    if periods.starts and periods.ends:
        pairs = zip(periods.starts.texts(), periods.ends.texts(), strict=True)
        is_empty = np.array([start == end for start, end in pairs]) & (shifts.ends == DAY_SECONDS)
        if not is_empty.all():
            message = "this shift could be a day off; remove the row, or end it at 24:00"
            periods.ends.refuse(is_empty, message)


def _spans(
    clock: Clock, periods: Periods | None, size: int, unit: str | None, is_real_place: bool
) -> Spans:
    if periods is None:
        return Spans(np.zeros(size), np.full(size, np.inf))
    return clock.spans(periods, unit, is_real_place)


def _on_the_working_day(windows: Spans, shifts: Spans, vehicles: Vehicles) -> Spans:
    """The shifts say when the vehicles are out, or else the hours of their depots do."""
    has_shifts = shifts.starts.any() or np.isfinite(shifts.ends).any()
    day = (
        shifts
        if has_shifts
        else Spans(windows.starts[vehicles.start], windows.ends[vehicles.start])
    )
    return in_working_hours(windows, day.starts.min(), day.ends.max())


def _after_loading(vehicles: Vehicles, timing: Timing, notes: list[str]) -> Vehicles:
    """Let each vehicle leave only when the service time of its depot has passed."""
    loading = timing.service[vehicles.start]
    if not loading.any():
        return vehicles
    notes.append("a depot's service time is for loading, so vehicles leave that much later")
    ready = np.maximum(vehicles.shift_start, timing.opens[vehicles.start]) + loading
    return replace(vehicles, shift_start=np.minimum(ready, vehicles.shift_end))

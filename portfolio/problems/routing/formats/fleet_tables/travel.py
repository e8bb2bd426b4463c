"""Finds how long each leg takes, and never guesses a unit that the numbers do not bear out."""

import math
import re
from dataclasses import dataclass

import numpy as np

from portfolio.core.errors import InputError
from portfolio.io.tables.units import METRES, SECONDS
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.data import Indices, Numbers
from portfolio.problems.routing.formats.roads import Roads
from portfolio.problems.routing.metrics import METRICS, SPHERE

#: In km/h as the crow flies. They are less than 60 times apart, so only one unit can fit.
_SLOWEST = 3
_FASTEST = 130
#: In minutes. As hours, the longer legs would take more than a day's driving.
_LEAST_LONG_LEG = 12
#: In minutes. Beyond it, the usual leg is likelier to be in seconds.
_MOST_USUAL_LEG = 240
_SAMPLES = 2000
_SPEED = re.compile(r"(\d+(?:\.\d+)?|\.\d+) *(km/?h|kph|mph|mi/h)?")


@dataclass(frozen=True)
class Travel:
    """The time of a leg is ``scale`` times its entry in ``times``, or else times its cost."""

    times: Numbers | None
    scale: float
    unit: str | None  #: None if nothing states one, so that all times are plain numbers


class TravelReader:
    """Takes the legs' times from their table, or from their lengths and ``--speed``."""

    def __init__(
        self,
        data: RoutingData,
        roads: Roads | None,
        length_unit: str | None,
        speed: str | None,
        notes: list[str],
    ) -> None:
        """``length_unit`` is that of the costs, if they are lengths."""
        self.size = data.size
        self.is_on_the_globe = data.coordinates is not None and data.coordinates.metric == SPHERE
        self._data = data
        self._roads = roads
        self._length_unit = length_unit
        self._speed = speed
        self._notes = notes
        self._legs = roads.times() if roads else None
        self._times = None
        if roads and self._legs and self._legs is not roads.costs:
            self._times = roads.in_order(self._legs)
        if self._legs and speed is not None:
            raise self._legs.sheet.error("this has the travel times, so --speed does not apply")

    @property
    def states_a_unit(self) -> bool:
        """Whether the legs show that times are real ones, and no plain numbers."""
        if self._speed is not None:
            return self._length_unit is not None or not self._speed[-1:].isdigit()
        return bool(self._legs and self._legs.unit) or self.is_on_the_globe

    @property
    def doubt(self) -> str | None:
        """What to say if nothing gives the time of a leg."""
        roads = self._roads
        if self._speed is not None or self._legs or (roads and roads.costs.measure is None):
            return None
        example = "25mph" if self._length_unit in ("mi", "ft") else "40 for 40 km/h"
        if self._length_unit is None:
            example = "1, in units of distance per hour or per unit of plain times"
        return (
            "opening hours and shifts need travel times; add a table of them, or pass the "
            f"average speed, as in --speed {example}"
        )

    def read(self, needs_unit: bool, given_unit: str | None, day_hours: float) -> Travel:
        """Return the times.

        ``given_unit`` is that of ``--time-unit``, and ``day_hours`` the length of the working day.
        """
        roads = self._roads
        if self._speed is not None:
            return self._at_speed(self._speed, needs_unit)
        assert roads is not None
        legs = self._legs or roads.costs
        if legs.measure is None and needs_unit and given_unit is None:
            raise legs.sheet.error(
                "nothing says whether these legs are times or distances; pass --time-unit min if "
                "they are minutes, or --speed 40 if they are km at 40 km/h"
            )
        if legs.unit is not None and legs.unit not in ("s", "min", "h"):
            raise legs.sheet.error(f"travel times must be in s, min or h, not in {legs.unit}")
        unit = legs.unit or given_unit
        if unit is None and needs_unit:
            unit = "min"
            if doubt := self._doubt_about_minutes(day_hours):
                raise legs.sheet.error(
                    f"the travel times state no unit, and {doubt}; name the unit in the title or "
                    "the sheet's name, or pass --time-unit s, min or h"
                )
            legs.notes.append("the times state no unit; they are minutes, as no other unit fits")
        elif legs.measure is None:
            legs.notes.append("the legs are taken as travel times")
        return Travel(self._times, 1.0, unit)

    def _at_speed(self, text: str, needs_unit: bool) -> Travel:
        found = _SPEED.fullmatch(text.strip().casefold())
        if found is None or not 1e-9 < float(found[1]) < math.inf:
            raise InputError(f"--speed takes a number above 0, as in 40 or 25mph, not {text!r}")
        speed = float(found[1])
        if not needs_unit:
            self._notes.append(f"a leg takes its length divided by {speed:g}")
            return Travel(None, 1 / speed, None)
        unit = self._length_unit
        if unit in ("mi", "ft") and not found[2]:
            raise InputError(f"the legs are in {unit}; pass --speed {speed:g}mph or {speed:g}km/h")
        per_hour = "mi" if (found[2] or "k").startswith("m") else "km"
        hours = (METRES[unit] / METRES[per_hour] if unit else 1) / speed
        if unit is None:
            self._refuse_other_lengths(hours, per_hour)
        straight = " in a straight line" if self._data.costs is None else ""
        pace = f"{speed:g} {per_hour}" if unit else f"{speed:g} of the legs' units"
        self._notes.append(f"vehicles cover {pace} in an hour{straight}")
        return Travel(None, hours * 60, "min")

    def _refuse_other_lengths(self, hours_per_cost: float, unit: str) -> None:
        """Refuse lengths without a unit that cannot be in that of the speed."""
        costs, straight = self._sample()
        is_wrong = len(costs) > 0 and float(np.median(costs)) * hours_per_cost > 24
        if straight is not None and len(costs):
            detour = np.median(costs / straight) * METRES[unit] / METRES["km"]
            is_wrong = not 0.98 < detour < 10
        if is_wrong:
            raise InputError(
                f"the distances state no unit, and do not seem to be in {unit} like the speed; "
                "name their unit in the title or the sheet's name, as in 'Distance (m)'"
            )

    def _doubt_about_minutes(self, day_hours: float) -> str | None:
        """Say why times without a unit may not be minutes, if they may not."""
        times, straight = self._sample()
        if not len(times):
            return None
        if straight is not None:
            speed = _speed(straight, times)
            if _SLOWEST <= speed <= _FASTEST:
                return None
            return f"as minutes they would mean {speed:.1f} km/h between the coordinates"
        if np.median(times) > _MOST_USUAL_LEG:
            return "they are large enough to be seconds"
        # As hours, such a leg and the way back would not fit into the day.
        is_whole = (times == times.round()).all()
        long_leg = min(day_hours / 2, _LEAST_LONG_LEG) if is_whole else _LEAST_LONG_LEG
        if np.quantile(times, 0.9) >= long_leg or self._distances_suit_minutes():
            return None
        return "they are small enough to be hours"

    def _distances_suit_minutes(self) -> bool:
        """Tell whether the distances, in km or miles if they state no unit, make a usual speed."""
        if self._times is None:
            return False
        origins, ends = self._sampled_legs()
        times = self._times[origins, ends]
        km = self._data.legs(origins, ends) * METRES[self._length_unit or "km"] / METRES["km"]
        counts = (times > 0) & np.isfinite(times) & np.isfinite(km)
        return bool(counts.any()) and _SLOWEST <= _speed(km[counts], times[counts]) <= _FASTEST

    def _sampled_legs(self) -> Indices:
        return np.random.default_rng(0).integers(self.size, size=(2, _SAMPLES))

    def _sample(self) -> tuple[Numbers, Numbers | None]:
        """Return the values of some legs, and if the stops are on the globe, how many km apart."""
        data = self._data
        origins, ends = self._sampled_legs()
        values = data.legs(origins, ends) if self._times is None else self._times[origins, ends]
        counts = (values > 0) & (values < np.inf)
        if self.is_on_the_globe:
            straight = METRICS[SPHERE].distance(data.points[origins], data.points[ends])
            if (counts & (straight > 0)).any():
                counts &= straight > 0
                return values[counts], straight[counts]
        return values[counts], None


def _speed(km: Numbers, minutes: Numbers) -> float:
    """Return the median speed of some legs, in km/h."""
    return float(np.median(km / minutes)) * SECONDS["h"] / SECONDS["min"]

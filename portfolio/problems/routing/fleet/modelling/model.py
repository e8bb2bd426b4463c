"""The class in which users state a problem of routes for a fleet."""

import math
from datetime import date

from numpy.typing import ArrayLike

from portfolio.core.errors import InputError
from portfolio.core.problem import Problem
from portfolio.io.arrays import Named, as_name
from portfolio.io.names import Name
from portfolio.problems.modelling.parts import flag, found_part, name_key, unused_name
from portfolio.problems.modelling.time_axis import Length, number
from portfolio.problems.routing.arrays import square_matrix
from portfolio.problems.routing.fleet.building import MAX_COUNT
from portfolio.problems.routing.fleet.modelling import arguments
from portfolio.problems.routing.fleet.modelling.arguments import Load, Time, Unit
from portfolio.problems.routing.fleet.modelling.assembling import data_of
from portfolio.problems.routing.fleet.modelling.parts import Legs, Parts, Stop, Vehicle
from portfolio.problems.routing.fleet.problem import FleetProblem


class RoutingModel:
    """Depots, stops and vehicles, stated piece by piece. ``problem()`` makes them ready to solve.

    The cost is distance, or travel time if that is all there is, plus fixed costs. Legs or a matrix
    give it if there are any, and else the coordinates do. Wherever a stop or a depot is expected,
    its name will do. Every method raises ``InputError`` for a bad argument, and then adds nothing.

    Args:
        name: Of the instance, as results show it.
        day: The date at whose beginning time is zero. With it, times may be datetimes, and results
            have dates too.
        unit: Of times that are plain numbers. Times of day and timedeltas need it. With ``day`` it
            is minutes by default.
        speed: In place of travel times: the distance per hour or, if the model has no ``unit``,
            per 1 of time. Between latitudes and longitudes, distances are km.
    """

    def __init__(
        self,
        name: str = "routes",
        *,
        day: date | None = None,
        unit: Unit | None = None,
        speed: float | None = None,
    ) -> None:
        self._name = str(as_name("name", name))
        self._axis = arguments.time_axis(day, unit)
        self._speed = None if speed is None else number("speed", speed)
        if self._speed == 0:
            raise InputError("speed is 0; expected a number above 0")
        self._parts = Parts()

    def add_depot(
        self,
        name: Name,
        *,
        x: float | None = None,
        y: float | None = None,
        lat: float | None = None,
        lon: float | None = None,
        opens: Time | None = None,
        closes: Time | None = None,
    ) -> Stop:
        """Add a place where vehicles begin or end their routes.

        Args:
            name: Unlike that of any other depot or stop.
            x: As for ``add_stop``.
            y: Likewise.
            lat: Likewise.
            lon: Likewise.
            opens: No vehicle leaves earlier.
            closes: Vehicles are back by then.
        """
        depot = Stop(
            unused_name(name, self._parts.stops, "a stop or a depot"),
            True,
            arguments.position(x, y, lat, lon),
            *arguments.period(self._axis, ("opens", "closes"), opens, closes),
        )
        self._parts.stops[name_key(depot.name)] = depot
        self._parts.depots[name_key(depot.name)] = depot
        self._note_clock_times(opens, closes)
        return depot

    def add_stop(
        self,
        name: Name,
        *,
        x: float | None = None,
        y: float | None = None,
        lat: float | None = None,
        lon: float | None = None,
        demand: Load | None = None,
        service: Length = 0,
        opens: Time | None = None,
        closes: Time | None = None,
    ) -> Stop:
        """Add a customer, whom one vehicle visits once.

        Args:
            name: Unlike that of any other stop or depot.
            x: With ``y``, its place on a plane. Legs are straight lines, and are not rounded.
            y: Likewise.
            lat: With ``lon``, its place on the globe, in degrees. Legs are great circles.
            lon: Likewise.
            demand: A number, or an amount by the kind of load, such as ``{"kg": 80, "crates": 2}``.
            service: How long a vehicle stays.
            opens: Service begins no earlier. A vehicle that comes early waits.
            closes: Service begins no later.
        """
        stop = Stop(
            unused_name(name, self._parts.stops, "a stop or a depot"),
            False,
            arguments.position(x, y, lat, lon),
            *arguments.period(self._axis, ("opens", "closes"), opens, closes),
            service=self._axis.length("service", service),
            demand={} if demand is None else arguments.amounts("demand", demand),
        )
        self._parts.stops[name_key(stop.name)] = stop
        self._note_clock_times(opens, closes)
        return stop

    def add_vehicle(
        self,
        name: Name,
        depot: Stop | Name | None = None,
        *,
        count: int = 1,
        capacity: Load | None = None,
        shift_start: Time | None = None,
        shift_end: Time | None = None,
        fixed_cost: float = 0,
        end: Stop | Name | None = None,
        returns: bool = True,
    ) -> Vehicle:
        """Add a vehicle, or several that are alike. Each drives at most one route.

        Args:
            name: Unlike that of any other vehicle. Several of a kind get a number after it.
            depot: Where it begins. It may be left out while the model has just one depot.
            count: How many there are.
            capacity: A number, or an amount for every kind of load. By default there is no limit.
            shift_start: It leaves no earlier.
            shift_end: It is back by then or, if it does not return, has served its last stop.
            fixed_cost: Paid for each vehicle that serves a stop, in the unit of the cost.
            end: Another depot, at which its route ends.
            returns: If false, its route ends at its last stop.
        """
        if not number("count", count).is_integer() or float(count) > MAX_COUNT:
            raise InputError(f"count is {count!r}; expected a whole number up to {MAX_COUNT}")
        if not flag("returns", returns) and end is not None:
            raise InputError("end is given, but returns is False")
        start = self._depot("depot", depot)
        last = start if end is None else self._depot("end", end)
        limits = None
        if capacity is not None:
            limits = arguments.amounts("capacity", capacity, may_be_infinite=True)
        vehicle = Vehicle(
            unused_name(name, self._parts.vehicles, "a vehicle"),
            int(float(count)),
            start,
            last if returns else None,
            limits,
            *arguments.period(self._axis, ("shift_start", "shift_end"), shift_start, shift_end),
            fixed_cost=number("fixed_cost", fixed_cost),
        )
        self._parts.vehicles[name_key(vehicle.name)] = vehicle
        self._note_clock_times(shift_start, shift_end)
        return vehicle

    def add_leg(
        self,
        origin: Stop | Name,
        end: Stop | Name,
        *,
        distance: float | None = None,
        time: Length | None = None,
        one_way: bool = False,
    ) -> None:
        """Add a road between two stops. Without a matrix, only the legs that are added exist.

        Args:
            origin: A stop or a depot.
            end: Likewise.
            distance: It replaces that of a matrix. ``math.inf`` forbids the leg.
            time: The travel time, likewise.
            one_way: If false, the way back is the same, unless it is added too.
        """
        leg = (
            found_part("origin", origin, self._parts.stops),
            found_part("end", end, self._parts.stops),
        )
        has_way_back = not flag("one_way", one_way)
        values: list[tuple[Legs, float]] = []
        if distance is not None:
            values.append((self._parts.distances, arguments.limit("distance", distance)))
        if time is not None:
            is_endless = isinstance(time, float) and time == math.inf
            length = math.inf if is_endless else self._axis.length("time", time)
            values.append((self._parts.travel_times, length))
        if not values:
            raise InputError("give the leg a distance, a time or both")
        for legs, value in values:
            legs.listed[leg] = value
            if has_way_back:
                legs.implied[leg[1], leg[0]] = value

    def set_distances(self, distances: ArrayLike, names: Named = None) -> None:
        """Give the distance of every leg. The matrix is copied.

        Args:
            distances: A row for each origin and a column for each end. ``inf`` forbids a leg, and
                the diagonal is ignored.
            names: The stop of each row, which may include some that the model lacks. By default,
                a frame's labels, or else the depots and stops in the order in which they are added.
        """
        _set_matrix(self._parts.distances, "distances", distances, names)

    def set_travel_times(self, times: ArrayLike, names: Named = None) -> None:
        """Give the travel time of every leg. The matrix is copied.

        Args:
            times: As for ``set_distances``: numbers in the model's unit, or numpy's timedeltas.
            names: As for ``set_distances``.
        """
        numbers = arguments.without_timedeltas(self._axis, "times", times)
        _set_matrix(self._parts.travel_times, "times", numbers, names)

    def problem(self) -> Problem:
        """Return the problem as it stands, for ``solve`` and ``check``."""
        return FleetProblem(data_of(self._name, self._parts, self._axis, self._speed))

    def _depot(self, parameter: str, given: Stop | Name | None) -> Stop:
        depots = self._parts.depots
        if given is None:
            if len(depots) != 1:
                raise InputError(f"depot is missing, and the model has {len(depots)} depots")
            return next(iter(depots.values()))
        stop = found_part(parameter, given, self._parts.stops)
        if not stop.is_depot:
            raise InputError(f"{parameter} is {stop.name!r}, which is a stop and not a depot")
        return stop

    def _note_clock_times(self, *times: Time | None) -> None:
        """Once the user gives a time of day, results show times of day."""
        if any(map(arguments.is_clock_time, times)):
            self._parts.has_clock_times = True


def _set_matrix(legs: Legs, parameter: str, given: ArrayLike, names: Named) -> None:
    legs.matrix, stops = square_matrix(parameter, given, names, lowest=0.0)
    legs.names = None if stops is None else list(stops)
    legs.is_frame = hasattr(given, "columns")

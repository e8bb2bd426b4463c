"""Times, amounts and vehicles as users read them."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta

from portfolio.io.names import Name, loosely
from portfolio.problems.routing.fleet.data import Timing, Vehicles
from portfolio.problems.routing.fleet.solution import Route

SECONDS_PER_UNIT = {"second": 1, "minute": 60, "hour": 3600}
SHORT_UNITS = {"second": "s", "minute": "min", "hour": "h"}
#: No calendar goes on for ever, so a later time is shown as a number.
_LAST_SECOND = 100 * 365 * 86400


def tidy(value: float) -> int | float:
    """Drop the noise that adding leaves in the last digits, and a whole number's ``.0``."""
    value = float(value)
    if not value.is_integer():
        value = float(f"{value:.13g}")
    return int(value) if value.is_integer() else value


def moment(timing: Timing, time: float) -> datetime | timedelta | int | float:
    """Return a time as the user gave theirs: with a date, as the time since midnight, or a number.

    Times on the clock are rounded to the second.
    """
    if not timing.on_clock or timing.unit is None:
        return tidy(time)
    seconds = round(time * SECONDS_PER_UNIT[timing.unit])
    if seconds > _LAST_SECOND:
        return tidy(time)
    since_midnight = timedelta(seconds=seconds)
    return since_midnight if timing.midnight is None else timing.midnight + since_midnight


def written_time(timing: Timing, time: float) -> str | int | float:
    """Return a time for JSON and CSV: ``2027-01-04T08:30:00``, ``08:30:00`` or a number.

    Without dates, the hours count on past midnight, as in ``25:10:00``.
    """
    when = moment(timing, time)
    if isinstance(when, datetime):
        return when.isoformat()
    if isinstance(when, timedelta):
        minutes, seconds = divmod(round(when.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return when


def time_words(timing: Timing, time: float) -> str:
    """Return a time for a message, such as ``08:30``."""
    written = written_time(timing, time)
    if isinstance(written, str):
        return written.replace("T", " ").removesuffix(":00")
    return amount_words(written)


def duration_words(timing: Timing, duration: float) -> str:
    """Return a length of time for a message, such as ``12.5 min``."""
    amount = amount_words(duration)
    return amount if timing.unit is None else f"{amount} {SHORT_UNITS[timing.unit]}"


def amount_words(amount: float) -> str:
    """Return a number for a message, with three decimals at most unless it is tiny."""
    return f"{amount:.3g}" if abs(amount) < 0.1 else str(tidy(round(amount, 3)))


def vehicle_name(vehicles: Vehicles, kind: int, number: int) -> Name:
    """Return the name of one vehicle: that of its kind, with a ``number`` if there are several."""
    name = vehicles.names[kind]
    if vehicles.count[kind] == 1:
        return name
    # The user may have a kind "Van" beside one that is called "Van 2".
    prefix = f"{name} "
    while any(_is_numbered(other, prefix) for other in vehicles.names):
        prefix += "#"
    return f"{prefix}{number}"


def vehicle_names(vehicles: Vehicles, routes: Sequence[Route]) -> list[Name]:
    """Return a distinct name for the vehicle of each route. Those of a kind count from 1."""
    used: Counter[int] = Counter()
    names = []
    for route in routes:
        used[route.kind] += 1
        names.append(vehicle_name(vehicles, route.kind, used[route.kind]))
    return names


def _is_numbered(name: Name, prefix: str) -> bool:
    """Tell whether a name is the prefix and a number."""
    text = str(name)
    return text[-1:].isdigit() and loosely(text.rstrip("0123456789")) == loosely(prefix)

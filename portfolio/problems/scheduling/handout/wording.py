"""The words for a schedule's parts, times and cost."""

from collections.abc import Sequence

from portfolio.io.listings import written
from portfolio.io.tables.titles import key_of
from portfolio.problems.scheduling.data import SchedulingData

#: The titles under which users give a task a name beside its number.
_NAMING_TITLES = ("name", "task name", "task", "activity name", "activity", "description")
_GROUPING_TITLES = ("summary", "phase")


def unit_of(data: SchedulingData) -> str | None:
    """Return the unit of the instance's times, such as ``minutes`` or ``working hours``."""
    if data.unit and data.clock is not None and data.clock.working is not None:
        return f"working {data.unit}"
    return data.unit


def with_unit(title: str, data: SchedulingData) -> str:
    """Return the title of a column of times."""
    return f"{title} ({data.unit})" if data.unit else title


def length_of_time(data: SchedulingData, ticks: int) -> str:
    return f"{written(data.in_units(ticks))} {unit_of(data) or ''}".rstrip()


def jobs_word(data: SchedulingData) -> str:
    return "tasks" if data.is_project else "orders"


def machine_name(data: SchedulingData, machine: int) -> str:
    name = data.machine_names[machine]
    if name is None:
        return "machine"
    return f"machine {name}" if isinstance(name, int) else name


def naming_column(data: SchedulingData) -> str | None:
    """Return the title of the user's column that says in words what a task is."""
    return _column_titled(data, _NAMING_TITLES)


def grouping_column(data: SchedulingData) -> str | None:
    """Return the title of the user's column that says which part of a project a task is in."""
    return _column_titled(data, _GROUPING_TITLES)


def _column_titled(data: SchedulingData, titles: Sequence[str]) -> str | None:
    title_of_key = {key_of(title): title for title in data.extras}
    keys = map(key_of, titles)
    return next((title_of_key[key] for key in keys if key in title_of_key), None)


def cost_meaning(data: SchedulingData) -> str:
    """Return what the cost measures, and in which unit."""
    name = data.objective.only
    unit = unit_of(data)
    if name is None:
        return f"{data.objective}, with times in {unit}" if unit else str(data.objective)
    words = name.replace("-", " ")
    has_weights = (data.jobs.weight != data.jobs.parts).any()
    if has_weights and name in ("tardiness", "late-jobs", "flow-time"):
        words = f"weighted {words}"
    return f"{words}, in {unit}" if unit and name != "late-jobs" else words

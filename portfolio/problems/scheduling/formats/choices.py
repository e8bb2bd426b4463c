"""Applies the options that hold for any schedule, whatever format it was read from."""

from dataclasses import replace

from portfolio.core.errors import InputError
from portfolio.problems.family import ReadOptions
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.objectives import Objective

#: Those that every format takes, and those that only tables do.
OPTIONS = ("objective", "keep", "now")
TABLE_OPTIONS = ("date_order", "time_unit")


def with_choices(data: SchedulingData, options: ReadOptions) -> tuple[SchedulingData, list[str]]:
    """Return the instance under ``--objective``, ``--keep`` and ``--now``, with notes on that."""
    if options.get("objective") is not None:
        objective = Objective.of(options.get("objective"))
        if objective.needs_due_dates and not data.has_due_dates:
            raise InputError(f"--objective {objective} needs due dates, and no job has one")
        data = replace(data, objective=objective)
    if options.get("now") is None:
        if options.get("keep") is not None:
            raise InputError("--keep needs --now, the time by which tasks have started")
        return data, []
    # Imported late, to spare every other solve the time.
    from portfolio.problems.scheduling.replanning import replanned

    return replanned(data, options.get("now"), options.get("keep"), options.get("date_order"))

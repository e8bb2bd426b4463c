"""``plan.xlsx``: the orders, the whole schedule, the load, and a sheet per machine and crew."""

import numpy as np

from portfolio.io.listings import Listing
from portfolio.io.workbook_writing import seconds_for_workbook, workbook_bytes
from portfolio.problems.scheduling import features
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.handout import listings
from portfolio.problems.scheduling.handout.timeline import Timeline
from portfolio.problems.scheduling.handout.usage import uncounted_peaks, usages
from portfolio.problems.scheduling.handout.wording import machine_name
from portfolio.problems.scheduling.schedule import Schedule

FILE = "plan.xlsx"
#: No layout of benchmarks has any of these.
_FEATURES_OF_PLANS = {
    features.CALENDARS,
    features.DEADLINES,
    features.FIXED_TASKS,
    features.JOB_RELEASES,
}
#: A larger plan has no workbook, which would take longer to write than many a search.
_MOST_TASKS = 50_000
#: With more machines and crews, or more rows on their sheets, the Schedule's filter stands in.
_MOST_SHEETS = 250
_MOST_ROWS = 60_000
#: About how many columns a sheet has beside the user's own.
_OUR_COLUMNS = 9


def is_wanted(data: SchedulingData, is_from_tables: bool) -> bool:
    """Tell whether a solve writes the workbook: for a user's plan, but not for a benchmark's."""
    is_plant = data.is_shop and bool(data.has_due_dates or data.setups or data.resources)
    is_plan = is_from_tables or is_plant or data.clock or data.features & _FEATURES_OF_PLANS
    return bool(is_plan) and data.num_tasks <= _MOST_TASKS


def plan_workbook(schedule: Schedule) -> bytes:
    """Return the workbook. Its sheet ``Schedule`` can be read back as a solution."""
    data = schedule.data
    timeline = Timeline(schedule)
    tasks = listings.task_listing(timeline)
    sheets = [] if data.is_project else [listings.order_listing(timeline)]
    sheets.append(tasks.only(listings.in_time_order(schedule).tolist()))
    if data.num_machines or data.resources:
        sheets.append(listings.load_listing(data, usages(timeline)))
    peaks = uncounted_peaks(schedule)
    if peaks:
        sheets.append(listings.uncounted_listing(peaks))
    if _rows_on_own_sheets(data):
        # The dates of an old plan, among the user's columns, would mislead those who do the work.
        tasks = tasks.without(listings.renamed_columns(tasks, data))
        sheets += _machine_sheets(schedule, tasks) + _crew_sheets(schedule, tasks)
    return workbook_bytes(data.name, sheets)


def seconds_to_write(data: SchedulingData) -> float:
    """Return about how long ``plan_workbook`` takes."""
    rows = data.num_jobs + data.num_tasks + _rows_on_own_sheets(data)
    cells = rows * (_OUR_COLUMNS + len(data.extras))
    sheets = min(data.num_machines + len(data.resources), _MOST_SHEETS)
    return seconds_for_workbook(cells, sheets)


def _rows_on_own_sheets(data: SchedulingData) -> int:
    """Return at most how many rows the sheets of machines and crews have, or 0 if too many."""
    per_mode = np.count_nonzero(data.resources.demand, axis=1) + (data.machine >= 0)
    rows = int(np.maximum.reduceat(per_mode, data.first_mode[:-1]).sum())
    fits = rows <= _MOST_ROWS and data.num_machines + len(data.resources) <= _MOST_SHEETS
    return rows if fits else 0


def _machine_sheets(schedule: Schedule, tasks: Listing) -> list[Listing]:
    data = schedule.data
    tasks = tasks.without({"Machine"})
    order = schedule.machine_order()
    machines = schedule.machine[order]
    return [
        tasks.only(order[machines == machine].tolist(), machine_name(data, machine))
        for machine in range(data.num_machines)
    ]


def _crew_sheets(schedule: Schedule, tasks: Listing) -> list[Listing]:
    resources = schedule.data.resources
    order = listings.in_time_order(schedule)
    is_needed = resources.demand[schedule.mode[order]] > 0
    return [
        tasks.only(order[is_needed[:, resource]].tolist(), str(name))
        for resource, name in enumerate(resources.names)
    ]

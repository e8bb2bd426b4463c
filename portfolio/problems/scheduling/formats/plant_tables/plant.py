"""Joins a shop's main table and the tables that go with it into one draft."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.doubts import ignoring
from portfolio.io.tables.table import Table
from portfolio.io.tables.tables import Tables
from portfolio.problems.family import ReadOptions
from portfolio.problems.scheduling.building import Draft
from portfolio.problems.scheduling.formats.plant_tables import drafting, kinds
from portfolio.problems.scheduling.formats.plant_tables.crews import OperationDemands
from portfolio.problems.scheduling.formats.plant_tables.job_facts import (
    DATE_ROLES,
    JobFacts,
    doubt_progress,
    refuse_closed_rows,
    sort_out_dates,
    sort_out_weights,
)
from portfolio.problems.scheduling.formats.plant_tables.machines import WorkCentres
from portfolio.problems.scheduling.formats.plant_tables.operation_links import (
    OperationLinks,
    claim_predecessors,
)
from portfolio.problems.scheduling.formats.plant_tables.orders import (
    join_orders,
    join_products,
    orders_and_products,
)
from portfolio.problems.scheduling.formats.plant_tables.owners import Owners
from portfolio.problems.scheduling.formats.plant_tables.setups import add_setups, claim_family
from portfolio.problems.scheduling.formats.plant_tables.time_axis import choose_axis, stated_unit
from portfolio.problems.scheduling.formats.plant_tables.time_off import TimeOff
from portfolio.problems.scheduling.formats.project_tables.resources import Supply, read_supply
from portfolio.problems.scheduling.formats.shop_kinds import JOBS, OPERATIONS, SETUPS
from portfolio.problems.scheduling.ticks import Indices


class Plant:
    """All that a shop has beyond its operations' machines and times.

    A reader makes one as soon as it has its main table, so that the columns get their roles
    before the table is settled. It calls ``complete`` at the end.
    """

    def __init__(self, tables: Tables, table: Table, options: ReadOptions) -> None:
        self.tables = tables
        self.table = table
        self.options = options
        if not len(table):
            table.settle()
        if options.get("setups"):
            tables.take_from(options.get("setups"), SETUPS)
        listings = orders_and_products(tables)
        self._orders = listings[0] if listings else None
        described = [table]
        if self._orders is not None:
            described.append(self._orders)
            join_orders(table, self._orders)
            claim_predecessors(self._orders)
        for each in listings[1:]:
            join_products(described, each)
        sort_out_dates(described)
        for each in described:
            refuse_closed_rows(each)
            doubt_progress(each)
        sort_out_weights(described, options, asks_about_money=table.kind is JOBS)
        claim_family(tables, described)
        sheet = tables.sheet(kinds.CREWS)
        self._supply = read_supply(tables.table(sheet)) if sheet else Supply()
        self._centres: WorkCentres | None = None
        self._demands = None
        # In other layouts a row is several operations, and does not say which of them is meant.
        if table.kind in (OPERATIONS, JOBS):
            self._demands = OperationDemands(table, self._supply)
        if table.kind is OPERATIONS:
            claim_predecessors(table)
            for column in table.others():
                if column.key == "mode" and "operation" in table:
                    column.role = "mode"

    def work_centres(self, needed: Collection[str]) -> WorkCentres:
        """Return the work centres, given the names that the operations have for their machines."""
        self._centres = WorkCentres(self.tables, self._supply, needed)
        return self._centres

    def complete(
        self, draft: Draft, rows: Indices, unit: str | None, has_row_per_job: bool = True
    ) -> None:
        """Add everything to a draft of operations. ``rows`` has the main table's for each mode."""
        table = self.table
        unit = stated_unit(unit, self.options)
        task, job = _tasks_and_jobs(draft, len(rows))
        facts = JobFacts(draft.job_names)
        if has_row_per_job:
            job_of_row = np.zeros(len(table), np.int64)
            job_of_row[rows] = job
            facts.add(table, job_of_row)
        order_rows = self._add_orders(facts, rows, job)
        self._add_resources(draft, rows)
        owners = self._owners(draft)
        self._add_families(draft, facts, rows, task, job)
        add_setups(draft, self.tables, owners, unit)
        self._add_times(draft, facts, TimeOff(self.tables, owners), unit)
        draft.weight = facts.weights()
        if "pause" in table:
            draft.may_pause = np.ones(task[-1] + 1, np.bool_)
            draft.may_pause[task[~drafting.may_pause(table["pause"])[rows]]] = False
        self._add_links(draft, rows, task, order_rows, unit)
        drafting.count_in_hours(draft, table)
        draft.extras = _picked(table.extras(), rows) if has_row_per_job else {}
        if self._orders is not None:
            shown = self._orders.all("product") + self._orders.all("quantity")
            of_jobs = {column.label: column.texts() for column in shown} | self._orders.extras()
            draft.extras = _picked(of_jobs, order_rows[job]) | draft.extras

    def _add_orders(self, facts: JobFacts, rows: Indices, job: Indices) -> Indices:
        """Return each job's row in the table of jobs, if there is one."""
        orders = self._orders
        if orders is None:
            return np.empty(0, np.int64)
        orders.settle()
        is_multiplied = any(column.sheet is orders.sheet for column in self.table.all("quantity"))
        for column in () if is_multiplied else orders.all("quantity"):
            column.role = None
        return facts.add_by_name(
            orders, lambda message, lacking: self.table.error(message, rows[job == lacking].min())
        )

    def _add_families(
        self, draft: Draft, facts: JobFacts, rows: Indices, task: Indices, job: Indices
    ) -> None:
        """Add the family of each job, or of each operation where the rows of a job differ."""
        if not facts.columns("family"):
            return
        table = self.table
        if table.kind is OPERATIONS and "family" in table and _differs(table["family"], rows, job):
            task_of_row = np.zeros(len(table), np.int64)
            task_of_row[rows] = task
            of_tasks = JobFacts(range(task[-1] + 1))
            of_tasks.add(table, task_of_row)
            draft.task_family, draft.family_names = of_tasks.families()
        else:
            draft.family, draft.family_names = facts.families()

    def _add_resources(self, draft: Draft, rows: Indices) -> None:
        if self._demands is not None:
            drafting.add_resources(draft, self._demands.read(), rows)
            draft.uncounted_trades = self._demands.uncounted
        listing = self._supply.table
        used = [*draft.resource_names, *draft.stock_names]
        if listing is None or used or (self._centres and self._centres.members):
            return
        listing.notes.append("no operation uses any of these")
        for column in self.table.others():
            if column.is_numeric:
                self.table.doubt(
                    f"no column names any resource of {listing.sheet.title!r}; if {column.title!r} "
                    "has the amounts of one, give it that title, and else "
                    + ignoring("--ignore-sheets", [listing.sheet.title])
                )
                return

    def _owners(self, draft: Draft) -> Owners:
        machines = [name for name in draft.machine_names if name is not None]
        if self._centres is None:
            return Owners(machines, draft.resource_names, listed=self._supply.names)
        centres = self._centres
        listed = [*self._supply.names, *centres.listed]
        return Owners(machines, draft.resource_names, centres.members, listed, centres.patterns)

    def _add_times(
        self, draft: Draft, facts: JobFacts, time_off: TimeOff, unit: str | None
    ) -> None:
        axis = choose_axis(
            self.table,
            unit,
            facts.columns(*DATE_ROLES) + time_off.columns,
            self.options,
            has_shifts=time_off.has_shifts,
            beginning=_beginning(facts.columns("release"), len(draft.job_names), self.options),
        )
        is_in_days = unit in ("day", "week")
        axis = replace(axis, has_week=axis.has_week or (is_in_days and axis.zero is not None))
        draft.job_release = facts.values("release", lambda table: axis.times(table["release"]))
        draft.due = facts.values("due", lambda table: axis.times(table["due"], is_end=True))
        draft.deadline = facts.values(
            "deadline", lambda table: axis.times(table["deadline"], is_end=True)
        )
        drafting.add_time_off(draft, self.table, axis, time_off, keeps_office_hours=is_in_days)

    def _add_links(
        self, draft: Draft, rows: Indices, task: Indices, order_rows: Indices, unit: str | None
    ) -> None:
        of_operations = self.table.all("predecessors")
        of_jobs = self._orders.all("predecessors") if self._orders else []
        if of_operations or of_jobs:
            links = OperationLinks(draft, unit)
            for column in of_operations:
                draft.links += links.of_operations(column, rows, task)
            for column in of_jobs:
                draft.links += links.of_jobs(column, order_rows.tolist())


def _tasks_and_jobs(draft: Draft, num_modes: int) -> tuple[Indices, Indices]:
    """Return the task and the job of each mode."""
    task = job = np.arange(num_modes)
    if draft.first_mode is not None and draft.first_task is not None:
        task = np.searchsorted(draft.first_mode, task, side="right") - 1
        job = np.searchsorted(draft.first_task, task, side="right") - 1
    return task, job


def _differs(column: Column, rows: Indices, job: Indices) -> bool:
    """Tell whether some job has two different cells in a column."""
    cells = column.texts()
    pairs = zip(job.tolist(), rows.tolist(), strict=True)
    stated = {(own, cells[row].casefold()) for own, row in pairs if not is_nothing(cells[row])}
    return len(stated) > len({own for own, _ in stated})


def _beginning(releases: Sequence[Column], num_jobs: int, options: ReadOptions) -> Column | None:
    """Return the release dates, unless only a few jobs have one. Those are then the late ones."""
    for column in releases:
        stated = sum(not is_nothing(text) and text != "0" for text in column.texts())
        if 2 * stated > num_jobs or options.get("now") is not None:
            return column
    return None


def _picked(columns: dict[str, list[str]], rows: Indices) -> dict[str, Sequence[str]]:
    """Return the columns with the cells of these rows."""
    places = rows.tolist()
    return {title: [cells[row] for row in places] for title, cells in columns.items()}

"""Reads the predecessors of operations and of whole jobs, beyond the order of each job's steps."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from portfolio.io.names import Names, loosely
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.table import Table
from portfolio.problems.scheduling.building import Draft, Link
from portfolio.problems.scheduling.formats.project_tables.durations import TaskTimes
from portfolio.problems.scheduling.formats.project_tables.links import link_ends, with_ending
from portfolio.problems.scheduling.formats.project_tables.references import parse_list
from portfolio.problems.scheduling.ticks import Indices

_TITLES = re.compile(
    r"(immediate_)?(predecessors?|preds?|prerequisites?|vorganger)(_(ids?|ops?|operations?|jobs?"
    r"|orders?))?|depends_on|dependencies|after"
)
_BETWEEN = re.compile(r"[-./:_ ]+")


def claim_predecessors(table: Table) -> None:
    """Give the column of predecessors its role."""
    for column in table.others():
        if _TITLES.fullmatch(column.key) and not all(map(is_nothing, set(column.texts()))):
            column.role = "predecessors"


class OperationLinks:
    """Finds operations as a cell names them: ``20`` in the same job, ``A/20``, or the job ``A``."""

    def __init__(self, draft: Draft, unit: str | None) -> None:
        count = len(draft.job_names)
        self._first = np.arange(count + 1) if draft.first_task is None else draft.first_task
        self._job_of = np.arange(count).repeat(np.diff(self._first))
        self._jobs = Names(draft.job_names)
        counted = np.arange(len(self._job_of)) - self._first[self._job_of] + 1
        self._by_step: dict[str, dict[int, int]] = defaultdict(dict)  #: the task, by job
        for task, step in enumerate(draft.task_names or counted.tolist()):
            self._by_step[loosely(step)][int(self._job_of[task])] = task
        self._times = TaskTimes(np.empty(0), unit, (), unit)

    def of_operations(self, column: Column, rows: Indices, tasks: Indices) -> list[Link]:
        """Return the links in a column of the operations, given the task of each of some rows."""
        cells = column.texts()
        links: dict[Link, int] = {}
        for row, task in zip(rows.tolist(), tasks.tolist(), strict=True):
            for link in self._links(column, cells[row], row, task, is_of_job=False):
                links.setdefault(link, row)
        self._refuse_branches(column, links, dict(zip(tasks.tolist(), rows.tolist(), strict=True)))
        return [link for link in links if not self._is_route(link) or link.lag]

    def of_jobs(self, column: Column, rows: Sequence[int]) -> list[Link]:
        """Return the links in a column of the jobs, given the row of each job."""
        cells = column.texts()
        return [
            link
            for job, row in enumerate(rows)
            for link in self._links(column, cells[row], row, int(self._first[job]), is_of_job=True)
        ]

    def _links(self, column: Column, cell: str, row: int, task: int, is_of_job: bool) -> list[Link]:
        job = int(self._job_of[task])
        after = range(self._first[job], self._first[job + 1]) if is_of_job else [task]

        def parse(text: str) -> list[Link] | None:
            if "%" in text:
                raise ValueError(f"write the lag in {text[:40]!r} as a time")
            found = with_ending(text, lambda name: self._find(name, None if is_of_job else job))
            if found is None:
                return [] if text == "0" else None
            before, link_type, lag = found
            from_end, to_end = link_ends(link_type)
            link = Link(
                before[-1 if from_end else 0],
                after[-1 if to_end else 0],
                self._times.lag(lag, 0, None),
                from_end,
                to_end,
            )
            if before[0] <= task <= before[-1]:
                raise ValueError(f"{text[:40]!r} cannot come before itself")
            return [link]

        unknown = "the predecessor {} is no job or operation; write one of another job as JOB/STEP"
        try:
            return [link for each in parse_list(cell, parse, unknown) for link in each]
        except ValueError as error:
            raise column.error(str(error), row) from None

    def _find(self, text: str, own_job: int | None) -> Sequence[int] | None:
        """Return the tasks that a text names. Raise ``ValueError`` if it could mean two things."""
        if re.fullmatch(r"\d+,\d*", text):
            return None
        found: set[range] = set()
        job = self._jobs.find(text)
        if job is not None:
            found.add(range(self._first[job], self._first[job + 1]))
        steps = self._by_step.get(loosely(text), {})
        tasks = [steps[own_job]] if own_job in steps else []
        if not tasks and len(steps) == 1 and job is None and not text.isdecimal():
            tasks = list(steps.values())
        for mark in _BETWEEN.finditer(text[:200]):
            other = self._jobs.find(text[: mark.start()])
            steps = self._by_step.get(loosely(text[mark.end() :]), {})
            if other in steps:
                tasks.append(steps[other])
        found.update(range(task, task + 1) for task in tasks)
        if len(found) > 1:
            raise ValueError(f"{text!r} could be a job or an operation; write it as JOB/STEP")
        return found.pop() if found else None

    def _is_route(self, link: Link) -> bool:
        """Tell a link that the order of a job's steps implies, apart from a lag."""
        is_plain = link.from_end and not link.to_end and link.lag >= 0
        return self._is_inner(link) and link.before < link.after and is_plain

    def _is_inner(self, link: Link) -> bool:
        return bool(self._job_of[link.before] == self._job_of[link.after])

    def _refuse_branches(
        self, column: Column, links: dict[Link, int], rows: dict[int, int]
    ) -> None:
        """Refuse links by which two steps of a job could run at once, or in another order."""
        inner = [link for link in links if self._is_inner(link)]
        wrong = [links[link] for link in inner if not self._is_route(link)]
        # A link without a lag would be pointless if the column did not state the whole order.
        if any(not link.lag for link in inner):
            chained = {link.after for link in inner if link.after == link.before + 1}
            later = set(range(len(self._job_of))) - set(self._first.tolist())
            wrong += [rows[task] for task in later - chained]
        if wrong:
            raise column.error(
                f"by {column.title!r}, this operation need not wait for the end of the step before "
                "it, but a job does its steps one after the other; make each branch a job of its "
                "own, and name that as a predecessor",
                min(wrong),
            )

"""Reads a project from the user's own table, with a row per task and a column per resource."""

import re
from collections.abc import Iterator

from portfolio.io.names import Names, as_names, loosely
from portfolio.io.tables.cells import Layout, key_of
from portfolio.io.tables.columns import Table
from portfolio.io.tables.decimals import is_number
from portfolio.io.text import Text
from portfolio.problems.family import ReadOptions
from portfolio.problems.scheduling.building import Draft, Link, build
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.limits import MAX_ACTIVITIES, MAX_RESOURCES
from portfolio.problems.scheduling.ticks import DURATION

TASKS = Layout(
    {
        "task": "task activity task_name activity_name name job task_id activity_id id",
        "id": "id task_id activity_id no nr number code",
        "duration": DURATION,
        "predecessors": "predecessors predecessor preds pred depends_on dependencies depends "
        "after prerequisites immediate_predecessors",
    },
    ["task", "duration", "predecessors"],
)
_ASSIGNMENTS = r"resources?(_names?)?|assigned(_to)?|assignees?|machines?"
#: The row numbers that pandas and R write.
_INDEX = r"|index|unnamed_0|row|no|nr"
#: Columns of numbers that are plainly no resource.
_REMARKS = rf"{_INDEX}|(.*_)?(cost|price|budget|id|no|number|code|wbs|notes?|priority|phase)"


def read_tasks(text: Text, options: ReadOptions) -> SchedulingData:
    table = Table(text, TASKS, options.ignore_columns, MAX_ACTIVITIES + 1)
    resources, capacities = _capacities(table)
    if not len(table):
        raise table.error("there is no task under the header")
    ids = table.cells[table.places.pop("id")] if "id" in table else []
    extras = table.extras(_ASSIGNMENTS)
    for title, place in table.others().items():
        key = table.header.keys[place]
        if (
            {"SS", "FF", "SF"} & set(extras[title])
            and key
            and set(extras[title]) <= {"", "FS", "SS", "FF", "SF"}
        ):
            raise table.error(
                f"we honour only finish-to-start links, unlike those in {title!r}; "
                f'to solve without it, pass --ignore-columns "{title}"'
            )
        if all(map(is_number, filter(None, extras[title]))) and not re.fullmatch(_REMARKS, key):
            raise table.error(
                f"{title!r} looks like a resource, but has no cell in a row named capacity; "
                f'add that, or pass --ignore-columns "{title}"'
            )
    names = table.distinct("task")
    tasks, numbers = Names(names), Names(ids)
    draft = Draft(
        text.stem,
        as_names(names),
        table.numbers("duration")[0],
        capacity=capacities,
        demand=table.numbers(*resources, blank=0).T,
        resource_names=[table.title(resource) for resource in resources],
        extras=extras,
    )
    for row, cell in enumerate(table.cells[table.places["predecessors"]]):
        for before in _predecessors(table, row, cell, tasks, numbers):
            draft.links.append(Link(before, row))
    return build(draft, text.error)


def _capacities(table: Table) -> tuple[list[str], list[float]]:
    """Take the row of capacities out of the table. The columns that it fills are resources."""
    labels = [table.cells[table.places[column]] for column in ("task", "id") if column in table]
    rows = sorted(
        {
            row
            for cells in labels
            for row, cell in enumerate(cells)
            if key_of(cell) in ("capacity", "capacities")
        }
    )
    if len(rows) > 1:
        raise table.error("there are two rows named capacity", rows[1])
    if not rows:
        return [], []
    resources = {
        f"resource {place}": place
        for title, place in table.others().items()
        if table.cells[place][rows[0]] and not table.is_ignored(title)
        if not re.fullmatch(_INDEX, table.header.keys[place])
        if any(is_number(cell) for cell in table.cells[place])
    }
    if len(resources) > MAX_RESOURCES:
        raise table.error(f"there are more resources than the limit of {MAX_RESOURCES}")
    table.places |= resources
    capacities = table.numbers(*resources, blank=0)[:, rows[0]].tolist()
    table.take_out(rows[0])
    return list(resources), capacities


def _predecessors(table: Table, row: int, cell: str, tasks: Names, ids: Names) -> Iterator[int]:
    """Names are divided by the first of ``;``, ``|``, ``,`` and space that makes sense of them."""

    def split(part: str, separators: str) -> Iterator[int]:
        part = part.strip()
        is_list = not part or (re.fullmatch(r"\d+,\d*", part) and part not in tasks.names)
        found = set() if is_list else {tasks.find(part), ids.find(part)} - {None}
        if len(found) > 1:
            raise table.error(f"{part!r} is the name of one task and the id of another", row)
        yield from (task for task in found if task is not None)
        if found or loosely(part) in ("", "-", "–", "—", "none", "n/a", "na", "nan"):
            return
        rest = separators.lstrip("".join(each for each in separators if each not in part))
        pieces = part.split(rest[0]) if rest else []
        if not pieces or (rest[0] == " " and tasks.find(pieces[0]) is ids.find(pieces[0]) is None):
            raise table.error(f"the predecessor {part!r} is no task", row)
        for piece in pieces:
            yield from split(piece, rest[1:])

    return split(cell, "\n;|, ")

"""Finds the rows that are further modes of a task above them."""

import numpy as np

from portfolio.io.names import loosely
from portfolio.io.tables.column import is_nothing
from portfolio.io.tables.table import Table

#: What a task has once, so that its further rows must repeat it or leave it out.
_OF_TASK = (
    *("predecessors", "successors", "link_type", "lag"),
    *("release", "due", "deadline", "weight", "pause"),
)


def take_further_modes(table: Table) -> dict[int, int]:
    """Return, for each row that is a further mode, the first row of its task.

    Such a row has the name of the task, or none. It loses its name and its links, so that only
    the first row stands for the task.
    """
    if "mode" not in table:
        return {}
    naming = [column for role in ("task", "id", "wbs") for column in table.all(role)]
    keys = list(zip(*(map(loosely, column.texts()) for column in naming), strict=True))
    modes = table["mode"].texts()
    first_rows: dict[tuple[str, ...], int] = {}
    further: dict[int, int] = {}
    seen = set()
    first = 0
    for row, key in enumerate(keys):
        first = first_rows.setdefault(key, row) if any(key) else first
        if (first, loosely(modes[row])) in seen:
            raise table.error(f"this task has {table['mode'].title} {modes[row]!r} twice", row)
        seen.add((first, loosely(modes[row])))
        if first != row:
            further[row] = first
    _refuse_stray_modes(table, further)
    if not further:
        table["mode"].role = None
        return {}
    for column in table.columns:
        if column.role in _OF_TASK:
            texts = column.texts()
            for row, first in further.items():
                if not is_nothing(texts[row]) and texts[row] != texts[first]:
                    message = f"{column.label} must be the same for all modes of a task"
                    raise column.error(message, row)
            is_share = np.array(["%" in text for text in texts])
            column.refuse(is_share, "with modes, write a lag as a time, unlike {}")
        if column.role in _OF_TASK or column in naming:
            column.cells = ["" if row in further else cell for row, cell in enumerate(column.cells)]
    return further


def _refuse_stray_modes(table: Table, further: dict[int, int]) -> None:
    """Refuse a row that has the name of the one above and another mode, but an id of its own."""
    if "task" in table:
        names = table["task"].texts()
        modes = table["mode"].texts()
        for row in range(1, len(table)):
            if row not in further and names[row] == names[row - 1] and modes[row] != modes[row - 1]:
                raise table.error("if this is another mode of the task above, give it its id", row)

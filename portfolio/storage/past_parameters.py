"""Reads which values of their parameters the arms of a finished solve tried, and how they did."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path

from portfolio.allocators.parameter_search.past_runs import PastRun, scored
from portfolio.allocators.parameter_search.scores import cost_from_parent
from portfolio.io.tables.guards import unguarded
from portfolio.io.tables.splitting import records
from portfolio.io.text import read_text
from portfolio.storage.files import stored
from portfolio.storage.folder import RESULT, RUN_COLUMNS, RUNS, UNSERVED, parameter_column


def runs_with_parameters(
    folder: Path, runs: Sequence[tuple[str, float, bool]]
) -> dict[str, list[PastRun]]:
    """Return the runs of the arms whose parameters were searched, by arm.

    Args:
        folder: Of the solve.
        runs: Each one's arm, its cost and whether it was fresh, as read from that folder.
    """
    rows = list(_parameter_values(folder / RUNS))
    if len(rows) != len(runs):
        return {}
    window = stored(folder / RESULT).get("window")
    if not isinstance(window, int) or window < 1:
        window = 1
    best_so_far = list(accumulate((cost for _, cost, _ in runs), min))
    searched = {arm for (arm, _, _), row in zip(runs, rows, strict=True) if row}
    values = defaultdict(list)
    costs: dict[str, list[float | None]] = defaultdict(list)
    for number, (arm, cost, is_fresh) in enumerate(runs):
        # Parents are not on record. The best result that had been told stands in for them.
        parent_cost = best_so_far[number - window] if number >= window else math.inf
        if arm in searched and (is_fresh or parent_cost < math.inf):
            values[arm].append(rows[number])
            costs[arm].append(cost if is_fresh else cost_from_parent(cost, parent_cost))
    return {arm: scored(values[arm], costs[arm]) for arm in values}


def _parameter_values(path: Path) -> Iterator[dict[str, str]]:
    """Yield each run's values by parameter, or nothing at all if no parameter was searched."""
    rows = (cells for _, cells in records(read_text(path), ","))
    titles = next(rows, [])
    ours = (*RUN_COLUMNS, UNSERVED)
    names = {place: _name(title) for place, title in enumerate(titles) if title not in ours}
    if not names or tuple(titles[: len(RUN_COLUMNS)]) != RUN_COLUMNS:
        return
    for cells in rows:
        filled = [place for place in names if place < len(cells) and cells[place]]
        yield {names[place]: unguarded(cells[place].strip()) for place in filled}


def _name(title: str) -> str:
    """Return the parameter that has a column of this title."""
    name = title.removeprefix("parameter_")
    return name if parameter_column(name) == title else title

"""Tabu search on one stretch of a large schedule after another.

A step of tabu search retimes much of what may move. Within a window, steps are as quick as on a
small shop, and each window keeps its own gain whatever the search does in the others.
"""

import numpy as np

from portfolio.core.arm import Halt
from portfolio.problems.scheduling.job_shop.graph import new_graph
from portfolio.problems.scheduling.job_shop.model import JobShopModel, Sequencing
from portfolio.problems.scheduling.job_shop.tabu import search_window

#: The range of a window's operations, for each machine.
_PER_MACHINE = (8, 25)
#: The work of a window: per operation in it, and to set it up per operation of the shop.
_SEARCH_WORK = 3000
_SETUP_WORK = 60


def search_windows(
    model: JobShopModel, start: Sequencing, work: int, seed: int, halt: Halt, tenure: int
) -> Sequencing:
    """Search random windows until the ``work`` is spent. The result is no worse than ``start``."""
    rng = np.random.default_rng(seed)
    operations = len(start.order)
    best = start
    while True:
        graph = new_graph(model, best)
        if work <= 0 or graph.end.max() <= model.shop.bound:
            return best
        # Halfway between the earliest and the latest, critical operations lie among their rivals.
        middle = (graph.end - graph.tail)[best.order]
        by_time = Sequencing(best.order[np.argsort(middle, kind="stable")], best.option)
        size = min(operations, int(model.shop.machines * rng.uniform(*_PER_MACHINE)))
        centre = int(rng.integers(operations))
        low = min(max(centre - size // 2, 0), operations - size)
        own_work = min(work, _SEARCH_WORK * size)
        own_seed = int(rng.integers(2**63))
        graph = new_graph(model, by_time)
        best = search_window(model, graph, low, low + size, own_work, own_seed, halt, tenure, 0.0)
        work -= own_work + _SETUP_WORK * operations
        if halt[0]:
            return best

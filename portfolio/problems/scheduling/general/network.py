"""Which tasks must come before which in a list of all tasks.

Routes bind the order, and so do most links. A link is loose if it closes a cycle, as a maximum lag
does: its tasks may stand in either order, and the decoder goes back to meet it.
"""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Flags, Ints, ints, kernel
from portfolio.problems.scheduling.data import SchedulingData

EARLIER = 0
LATER = 1


class Network(NamedTuple):
    """The arcs that bind the order. Each array has a row for ``EARLIER`` and one for ``LATER``."""

    first: Ints  # per task, and the total
    neighbour: Ints  # per arc


def loose_links(data: SchedulingData) -> Flags:
    """Return, per link, whether it leaves the order of its tasks open."""
    links = data.links
    loose = data.is_fixed[links.after]
    if data.one_job_order or not len(links):
        return np.ones_like(loose)
    implies_order = (links.lag >= 0) & ~links.to_end
    for counted in np.ones_like(loose), implies_order:
        group = cycle_groups(data, counted)
        on_cycle = group[links.before] == group[links.after]
        loose |= on_cycle if counted is implies_order else on_cycle & ~implies_order
    return loose


def cycle_groups(data: SchedulingData, counted: Flags) -> Ints:
    """Return a number per task, which is shared by tasks on a cycle of routes and these links."""
    # Imported late, since most plants have no links and scipy takes long to load.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    before, after = _arcs(data, counted)
    graph = coo_array((np.ones(len(before)), (before, after)), (data.num_tasks, data.num_tasks))
    return connected_components(graph, connection="strong")[1].astype(np.int64)


def build_network(data: SchedulingData, loose: Flags) -> Network:
    """Return the network of the routes and of the links that are not loose."""
    before, after = _arcs(data, ~loose)
    first = [offsets(own, data.num_tasks) for own in (after, before)]
    neighbour = [before[after.argsort(kind="stable")], after[before.argsort(kind="stable")]]
    return Network(np.array(first), np.array(neighbour))


def offsets(owner: Ints, count: int) -> Ints:
    """Return where each owner's items begin once they are sorted by owner, and then the total."""
    return np.append(0, np.bincount(owner, minlength=count).cumsum())


def _arcs(data: SchedulingData, counted: Flags) -> tuple[Ints, Ints]:
    follows = np.flatnonzero((np.diff(data.job_of) == 0) & ~data.is_fixed[1:]) + 1
    before = np.concatenate((follows - 1, data.links.before[counted]))
    after = np.concatenate((follows, data.links.after[counted]))
    return before, after


def in_order(network: Network, wish: Ints) -> Ints:
    """Return the tasks in the order wished for, but for predecessors, which are pulled forward."""
    order = np.empty_like(wish)
    _pull_forward(network, wish, order, network.first[EARLIER].copy(), ints(len(wish)))
    return order


@kernel
def _pull_forward(network: Network, wish: Ints, order: Ints, next_arc: Ints, stack: Ints) -> None:
    listed = -1  # in place of a task's next arc
    count = 0
    for wanted in wish:
        stack[0] = wanted
        depth = 0 if next_arc[wanted] == listed else 1
        while depth:
            task = stack[depth - 1]
            if next_arc[task] == network.first[EARLIER, task + 1]:
                next_arc[task] = listed
                order[count] = task
                count += 1
                depth -= 1
                continue
            predecessor = network.neighbour[EARLIER, next_arc[task]]
            next_arc[task] += 1
            if next_arc[predecessor] != listed:
                stack[depth] = predecessor
                depth += 1

"""Tabu search on a job shop: find a critical path, make the best move on it, forbid its undoing."""

import numpy as np

from portfolio.core.arm import Halt
from portfolio.kernels.jit import (
    HUGE,
    Ints,
    at,
    below,
    halted,
    inline,
    ints,
    kernel,
    new_rng,
    random_bits,
)
from portfolio.problems.scheduling.job_shop.graph import (
    NO_MACHINE,
    NO_OPERATION,
    Graph,
    lies_beyond,
    move,
    narrowed,
    new_graph,
)
from portfolio.problems.scheduling.job_shop.model import JobShopModel, Sequencing, Shop
from portfolio.problems.scheduling.job_shop.moves import (
    NO_MOVE,
    SAME_OPTION,
    TABU_SLOTS,
    TEMPERATURE_SCALE,
    Move,
    Progress,
    Search,
    arc_slot,
    choose_move,
)
from portfolio.problems.search.structs import new_struct

#: The work of a step: a fixed part, per operation on the path, and per operation retimed.
_STEP_WORK = 100
_PATH_WORK = 22
_RETIME_WORK = 1.5


def tabu_search(
    model: JobShopModel,
    start: Sequencing,
    work: int,
    seed: int,
    halt: Halt,
    tenure: int,
    heat: float = 0.0,
) -> Sequencing:
    """Search from ``start`` until the ``work`` is spent, and return the best schedule seen.

    A move may not be undone for one to two times ``tenure`` steps. With ``heat``, a temperature
    in ticks that falls to nothing, moves are drawn by Boltzmann's rule instead of taking the best.
    """
    graph = new_graph(model, start)
    return search_window(model, graph, 0, len(start.order), work, seed, halt, tenure, heat)


def search_window(
    model: JobShopModel,
    graph: Graph,
    low: int,
    high: int,
    work: int,
    seed: int,
    halt: Halt,
    tenure: int,
    heat: float,
) -> Sequencing:
    """Do as ``tabu_search`` does, but move only ``graph.order[low:high]``. It uses up the graph."""
    best = Sequencing(graph.order.copy(), graph.option.copy())
    window = narrowed(graph, low, high)
    previous_step = window.order - 1
    is_entry = (window.position[previous_step] < 0) | (graph.machine[previous_step] == NO_MACHINE)
    search = Search(
        path=ints(high - low),
        entries=np.sort(window.order[is_entry]),
        anchors=_anchors(graph, low),
        is_window=high - low < len(graph.order),
        arc_tabu=ints(TABU_SLOTS),
        option_tabu=ints(len(model.shop.machine)),
        chosen=new_struct(Move),
        progress=new_struct(Progress),
        rng=new_rng(seed),
    )
    best_in_window = Sequencing(best.order[low:high], best.option)
    _search(model.shop, window, search, best_in_window, work, tenure, float(heat), halt)
    return best


def _anchors(graph: Graph, low: int) -> Ints:
    """Return each machine's last operation before a position in the order, or ``NO_OPERATION``."""
    earlier = graph.order[:low]
    following = graph.successor[earlier]
    last = earlier[(following == NO_OPERATION) | (graph.position[following] >= low)]
    anchors = ints(len(graph.first), NO_OPERATION)
    anchors[graph.machine[last]] = last
    return anchors


@kernel
def _search(
    shop: Shop,
    graph: Graph,
    search: Search,
    best: Sequencing,
    work: int,
    tenure: int,
    heat: float,
    halt: Halt,
) -> None:
    """Move ``graph`` step by step, and overwrite ``best`` with each shorter schedule."""
    progress = search.progress
    progress.shortest = HUGE
    while True:
        makespan, length = _critical_path(graph, search)
        # A window that ends elsewhere at the same makespan gives the next one something new.
        if makespan < progress.shortest or (search.is_window and makespan == progress.shortest):
            progress.shortest = makespan
            for position, operation in enumerate(graph.order):
                best.order[position] = operation
                best.option[np.uint64(operation)] = at(graph.option, operation)
        if makespan <= shop.bound or progress.work >= work or halted(halt):
            return
        progress.step += 1
        progress.temperature = int(TEMPERATURE_SCALE * heat * (1 - progress.work / work))
        choose_move(shop, graph, search, length)
        progress.work += _STEP_WORK + _PATH_WORK * length + len(search.entries)
        if search.chosen.source != NO_MOVE:
            tabu_until = progress.step + tenure + below(search.rng, tenure + 1)
            retimed = _make_chosen_move(shop, graph, search, tabu_until)
            progress.work += int(_RETIME_WORK * retimed)


@inline
def _critical_path(graph: Graph, search: Search) -> tuple[int, int]:
    """Fill ``search.path`` with a random longest path, as far as it lies in the window.

    Return its time from the schedule's start to its end, and the number of its operations.
    """
    path = search.path
    rng = search.rng
    end = graph.end
    tail = graph.tail
    coins = random_bits(rng)
    makespan = -1
    for first in search.entries:
        makespan = max(makespan, at(end, first - 1) + at(tail, first))
    operation = NO_OPERATION
    for first in search.entries:
        is_critical = at(end, first - 1) + at(tail, first) == makespan
        if is_critical and (operation == NO_OPERATION or random_bits(rng) & 1):
            operation = first
    if search.is_window:
        # A path can also enter along a machine.
        for anchor in search.anchors:
            first = at(graph.successor, anchor)
            if anchor != NO_OPERATION and not lies_beyond(graph, first):
                through = at(end, anchor) + at(tail, first)
                if through > makespan or (through == makespan and random_bits(rng) & 1):
                    makespan = through
                    operation = first
    remaining = at(tail, operation)
    length = 0
    while remaining and not lies_beyond(graph, operation):
        path[length] = operation
        length += 1
        remaining -= at(graph.duration, operation)
        on_machine = at(graph.successor, operation)
        # With the tails doubled, the coin decides only ties.
        coin = coins >> (length & 31) & 1
        follows_job = 2 * at(tail, operation + 1) + coin > 2 * at(tail, on_machine)
        operation = operation + 1 if follows_job else on_machine
    return makespan, length


@inline
def _make_chosen_move(shop: Shop, graph: Graph, search: Search, tabu_until: int) -> int:
    """Make the move, and forbid what it breaks. Return how many operations were retimed."""
    path = search.path
    source = search.chosen.source
    target = search.chosen.target
    option = search.chosen.option
    operation = path[source]
    if option == SAME_OPTION:
        for passed in range(source + 1, target + 1):
            search.arc_tabu[arc_slot(operation, path[passed])] = tabu_until
        for passed in range(target, source):
            search.arc_tabu[arc_slot(path[passed], operation)] = tabu_until
        option = graph.option[operation]
        previous = path[target] if target > source else graph.predecessor[path[target]]
    else:
        search.option_tabu[graph.option[operation]] = tabu_until
        previous = target
    return move(shop, graph, operation, option, previous)

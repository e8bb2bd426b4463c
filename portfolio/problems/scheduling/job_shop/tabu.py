"""Tabu search on a job shop: find a critical path, make the best move on it, forbid its undoing."""

from portfolio.core.arm import Halt
from portfolio.kernels.jit import (
    HUGE,
    Ints,
    Rng,
    at,
    below,
    halted,
    inline,
    ints,
    kernel,
    new_rng,
    random_bits,
)
from portfolio.problems.scheduling.job_shop.graph import NO_OPERATION, Graph, move, new_graph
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
from portfolio.problems.search.copying import copy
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
    search = Search(
        path=ints(len(start.order)),
        arc_tabu=ints(TABU_SLOTS),
        option_tabu=ints(len(model.shop.machine)),
        chosen=new_struct(Move),
        progress=new_struct(Progress),
        rng=new_rng(seed),
    )
    best = Sequencing(start.order.copy(), start.option.copy())
    _search(model.shop, new_graph(model, start), search, best, work, tenure, float(heat), halt)
    return best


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
        makespan, length = _critical_path(shop, graph, search.path, search.rng)
        if makespan < progress.shortest:
            progress.shortest = makespan
            copy(graph.order, best.order)
            copy(graph.option, best.option)
        if makespan <= shop.bound or progress.work >= work or halted(halt):
            return
        progress.step += 1
        progress.temperature = int(TEMPERATURE_SCALE * heat * (1 - progress.work / work))
        choose_move(shop, graph, search, length)
        progress.work += _STEP_WORK + _PATH_WORK * length + len(shop.job_starts)
        if search.chosen.source != NO_MOVE:
            tabu_until = progress.step + tenure + below(search.rng, tenure + 1)
            retimed = _make_chosen_move(shop, graph, search, tabu_until)
            progress.work += int(_RETIME_WORK * retimed)


@inline
def _critical_path(shop: Shop, graph: Graph, path: Ints, rng: Rng) -> tuple[int, int]:
    """Fill ``path`` with a random longest path. Return the makespan and the path's length."""
    tail = graph.tail
    coins = random_bits(rng)
    makespan = -1
    for first in shop.job_starts:
        makespan = max(makespan, at(tail, first))
    operation = NO_OPERATION
    for first in shop.job_starts:
        if at(tail, first) == makespan and (operation == NO_OPERATION or random_bits(rng) & 1):
            operation = first
    remaining = makespan
    length = 0
    while remaining:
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

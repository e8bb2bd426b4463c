"""Builds a schedule forward in time: a machine that comes free takes the most urgent task.

A task's priority has the form of the apparent tardiness cost with setups (ATCS), in logarithms:
its importance, less its slack, less the time that the machine would lose on it. The task then runs
in whichever mode suits it best. Tasks that need no machine share one more queue.
"""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import HUGE, Floats, Ints, at, inline, kernel
from portfolio.kernels.references import by_reference
from portfolio.problems.scheduling.data import NO_MACHINE
from portfolio.problems.scheduling.general.network import EARLIER, LATER, offsets
from portfolio.problems.scheduling.general.plant import Plant
from portfolio.problems.scheduling.general.timeline import Timeline, earliest, occupy, rewind
from portfolio.problems.search import heaps
from portfolio.problems.search.structs import Structs, new_structs

#: A machine looks at so many tasks from the top of its queue, which keeps long queues cheap.
_CANDIDATES = 32


class Rule(NamedTuple):
    """How urgent tasks are. Rates are per tick."""

    importance: Floats  # per task
    latest: Floats  # per task: its slack is the time until then
    slack_rate: float
    idle_rate: float  # for the time until the task could start
    setup_rate: float  # on top of that
    slow_rate: float  # for the time that a mode takes longer than the task's fastest
    foresight: float  # a task joins the queues so many ticks before it is ready


class _Queue:
    base: int
    size: int
    is_called: bool  # whether it has an event to come
    free: int
    turns: int  # since its keys were last brought up to date


class _Waiting:
    predecessors: int  # that are not yet placed
    ready: int
    shortest: int


@by_reference
class Queues(NamedTuple):
    """Scratch space."""

    queues: Structs  # per machine, and one for modes without
    entries: Structs  # of the queues: modes
    events: Structs  # tasks that arrive, and queues, as the complement of their number
    waiting: Structs  # per task
    spare: Ints  # per stock: what is left if all tasks to come use their least
    least_use: Ints  # (tasks, stocks)


def new_queues(plant: Plant) -> Queues:
    facts = plant.facts
    modes = plant.modes[:-1]
    first_mode = plant.tasks["first_mode"][:-1]
    base = offsets(modes["machine"] % (facts.machines + 1), facts.machines + 1)[:-1]
    shortest = np.minimum.reduceat(modes["duration"], first_mode)
    return Queues(
        new_structs(_Queue, len(base), base=base),
        new_structs(heaps.Entry, len(modes)),
        new_structs(heaps.Entry, facts.tasks + len(base) + 1),
        new_structs(_Waiting, facts.tasks, shortest=shortest),
        np.zeros(len(plant.stocks), np.int64),
        np.minimum.reduceat(plant.consumption, first_mode),
    )


@kernel
def dispatch(plant: Plant, line: Timeline, queues: Queues, rule: Rule, kept: int) -> None:
    """Keep the first places of the timeline's list, and list the other tasks by a rule.

    The timeline must then be decoded.
    """
    facts = plant.facts
    slots = line.slots
    network = plant.network
    events = queues.events
    _reset(plant, line, queues)
    for i in range(kept):
        _place(plant, line, queues, at(line.order, i), i)
    pending = 0
    for number in range(facts.tasks):
        waiting = at(queues.waiting, number)
        if not waiting.predecessors and at(slots, number).place == HUGE:
            pending += 1
            heaps.put(events, 0, pending, pending - 1, waiting.ready - rule.foresight, number)
    count = kept
    while pending:
        now = events[0].key
        number = events[0].item
        pending -= 1
        heaps.remove(events, 0, pending, 0)
        if number >= 0:
            pending = _arrive(plant, queues, rule, number, now, pending)
            continue
        own = ~number
        queue = at(queues.queues, own)
        if queue.free <= now:
            number = _most_urgent(plant, line, queues, rule, own, now)
            if number < 0:
                queue.is_called = False
                continue
            at(slots, number).mode = _best_mode(plant, line, queues, rule, number)
            _place(plant, line, queues, number, count)
            count += 1
            for arc in range(network.first[LATER, number], network.first[LATER, number + 1]):
                successor = network.neighbour[LATER, arc]
                waiting = at(queues.waiting, successor)
                if not waiting.predecessors:
                    # Two tasks may have several links, and the successor must arrive only once.
                    waiting.predecessors = -1
                    pending += 1
                    time = max(waiting.ready - rule.foresight, now)
                    heaps.put(events, 0, pending, pending - 1, time, successor)
        pending += 1
        heaps.put(events, 0, pending, pending - 1, max(queue.free + 0.5, now), ~own)
    line.totals.work += 12 * (facts.tasks - kept) + 2 * kept


@inline
def _reset(plant: Plant, line: Timeline, queues: Queues) -> None:
    first = plant.network.first
    rewind(line, 0)
    for queue in queues.queues:
        queue.size = 0
        queue.is_called = False
        queue.free = 0
        queue.turns = 0
    for stock in range(len(line.used)):
        line.used[stock] = 0
        queues.spare[stock] = plant.stocks[stock].capacity
    for number in range(plant.facts.tasks):
        slot = at(line.slots, number)
        slot.place = HUGE
        slot.floor = at(plant.tasks, number).release
        waiting = at(queues.waiting, number)
        waiting.predecessors = first[EARLIER, number + 1] - first[EARLIER, number]
        waiting.ready = slot.floor
        for stock in range(len(line.used)):
            queues.spare[stock] -= queues.least_use[number, stock]


@inline
def _queue_of(plant: Plant, choice: int) -> int:
    machine = at(plant.modes, choice).machine
    return plant.facts.machines if machine == NO_MACHINE else machine


@inline
def _urgency(rule: Rule, number: int, now: float) -> float:
    return at(rule.importance, number) - rule.slack_rate * max(at(rule.latest, number) - now, 0.0)


@inline
def _arrive(plant: Plant, queues: Queues, rule: Rule, number: int, now: float, pending: int) -> int:
    """Add a task to the queues of its modes, call those, and return the number of events."""
    key = -_urgency(rule, number, now)
    for choice in range(at(plant.tasks, number).first_mode, at(plant.tasks, number + 1).first_mode):
        own = _queue_of(plant, choice)
        queue = at(queues.queues, own)
        queue.size += 1
        heaps.put(queues.entries, queue.base, queue.size, queue.size - 1, key, choice)
        if not queue.is_called:
            queue.is_called = True
            pending += 1
            # Half a tick lets all tasks that arrive at one time join before any is chosen.
            heaps.put(queues.events, 0, pending, pending - 1, max(queue.free, now) + 0.5, ~own)
    return pending


@inline
def _most_urgent(
    plant: Plant, line: Timeline, queues: Queues, rule: Rule, own: int, now: float
) -> int:
    """Return the task that a queue's machine should take, or -1 if there is none."""
    queue = at(queues.queues, own)
    entries = queues.entries
    queue.turns += 1
    if queue.size <= _CANDIDATES * queue.turns // 4 or queue.size <= _CANDIDATES:
        _refresh(plant, line, queues, rule, own, now)
    best = -1
    top = -np.inf
    i = 0
    while i < min(queue.size, _CANDIDATES):
        choice = at(entries, queue.base + i).item
        number = at(plant.modes, choice).task
        if at(line.slots, number).place != HUGE:
            queue.size -= 1
            heaps.remove(entries, queue.base, queue.size, i)
            continue
        i += 1
        priority = _urgency(rule, number, now)
        if priority > top:
            start, _, _, setup = earliest(plant, line, number, choice)
            priority -= rule.idle_rate * max(start - now, 0.0)
            priority -= _waste(plant, queues, rule, number, choice, setup)
            if priority > top:
                top = priority
                best = number
    line.totals.work += i
    return best


@inline
def _refresh(
    plant: Plant, line: Timeline, queues: Queues, rule: Rule, own: int, now: float
) -> None:
    """Rebuild a long queue with the urgencies of now."""
    queue = at(queues.queues, own)
    queue.turns = 0
    if queue.size > _CANDIDATES:
        for i in range(queue.size):
            choice = at(queues.entries, queue.base + i).item
            key = -_urgency(rule, at(plant.modes, choice).task, now)
            heaps.put(queues.entries, queue.base, i + 1, i, key, choice)
        line.totals.work += queue.size


@inline
def _waste(plant: Plant, queues: Queues, rule: Rule, number: int, choice: int, setup: int) -> float:
    longer = at(plant.modes, choice).duration - at(queues.waiting, number).shortest
    return rule.setup_rate * setup + rule.slow_rate * longer


@inline
def _best_mode(plant: Plant, line: Timeline, queues: Queues, rule: Rule, number: int) -> int:
    """Return the mode that ends soonest and wastes least, among those that the stocks allow."""
    first = at(plant.tasks, number).first_mode
    stop = at(plant.tasks, number + 1).first_mode
    best = first
    least = (np.inf, np.inf)
    if stop - first > 1:
        for choice in range(first, stop):
            _, end, _, setup = earliest(plant, line, number, choice)
            loss = rule.idle_rate * end + _waste(plant, queues, rule, number, choice, setup)
            excess = 0.0
            for stock in range(len(line.used)):
                more = plant.consumption[choice, stock] - queues.least_use[number, stock]
                excess += plant.stocks[stock].ticks_per_part * max(more - queues.spare[stock], 0)
            if (excess, loss) < least:
                least = (excess, loss)
                best = choice
        line.totals.work += stop - first
    return best


@inline
def _place(plant: Plant, line: Timeline, queues: Queues, number: int, place: int) -> None:
    network = plant.network
    slot = at(line.slots, number)
    line.order[place] = number
    slot.place = place
    slot.start, slot.end, _, _ = earliest(plant, line, number, slot.mode)
    occupy(plant, line, number)
    own = _queue_of(plant, slot.mode)
    at(queues.queues, own).free = slot.start if own == plant.facts.machines else slot.end
    for stock in range(len(line.used)):
        use = plant.consumption[slot.mode, stock]
        line.used[stock] += use
        queues.spare[stock] -= use - queues.least_use[number, stock]
    for arc in range(network.first[LATER, number], network.first[LATER, number + 1]):
        waiting = at(queues.waiting, network.neighbour[LATER, arc])
        waiting.predecessors -= 1
        waiting.ready = max(waiting.ready, slot.end)

"""Setups, for CP-SAT: each machine's modes form a circuit, along which each waits for its own."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portfolio.problems.scheduling.cp_sat.calendars import WorkingTime
from portfolio.problems.scheduling.cp_sat.variables import Limits, Variables
from portfolio.problems.scheduling.data import NO_TASK, SchedulingData
from portfolio.problems.scheduling.schedule import Schedule
from portfolio.problems.scheduling.ticks import NEVER, Indices

#: In a machine's circuit, the node before its first mode and after its last.
_IDLE = -1


def add_setups(
    variables: Variables, data: SchedulingData, working: WorkingTime, held: Sequence[int]
) -> None:
    """Add a circuit for each machine that has setups. The ``held`` modes keep their order."""
    if data.setups is None:
        return
    for modes in variables.modes_by_machine(data):
        machine = int(data.machine[modes[0]])
        tasks = np.append(NO_TASK, data.task_of[modes])
        # Node 0 is the idle one. No setup leads to it.
        setup = np.pad(data.setups.between(machine, tasks[:, None], tasks[1:]), ((0, 0), (1, 0)))
        if not setup.any():
            continue
        node = {mode: number for number, mode in enumerate([_IDLE, *modes])}
        chain = [node[mode] for mode in held if mode in node]
        may_follow = _may_follow(data, working.limits, modes, chain)
        mode_at = list(node)
        arcs = _arcs_to_stay_out(variables, modes)
        for tail, head in np.argwhere(may_follow).tolist():
            is_next = variables.model.new_bool_var("")
            arcs.append((tail, head, is_next))
            if head:
                pair = (mode_at[tail], mode_at[head])
                variables.is_next[pair] = is_next
                variables.setup[pair] = int(setup[tail, head])
                _wait_for_setup(variables, data, working, pair)
        # A circuit knows only the nodes that its arcs name.
        for unreached in np.flatnonzero(~may_follow.any(axis=0)).tolist():
            arcs.append((unreached, (unreached + 1) % len(node), False))
        variables.model.add_circuit(arcs)


def hint_orders(variables: Variables, hint: Schedule) -> None:
    """Suggest the order that each machine has in the hint."""
    before = np.where(hint.previous == NO_TASK, _IDLE, hint.mode[hint.previous])
    pairs = set(zip(before.tolist(), hint.mode.tolist(), strict=True))
    for pair, is_next in variables.is_next.items():
        variables.model.add_hint(is_next, pair in pairs)


def modes_along_circuits(variables: Variables, values: Indices) -> list[int]:
    """Return the used modes of each machine that has a circuit, in their order."""
    pairs = [pair for pair, literal in variables.is_next.items() if values[literal.index]]
    following = dict(pairs)
    order = []
    for first in (after for before, after in pairs if before == _IDLE):
        order.append(first)
        while order[-1] in following:
            order.append(following[order[-1]])
    return order


def _arcs_to_stay_out(variables: Variables, modes: list[int]) -> list[tuple[int, int, Any]]:
    """A node that is left out of a circuit has an arc to itself."""
    is_used = variables.is_used
    arcs = [(node, node, ~is_used[mode]) for node, mode in enumerate(modes, 1) if mode in is_used]
    if len(arcs) == len(modes):
        stays_idle = variables.model.new_bool_var("")
        arcs.append((0, 0, stays_idle))
        for mode in modes:
            variables.model.add_implication(is_used[mode], ~stays_idle)
    return arcs


def _may_follow(
    data: SchedulingData, limits: Limits, modes: list[int], chain: list[int]
) -> NDArray[np.bool_]:
    """Return which node can come right after which. Those of the chain stay in its order."""
    tasks = data.task_of[modes]
    earliest_end = np.append(-NEVER, limits.head[tasks] + data.duration[modes])
    latest_start = np.append(NEVER, limits.latest_end[tasks] - data.duration[modes])
    may_precede = earliest_end[:, None] <= latest_start
    may_follow = may_precede.copy()
    if chain:
        earlier = np.array([0, *chain])
        later = np.array([*chain, 0])
        # What comes right after one of the chain comes before the next, and the other way round.
        may_follow[earlier] &= may_precede[:, later].T
        may_follow[:, later] &= may_precede[earlier].T
        may_follow[np.ix_(earlier, later)] = np.eye(len(earlier), dtype=np.bool_)
    np.fill_diagonal(may_follow, False)
    return may_follow


def _wait_for_setup(
    variables: Variables, data: SchedulingData, working: WorkingTime, pair: tuple[int, int]
) -> None:
    """If the second mode comes right after the first, it waits for that and for its setup."""
    model = variables.model
    before, after = pair
    is_next = variables.is_next[pair]
    task = int(data.task_of[after])
    start = variables.start[task]
    setup = 0 if data.is_fixed[task] else variables.setup[pair]
    calendars = data.calendars
    calendar = calendars.each[calendars.of_machine[data.machine[after]]] if calendars else None
    earliest = int(data.earliest_setup[after])
    if before == _IDLE or (setup and earliest):
        ready = int(calendar.after(earliest, setup)) if calendar else earliest + setup
        model.add(start >= ready).only_enforce_if(is_next)
    if before == _IDLE:
        return
    previous = int(data.task_of[before])
    model.add(start >= variables.end[previous] + setup).only_enforce_if(is_next)
    if setup and calendar and calendar.has_time_off:
        set_up = working.at_least(calendar, previous, is_end=True) + setup
        model.add(working.at_most(calendar, task, is_end=False) >= set_up).only_enforce_if(is_next)

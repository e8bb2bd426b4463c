"""CP-SAT on a job shop: the whole of it, or a part with the rest held in order."""

import math
from collections import defaultdict
from itertools import pairwise
from typing import Any

import numpy as np

from portfolio.core.arm import RunContext, Solution
from portfolio.kernels.jit import Flags
from portfolio.problems.scheduling.bounds import heads_and_tails
from portfolio.problems.scheduling.job_shop.graph import timed
from portfolio.problems.scheduling.job_shop.model import JobShopModel
from portfolio.problems.scheduling.work import standard_work
from portfolio.problems.search.cp_sat import minimise, new_model
from portfolio.problems.search.pacing import cp_sat_units

MAX_OPTIONS = 5000
#: With so few options, a literal for every pair on a machine pays, and a proof is within reach.
SMALL_OPTIONS = 250


def improve(
    model: JobShopModel,
    hint: Solution,
    free: Flags,
    context: RunContext,
    gain: int,
    **parameters: Any,
) -> tuple[Solution, float]:
    """Look for a schedule at least ``gain`` shorter, with only the free operations out of order.

    Return it, or else the hint, and a bound on the makespans of such schedules.
    """
    if context.halt[0]:
        return hint, -math.inf
    data, shop = model.data, new_model()
    hinted_option, hinted_start = hint.reshape(2, -1)
    current = int((hinted_start + data.duration[hinted_option]).max())
    horizon = current - gain
    if horizon < model.shop.bound:
        return hint, current
    machine, duration = data.machine.tolist(), data.duration.tolist()
    makespan = shop.new_int_var(model.shop.bound, horizon, "")
    starts, ends, chosen = [], [], {}
    intervals = defaultdict(list)
    limits = (column.tolist() for column in (*heads_and_tails(data), hinted_option, free))
    for operation, (head, shortest, tail, hinted, is_free) in enumerate(zip(*limits, strict=True)):
        start = shop.new_int_var(head, horizon - tail - shortest, "")
        options = range(*data.first_mode[operation : operation + 2]) if is_free else [hinted]
        if len(options) == 1:
            end = start + duration[hinted]
            intervals[machine[hinted]].append(
                shop.new_fixed_size_interval_var(start, duration[hinted], "")
            )
        else:
            end = shop.new_int_var(head + shortest, horizon - tail, "")
            size = shop.new_int_var(shortest, max(duration[i] for i in options), "")
            shop.new_interval_var(start, size, end, "")
            for i in options:
                chosen[i] = shop.new_bool_var("")
                shop.add(size == duration[i]).only_enforce_if(chosen[i])
                interval = shop.new_optional_fixed_size_interval_var(
                    start, duration[i], chosen[i], ""
                )
                intervals[machine[i]].append(interval)
                shop.add_hint(chosen[i], i == hinted)
            shop.add_exactly_one(chosen[i] for i in options)
        shop.add_hint(start, int(hinted_start[operation]))
        starts.append(start)
        ends.append(end)
    for first, stop in pairwise(data.first_task.tolist()):
        for operation in range(first, stop):
            shop.add(
                ends[operation] <= (starts[operation + 1] if operation + 1 < stop else makespan)
            )
    for group in intervals.values():
        shop.add_no_overlap(group)
    on = data.machine[hinted_option]
    order = np.lexsort((model.ranks(hint), on))
    for a, b in pairwise(order[~free[order]].tolist()):
        if on[a] == on[b]:
            shop.add(ends[a] <= starts[b])
    shop.minimize(makespan)

    units = cp_sat_units(standard_work(data, context.effort))
    # Larger shops must not turn to use_dynamic_precedence_in_disjunctive: it can abort the process.
    if len(data.machine) <= SMALL_OPTIONS:
        parameters["use_strong_propagation_in_disjunctive"] = True
    answer = minimise(shop, context, units, linearization_level=0, **parameters)
    bound = min(answer.bound, current)
    if answer.values is None:
        return hint, bound
    option = hinted_option.copy()
    for i, literal in chosen.items():
        if answer.values[literal.index]:
            option[np.searchsorted(data.first_mode, i, "right") - 1] = i
    found = np.concatenate((option, answer.values[[start.index for start in starts]]))
    return timed(model, model.encode(found)), bound

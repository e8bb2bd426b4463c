"""CP-SAT on a flow shop: a stretch of the order is free, and the jobs around it are held."""

import math
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from portfolio.core.arm import RunContext
from portfolio.kernels.jit import Ints
from portfolio.problems.scheduling.flow_shop.model import FlowShopModel
from portfolio.problems.scheduling.work import standard_work
from portfolio.problems.search.cp_sat import minimise, new_model
from portfolio.problems.search.pacing import cp_sat_units

#: The model has a constraint for every pair of jobs on every machine.
MAX_PAIRS = 30_000


def improve(
    model: FlowShopModel,
    order: Ints,
    first: int,
    stop: int,
    context: RunContext,
    gain: int,
    **parameters: Any,
) -> tuple[Ints, float]:
    """Reorder ``order[first:stop]`` to end at least ``gain`` sooner.

    Return the new order, or else the old one, and a bound on the makespans of such orders.
    """
    if context.halt[0]:
        return order, -math.inf
    ends, machines = model.ends(order), model.times.shape[1]
    current = int(ends[-1, -1])
    if current - gain < model.bound:
        return order, current
    mirrored = replace(model, times=model.times[:, ::-1]).ends(order[::-1])[::-1, ::-1]
    front = ends[first - 1].tolist() if first else [0] * machines
    back = mirrored[stop].tolist() if stop < len(order) else [0] * machines
    times = model.times[order[first:stop]].tolist()

    shop = new_model()
    makespan = shop.new_int_var(model.bound, current - gain, "")
    starts = [[shop.new_int_var(free, current, "") for free in front] for _ in times]
    for k in range(machines):
        intervals = []
        for start, time, hinted in zip(starts, times, ends[first:stop, k].tolist(), strict=True):
            intervals.append(shop.new_fixed_size_interval_var(start[k], time[k], ""))
            shop.add(start[k] + time[k] + back[k] <= makespan)
            if k:
                shop.add(start[k - 1] + time[k - 1] <= start[k])
            shop.add_hint(start[k], hinted - time[k])
        shop.add_no_overlap(intervals)
    for a, b in combinations(range(len(times)), 2):
        ahead = shop.new_bool_var("")
        shop.add_hint(ahead, True)
        for k in range(machines):
            shop.add(starts[a][k] + times[a][k] <= starts[b][k]).only_enforce_if(ahead)
            shop.add(starts[b][k] + times[b][k] <= starts[a][k]).only_enforce_if(~ahead)
    shop.minimize(makespan)

    units = cp_sat_units(standard_work(model.data, context.effort))
    answer = minimise(
        shop, context, units, linearization_level=0, cp_model_probing_level=0, **parameters
    )
    if answer.values is not None:
        found = answer.values[[[start.index for start in row] for row in starts]]
        order = order.copy()
        order[first:stop] = order[first:stop][
            np.argsort((2 * found + times).sum(axis=1), kind="stable")
        ]
    return order, min(answer.bound, current)

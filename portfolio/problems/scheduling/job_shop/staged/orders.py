"""Turns an order of jobs into a schedule of a staged shop, and a schedule into an order."""

import numpy as np

from portfolio.kernels.jit import Ints, ints, kernel
from portfolio.problems.scheduling.job_shop.graph import FORWARD, new_graph
from portfolio.problems.scheduling.job_shop.model import JobShopModel, Sequencing
from portfolio.problems.scheduling.job_shop.staged.stages import SKIPPED, Stages


def sequencing_of(model: JobShopModel, stages: Stages, jobs: Ints, direction: int) -> Sequencing:
    """Pass the jobs through the stages, forward or backward, each on the first free machine.

    As in the search, a job waits its turn at a stage that it skips. Timing the result ends that.
    """
    stations = model.stations
    arrival = ints(len(jobs))
    machine = ints(len(jobs))
    option = ints(len(model.balanced))
    order = []
    for station, machines, task, times in zip(*stages.facing(direction), strict=True):
        _serve_in_turn(jobs, times, ints(machines), arrival, machine)
        visitors = jobs[task[jobs] != SKIPPED]
        operations = model.numbers[task[visitors]]
        seats = stations.first_seat[station] + machine[visitors]
        option[operations] = stations.option(stations.first_choice[operations], seats)
        order.append(operations)
        jobs = np.argsort(arrival, kind="stable")
    return Sequencing(np.concatenate(order)[::direction].copy(), option)


def job_order_of(model: JobShopModel, sequencing: Sequencing, direction: int) -> Ints:
    """Return the jobs in the order in which they start, in a schedule or in its mirror image."""
    graph = new_graph(model, sequencing)
    ends = graph.end if direction == FORWARD else graph.tail
    return np.argsort((ends - graph.duration)[model.first_steps(direction)], kind="stable")


@kernel
def _serve_in_turn(jobs: Ints, times: Ints, free: Ints, arrival: Ints, machine: Ints) -> None:
    """Give each job its ``machine`` at one stage, and move its ``arrival`` on to the next."""
    for job in jobs:
        first = 0
        for other in range(1, len(free)):
            if free[other] < free[first]:
                first = other
        free[first] = max(free[first], arrival[job]) + times[job]
        arrival[job] = free[first]
        machine[job] = first

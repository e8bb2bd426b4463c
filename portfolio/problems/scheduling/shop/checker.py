"""Checks and recounts a schedule from the instance as read. It shares no code with the search."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np

from portfolio.core.arm import Cost, Solution
from portfolio.core.errors import InvalidSolution
from portfolio.io.names import Names
from portfolio.problems.scheduling.schedule_file import Row
from portfolio.problems.scheduling.shop.instance import ShopInstance
from portfolio.problems.scheduling.ticks import Indices


def makespan(instance: ShopInstance, solution: Solution) -> Cost:
    if solution.shape != (2 * instance.operations,):
        raise InvalidSolution(
            f"expected an option and a start for {instance.operations} operations"
        )
    option, start = solution.reshape(2, -1)
    label = instance.label
    foreign = (option < instance.first_option[:-1]) | (option >= instance.first_option[1:])
    if foreign.any():
        raise InvalidSolution(f"{label(foreign.argmax())} is on a machine that cannot do it")
    if start.min() < 0:
        raise InvalidSolution(f"{label(start.argmin())} starts before time 0")
    machine, end = instance.machine[option], start + instance.duration[option]
    early = (start[1:] < end[:-1]) & (instance.job_of[1:] == instance.job_of[:-1])
    if early.any():
        raise InvalidSolution(f"{label(early.argmax() + 1)} starts before the one before it ends")
    order = np.lexsort((end, start, machine))
    first, second = order[:-1], order[1:]
    overlap = (machine[first] == machine[second]) & (start[second] < end[first])
    if overlap.any():
        a, b = first[overlap.argmax()], second[overlap.argmax()]
        name = instance.machine_names[machine[a]]
        raise InvalidSolution(f"{label(a)} and {label(b)} overlap on machine {name}")
    if instance.kind == "flowshop":
        _check_one_order(instance, *np.reshape((start, end), (2, instance.jobs, -1)))
    return instance.in_units(end.max())


def _check_one_order(instance: ShopInstance, start: Indices, end: Indices) -> None:
    order = np.argsort((start + end).sum(axis=1), kind="stable")
    overtaken = (start[order[1:]] < end[order[:-1]]).any(axis=1)
    if overtaken.any():
        a, b = (instance.job_names[job] for job in order[overtaken.argmax() :][:2])
        raise InvalidSolution(f"jobs {a} and {b} are not in the same order on every machine")


def from_rows(instance: ShopInstance, rows: Sequence[Row]) -> Solution:
    """Match a file's rows to operations. Without an operation column, their times decide."""
    option, start = solution = np.full((2, instance.operations), -1, np.int64)
    jobs, machines = Names(instance.job_names), Names(instance.machine_names)
    seen: Counter[int] = Counter()

    @cache
    def steps_of(job: int) -> Names:
        return Names(instance.step_names[slice(*instance.first_operation[job : job + 2])])

    for row in sorted(rows, key=lambda row: (row.start, row.end or 0)):
        job = row.job_among(jobs)
        step = seen[job] if row.operation is None else steps_of(job).find(row.operation)
        seen[job] += 1
        if step is None or step >= len(steps_of(job).names):
            raise InvalidSolution(f"job {row.job} has no operation {row.operation or seen[job]}")
        operation = int(instance.first_operation[job]) + step
        if option[operation] >= 0:
            raise InvalidSolution(f"{instance.label(operation)} is listed twice")
        start[operation] = row.ticks(row.start, instance.ticks)
        option[operation] = _option(instance, operation, row, machines)
    if option.min() < 0:
        raise InvalidSolution(f"{instance.label(option.argmin())} is missing")
    return solution.ravel()


def _option(instance: ShopInstance, operation: int, row: Row, machines: Names) -> int:
    label = instance.label(operation)
    options = list(range(*instance.first_option[operation : operation + 2]))
    if row.machine is None and len(options) > 1:
        raise InvalidSolution(f"{label} needs a machine")
    if row.machine is not None:
        options = [i for i in options if instance.machine[i] == machines.find(row.machine)]
    if not options:
        raise InvalidSolution(f"{label} cannot be done on machine {row.machine}")
    return options[row.choice(instance.duration[options].tolist(), instance.ticks, label)]

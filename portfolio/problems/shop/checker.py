"""Checks and recounts a schedule from the instance as read. It shares no code with the search."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from portfolio.errors import InvalidSolution
from portfolio.problems.schedule_file import Row
from portfolio.problems.shop.instance import Indices, ShopInstance
from portfolio.protocols import Cost, Solution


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
        _check_one_order(start.reshape(instance.jobs, -1), end.reshape(instance.jobs, -1))
    return instance.in_units(end.max())


def _check_one_order(start: Indices, end: Indices) -> None:
    order = np.argsort((start + end).sum(axis=1), kind="stable")
    overtaken = (start[order[1:]] < end[order[:-1]]).any(axis=1)
    if overtaken.any():
        a, b = order[overtaken.argmax() :][:2] + 1
        raise InvalidSolution(f"jobs {a} and {b} are not in the same order on every machine")


def from_rows(instance: ShopInstance, rows: Sequence[Row]) -> Solution:
    """Match a file's rows to operations. Without an operation column, their times decide."""
    option, start = solution = np.full((2, instance.operations), -1, np.int64)
    jobs = {str(job + 1): job for job in range(instance.jobs)}
    seen: Counter[str] = Counter()
    for row in sorted(rows, key=lambda row: (row.start, row.end or 0)):
        seen[row.job] += 1
        if row.job not in jobs:
            raise InvalidSolution(f"there is no job {row.job}; jobs count from 1")
        step = row.operation or str(seen[row.job])
        first, stop = instance.first_operation[jobs[row.job] :][:2].tolist()
        if not (step.isdecimal() and len(step) < 10 and 1 <= int(step) <= stop - first):
            raise InvalidSolution(f"job {row.job} has no operation {step}; they count from 1")
        operation = first + int(step) - 1
        if option[operation] >= 0:
            raise InvalidSolution(f"{instance.label(operation)} is listed twice")
        start[operation] = _ticks(instance, row, row.start)
        option[operation] = _option(instance, operation, row)
    if option.min() < 0:
        raise InvalidSolution(f"{instance.label(option.argmin())} is missing")
    return solution.ravel()


def _ticks(instance: ShopInstance, row: Row, time: float) -> int:
    ticks = time * instance.ticks
    if abs(ticks - round(ticks)) > 1e-6 + 1e-15 * abs(ticks) or abs(ticks) > 2**60:
        raise row.error(f"times must be multiples of {instance.in_units(1)}, unlike {time:.15g}")
    return round(ticks)


def _option(instance: ShopInstance, operation: int, row: Row) -> int:
    label = instance.label(operation)
    options = list(range(*instance.first_option[operation : operation + 2]))
    if row.machine is None and len(options) > 1:
        raise InvalidSolution(f"{label} needs a machine")
    names = instance.machine_names
    options = [i for i in options if row.machine in (None, str(names[instance.machine[i]]))]
    if not options:
        raise InvalidSolution(f"{label} cannot be done on machine {row.machine}")
    if row.end is None:
        return min(options, key=lambda i: instance.duration[i])
    taken = _ticks(instance, row, row.end) - _ticks(instance, row, row.start)
    for i in options:
        if instance.duration[i] == taken:
            return i
    needed = instance.in_units(instance.duration[options[0]])
    raise InvalidSolution(f"{label} takes {needed}, not {instance.in_units(taken)}")

"""Random plants: work centres, family setups, due dates, shared operators and time off."""

import math
from datetime import datetime, timedelta
from itertools import permutations
from typing import Any

import numpy as np

from portfolio.core.errors import InputError
from portfolio.io.tables.writing import render_rows
from portfolio.problems.scheduling.calendars import Calendar

_MAX_JOBS = 50_000
_MAX_MACHINES = 1000
_MACHINES_PER_CENTRE = 2
_LONGEST_ROUTE = 6
_FAMILIES = 5
#: Of the operations, those that need an operator.
_ATTENDED = 0.3
#: Times are minutes. With shifts, time zero is a Monday, and work goes on from 6:00 to 22:00.
_ZERO = datetime(2030, 1, 7)
_DAY = 24 * 60
_WORKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri")
_TWO_SHIFTS = [(day * _DAY + 6 * 60, day * _DAY + 22 * 60) for day in range(len(_WORKDAYS))]

Rows = list[dict[str, Any]]


def generate_plant(
    size: int,
    rng: np.random.Generator,
    machines: int = 10,
    tightness: float = 0.6,
    shifts: bool = False,
) -> dict[str, str]:
    """Return the tables of a plant, by the names of their files. With shifts, times are dates."""
    if not (1 <= size <= _MAX_JOBS and 1 <= machines <= _MAX_MACHINES):
        raise InputError(f"--size must be from 1 to {_MAX_JOBS}, and --machines to {_MAX_MACHINES}")
    if not 0 <= tightness <= 1:
        raise InputError(f"--tightness must be from 0 to 1, not {tightness}")
    week = Calendar.of(7 * _DAY, _TWO_SHIFTS)

    def when(worked: float) -> int | str:
        """Return the moment by which so many minutes have been worked."""
        if not shifts:
            return int(worked)
        date = _ZERO + timedelta(minutes=int(week.reach(int(worked) + 1)) - 1)
        return date.isoformat(" ", "minutes")

    centres = math.ceil(machines / _MACHINES_PER_CENTRE)
    names = [f"M{number + 1}" for number in range(machines)]
    duration = "duration (min)" if shifts else "duration"
    operations, work = _operations(size, centres, duration, rng)
    # About how long the machines need for all jobs, with their setups.
    busy_for = 1.3 * work.sum() / machines
    release = rng.uniform(0, 0.6 * busy_for, size) * (rng.random(size) < 0.8)
    due = release + work + (1 - tightness) * rng.uniform(0, 2 * work + busy_for)
    stops = rng.uniform(0, busy_for, machines)
    tables: dict[str, Rows] = {
        "jobs": [
            {
                "job": f"J{job + 1}",
                "family": f"F{job % _FAMILIES + 1}",
                "release": when(release[job]),
                "due": when(due[job]),
                "weight": int(rng.choice([1, 2, 2, 4])),
            }
            for job in range(size)
        ],
        "operations": operations,
        "machines": [
            {"machine": name, "work centre": f"C{number % centres + 1}"}
            for number, name in enumerate(names)
        ],
        "setups": _setups(names, min(size, _FAMILIES), "setup (min)" if shifts else "setup", rng),
        "resources": [{"resource": "operators", "capacity": math.ceil(_ATTENDED * machines)}],
        "downtime": [
            {"resource": name, "from": when(stop), "to": when(stop + rng.integers(30, 120))}
            for name, stop in zip(names, stops, strict=True)
        ],
    }
    if shifts:
        tables["shifts"] = [{"day": day, "from": "06:00", "to": "22:00"} for day in _WORKDAYS]
    return {f"{name}.csv": render_rows(rows) for name, rows in tables.items() if rows}


def _operations(
    jobs: int, centres: int, duration: str, rng: np.random.Generator
) -> tuple[Rows, np.ndarray]:
    """Return the operations, which pass some of the centres in order, and each job's work."""
    rows = []
    work = np.zeros(jobs)
    longest = min(centres, _LONGEST_ROUTE)
    for job in range(jobs):
        steps = rng.integers((longest + 1) // 2, longest + 1)
        for step, centre in enumerate(np.sort(rng.choice(centres, steps, replace=False)), 1):
            minutes = int(rng.integers(10, 100))
            work[job] += minutes
            rows.append(
                {
                    "job": f"J{job + 1}",
                    "operation": step,
                    "work centre": f"C{centre + 1}",
                    duration: minutes,
                    "operators": int(rng.random() < _ATTENDED),
                }
            )
    return rows, work


def _setups(machines: list[str], families: int, title: str, rng: np.random.Generator) -> Rows:
    return [
        {"machine": machine, "from": f"F{one}", "to": f"F{other}", title: int(rng.integers(5, 45))}
        for machine in machines
        for one, other in permutations(range(1, families + 1), 2)
    ]

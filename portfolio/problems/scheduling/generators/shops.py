"""Random shops, with times from 1 to 99 as in Taillard's benchmarks."""

from collections.abc import Iterable

import numpy as np

from portfolio.core.errors import InputError
from portfolio.problems.scheduling.limits import MAX_MACHINES, MAX_OPERATIONS

_PER_STAGE = 3


def generate_jobshop(size: int, rng: np.random.Generator, machines: int = 10) -> str:
    times = _times(size, machines, rng)
    routes = rng.permuted(np.tile(np.arange(machines), (size, 1)), axis=1)
    return _lines([[size, machines], *np.stack((routes, times), axis=2).reshape(size, -1).tolist()])


def generate_fjsp(size: int, rng: np.random.Generator, machines: int = 10) -> str:
    """Each operation can use up to three machines, whose times differ by up to a fifth."""
    rows = []
    options = 0
    for times in _times(size, machines, rng).tolist():
        rows.append([machines])
        for time in times:
            able = rng.choice(machines, rng.integers(1, min(machines, 3) + 1), replace=False)
            pairs = np.column_stack((able + 1, time * rng.uniform(1, 1.2, len(able)))).astype(int)
            rows[-1] += [len(able), *pairs.ravel().tolist()]
            options += len(able)
    return _lines([[size, machines, round(options / (size * machines), 2)], *rows])


def generate_hybrid(size: int, rng: np.random.Generator, machines: int = 15) -> str:
    """A flow shop whose stages have three like machines each, and the last one those left."""
    stage_times = _times(size, machines, rng)[:, ::_PER_STAGE]
    stages = np.split(np.arange(1, machines + 1), range(_PER_STAGE, machines, _PER_STAGE))
    rows = []
    for times in stage_times.tolist():
        rows.append([len(stages)])
        for stage, time in zip(stages, times, strict=True):
            rows[-1] += [len(stage), *(x for machine in stage.tolist() for x in (machine, time))]
    return _lines([[size, machines, round(machines / len(stages), 2)], *rows])


def generate_flowshop(size: int, rng: np.random.Generator, machines: int = 10) -> str:
    rows = _lines(_times(size, machines, rng).T.tolist())
    return f"number of jobs, number of machines :\n{size} {machines}\nprocessing times :\n{rows}"


def _times(jobs: int, machines: int, rng: np.random.Generator) -> np.ndarray:
    if not (jobs >= 1 and 1 <= machines <= MAX_MACHINES and jobs * machines <= MAX_OPERATIONS):
        raise InputError(f"--size times --machines must be from 1 to {MAX_OPERATIONS}")
    return rng.integers(1, 100, (jobs, machines))


def _lines(rows: Iterable[Iterable[float]]) -> str:
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)

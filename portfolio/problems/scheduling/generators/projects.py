"""Random projects, with durations and demands from 1 to 10 as in PSPLIB."""

import numpy as np

from portfolio.core.errors import InputError
from portfolio.problems.scheduling.limits import MAX_ACTIVITIES, MAX_RESOURCES
from portfolio.problems.scheduling.ticks import Indices

#: Predecessors are drawn from among so many activities before.
_WIDTH = 25
_MODES = 3
_STOCKS = 2


def generate_rcpsp(size: int, rng: np.random.Generator, resources: int = 4) -> str:
    """Return a file in PSPLIB's layout."""
    duration, demand, capacity, following = _project(size, rng, resources)
    return _psplib(duration[:, None], demand[:, None], capacity, following, stocks=0)


def generate_multimode(size: int, rng: np.random.Generator, resources: int = 2) -> str:
    """Return a file in PSPLIB's layout, with three modes each and two resources that are used up.

    A quicker mode needs more of everything. The slowest modes always fit.
    """
    _, _, capacity, following = _project(size, rng, resources)
    duration = np.sort(rng.integers(1, 11, (size, _MODES)), axis=1)
    demand = -np.sort(-rng.integers(1, 11, (size, _MODES, resources + _STOCKS)), axis=1)
    most, *_, least = demand[:, :, resources:].sum(axis=0)
    return _psplib(
        np.pad(duration, ((1, 1), (0, 0))),
        np.pad(demand, ((1, 1), (0, 0), (0, 0))),
        np.append(capacity, (least + most) // 2),
        following,
        _STOCKS,
    )


def _psplib(
    duration: Indices, demand: Indices, capacity: Indices, following: list[list[int]], stocks: int
) -> str:
    """Write durations and demands by activity and mode. The last resources are the stocks."""
    renewable = len(capacity) - stocks
    labels = " ".join(
        [*(f"R {i + 1}" for i in range(renewable)), *(f"N {i + 1}" for i in range(stocks))]
    )
    # The dummies at either end have one mode.
    modes = [1, *[duration.shape[1]] * (len(duration) - 2), 1]
    stars = "*" * 72
    lines = [stars, f"jobs (incl. supersource/sink ): {len(duration)}"]
    lines += [f"horizon : {duration.max(axis=1).sum()}", "RESOURCES"]
    lines += [f"  - renewable : {renewable} R", f"  - nonrenewable : {stocks} N"]
    lines += ["  - doubly constrained : 0 D", stars, "PRECEDENCE RELATIONS:"]
    lines += ["jobnr. #modes #successors successors"]
    for i, own in enumerate(following):
        lines.append(_line(i + 1, modes[i], len(own), *(j + 1 for j in own)))
    lines += [stars, "REQUESTS/DURATIONS:", f"jobnr. mode duration {labels}", "-" * 72]
    for i, count in enumerate(modes):
        for mode in range(count):
            lines.append(
                _line("" if mode else i + 1, mode + 1, duration[i, mode], *demand[i, mode])
            )
    lines += [stars, "RESOURCEAVAILABILITIES:", labels, _line(*capacity), stars, ""]
    return "\n".join(lines)


def generate_rcpspmax(size: int, rng: np.random.Generator, resources: int = 4) -> str:
    """Doing the activities one by one meets every maximum lag, so there is a schedule."""
    duration, demand, capacity, following = _project(size, rng, resources)
    lags = [dict.fromkeys(own, int(duration[i])) for i, own in enumerate(following)]
    in_turn = duration.cumsum() - duration
    for i in range(1, size + 1):
        for j in following[i]:
            if j <= size:
                lags[i][j] = int(rng.integers(duration[i] // 2, duration[i] + 1))
                if j - i <= _WIDTH // 2 and rng.random() < 0.3:
                    lags[j][i] = int(in_turn[i] - in_turn[j])
        lags[i][size + 1] = int(duration[i])
    lines = [_line(size, resources, 0, 0)]
    lines += [
        _line(i, 1, len(own), *own, *(f"[{lag}]" for lag in own.values()))
        for i, own in enumerate(lags)
    ]
    lines += [_line(i, 1, duration[i], *demand[i]) for i in range(size + 2)]
    return "\n".join([*lines, _line(*capacity), ""])


def _project(
    size: int, rng: np.random.Generator, resources: int
) -> tuple[Indices, Indices, Indices, list[list[int]]]:
    """Return durations, demands, capacities and successors, with a dummy at either end."""
    if not (1 <= size <= MAX_ACTIVITIES - 2 and 1 <= resources <= MAX_RESOURCES):
        raise InputError(
            f"--size must be from 1 to {MAX_ACTIVITIES - 2}, and --resources to {MAX_RESOURCES}"
        )
    duration = np.pad(rng.integers(1, 11, size), 1)
    demand = rng.integers(1, 11, (size, resources)) * (rng.random((size, resources)) < 0.75)
    following: list[list[int]] = [[] for _ in range(size + 2)]
    for j in range(1, size + 1):
        drawn = {max(j - int(back), 0) for back in rng.integers(1, _WIDTH + 1, 2)}
        for i in sorted(drawn - {0}) or [0]:
            following[i].append(j)
    following = [own or [size + 1] for own in following[:-1]] + [[]]
    return duration, np.pad(demand, ((1, 1), (0, 0))), rng.integers(15, 26, resources), following


def _line(*values: object) -> str:
    return "\t".join(map(str, values))

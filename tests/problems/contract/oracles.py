"""Small random instances of each kind, with their optima by brute force.

Nothing here imports the package. An oracle takes a ``random.Random`` and returns a ``Case``.
"""

import math
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import pairwise, permutations, product


@dataclass(frozen=True)
class Case:
    file_name: str
    text: str
    optimum: float  #: infinite if there is no solution
    reading: dict = field(default_factory=dict)
    problem: object = None  #: if it is not to be read from the text


def lines(rows, separator=" "):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def durations(rng, count):
    """Return times with many ties and zeros, or with few, or in quarters, which floats hold."""
    low, high, unit = rng.choice([(0, 4, 1), (1, 99, 1), (1, 40, 0.25)])
    return [rng.randint(low, high) * unit for _ in range(count)]


def tour(rng, directed):
    """A round trip or a path. Planning settles five stops by itself, so most have more."""
    size = rng.choice([5, 6, 7, 7])
    lowest = rng.choice([0, 0, -20])
    forbidden_share = rng.choice([0, 0, 0.3, 0.55])
    legs = [[0] * size for _ in range(size)]
    for a, b in permutations(range(size), 2):
        legs[a][b] = math.inf if rng.random() < forbidden_share else rng.randint(lowest, 50)
        if not directed:
            legs[b][a] = legs[a][b]
    text = (
        f"TYPE: {'ATSP' if directed else 'TSP'}\nDIMENSION: {size}\nEDGE_WEIGHT_TYPE: EXPLICIT\n"
        f"EDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION\n{lines(legs)}EOF\n"
    )
    if not directed and not forbidden_share and not lowest:
        points = [(rng.randint(0, 99), rng.randint(0, 99)) for _ in range(size)]
        legs = [[int(math.dist(a, b) + 0.5) for b in points] for a in points]
        text = f"TYPE: TSP\nDIMENSION: {size}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n"
        text += lines((stop, *point) for stop, point in enumerate(points, 1))

    reading = rng.choice([{}, {}, {"open": True}, {"start": 1, "end": size}])
    routes = list(permutations(range(size)))
    if not reading:
        routes = [(*route, 0) for route in routes if route[0] == 0]
    elif "end" in reading:
        routes = [route for route in routes if route[0] == 0 and route[-1] == size - 1]
    optimum = min(sum(legs[a][b] for a, b in pairwise(route)) for route in routes)
    return Case("small.atsp" if directed else "small.tsp", text, optimum, reading)


def shortest_shop(jobs, machines):
    """Try every next operation on each machine that can do it. An operation maps those to times."""

    @cache
    def finish(done, job_free, machine_free):
        makespans = []
        for job, step in enumerate(done):
            if step == len(jobs[job]):
                continue
            for machine, time in jobs[job][step].items():
                end = max(job_free[job], machine_free[machine]) + time
                makespans.append(
                    finish(
                        replaced(done, job, step + 1),
                        replaced(job_free, job, end),
                        replaced(machine_free, machine, end),
                    )
                )
        return min(makespans, default=max(job_free))

    return finish((0,) * len(jobs), (0,) * len(jobs), (0,) * machines)


def replaced(values, index, value):
    return (*values[:index], value, *values[index + 1 :])


def job_shop(rng, flexible):
    times = iter(durations(rng, 10))
    jobs = [[{machine: next(times)} for machine in rng.sample(range(3), 3)] for _ in range(3)]
    if flexible:
        for operation in rng.sample([operation for job in jobs for operation in job], 4):
            ((machine, time),) = operation.items()
            operation[(machine + 1) % 3] = time + rng.randint(0, 2)
    rows = [("job", "operation", "machine", "duration")]
    for job, step in product(range(3), repeat=2):
        rows += [(job, step, machine, time) for machine, time in jobs[job][step].items()]
    return Case("small.csv", lines(rows, ","), shortest_shop(jobs, 3))


def hybrid_flow_shop(rng):
    times = iter(durations(rng, 8))
    jobs = [[dict.fromkeys(stage, next(times)) for stage in ([0, 1], [2])] for _ in range(3)]
    jobs.append([{2: next(times)}])
    rows = [("job", "operation", "machine", "duration")]
    for job, route in enumerate(jobs):
        for step, operation in enumerate(route):
            rows += [(job, step, machine, time) for machine, time in operation.items()]
    return Case("small.csv", lines(rows, ","), shortest_shop(jobs, 3))


def flow_shop(rng):
    jobs = rng.randint(4, 6)
    times = [durations(rng, jobs) for _ in range(rng.randint(2, 4))]

    def makespan(order):
        job_free = [0] * jobs
        for machine_times in times:
            clock = 0
            for job in order:
                clock = max(clock, job_free[job]) + machine_times[job]
                job_free[job] = clock
        return clock

    text = f"{jobs} {len(times)} 0 0 0\nprocessing times :\n{lines(times)}"
    return Case("small.txt", text, min(map(makespan, permutations(range(jobs)))))


def shortest_project(duration, demand, capacity, lags):
    """Try every start of every activity. ``lags[i, j]`` is the least start(j) - start(i)."""
    # If there is a schedule, there is one in which no activity waits longer than this in all.
    horizon = sum(
        max([time, *(lag for (i, _), lag in lags.items() if i == activity)])
        for activity, time in enumerate(duration)
    )

    def fits(starts):
        placed = range(len(starts))
        for (i, j), lag in lags.items():
            if i in placed and j in placed and starts[j] - starts[i] < lag:
                return False
        for moment in range(starts[-1], starts[-1] + duration[len(starts) - 1]):
            active = [i for i in placed if starts[i] <= moment < starts[i] + duration[i]]
            if any(sum(demand[i][k] for i in active) > most for k, most in enumerate(capacity)):
                return False
        return True

    def can_end_by(deadline, starts=()):
        if len(starts) == len(duration):
            return True
        tries = ((*starts, start) for start in range(deadline - duration[len(starts)] + 1))
        return any(fits(each) and can_end_by(deadline, each) for each in tries)

    return next((end for end in range(horizon + 1) if can_end_by(end)), math.inf)


def project(rng):
    size = 5
    duration = [rng.randint(0, 3) for _ in range(size)]
    demand = [[rng.randint(0, 3), rng.randint(1, 3)] for _ in range(size)]
    capacity = [rng.choice([2, 3, 3, 4]), rng.randint(3, 4)]
    arcs = [sorted(rng.sample(range(size), 2)) for _ in range(rng.randint(0, 3))]
    lags = {(i, j): duration[i] for i, j in arcs}
    rows = [(size, 2), capacity]
    for activity in range(size):
        successors = [j + 1 for i, j in lags if i == activity]
        rows.append((duration[activity], *demand[activity], len(successors), *successors))
    return Case("small.rcp", lines(rows), shortest_project(duration, demand, capacity, lags))


def project_with_lags(rng):
    """Activities are tied into windows of one another, which the resource may not allow."""
    size = 5
    duration = [0, *(rng.randint(1, 3) for _ in range(size - 1))]
    demand = [[0], *([rng.randint(1, 2)] for _ in range(size - 1))]
    capacity = [rng.randint(2, 4)]
    lags = {(0, j): 0 for j in range(1, size)}
    for _ in range(rng.randint(1, 3)):
        i, j = rng.sample(range(1, size), 2)
        lags[i, j] = rng.randint(-1, 2)
        lags[j, i] = -lags[i, j] - rng.randint(0, 3)
    rows = [(size - 2, 1, 0, 0)]
    for activity in range(size):
        own = {j: f"[{lag}]" for (i, j), lag in lags.items() if i == activity}
        rows.append((activity, 1, len(own), *own, *own.values()))
    rows += [(activity, 1, duration[activity], *demand[activity]) for activity in range(size)]
    optimum = shortest_project(duration, demand, capacity, lags)
    return Case("small.sch", lines([*rows, capacity]), optimum)


def psplib_with_modes(modes, pairs, capacity, stock):
    """``modes`` has for each activity its rows of a duration, the demands and the stocks used."""
    text = f"jobs (incl. supersource/sink ): {len(modes)}\nRESOURCES\n"
    text += f"- renewable : {len(capacity)} R\n- nonrenewable : {len(stock)} N\n"
    text += "***\nPRECEDENCE RELATIONS:\n"
    for activity, own in enumerate(modes):
        successors = [j + 1 for i, j in pairs if i == activity]
        text += lines([(activity + 1, len(own), len(successors), *successors)])
    text += "***\nREQUESTS/DURATIONS:\n"
    for activity, own in enumerate(modes, 1):
        text += f"{activity} " + lines((number, *row) for number, row in enumerate(own, 1))
    return f"{text}***\nRESOURCEAVAILABILITIES:\n{lines([[*capacity, *stock]])}"


def project_with_modes(rng):
    """Some modes are too large or are dominated, and the stocks may not be enough for any."""
    size = 4
    capacity = [rng.randint(2, 4), rng.randint(3, 4)]
    stock = [rng.randint(4, 9) for _ in range(rng.choice([0, 1, 2, 2]))]
    modes = [
        [[rng.randint(0, 3) for _ in range(3 + len(stock))] for _ in range(count)]
        for count in (2, 3, rng.randint(1, 2), rng.randint(1, 2))
    ]
    pairs = [sorted(rng.sample(range(size), 2)) for _ in range(rng.randint(0, 3))]
    if rng.random() < 0.2:
        pairs.append([rng.randrange(size), rng.randrange(size)])  # may close a cycle
    optimum = math.inf
    for rows in product(*modes):
        duration, *needs = zip(*rows, strict=True)
        if all(sum(used) <= most for used, most in zip(needs[2:], stock, strict=True)):
            lags = {(i, j): duration[i] for i, j in pairs}
            demand = [row[1:3] for row in rows]
            optimum = min(optimum, shortest_project(duration, demand, capacity, lags))
    return Case("small.mm", psplib_with_modes(modes, pairs, capacity, stock), optimum)


def tardiness(rng):
    size = rng.randint(4, 6)
    duration = [rng.randint(0, 9) for _ in range(size)]
    weight = [rng.randint(0, 5) for _ in range(size)]
    due = [rng.randint(0, sum(duration)) for _ in range(size)]
    setup = {}
    text = lines([duration, weight, due])
    if rng.random() < 0.5:
        pairs = product(range(-1, size), range(size))
        setup = {(i, j): rng.randint(0, 6) for i, j in pairs if i != j}
        text = f"Problem Size: {size}\nBegin Problem Specification\n"
        for title, column in ("Process Times:", duration), ("Weights:", weight), ("Duedates:", due):
            text += lines([[title, *column]], "\n")
        text += f"Setup Times:\n{lines((*pair, time) for pair, time in setup.items())}"
        text += "End Problem Specification\n"

    def cost(order):
        clock = 0
        total = 0
        for before, job in pairwise((-1, *order)):
            clock += setup.get((before, job), 0) + duration[job]
            total += weight[job] * max(clock - due[job], 0)
        return total

    reading = {} if setup else {"format": "tardiness"}
    return Case("small.txt", text, min(map(cost, permutations(range(size)))), reading)


ORACLES = {
    "tsp": partial(tour, directed=False),
    "atsp": partial(tour, directed=True),
    "jobshop": partial(job_shop, flexible=False),
    "fjsp": partial(job_shop, flexible=True),
    "hybrid": hybrid_flow_shop,
    "flowshop": flow_shop,
    "rcpsp": project,
    "rcpspmax": project_with_lags,
    "multimode": project_with_modes,
    "tardiness": tardiness,
}
#: The kinds of which an instance may have no solution.
MAY_BE_INFEASIBLE = {"tsp", "atsp", "rcpsp", "rcpspmax", "multimode", "plant"}

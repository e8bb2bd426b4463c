"""The cost of one pass of the best textbook rule, worked out with no code of our searches."""

import heapq
import math
from itertools import count

import numpy as np

import portfolio
from benchmarks.plants import RULES as PLANT_RULES


def tour(problem):
    """Go to the nearest stop that is left."""
    legs = problem.instance.matrix()
    is_left = np.ones(len(legs), bool)
    stop = total = 0
    for _ in range(len(legs) - 1):
        is_left[stop] = False
        nearest = np.where(is_left, legs[stop], np.inf).argmin()
        total += legs[stop, nearest]
        stop = nearest
    return total + legs[stop, 0]


def shop(problem):
    """Dispatch by most work left, shortest time, and first in, first out."""
    jobs = problem.instance
    shortest = np.minimum.reduceat(jobs.duration, jobs.first_option[:-1])
    work_left = np.concatenate(
        [times[::-1].cumsum()[::-1] for times in np.split(shortest, jobs.first_operation[1:-1])]
    )
    rules = -work_left, shortest, np.zeros(len(shortest))
    return min(_dispatched(jobs, keys).max() for keys in rules)


def _dispatched(jobs, keys):
    """Return when each job ends, if a free machine takes the waiting operation of lowest key."""
    lasts = set((jobs.first_operation[1:] - 1).tolist())
    queues = [[] for _ in jobs.machine_names]
    free_at = [0] * len(queues)
    ends = {}
    turns = count()
    arrivals = [(0, operation) for operation in jobs.first_operation[:-1].tolist()]
    while arrivals:
        now = arrivals[0][0]
        while arrivals and arrivals[0][0] == now:
            operation = heapq.heappop(arrivals)[1]
            if operation < 0:  # a job has left, and freed its machine
                continue
            for option in range(*jobs.first_option[operation : operation + 2]):
                entry = keys[operation], next(turns), operation, int(jobs.duration[option])
                heapq.heappush(queues[jobs.machine[option]], entry)
        for machine, queue in enumerate(queues):
            while queue and free_at[machine] <= now:
                *_, operation, duration = heapq.heappop(queue)
                if operation not in ends:
                    ends[operation] = free_at[machine] = now + duration
                    following = -1 if operation in lasts else operation + 1
                    heapq.heappush(arrivals, (now + duration, following))
    return np.array([ends[operation] for operation in sorted(lasts)])


def backlog(problem):
    """Dispatch by due date, slack, weighted shortest job or operation, and Moore and Hodgson."""
    jobs = problem.instance
    steps = np.diff(jobs.first_operation)
    times = jobs.duration[jobs.first_option[:-1]]
    lengths = np.add.reduceat(times, jobs.first_operation[:-1])
    by_job = [jobs.due, jobs.due - lengths, lengths / jobs.weight]
    for margin in 1.0, 1.05, 1.1, 1.25:
        is_late = _given_up(jobs, margin * lengths / len(jobs.machine_names))
        by_job.append(jobs.due + is_late * lengths.sum())
    rules = [keys.repeat(steps) for keys in by_job] + [times / jobs.weight.repeat(steps)]
    objective = problem.data.objective.only
    return min(_measures(jobs, _dispatched(jobs, keys))[objective] for keys in rules)


def _given_up(jobs, durations):
    """Tell which jobs Moore and Hodgson's rule lets be late: those of least weight for the time."""
    is_late = np.zeros(len(durations), bool)
    kept = []
    now = 0
    for job in np.argsort(jobs.due, kind="stable"):
        heapq.heappush(kept, (jobs.weight[job] / durations[job], job))
        now += durations[job]
        while kept and now > jobs.due[job]:
            _, dropped = heapq.heappop(kept)
            is_late[dropped] = True
            now -= durations[dropped]
    return is_late


def _measures(jobs, ends):
    """Return the objectives of jobs that are all released at once, and end at these times."""
    lateness = ends - jobs.due
    return {
        "tardiness": jobs.weight @ lateness.clip(0),
        "late-jobs": jobs.weight @ (lateness > 0),
        "max-lateness": lateness.max(),
        "flow-time": jobs.weight @ ends,
    }


def flow_shop(problem):
    """Insert the jobs, longest first, each where the makespan grows least (NEH)."""
    times = problem.instance.duration.reshape(len(problem.instance.job_names), -1)
    order = []
    for job in np.argsort(-times.sum(axis=1), kind="stable"):
        heads = _ends(times[order])
        tails = _ends(times[order][::-1, ::-1])[::-1, ::-1]
        ends = makespans = np.zeros(len(order) + 1, int)
        for machine, time in enumerate(times[job]):
            ends = np.maximum(ends, heads[:, machine]) + time
            makespans = np.maximum(makespans, ends + tails[:, machine])
        order.insert(makespans.argmin(), job)
    return makespans.min()


def _ends(times):
    """Return when each job of a sequence leaves each machine, below a row of zeros."""
    ends = np.zeros((len(times) + 1, times.shape[1]), int)
    ready = np.zeros(len(times), int)
    for machine, own in enumerate(times.T):
        worked = own.cumsum()
        ready = worked + np.maximum.accumulate(ready - (worked - own))
        ends[1:, machine] = ready
    return ends


def project(problem):
    """Start each activity as early as it fits, by latest start. Links must point forward."""
    activities = problem.instance
    duration = activities.duration
    arcs = sorted(activities.arcs.tolist())
    tail = duration.copy()
    for before, after, lag in reversed(arcs):
        tail[before] = max(tail[before], lag + tail[after])
    start = np.zeros(len(duration), int)
    free = np.tile(activities.capacity, (duration.sum() + 1, 1))
    for activity in np.argsort(-tail, kind="stable"):
        demand = activities.demand[activity]
        while True:
            span = free[start[activity] : start[activity] + duration[activity]]
            crowded = np.flatnonzero((span < demand).any(axis=1))
            if not len(crowded):
                break
            start[activity] += crowded[-1] + 1
        span -= demand
        _, after, lag = activities.arcs[activities.arcs[:, 0] == activity].T
        np.maximum.at(start, after, start[activity] + lag)
    return (start + duration).max()


def tardiness(problem):
    """Take the job of the highest apparent tardiness cost, for several look-aheads."""
    return min(_apparent_cost(problem.instance, look_ahead) for look_ahead in (0.5, 2, 8, 1e9))


def _apparent_cost(jobs, look_ahead):
    size = len(jobs.duration)
    is_left = np.ones(size, bool)
    job = size
    now = total = 0
    for _ in range(size):
        taken = jobs.duration + (0 if jobs.setup is None else jobs.setup[job])
        slack = np.maximum(jobs.due - now - taken, 0)
        urgency = np.log(jobs.weight / taken) - slack / (look_ahead * jobs.duration.mean())
        job = np.where(is_left, urgency, -math.inf).argmax()
        is_left[job] = False
        now += taken[job]
        total += jobs.weight[job] * max(now - jobs.due[job], 0)
    return total


def plant(problem):
    """Make one pass of each dispatch rule. Only here are the rules our own arms."""
    return min(portfolio.solve(problem, 1, arms=[rule], effort=0.001).cost for rule in PLANT_RULES)

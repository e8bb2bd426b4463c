"""One run of another solver: ``python -m benchmarks.peers NAME FILE SECONDS SEED [OBJECTIVE]``.

Each gets what is left of the time once it has read the file, and prints its cost.
"""

import json
import sys
import time
from itertools import pairwise, permutations
from pathlib import Path

import numpy as np

import portfolio

STARTED = time.perf_counter()
#: PyJobShop's names for our objectives. Its last is ours as long as some job must be late.
_PYJOBSHOP_WEIGHTS = {
    "tardiness": "weight_total_tardiness",
    "late-jobs": "weight_tardy_jobs",
    "flow-time": "weight_total_flow_time",
    "max-lateness": "weight_max_tardiness",
}


def left(seconds):
    """Return what is left of the time limit."""
    return max(seconds - (time.perf_counter() - STARTED), 0.1)


def matrix(problem):
    """Return the EUC_2D distances."""
    x, y = problem.instance.data.T
    squares = (x - x[:, None]) ** 2
    squares += (y - y[:, None]) ** 2
    return (np.sqrt(squares, out=squares) + 0.5).astype(np.int64)


def fast_tsp(problem, path, seconds, seed):
    import fast_tsp

    lengths = matrix(problem)
    return problem.cost(np.array(fast_tsp.find_tour(lengths, left(seconds), max_threads=2)))


def lkh(problem, path, seconds, seed):
    """Its limit leaves out its preparation, so it takes longer than the others."""
    from elkai._elkai import solve_problem

    settings = f"RUNS = 1\nMAX_TRIALS = 1000000\nTIME_LIMIT = {left(seconds)}\nSEED = {seed + 1}\n"
    with Path(path).open(encoding="utf-8") as file:
        tour = solve_problem(f"PROBLEM_FILE = :stdin:\n{settings}", file.read())
    return problem.cost(np.array(tour) - 1)


def routing(problem, path, seconds, seed):
    """OR-Tools with guided local search, as its guide sets it up."""
    from ortools.constraint_solver import pywrapcp, routing_enums_pb2

    manager = pywrapcp.RoutingIndexManager(len(problem.instance.stops), 1, 0)
    model = pywrapcp.RoutingModel(manager)
    model.SetArcCostEvaluatorOfAllVehicles(model.RegisterTransitMatrix(matrix(problem).tolist()))
    parameters = pywrapcp.DefaultRoutingSearchParameters()
    parameters.first_solution_strategy = routing_enums_pb2.FirstSolutionStrategy.PATH_CHEAPEST_ARC
    parameters.local_search_metaheuristic = (
        routing_enums_pb2.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
    )
    parameters.time_limit.FromMilliseconds(int(1000 * left(seconds)))
    found = model.SolveWithParameters(parameters)
    return found and found.ObjectiveValue()


def pyjobshop_plant(problem, path, seconds, seed):
    """PyJobShop on a shop with due dates, setups, resources and downtime, on two workers.

    Its setups go on during downtime, so there it solves a slightly easier problem.
    """
    import pyjobshop

    data = problem.data
    model = pyjobshop.Model()
    objective = data.objective.only
    # It would weigh the greatest lateness too, which we do not.
    weights = [1] * data.num_jobs if objective == "max-lateness" else data.jobs.weight.tolist()
    dates = zip(weights, data.jobs.release.tolist(), data.jobs.due.tolist(), strict=True)
    jobs = [model.add_job(weight, release, due_date=due) for weight, release, due in dates]
    breaks = [[] for _ in range(data.num_machines)]
    if data.calendars is not None:
        calendars = [data.calendars.each[own] for own in data.calendars.of_machine]
        breaks = [list(map(tuple, each.downtime.tolist())) for each in calendars]
    machines = [model.add_machine(own) for own in breaks]
    crews = [model.add_renewable(capacity) for capacity in data.resources.capacity.tolist()]
    tasks = [model.add_task(jobs[job], allow_breaks=any(breaks)) for job in data.job_of]
    for mode, demand in enumerate(data.resources.demand.tolist()):
        needs = {crew: amount for crew, amount in enumerate(demand) if amount}
        resources = [machines[data.machine[mode]], *(crews[crew] for crew in needs)]
        duration = int(data.duration[mode])
        model.add_mode(tasks[data.task_of[mode]], resources, duration, [0, *needs.values()])
    for task in np.flatnonzero(np.diff(data.job_of) == 0):
        model.add_end_before_start(tasks[task], tasks[task + 1])
    for number, machine in enumerate(machines if data.setups is not None else ()):
        own = data.task_of[data.machine == number]
        times = data.setups.between(number, own[:, None], own)
        for i, j in np.argwhere(times).tolist():
            model.add_setup_time(machine, tasks[own[i]], tasks[own[j]], int(times[i, j]))
    model.set_objective(**{_PYJOBSHOP_WEIGHTS[objective]: 1})
    result = model.solve(time_limit=left(seconds), display=False, num_workers=2)
    return round(result.objective) if np.isfinite(result.objective) else None


def pyjobshop_psplib(problem, path, seconds, seed):
    """PyJobShop with its own reader of PSPLIB's files, on two workers."""
    import pyjobshop

    data = pyjobshop.read(path, "psplib")
    result = pyjobshop.solve(data, time_limit=left(seconds), num_workers=2)
    return round(result.objective) if np.isfinite(result.objective) else None


def cp_sat(problem, path, seconds, seed):
    """The textbook model of each problem, on two workers."""
    from ortools.sat.python import cp_model

    model = cp_model.CpModel()
    build = {"rcpsp": _project, "rcpspmax": _project, "tardiness": _tardiness}
    model.minimize(build.get(problem.kind, _job_shop)(problem.instance, model))
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 2
    solver.parameters.max_time_in_seconds = left(seconds)
    status = solver.solve(model)
    is_solved = status in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    cost = round(solver.objective_value) if is_solved else None
    return {"cost": cost, "status": solver.status_name(status).lower()}


def _project(project, model):
    durations = project.duration.tolist()
    # No activity holds another back by more than its duration or its longest lag.
    longest = project.duration.copy()
    np.maximum.at(longest, project.arcs[:, 0], project.arcs[:, 2])
    horizon = int(longest.sum())
    starts = [model.new_int_var(0, horizon, "") for _ in durations]
    intervals = [
        model.new_fixed_size_interval_var(*pair, "") for pair in zip(starts, durations, strict=True)
    ]
    for i, j, lag in project.arcs.tolist():
        model.add(starts[j] >= starts[i] + lag)
    for demands, capacity in zip(project.demand.T.tolist(), project.capacity.tolist(), strict=True):
        model.add_cumulative(intervals, demands, capacity)
    makespan = model.new_int_var(0, horizon, "")
    model.add_max_equality(makespan, [each.end_expr() for each in intervals])
    return makespan


def _tardiness(jobs, model):
    """A circuit through the jobs, whose arcs enforce the setups."""
    size = len(jobs.names)
    durations = jobs.duration.tolist()
    setup = jobs.setup
    horizon = sum(durations) + (0 if setup is None else size * int(setup.max()))
    starts = [model.new_int_var(0, horizon, "") for _ in durations]
    model.add_no_overlap(
        model.new_fixed_size_interval_var(*pair, "") for pair in zip(starts, durations, strict=True)
    )
    if setup is not None:
        arcs = [(i, j, model.new_bool_var("")) for i, j in permutations(range(size + 1), 2)]
        model.add_circuit(arcs)
        for i, j, used in (arc for arc in arcs if arc[1] < size):
            ready = starts[i] + durations[i] if i < size else 0
            model.add(starts[j] >= ready + int(setup[i, j])).only_enforce_if(used)
    lateness = [model.new_int_var(0, horizon, "") for _ in durations]
    for late, start, duration, due in zip(lateness, starts, durations, jobs.due, strict=True):
        model.add(late >= start + duration - int(due))
    return sum(int(weight) * late for weight, late in zip(jobs.weight, lateness, strict=True))


def _job_shop(shop, model):
    horizon = int(shop.duration.sum())
    machines = [[] for _ in shop.machine_names]
    makespan = model.new_int_var(0, horizon, "")
    for first, stop in pairwise(shop.first_operation):
        ready = 0
        for operation in range(first, stop):
            options = range(*shop.first_option[operation : operation + 2])
            times = shop.duration[options].tolist()
            start = model.new_int_var(0, horizon, "")
            end = model.new_int_var(0, horizon, "")
            size = model.new_int_var(min(times), max(times), "")
            whole = model.new_interval_var(start, size, end, "")
            model.add(start >= ready)
            ready = end
            if len(times) == 1:
                machines[shop.machine[options[0]]].append(whole)
                continue
            chosen = [model.new_bool_var("") for _ in options]
            model.add_exactly_one(chosen)
            for option, duration, used in zip(options, times, chosen, strict=True):
                model.add(size == duration).only_enforce_if(used)
                interval = model.new_optional_interval_var(start, duration, end, used, "")
                machines[shop.machine[option]].append(interval)
        model.add(makespan >= ready)
    for intervals in machines:
        model.add_no_overlap(intervals)
    return makespan


PEERS = {
    "CP-SAT": cp_sat,
    "fast-tsp": fast_tsp,
    "LKH-3": lkh,
    "OR-Tools": routing,
    "PyJobShop-plant": pyjobshop_plant,
    "PyJobShop-psplib": pyjobshop_psplib,
}

if __name__ == "__main__":
    name, path, seconds, seed, *objective = sys.argv[1:]
    problem = portfolio.read(path, objective=objective[0] if objective else None)
    cost = PEERS[name](problem, path, float(seconds), int(seed))
    print(json.dumps(cost if isinstance(cost, dict) else {"cost": cost}))

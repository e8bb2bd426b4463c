"""One run of another solver: ``python -m benchmarks.peers NAME FILE SECONDS SEED``.

Each gets what is left of the time once it has read the file, and prints its cost.
"""

import json
import sys
import time
from itertools import pairwise

import numpy as np

import portfolio

STARTED = time.perf_counter()


def left(seconds):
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
    with open(path, encoding="utf-8") as file:  # noqa: PTH123
        tour = solve_problem(f"PROBLEM_FILE = :stdin:\n{settings}", file.read())
    return problem.cost(np.array(tour) - 1)


def routing(problem, path, seconds, seed):
    """OR-Tools with guided local search, as its guide sets it up."""
    from ortools.constraint_solver import pywrapcp, routing_enums_pb2

    manager = pywrapcp.RoutingIndexManager(problem.instance.size, 1, 0)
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


def cp_sat(problem, path, seconds, seed):
    """The textbook model of a job shop, flexible or not, on two workers."""
    from ortools.sat.python import cp_model

    shop, model = problem.instance, cp_model.CpModel()
    horizon, machines = int(shop.duration.sum()), [[] for _ in range(shop.machines)]
    makespan = model.new_int_var(0, horizon, "")
    for first, stop in pairwise(shop.first_operation):
        ready = 0
        for operation in range(first, stop):
            options = range(*shop.first_option[operation : operation + 2])
            times = shop.duration[options].tolist()
            start, end = model.new_int_var(0, horizon, ""), model.new_int_var(0, horizon, "")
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
    model.minimize(makespan)
    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.max_time_in_seconds = 2, left(seconds)
    return solver.value(makespan) if solver.solve(model) != cp_model.UNKNOWN else None


PEERS = {"CP-SAT": cp_sat, "fast-tsp": fast_tsp, "LKH-3": lkh, "OR-Tools": routing}

if __name__ == "__main__":
    name, path, seconds, seed = sys.argv[1:]
    cost = PEERS[name](portfolio.read(path), path, float(seconds), int(seed))
    print(json.dumps({"cost": cost}))

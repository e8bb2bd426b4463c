"""The search over parameters, beside Optuna's TPE. All is counted in runs, on one core."""

import random
import time
from collections import deque
from functools import partial
from statistics import fmean

import numpy as np

import portfolio
from benchmarks.harness import publish, scratch_folder, suites
from benchmarks.own_problems import PROBLEMS
from portfolio.allocators.parameter_search.search import ParameterSearch
from portfolio.core.spaces import OneOf, Space

RUNS = 100
EARLIER_INSTANCES = range(100, 109)
INSTANCES = range(6)
SEEDS = range(3)
#: The best known cost of an instance is the lowest of all solves, and of one of so many runs.
LONG_SOLVE = 500
CHECKPOINTS = (100, 1000, 10_000)


def _ours(problem, instance, seed, from_pool=False, budget=RUNS, **options):
    arms = [
        portfolio.arm(problem.solver, name="fixed", **problem.fixed),
        portfolio.arm(problem.solver, name="searched", **problem.space),
    ]
    if from_pool:
        arms.append(portfolio.arm(problem.solver, name="seeded", parents=1, **problem.space))
    options |= {"features": problem.features, "workers": 1, "backend": "threading"}
    return portfolio.optimise(arms, budget, instance=instance, seed=seed, **options).cost


def _suggested(trial, name, dimension):
    if isinstance(dimension, OneOf):
        return trial.suggest_categorical(name, dimension.choices)
    suggest = trial.suggest_int if dimension.is_whole else trial.suggest_float
    return suggest(name, dimension.low, dimension.high, log=dimension.log)


def _optuna(problem, instance, seed):
    """It has its default settings, chooses between the same solvers, and gets results at once."""
    import optuna

    def cost(trial):
        values = problem.fixed
        if trial.suggest_categorical("solver", ["fixed", "searched"]) == "searched":
            values = {name: _suggested(trial, name, each) for name, each in problem.space.items()}
        return problem.solver(instance, RUNS * seed + trial.number, **values)[0]

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(cost, RUNS)
    return study.best_value


def _gaps(problem):
    """Return each rival's percentages above the best known costs, by instance and seed."""
    earlier = scratch_folder()
    for number in EARLIER_INSTANCES:
        _ours(problem, problem.generate(number), number, out=earlier / str(number))
    rivals = {
        "TPE": _optuna,
        "ours": _ours,
        "with experience": partial(_ours, experience=earlier),
        "with an arm from the pool": partial(_ours, from_pool=True),
    }
    gaps = {name: [] for name in rivals}
    for number in INSTANCES:
        instance = problem.generate(number)
        seeds = [len(SEEDS) * number + seed for seed in SEEDS]
        costs = {name: [run(problem, instance, s) for s in seeds] for name, run in rivals.items()}
        best = _ours(problem, instance, 0, from_pool=True, budget=LONG_SOLVE)
        best = min(best, *map(min, costs.values()))
        for name, own in costs.items():
            gaps[name].append([100 * (cost / best - 1) for cost in own])
    return {name: np.array(own) for name, own in gaps.items()}


def _standard_error(gaps):
    """Return that of the mean over these instances, as it varies with the seeds."""
    return np.sqrt(gaps.var(axis=1, ddof=1).mean() / gaps.size)


def _as_share(gaps, of):
    share = gaps.mean() / of.mean()
    error = np.hypot(_standard_error(gaps), share * _standard_error(of)) / of.mean()
    return f"{share:.2f} ± {error:.2f}"


def tpe():
    rows = []
    for problem in PROBLEMS:
        gaps = _gaps(problem)
        of_tpe = gaps.pop("TPE")
        shares = [_as_share(own, of_tpe) for own in gaps.values()]
        gap = f"{of_tpe.mean():.2f} ± {_standard_error(of_tpe):.2f}"
        rows.append([problem.title, len(problem.space), gap, *shares])
    publish("parameters-tpe", ["problem and solver", "parameters", "TPE's gap, %", *gaps], rows)


def _choosing_times(space, is_timed):
    """Return the CPU milliseconds of an ask with its tell, over the runs before each checkpoint."""
    search = ParameterSearch(space)
    rng = random.Random(0)
    pending = deque()
    times = {checkpoint: [] for checkpoint in CHECKPOINTS}
    for run in range(CHECKPOINTS[-1]):
        checkpoint = min(each for each in CHECKPOINTS if each > run)
        began = time.process_time()
        if len(pending) == 8:
            search.tell(*pending.popleft())
        # Far from a checkpoint, each position is run several times, which keeps this quick.
        if run >= checkpoint - 100 or run % 25 == 0:
            position = search.ask(run, run / CHECKPOINTS[-1])
        times[checkpoint].append(1000 * (time.process_time() - began))
        cost = rng.gauss(sum((x - 0.3) ** 2 for x in position), 0.05)
        if is_timed and rng.random() < 0.05:
            cost = None
        pending.append((position, cost, 1 + position[0] if is_timed else 1.0))
    return [fmean(own[-50:]) for own in times.values()]


def speed():
    space = Space(PROBLEMS[-1].space)
    rows = [
        [label, *(f"{each:.2f}" for each in _choosing_times(space, is_timed))]
        for label, is_timed in [("per run", False), ("per second, with failed runs", True)]
    ]
    header = [f"{len(space)} parameters", *(f"run {each:,}" for each in CHECKPOINTS)]
    publish("parameters-speed", header, rows)


SUITES = suites("parameters", tpe, speed)
